// What is particular to the platform on which Urchin translates SPIR-V.
#pragma once

#include "../harness.hpp"

#include <xmmintrin.h>

inline sycl::queue translating_queue() {
  NEEDS(is_translating(), "Urchin's SPIR-V platform");
  return in_order_queue();
}

CASE(translated_devices_are_listed_once_and_are_not_intels) {
  sycl::device device = translating_queue().get_device();
  CHECK(sycl::platform::get_platforms().size() == 1);
  CHECK(device.get_info<sycl::info::device::vendor_id>() != 0x8086);
  using sycl::aspect;
  for (auto each : {aspect::fp16, aspect::fp64, aspect::atomic64, aspect::usm_shared_allocations})
    CHECK(device.has(each));
  for (auto each : {aspect::image, aspect::ext_intel_esimd, aspect::ext_intel_matrix,
                    aspect::ext_oneapi_bindless_images})
    CHECK(!device.has(each));
}

class Native;

// libsycl would hand whatever it got to OpenCL's `clRetain` functions.
CASE(translated_objects_have_no_opencl_handles) {
  sycl::queue queue = translating_queue();
  auto is_refused = [](auto object) {
    try {
      sycl::get_native<sycl::backend::opencl>(object);
    } catch (const sycl::exception &error) {
      return std::string(error.what()).find("oneMKL") != std::string::npos;
    }
    return false;
  };
  sycl::buffer<int> buffer(1);
  sycl::event event = queue.submit([&](sycl::handler &handler) {
    sycl::accessor out(buffer, handler);
    handler.single_task<Native>([=] { out[0] = 1; });
  });
  event.wait();
  auto id = sycl::get_kernel_id<Native>();
  auto bundle = sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context(), {id});
  CHECK(is_refused(queue.get_device().get_platform()) && is_refused(queue.get_device()));
  CHECK(is_refused(queue.get_context()) && is_refused(queue) && is_refused(event));
  CHECK(is_refused(buffer) && is_refused(bundle) && is_refused(bundle.get_kernel(id)));
}

// Loops of 0 to 40 turns that end at `end`, since the translator takes several turns at once.
template <class Index> void check_strided_loops(sycl::queue &queue, Index end) {
  constexpr int strides = 3, lengths = 41;
  Usm<unsigned> table(queue, 64, sycl::usm::alloc::shared), sums(queue, strides * lengths);
  for (unsigned i = 0; i < 64; ++i)
    table.data[i] = i * i + 1;
  auto sum = [end, values = table.data](size_t item) {
    Index stride = 1 + item % strides;
    unsigned total = 0;
    for (Index i = end - Index(item / strides); i < end; i += stride)
      total = total * 31 + values[i & 63];
    return total;
  };
  queue.parallel_for(strides * lengths, [=, out = sums.data](size_t at) { out[at] = sum(at); });
  CHECK(holds(sums.read(), sum));
}

CASE(translated_strided_loops_take_each_turn_once) {
  sycl::queue queue = translating_queue();
  for (int end : {-7, 9, INT32_MAX - 3})
    check_strided_loops(queue, end);
  for (uint64_t end : {uint64_t(50), (uint64_t(1) << 63) + 9, UINT64_MAX - 3})
    check_strided_loops(queue, end);
}

CASE(translated_ranges_may_be_prime_or_pass_the_grids_limits) {
  sycl::queue queue = translating_queue();
  for (sycl::range<3> range :
       {sycl::range(1, 257, 263), sycl::range(1, 17000011, 1), sycl::range(4200013, 1, 2)}) {
    Usm<int> memory(queue, range.size() + 1);
    int *data = memory.data;
    queue.parallel_for(range, [=](sycl::item<3> at) { data[at.get_linear_id()] += 1; });
    CHECK(holds(memory.read(), [&](size_t i) { return int(i < range.size()); }));
  }
  Usm<int> memory(queue, 70001 * 6);
  int *data = memory.data;
  queue.parallel_for(sycl::nd_range<2>({70001, 6}, {1, 2}), [=](sycl::nd_item<2> at) {
    data[at.get_global_linear_id()] += at.get_group_linear_id() + at.get_group_range(0);
  });
  CHECK(holds(memory.read(), [](int i) { return i / 2 + 70001; }));
}

CASE(translated_kernels_with_many_registers_take_the_largest_group) {
  sycl::queue queue = translating_queue();
  size_t size = queue.get_device().get_info<sycl::info::device::max_work_group_size>();
  Usm<unsigned> memory(queue, size);
  unsigned *data = memory.data;
  auto mix = [](unsigned seed, int rounds) {
    unsigned words[96], sum = 0;
#pragma unroll
    for (int i = 0; i < 96; ++i)
      words[i] = seed * i;
    for (int round = 0; round < rounds; ++round)
#pragma unroll
      for (int i = 0; i < 96; ++i)
        words[i] += words[(i + 37) % 96] * words[(i + 5) % 96] + 1;
#pragma unroll
    for (int i = 0; i < 96; ++i)
      sum ^= words[i];
    return sum;
  };
  for (size_t group : {size_t(32), size}) {
    int rounds = 2 + group % 3;
    queue.parallel_for(sycl::nd_range<1>(size, group), [=](sycl::nd_item<1> at) {
      data[at.get_global_id(0)] = mix(at.get_global_id(0), rounds);
    });
    CHECK(holds(memory.read(), [&](unsigned i) { return mix(i, rounds); }));
  }
}

// As dpnp's `extract` does with a short mask.
CASE(translated_kernels_survive_a_read_past_their_local_memory) {
  sycl::queue queue = translating_queue();
  Usm<long> memory(queue, 512);
  long *data = memory.data;
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<long> two(2, handler);
    handler.parallel_for(sycl::nd_range<1>(256, 256), [=](sycl::nd_item<1> at) {
      int i = at.get_local_id(0);
      if (i < 2)
        two[i] = 7;
      sycl::group_barrier(at.get_group());
      data[i] = two[i + 1];
    });
  });
  CHECK(memory.read()[0] == 7);
}

template <int size> struct SumOverSubGroup {
  int *data;
#ifndef __NVPTX__
  [[sycl::reqd_sub_group_size(size)]]
#endif
  void operator()(sycl::nd_item<1> at) const {
    int i = at.get_global_id(0);
    data[i] = sycl::reduce_over_group(at.get_sub_group(), i, sycl::plus<>());
  }
};

template <int size> void sum_over_sub_groups(sycl::queue &queue) {
  Usm<int> memory(queue, 96);
  queue.parallel_for(sycl::nd_range<1>(96, 48), SumOverSubGroup<size>{memory.data});
  CHECK(holds(memory.read(), [](int i) { return size * (i - i % size) + size * (size - 1) / 2; }));
}

CASE(translated_sub_groups_may_have_the_sizes_of_intels_gpus) {
  sycl::queue queue = translating_queue();
  sum_over_sub_groups<8>(queue);
  sum_over_sub_groups<16>(queue);
}

CASE(translated_kernels_keep_denormals_that_the_program_flushes) {
  _mm_setcsr(_mm_getcsr() | 0x8040);
  sycl::queue queue = translating_queue();
  Usm<unsigned> memory(queue, 4096);
  unsigned *data = memory.data;
  queue.parallel_for(4096, [=](sycl::id<1> i) {
    data[i] = sycl::bit_cast<unsigned>(sycl::bit_cast<float>(unsigned(i)) * 2);
  });
  CHECK(holds(memory.read(), [](unsigned i) { return 2 * i; }));
}

CASE(translated_kernels_that_cannot_run_name_the_cause) {
  sycl::queue queue = translating_queue();
  Usm<int> memory(queue, 1);
  int *data = memory.data;
  std::string message;
  try {
    queue.single_task([=] {
#ifdef __SPIR__
      asm volatile("nop");
#endif
      *data = 1;
    });
  } catch (const sycl::exception &error) {
    message = error.what();
  }
  std::printf("%s\n", message.c_str());
  CHECK(message.find("Asm") != std::string::npos);
}
