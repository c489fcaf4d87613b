// Times a kernel that Urchin translates from SPIR-V, and prints the microseconds of one launch.
// kernel_speed.cu has the first four and the dot products for nvcc.
//
//   kernel_speed triad | reduction | maths | product
//   kernel_speed range | padded     an awkward range, left to Urchin or padded by hand
//   kernel_speed compile | cached   the time until a kernel is ready, without or with a cache
//   kernel_speed fill2d | memset2d | memset          SYCL's own fills of as many bytes
//   kernel_speed dot-shared | dot-device          sycl::reduction into each kind of memory

#include "kernel_speed.hpp"

#include <string>
#include <sycl/sycl.hpp>

static void launch(sycl::queue &queue, char kernel, const float *a, const float *b, float *out) {
  const sycl::nd_range<1> all(elements, group_size);
  if (kernel == 't')
    queue.parallel_for(all, [=](sycl::nd_item<1> at) {
      size_t i = at.get_global_id(0);
      out[i] = a[i] + 3 * b[i];
    });
  if (kernel == 'm')
    queue.parallel_for(all, [=](sycl::nd_item<1> at) {
      size_t i = at.get_global_id(0);
      float start = a[i], x = 0;
      for (int step = 0; step < maths_steps; ++step)
        x = sycl::sqrt(sycl::exp(-x) + start);
      out[i] = x;
    });
  if (kernel == 'r')
    queue.parallel_for(
        sycl::nd_range<1>(reducing_groups * group_size, group_size), [=](sycl::nd_item<1> at) {
          float sum = 0;
          for (size_t i = at.get_global_id(0); i < elements; i += at.get_global_range(0))
            sum += a[i];
          sum = sycl::reduce_over_group(at.get_group(), sum, sycl::plus<>());
          if (at.get_local_id(0) == 0)
            out[at.get_group(0)] = sum;
        });
  if (kernel == 'p')
    queue.submit([&](sycl::handler &handler) {
      sycl::local_accessor<float> left(tile * tile, handler), right(tile * tile, handler);
      handler.parallel_for(sycl::nd_range<2>({side, side}, {tile, tile}), [=](sycl::nd_item<2> at) {
        int row = at.get_global_id(0), column = at.get_global_id(1);
        int y = at.get_local_id(0), x = at.get_local_id(1);
        float sum = 0;
        for (int first = 0; first < side; first += tile) {
          left[y * tile + x] = a[row * side + first + x];
          right[y * tile + x] = b[(first + y) * side + column];
          sycl::group_barrier(at.get_group());
          for (int k = 0; k < tile; ++k)
            sum += left[y * tile + k] * right[k * tile + x];
          sycl::group_barrier(at.get_group());
        }
        out[row * side + column] = sum;
      });
    });
}

// The triad again, over a square whose side is prime.
static void launch_awkward(sycl::queue &queue, bool is_padded, const float *a, const float *b,
                           float *out) {
  constexpr size_t prime = 8191;
  auto triad = [=](size_t i) { out[i] = a[i] + 3 * b[i]; };
  if (is_padded)
    queue.parallel_for(sycl::nd_range<2>({prime, prime + 1}, {1, group_size}),
                       [=](sycl::nd_item<2> at) {
                         if (at.get_global_id(1) < prime)
                           triad(at.get_global_id(0) * prime + at.get_global_id(1));
                       });
  else
    queue.parallel_for(sycl::range<2>(prime, prime),
                       [=](sycl::id<2> at) { triad(at[0] * prime + at[1]); });
}

// 256 MiB, as a rectangle in rows with gaps or as one run of bytes.
static double time_fill(sycl::queue &queue, const std::string &name) {
  constexpr size_t width = 8192, pitch = width + 128, height = elements / width;
  constexpr uint32_t value = 0x07070707, size = sizeof value;
  uint32_t *cells = sycl::malloc_device<uint32_t>(pitch * height, queue), last = 0;
  double time = time_launches(
      [&] {
        name == "fill2d" ? queue.ext_oneapi_fill2d(cells, pitch, value, width, height)
        : name == "memset2d"
            ? queue.ext_oneapi_memset2d(cells, pitch * size, 7, width * size, height)
            : queue.memset(cells, 7, elements * size);
      },
      [&] { queue.wait_and_throw(); });
  size_t end = name == "memset" ? elements : (height - 1) * pitch + width;
  queue.copy(cells + end - 1, &last, 1).wait();
  if (last != value)
    throw sycl::exception(sycl::errc::runtime, "the last cell was not filled");
  return time;
}

// A dot product whose result the host reads after each call.
static double time_dot(sycl::queue &queue, sycl::usm::alloc kind) {
  constexpr size_t size = elements / 2;
  double *a = sycl::malloc_device<double>(2 * size, queue), *b = a + size;
  double *sum = sycl::malloc<double>(1, queue, kind);
  queue.fill(a, 2.0, 2 * size);
  auto dot = [&] {
    queue.parallel_for(
        sycl::range(size),
        sycl::reduction(sum, sycl::plus<>(), sycl::property::reduction::initialize_to_identity()),
        [=](sycl::id<1> i, auto &total) { total += a[i] * b[i]; });
    double found = 0;
    if (kind == sycl::usm::alloc::device)
      queue.copy(sum, &found, 1);
    queue.wait_and_throw();
    if ((kind == sycl::usm::alloc::device ? found : *sum) != 4.0 * size)
      throw sycl::exception(sycl::errc::runtime, "the sum is wrong");
  };
  return time_launches(dot, [] {});
}

static double time_until_ready(sycl::queue &queue) {
  std::vector<double> times;
  for (const sycl::kernel_id &id : sycl::get_kernel_ids())
    times.push_back(microseconds_of([&] {
      sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context(), {id})
          .get_kernel(id);
    }));
  return median(times);
}

static double time_kernel(sycl::queue &queue, const std::string &name) {
  const std::vector<float> in = input();
  auto allocate = [&] { return sycl::malloc_device<float>(elements, queue); };
  float *a = allocate(), *b = allocate(), *out = allocate();
  queue.copy(in.data(), a, elements);
  queue.copy(a, b, elements);
  const bool is_awkward = name == "range" || name == "padded";
  double time = time_launches(
      [&] {
        is_awkward ? launch_awkward(queue, name == "padded", a, b, out)
                   : launch(queue, name[0], a, b, out);
      },
      [&] { queue.wait_and_throw(); });
  std::vector<float> found(reducing_groups);
  queue.copy(out, found.data(), found.size()).wait();
  check(is_awkward ? 't' : name[0], in, found);
  return time;
}

static double time_named(sycl::queue &queue, const std::string &name) {
  using sycl::usm::alloc;
  if (name == "compile" || name == "cached")
    return time_until_ready(queue);
  if (name == "fill2d" || name == "memset2d" || name == "memset")
    return time_fill(queue, name);
  if (name == "dot-shared" || name == "dot-device")
    return time_dot(queue, name == "dot-shared" ? alloc::shared : alloc::device);
  return time_kernel(queue, name);
}

int main(int count, char **words) try {
  const std::string name = count > 1 ? words[1] : "triad";
  if (name == "compile")
    setenv("URCHIN_CACHE_SIZE", "0", 1);
  sycl::queue queue{sycl::property::queue::in_order{}};
  std::printf("%.1f us\n", time_named(queue, name));
} catch (const sycl::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
