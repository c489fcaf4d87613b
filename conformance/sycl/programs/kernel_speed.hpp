// What kernel_speed.cpp and kernel_speed.cu share: the sizes, the timing and the check.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr size_t elements = size_t(1) << 26;
constexpr int group_size = 256;
// The reduction's groups, each of which strides over the input.
constexpr int reducing_groups = 2048;
constexpr int maths_steps = 32;
constexpr int side = 2048, tile = 16;

template <class Action> double microseconds_of(Action action) {
  auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values.at(values.size() / 2);
}

// The median time of one launch, in batches that hide the wait.
template <class Launch, class Wait> double time_launches(Launch launch, Wait wait) {
  constexpr int batch = 10;
  std::vector<double> times;
  for (int round = 0; round < 15; ++round)
    times.push_back(microseconds_of([&] {
                      for (int i = 0; i < batch; ++i)
                        launch();
                      wait();
                    }) /
                    batch);
  return median(times);
}

// Small whole numbers, whose sums a float holds exactly.
inline std::vector<float> input() {
  std::vector<float> values(elements);
  for (size_t i = 0; i < elements; ++i)
    values[i] = float((i * 2654435761u >> 13) % 7);
  return values;
}

// Ends the program unless a sample of the output is what the named kernel makes of `in`.
inline void check(char kernel, const std::vector<float> &in, const std::vector<float> &out) {
  for (size_t i = 0; i < reducing_groups; i += 97) {
    double expected = 0;
    if (kernel == 't')
      expected = in[i] + 3 * in[i];
    for (size_t j = i * group_size; kernel == 'r' && j < elements;
         j += reducing_groups * group_size)
      for (int k = 0; k < group_size; ++k)
        expected += in[j + k];
    for (int step = 0; kernel == 'm' && step < maths_steps; ++step)
      expected = std::sqrt(std::exp(-expected) + in[i]);
    for (int k = 0; kernel == 'p' && k < side; ++k)
      expected += in[k] * in[k * side + i];
    if (!(std::abs(out[i] - expected) <= 1e-5 * std::abs(expected))) {
      std::fprintf(stderr, "element %zu is %g, not %g\n", i, out[i], expected);
      std::exit(1);
    }
  }
}
