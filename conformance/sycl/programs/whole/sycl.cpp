// Small applications in SYCL, to be timed beside cuda.cu. See common.hpp.

#include <numeric>
#include <sycl/sycl.hpp>

#include "common.hpp"

namespace {

sycl::queue in_order() { return sycl::queue(sycl::property::queue::in_order()); }

template <class T> class Array {
public:
  Array(sycl::queue &queue, size_t size, T value = T())
      : queue(queue), size(size), data(sycl::malloc_device<T>(size, queue)) {
    queue.fill(data, value, size).wait();
  }

  Array(sycl::queue &queue, const std::vector<T> &values) : Array(queue, values.size()) {
    queue.copy(values.data(), data, size).wait();
  }

  Array(const Array &) = delete;
  ~Array() { sycl::free(data, queue); }

  sycl::queue &queue;
  const size_t size;
  T *const data;
};

template <class T> std::vector<T> download(sycl::queue &queue, const T *data, size_t size) {
  std::vector<T> values(size);
  queue.copy(data, values.data(), size).wait();
  return values;
}

void run_stream() {
  using namespace stream;
  sycl::queue queue = in_order();
  Array<double> x(queue, size(), START[0]), y(queue, size(), START[1]), z(queue, size(), START[2]);
  auto each = [&](auto kernel) { queue.parallel_for(size(), kernel).wait(); };
  auto step = [&, a = x.data, b = y.data, c = z.data] {
    each([=](sycl::id<1> i) { c[i] = a[i]; });
    each([=](sycl::id<1> i) { b[i] = SCALAR * c[i]; });
    each([=](sycl::id<1> i) { c[i] = a[i] + b[i]; });
    each([=](sycl::id<1> i) { a[i] = b[i] + SCALAR * c[i]; });
  };
  int steps = measure("stream", BATCH, step, [] {});
  check(download(queue, x.data, size()), steps);
}

void run_solver() {
  using namespace grid;
  sycl::queue queue = in_order();
  Array<int> first(queue, tile(0, 0)), second(queue, tile(0, 0)), moved(queue, 1);
  sycl::nd_range<2> rows(sycl::range<2>(side(), side()),
                         sycl::range<2>(1, std::min(GROUP, side())));
  int *now = first.data, *next = second.data, iteration = 0;
  auto step = [&] {
    int stamp = ++iteration, *last_moved = moved.data, seen = 0;
    ptrdiff_t p = pitch();
    queue.parallel_for(rows, [=, from = now, to = next](sycl::nd_item<2> at) {
      size_t cell = (at.get_global_id(0) + 1) * p + at.get_global_id(1) + 1;
      int value = to[cell] = mean(from + cell, p);
      if (value != from[cell] && at.get_global_id(0) == at.get_global_id(1))
        *last_moved = stamp;
    });
    queue.memcpy(&seen, last_moved, sizeof seen).wait();
    expect(seen == stamp, "the solver has stopped");
    std::swap(now, next);
  };
  int steps = measure("solver", SOLVER_BATCH, step, [] {});
  check(download(queue, now, cells()), 0, 0, side(), steps);
}

void run_stencil() {
  using namespace grid;
  sycl::queue queue = in_order();
  Array<int> all(queue, 8 * cells());
  int *now[4], *next[4];
  for (int i = 0; i < 4; ++i) {
    std::vector<int> values = tile(i % 2 * side(), i / 2 * side());
    for (int *to : {now[i] = all.data + i * cells(), next[i] = all.data + (4 + i) * cells()})
      queue.copy(values.data(), to, cells()).wait();
  }
  auto step = [&] {
    ptrdiff_t p = pitch();
    exchange_halos(now, [&](int *to, const int *from, size_t width, size_t height) {
      queue.ext_oneapi_copy2d(from, p, to, p, width, height);
    });
    for (int i = 0; i < 4; ++i)
      queue.parallel_for(sycl::range<2>(side(), side()),
                         [=, from = now[i], to = next[i]](sycl::id<2> at) {
                           size_t cell = (at[0] + 1) * p + at[1] + 1;
                           to[cell] = mean(from + cell, p);
                         });
    std::swap(now, next);
  };
  int steps = measure("stencil", STENCIL_BATCH, step, [&] { queue.wait(); });
  for (int i = 0; i < 4; ++i)
    check(download(queue, now[i], cells()), i % 2 * side(), i / 2 * side(), 2 * side(), steps);
}

void run_product() {
  using namespace product;
  sycl::queue queue = in_order();
  Array<float> x(queue, factor(5)), y(queue, factor(7)), z(queue, x.size);
  auto step = [&, a = x.data, b = y.data, c = z.data, n = side()] {
    queue.submit([&](sycl::handler &handler) {
      sycl::local_accessor<float[TILE][TILE]> left(1, handler), right(1, handler);
      sycl::nd_range<2> range(sycl::range<2>(n, n), {TILE, TILE});
      handler.parallel_for(range, [=](sycl::nd_item<2> at) {
        int i = at.get_local_id(0), j = at.get_local_id(1);
        int row = at.get_global_id(0), column = at.get_global_id(1);
        float sum = 0;
        for (int start = 0; start < n; start += TILE) {
          left[0][i][j] = a[row * n + start + j];
          right[0][i][j] = b[(start + i) * n + column];
          sycl::group_barrier(at.get_group());
          for (int k = 0; k < TILE; ++k)
            sum += left[0][i][k] * right[0][k][j];
          sycl::group_barrier(at.get_group());
        }
        c[row * n + column] = sum;
      });
    });
  };
  measure("product", BATCH, step, [&] { queue.wait(); });
  check(download(queue, z.data, z.size));
}

void run_pipeline() {
  using namespace pipeline;
  sycl::queue queue;
  size_t n = chunk();
  Array<uint32_t> all(queue, CHUNKS * n);
  uint32_t *input = sycl::malloc_host<uint32_t>(2 * all.size, queue), *output = input + all.size;
  std::iota(input, output, 0);
  auto step = [&] {
    for (size_t at = 0; at < all.size; at += n) {
      uint32_t *values = all.data + at;
      sycl::event uploaded = queue.copy(input + at, values, n);
      sycl::event scrambled = queue.parallel_for(
          n, uploaded, [=](sycl::id<1> i) { values[i] = scramble(values[i], ROUNDS); });
      queue.copy(values, output + at, n, scrambled);
    }
    queue.wait();
  };
  measure("pipeline", BATCH, step, [] {});
  check(output);
  sycl::free(input, queue);
}

void run_graph() {
  using namespace graph;
  sycl::queue queue = in_order();
  Array<uint32_t> all(queue, size());
  sycl::ext::oneapi::experimental::command_graph recorded(queue);
  recorded.begin_recording(queue);
  for (int node = 0; node < NODES; ++node)
    queue.parallel_for(size(),
                       [values = all.data](sycl::id<1> i) { values[i] = scramble(values[i], 1); });
  recorded.end_recording();
  auto executable = recorded.finalize();
  auto step = [&] { queue.ext_oneapi_graph(executable); };
  int steps = measure("graph", BATCH, step, [&] { queue.wait(); });
  check(download(queue, all.data, size()), steps);
}

void run_read_back() {
  sycl::queue queue = in_order();
  Array<int> counter(queue, 1);
  int count = 0;
  auto step = [&] {
    int seen = 0;
    queue.single_task([value = counter.data] { ++*value; });
    queue.memcpy(&seen, counter.data, sizeof seen).wait();
    expect(seen == ++count, "read-back");
  };
  measure("read-back", READ_BACK_BATCH, step, [] {});
}

} // namespace

int main(int count, char **words) {
  return run(count, words,
             {{"stream", run_stream},
              {"solver", run_solver},
              {"stencil", run_stencil},
              {"product", run_product},
              {"pipeline", run_pipeline},
              {"graph", run_graph},
              {"read-back", run_read_back}});
}
