// The kernels of kernel_speed.cpp, as one would write them in CUDA.
//
//   nvcc -O3 -arch=native kernel_speed.cu -o kernel_speed_nvcc

#include "kernel_speed.hpp"

#include <string>

__global__ void triad(const float *a, const float *b, float *out) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  out[i] = a[i] + 3 * b[i];
}

__global__ void maths(const float *a, float *out) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  float start = a[i], x = 0;
  for (int step = 0; step < maths_steps; ++step)
    x = sqrtf(expf(-x) + start);
  out[i] = x;
}

__device__ float sum_over_warp(float sum) {
  for (int distance = 16; distance > 0; distance /= 2)
    sum += __shfl_down_sync(~0u, sum, distance);
  return sum;
}

__global__ void reduction(const float *a, float *out) {
  __shared__ float of_warps[group_size / 32];
  float sum = 0;
  for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < elements;
       i += size_t(gridDim.x) * blockDim.x)
    sum += a[i];
  sum = sum_over_warp(sum);
  if (threadIdx.x % 32 == 0)
    of_warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x < 32)
    sum = sum_over_warp(threadIdx.x < group_size / 32 ? of_warps[threadIdx.x] : 0);
  if (threadIdx.x == 0)
    out[blockIdx.x] = sum;
}

__global__ void product(const float *a, const float *b, float *out) {
  __shared__ float left[tile][tile], right[tile][tile];
  int y = threadIdx.y, x = threadIdx.x;
  int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int first = 0; first < side; first += tile) {
    left[y][x] = a[row * side + first + x];
    right[y][x] = b[(first + y) * side + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k)
      sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  out[row * side + column] = sum;
}

static void succeed(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

__global__ void dot(const double *a, const double *b, double *total) {
  __shared__ double sums[group_size];
  double sum = 0;
  for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < elements / 2;
       i += size_t(gridDim.x) * blockDim.x)
    sum += a[i] * b[i];
  sums[threadIdx.x] = sum;
  for (int half = group_size / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    atomicAdd(total, sums[0]);
}

// The result is in managed memory, or else in the device's.
static double time_dot(bool is_managed) {
  const std::vector<double> twos(elements, 2);
  double *a, *sum;
  succeed(cudaMalloc(&a, elements * sizeof *a));
  succeed(cudaMemcpy(a, twos.data(), elements * sizeof *a, cudaMemcpyDefault));
  succeed(is_managed ? cudaMallocManaged(&sum, sizeof *sum) : cudaMalloc(&sum, sizeof *sum));
  auto step = [&] {
    double found = 0;
    succeed(cudaMemsetAsync(sum, 0, sizeof *sum));
    dot<<<reducing_groups, group_size>>>(a, a + elements / 2, sum);
    succeed(is_managed ? cudaDeviceSynchronize()
                       : cudaMemcpy(&found, sum, sizeof found, cudaMemcpyDefault));
    succeed((is_managed ? *sum : found) == 2.0 * elements ? cudaSuccess : cudaErrorAssert);
  };
  return time_launches(step, [] {});
}

int main(int count, char **words) {
  if (count > 1 && words[1][0] == 'd')
    return std::printf("%.1f us\n", time_dot(words[1] == std::string("dot-shared"))) < 0;
  const char kernel = count > 1 ? words[1][0] : 't';
  const std::vector<float> in = input();
  float *a, *b, *out;
  for (float **each : {&a, &b, &out})
    succeed(cudaMalloc(each, elements * sizeof(float)));
  for (float *each : {a, b})
    succeed(cudaMemcpy(each, in.data(), elements * sizeof(float), cudaMemcpyDefault));
  double time = time_launches(
      [&] {
        if (kernel == 't')
          triad<<<elements / group_size, group_size>>>(a, b, out);
        if (kernel == 'm')
          maths<<<elements / group_size, group_size>>>(a, out);
        if (kernel == 'r')
          reduction<<<reducing_groups, group_size>>>(a, out);
        if (kernel == 'p')
          product<<<dim3(side / tile, side / tile), dim3(tile, tile)>>>(a, b, out);
      },
      [] { succeed(cudaDeviceSynchronize()); });
  std::vector<float> found(reducing_groups);
  succeed(cudaMemcpy(found.data(), out, found.size() * sizeof(float), cudaMemcpyDefault));
  check(kernel, in, found);
  std::printf("%.1f us\n", time);
}
