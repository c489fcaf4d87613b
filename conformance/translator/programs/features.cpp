// What libsycl's headers and libraries make of SYCL's features. Each kernel checks itself.

#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <sycl/ext/oneapi/experimental/ballot_group.hpp>
#include <sycl/ext/oneapi/experimental/bfloat16_math.hpp>
#include <sycl/ext/oneapi/experimental/fixed_size_group.hpp>
#include <sycl/ext/oneapi/experimental/tangle_group.hpp>
#include <sycl/sycl.hpp>

namespace oneapi = sycl::ext::oneapi;
namespace experimental = oneapi::experimental;

constexpr int most_lines = 1000, items = 72;

// Marks the lines whose checks fail. The first element counts the kernels that have run.
#define CHECK(...) (void)((__VA_ARGS__) || (failed[__LINE__] = 1))

struct Settings {
  char flag;
  double scale;
  short parts[3];
  bool is_on;
};
constexpr sycl::specialization_id<Settings> settings{Settings{1, 2, {3, 4, 5}, false}};
constexpr sycl::specialization_id<long> untouched{-9};

experimental::device_global<int[3]> counters;

struct Pair {
  short low;
  double high;
};

template <class T, auto Scope>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::acq_rel, Scope>;

static bool near(double actual, double expected, double share = 1e-5) {
  return std::fabs(actual - expected) <= share * std::fabs(expected);
}

static void check_libraries(int *failed, float x) {
  CHECK(near(std::exp(std::log(x)), x) && near(std::tgamma(double(x)), 1.329340388179137));
  CHECK(std::round(x) == 3 && std::scalbn(x, 3) == 20 && std::div(int(x) + 5, 2).rem == 1);
  const std::complex<float> z(x, -1);
  CHECK(near(std::abs(z * z / z), std::hypot(x, 1)) && near(std::exp(std::log(z)).imag(), -1));
  const oneapi::bfloat16 narrow = x + 0.01f;
  CHECK(float(narrow * narrow) == 6.34375f && float(experimental::fabs(-narrow)) == 2.515625f);
  CHECK(sycl::half(x) * sycl::half(0.1f) == sycl::half(0.25f));
  const sycl::vec<float, 16> wide = sycl::pow(sycl::vec<float, 16>(x), sycl::vec<float, 16>(2));
  CHECK(near(wide[15], 6.25) && wide.convert<char, sycl::rounding_mode::rtp>()[7] == 7);
  const sycl::marray<double, 3> triple = sycl::fmax(sycl::marray<double, 3>(1, x, 3), 2.0);
  CHECK(triple[0] + triple[1] + triple[2] == 7.5);
  char text[12] = "abcdefgh";
  std::memcpy(text, text + 4, size_t(x));
  CHECK(text[1] == 'f' && text[2] == 'c');
}

static void check_groups(int *failed, sycl::nd_item<1> item, int *shared) {
  const auto group = item.get_group();
  const int own = item.get_local_id(0);
  CHECK(sycl::reduce_over_group(group, own, sycl::plus<>()) == items * (items - 1) / 2);
  CHECK(sycl::exclusive_scan_over_group(group, short(1), sycl::plus<short>()) == own);
  CHECK(sycl::reduce_over_group(group, own, sycl::bit_or<>()) == 127);
  CHECK(sycl::reduce_over_group(group, own == 9 ? 3.0 : 1.0, sycl::multiplies<>()) == 3);
  CHECK(sycl::group_broadcast(group, Pair{short(own), own / 2.0}, 5).high == 2.5);
  CHECK(sycl::any_of_group(group, own == items - 1) && !sycl::all_of_group(group, own > 0));
  shared[own] = own;
  sycl::group_barrier(group);
  CHECK(sycl::joint_reduce(group, shared, shared + items, sycl::maximum<>()) == items - 1);

  const auto lanes = item.get_sub_group();
  const int lane = lanes.get_local_linear_id(), size = lanes.get_local_linear_range();
  CHECK(sycl::select_from_group(lanes, Pair{short(lane), 0}, size - 1).low == size - 1);
  CHECK(sycl::permute_group_by_xor(lanes, sycl::half(lane), 1) == sycl::half(lane ^ 1));
  const long next = sycl::shift_group_left(lanes, long(lane) << 40);
  CHECK(lane == size - 1 || next == long(lane + 1) << 40);
  CHECK(int(oneapi::group_ballot(lanes, lane % 2).count()) == size / 2);
  const auto half = experimental::get_ballot_group(lanes, lane % 2);
  CHECK(sycl::inclusive_scan_over_group(half, 1, sycl::plus<>()) == lane / 2 + 1);
  CHECK(sycl::reduce_over_group(experimental::get_fixed_size_group<4>(lanes), lane % 4,
                                sycl::plus<>()) == 6);
  if (lane % 4 == 1) {
    const auto tangle = experimental::get_tangle_group(lanes);
    shared[own] = -lane;
    sycl::group_barrier(tangle);
    CHECK(sycl::reduce_over_group(tangle, 1, sycl::plus<>()) == size / 4);
    CHECK(shared[own - lane + size - 3] == 3 - size);
  }
}

int main() {
  sycl::queue queue{sycl::property::queue::in_order{}};
  int *failed = sycl::malloc_shared<int>(most_lines, queue);
  double *totals = sycl::malloc_shared<double>(3, queue);
  queue.fill(failed, 0, most_lines), queue.fill(totals, 0.0, 3);
  const sycl::nd_range<1> range(2 * items, items);

  queue.single_task([=] { check_libraries(failed, 2.5f + failed[0]++); });
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<int> shared(items, handler);
    handler.parallel_for(range,
                         [=](sycl::nd_item<1> item) { check_groups(failed, item, &shared[0]); });
  });
  queue.submit([&](sycl::handler &handler) {
    handler.set_specialization_constant<settings>({6, 0.25, {7, 8, 9}, true});
    handler.single_task([=](sycl::kernel_handler kernel) {
      const Settings given = kernel.get_specialization_constant<settings>();
      CHECK(given.flag == 6 && given.scale == 0.25 && given.parts[failed[0]++] == 8 && given.is_on);
      CHECK(kernel.get_specialization_constant<untouched>() == -9);
    });
  });
  queue.parallel_for(range, [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
    auto own = oneapi::group_local_memory<Pair>(item.get_group(), Pair{3, 0});
    Atomic<double, sycl::memory_scope::work_group>(own->high) += own->low;
    sycl::group_barrier(item.get_group());
    CHECK(own->high == 3 * items && item.get_sub_group().get_max_local_range()[0] == 16);
    Atomic<double, sycl::memory_scope::device>(totals[0]).fetch_max(item.get_global_id(0));
    Atomic<int, sycl::memory_scope::device>(counters[1])++;
  });
  queue.parallel_for(sycl::range(100'003), sycl::reduction(totals + 1, sycl::plus<>()),
                     [](sycl::id<1> id, auto &sum) { sum += id[0] % 2; });
  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for_work_group(sycl::range(2), sycl::range(items), [=](sycl::group<1> group) {
      int shared[items];
      group.parallel_for_work_item([&](sycl::h_item<1> item) { shared[item.get_local_id(0)] = 2; });
      Atomic<double, sycl::memory_scope::device>(totals[2]) += shared[items - 1];
    });
  });
  queue.single_task([=] {
    experimental::printf("%d %5.2f %s %lu \"%%\\\n", -7, 3.5, "text", ~0ul);
    failed[0]++;
  });
  int counted[3];
  queue.copy(counters, counted).wait_and_throw();
  CHECK(failed[0] == 3 && counted[0] == 0 && counted[1] == 2 * items);
  CHECK(totals[0] == 2 * items - 1 && totals[1] == 50'001 && totals[2] == 4);

  int count = 0;
  for (int line = 1; line < most_lines; line++)
    if (failed[line])
      count++, std::printf("line %d failed\n", line);
  std::printf("%d checks failed\n", count);
  return count != 0;
}
