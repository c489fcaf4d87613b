// What the SYCL and the CUDA version of the whole programs share: their sizes, the arithmetic of
// their kernels, the checks of their results and the timing.
//
//   PROGRAM [--shrink N] [NAME]...
//
// Each program that is named, or else every one, prints its name and the microseconds of one step.
// `--shrink` divides each side by a power of two, for CPUs.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define ON_BOTH __host__ __device__ inline
#else
#define ON_BOTH inline
#endif

inline int shrink = 1;

inline void expect(bool holds, const char *what) {
  if (!holds) {
    std::fprintf(stderr, "wrong result: %s\n", what);
    std::exit(EXIT_FAILURE);
  }
}

// Prints the median time of `step` over five batches that each end with `wait`. Returns how often
// `step` was called.
template <class Step, class Wait> int measure(const char *name, int batch, Step step, Wait wait) {
  using Clock = std::chrono::steady_clock;
  batch = std::max(1, batch / shrink);
  step();
  wait();
  std::vector<double> times(5);
  for (double &time : times) {
    Clock::time_point start = Clock::now();
    for (int i = 0; i < batch; ++i)
      step();
    wait();
    time = std::chrono::duration<double, std::micro>(Clock::now() - start).count() / batch;
  }
  std::sort(times.begin(), times.end());
  std::printf("%s %.3f\n", name, times[2]);
  return 1 + 5 * batch;
}

inline int run(int count, char **words, const std::map<std::string, void (*)()> &programs) {
  std::vector<std::string> names(words + 1, words + count);
  if (names.size() >= 2 && names[0] == "--shrink") {
    shrink = std::atoi(names[1].c_str());
    names.erase(names.begin(), names.begin() + 2);
  }
  auto is_unknown = [&](const std::string &name) { return programs.count(name) == 0; };
  if (shrink < 1 || shrink > 32 || (shrink & (shrink - 1)) != 0 ||
      std::any_of(names.begin(), names.end(), is_unknown)) {
    std::fprintf(stderr, "usage: %s [--shrink 1|2|4|8|16|32] [NAME]...\n", words[0]);
    return 2;
  }
  for (const auto &[name, program] : programs)
    if (names.empty() || std::count(names.begin(), names.end(), name) > 0)
      program();
  return EXIT_SUCCESS;
}

// The items of a work-group: in a row, and on a square's side.
constexpr int GROUP = 256, TILE = 16;

// Copy, scale, add and triad over three arrays, with a wait after each.
namespace stream {
constexpr double SCALAR = 0.4, START[3] = {0.1, 0.2, 0.0};
constexpr int BATCH = 10;

inline size_t size() { return (size_t(1) << 25) / shrink / shrink; }

inline void check(const std::vector<double> &result, int steps) {
  double a = START[0];
  for (int i = 0; i < steps; ++i)
    a = SCALAR * a + SCALAR * (a + SCALAR * a);
  for (double value : result)
    expect(std::abs(value - a) <= 1e-12 * a, "stream");
}
} // namespace stream

// Both grids start as x^2 + y^2. The mean of a cell's four neighbours is then one more than the
// cell, so each step adds one to every cell that the fixed border has not reached yet.
namespace grid {
ON_BOTH int start(int x, int y) { return x * x + y * y; }

ON_BOTH int mean(const int *cell, ptrdiff_t pitch) {
  return (cell[-1] + cell[1] + cell[-pitch] + cell[pitch]) / 4;
}

// The cells of a tile with a border of one cell.
inline int side() { return 4096 / shrink; }
inline size_t pitch() { return side() + 2; }
inline size_t cells() { return pitch() * pitch(); }

// A tile whose border starts at (left, top).
inline std::vector<int> tile(int left, int top) {
  std::vector<int> values(cells());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = start(left + int(i % pitch()), top + int(i / pitch()));
  return values;
}

inline void check(const std::vector<int> &values, int left, int top, int whole, int steps) {
  expect(2 * steps < whole, "the border has reached every cell");
  for (int y = std::max(top, steps) + 1; y <= std::min(top + side(), whole - steps); ++y)
    for (int x = std::max(left, steps) + 1; x <= std::min(left + side(), whole - steps); ++x)
      expect(values[(y - top) * pitch() + x - left] == start(x, y) + steps, "grid");
}

// Calls `copy(to, from, width, height)` for the eight edges that four tiles in a square exchange.
template <class Copy> void exchange_halos(int *const tiles[4], Copy copy) {
  size_t n = side(), p = pitch();
  for (int i : {0, 1}) {
    int *left = tiles[2 * i] + p, *right = tiles[2 * i + 1] + p;
    copy(right, left + n, 1, n);
    copy(left + n + 1, right + 1, 1, n);
    int *upper = tiles[i] + 1, *lower = tiles[i + 2] + 1;
    copy(lower, upper + n * p, n, 1);
    copy(upper + (n + 1) * p, lower + p, n, 1);
  }
}

constexpr int SOLVER_BATCH = 100, STENCIL_BATCH = 40;
} // namespace grid

// Two square matrices of small integers, so that their product is exact.
namespace product {
constexpr int BATCH = 3;

inline int side() { return 2048 / shrink; }

inline std::vector<float> factor(int period) {
  std::vector<float> values(size_t(side()) * side());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = float(i % period);
  return values;
}

inline void check(const std::vector<float> &result) {
  size_t n = side();
  for (size_t at = 0; at < result.size(); at += 1021) {
    size_t sum = 0;
    for (size_t k = 0; k < n; ++k)
      sum += (at / n * n + k) % 5 * ((k * n + at % n) % 7);
    expect(result[at] == float(sum), "product");
  }
}
} // namespace product

ON_BOTH uint32_t scramble(uint32_t value, int rounds) {
  for (int i = 0; i < rounds; ++i)
    value = (value ^ value >> 15) * 2246822519u + 1;
  return value;
}

// Each chunk is uploaded, scrambled and downloaded, in about the same time for each of the three.
namespace pipeline {
constexpr int CHUNKS = 8, ROUNDS = 512, BATCH = 3;

inline size_t chunk() { return (size_t(4) << 20) / shrink / shrink; }

inline void check(const uint32_t *result) {
  for (size_t i = 0; i < CHUNKS * chunk(); i += 1021)
    expect(result[i] == scramble(uint32_t(i), ROUNDS), "pipeline");
}
} // namespace pipeline

// A recorded chain of kernels that each scramble an array once.
namespace graph {
constexpr int NODES = 20, BATCH = 10;

inline size_t size() { return (size_t(1) << 25) / shrink / shrink; }

inline void check(const std::vector<uint32_t> &result, int steps) {
  uint32_t expected = scramble(0, NODES * steps);
  expect(std::count(result.begin(), result.end(), expected) == ptrdiff_t(size()), "graph");
}
} // namespace graph

// A kernel of one item, and then four bytes to the stack.
constexpr int READ_BACK_BATCH = 1000;
