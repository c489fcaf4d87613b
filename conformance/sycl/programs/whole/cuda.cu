// The applications of sycl.cpp in CUDA. See common.hpp.
//
//   nvcc -O2 -std=c++17 -arch=native --extended-lambda cuda.cu -o whole_cuda

#include <numeric>

#include "common.hpp"

static void must(cudaError_t status) { expect(status == cudaSuccess, cudaGetErrorString(status)); }

static cudaStream_t new_stream() {
  cudaStream_t made;
  must(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
  return made;
}

static cudaStream_t queue;

static void finish() {
  must(cudaGetLastError());
  must(cudaStreamSynchronize(queue));
}

template <class T> void copy(T *to, const T *from, size_t size, cudaStream_t on = queue) {
  must(cudaMemcpyAsync(to, from, size * sizeof(T), cudaMemcpyDefault, on));
}

template <class T> class Array {
public:
  explicit Array(const std::vector<T> &values) : size(values.size()) {
    must(cudaMalloc(&data, size * sizeof(T)));
    copy(data, values.data(), size);
    finish();
  }

  explicit Array(size_t size, T value = T()) : Array(std::vector<T>(size, value)) {}
  Array(const Array &) = delete;
  ~Array() { cudaFree(data); }

  const size_t size;
  T *data;
};

template <class T> std::vector<T> download(const T *data, size_t size) {
  std::vector<T> values(size);
  copy(values.data(), data, size);
  finish();
  return values;
}

template <class Body> __global__ void over_rows(size_t width, Body body) {
  size_t x = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (x < width)
    body(size_t(blockIdx.y), x);
}

// Calls `body(y, x)` on the device for each cell of a rectangle.
template <class Body> void launch(size_t height, size_t width, Body body, cudaStream_t on = queue) {
  over_rows<<<dim3((width + GROUP - 1) / GROUP, height), GROUP, 0, on>>>(width, body);
}

void run_stream() {
  using namespace stream;
  Array<double> x(size(), START[0]), y(size(), START[1]), z(size(), START[2]);
  double *a = x.data, *b = y.data, *c = z.data;
  auto duplicate = [=] __device__(size_t, size_t i) { c[i] = a[i]; };
  auto scale = [=] __device__(size_t, size_t i) { b[i] = SCALAR * c[i]; };
  auto add = [=] __device__(size_t, size_t i) { c[i] = a[i] + b[i]; };
  auto triad = [=] __device__(size_t, size_t i) { a[i] = b[i] + SCALAR * c[i]; };
  auto each = [](auto kernel) {
    launch(1, size(), kernel);
    finish();
  };
  auto step = [&] { each(duplicate), each(scale), each(add), each(triad); };
  int steps = measure("stream", BATCH, step, [] {});
  check(download(a, size()), steps);
}

void relax_and_flag(const int *from, int *to, int *last_moved, int stamp) {
  ptrdiff_t p = grid::pitch();
  launch(grid::side(), grid::side(), [=] __device__(size_t y, size_t x) {
    size_t cell = (y + 1) * p + x + 1;
    int value = to[cell] = grid::mean(from + cell, p);
    if (value != from[cell] && x == y)
      *last_moved = stamp;
  });
}

void run_solver() {
  using namespace grid;
  Array<int> first(tile(0, 0)), second(tile(0, 0)), moved(1);
  int *now = first.data, *next = second.data, iteration = 0;
  auto step = [&] {
    int seen = 0;
    relax_and_flag(now, next, moved.data, ++iteration);
    copy(&seen, moved.data, 1);
    finish();
    expect(seen == iteration, "the solver has stopped");
    std::swap(now, next);
  };
  int steps = measure("solver", SOLVER_BATCH, step, [] {});
  check(download(now, cells()), 0, 0, side(), steps);
}

void relax(const int *from, int *to) {
  ptrdiff_t p = grid::pitch();
  launch(grid::side(), grid::side(), [=] __device__(size_t y, size_t x) {
    size_t cell = (y + 1) * p + x + 1;
    to[cell] = grid::mean(from + cell, p);
  });
}

void run_stencil() {
  using namespace grid;
  Array<int> all(8 * cells());
  int *now[4], *next[4];
  for (int i = 0; i < 4; ++i) {
    std::vector<int> values = tile(i % 2 * side(), i / 2 * side());
    for (int *to : {now[i] = all.data + i * cells(), next[i] = all.data + (4 + i) * cells()})
      copy(to, values.data(), cells());
    finish();
  }
  auto step = [&] {
    size_t bytes = pitch() * sizeof(int);
    exchange_halos(now, [&](int *to, const int *from, size_t width, size_t height) {
      must(cudaMemcpy2DAsync(to, bytes, from, bytes, width * sizeof(int), height,
                             cudaMemcpyDeviceToDevice, queue));
    });
    for (int i = 0; i < 4; ++i)
      relax(now[i], next[i]);
    std::swap(now, next);
  };
  int steps = measure("stencil", STENCIL_BATCH, step, [] { finish(); });
  for (int i = 0; i < 4; ++i)
    check(download(now[i], cells()), i % 2 * side(), i / 2 * side(), 2 * side(), steps);
}

__global__ void multiply(const float *a, const float *b, float *c, int n) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  int i = threadIdx.y, j = threadIdx.x;
  int row = blockIdx.y * TILE + i, column = blockIdx.x * TILE + j;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    left[i][j] = a[row * n + start + j];
    right[i][j] = b[(start + i) * n + column];
    __syncthreads();
    for (int k = 0; k < TILE; ++k)
      sum += left[i][k] * right[k][j];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

void run_product() {
  using namespace product;
  Array<float> x(factor(5)), y(factor(7)), z(x.size);
  dim3 groups(side() / TILE, side() / TILE), group(TILE, TILE);
  auto step = [&] { multiply<<<groups, group, 0, queue>>>(x.data, y.data, z.data, side()); };
  measure("product", BATCH, step, [] { finish(); });
  check(download(z.data, z.size));
}

template <int ROUNDS> void scramble_all(uint32_t *values, size_t size, cudaStream_t on) {
  launch(
      1, size, [=] __device__(size_t, size_t i) { values[i] = scramble(values[i], ROUNDS); }, on);
}

void run_pipeline() {
  using namespace pipeline;
  size_t n = chunk();
  Array<uint32_t> all(CHUNKS * n);
  uint32_t *input;
  must(cudaMallocHost(&input, 2 * all.size * sizeof *input));
  uint32_t *output = input + all.size;
  std::iota(input, output, 0);
  std::vector<cudaStream_t> streams(CHUNKS);
  std::generate(streams.begin(), streams.end(), new_stream);
  auto step = [&] {
    for (size_t at = 0; at < all.size; at += n) {
      copy(all.data + at, input + at, n, streams[at / n]);
      scramble_all<ROUNDS>(all.data + at, n, streams[at / n]);
      copy(output + at, all.data + at, n, streams[at / n]);
    }
    must(cudaDeviceSynchronize());
  };
  measure("pipeline", BATCH, step, [] {});
  check(output);
  std::for_each(streams.begin(), streams.end(), cudaStreamDestroy);
  cudaFreeHost(input);
}

void run_graph() {
  using namespace graph;
  Array<uint32_t> all(size());
  cudaGraph_t recorded;
  cudaGraphExec_t executable;
  must(cudaStreamBeginCapture(queue, cudaStreamCaptureModeGlobal));
  for (int node = 0; node < NODES; ++node)
    scramble_all<1>(all.data, size(), queue);
  must(cudaStreamEndCapture(queue, &recorded));
  must(cudaGraphInstantiateWithFlags(&executable, recorded, 0));
  auto step = [&] { must(cudaGraphLaunch(executable, queue)); };
  int steps = measure("graph", BATCH, step, [] { finish(); });
  check(download(all.data, size()), steps);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(recorded);
}

__global__ void increment(int *value) { ++*value; }

void run_read_back() {
  Array<int> counter(1);
  int count = 0;
  auto step = [&] {
    int seen = 0;
    increment<<<1, 1, 0, queue>>>(counter.data);
    copy(&seen, counter.data, 1);
    finish();
    expect(seen == ++count, "read-back");
  };
  measure("read-back", READ_BACK_BATCH, step, [] {});
}

int main(int count, char **words) {
  queue = new_stream();
  return run(count, words,
             {{"stream", run_stream},
              {"solver", run_solver},
              {"stencil", run_stencil},
              {"product", run_product},
              {"pipeline", run_pipeline},
              {"graph", run_graph},
              {"read-back", run_read_back}});
}
