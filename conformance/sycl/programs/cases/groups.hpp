// Ranges, work-groups, sub-groups, local memory and atomics.
#pragma once

#include "../harness.hpp"

#include <sycl/ext/oneapi/work_group_scratch_memory.hpp>

CASE(groups_cover_ranges_of_each_dimension) {
  auto queue = in_order_queue();
  Usm<int> memory(queue, 7 * 11 * 13);
  int *data = memory.data;
  queue.parallel_for(sycl::range(7, 11, 13), [=](sycl::item<3> at) {
    data[at.get_linear_id()] = at[0] * 10000 + at[1] * 100 + at[2];
  });
  queue.parallel_for(sycl::range(77, 13), [=](sycl::item<2> at) { data[at[0] * 13 + at[1]] *= 2; });
  CHECK(holds(memory.read(),
              [](int i) { return 2 * (i / 143 * 10000 + i / 13 % 11 * 100 + i % 13); }));
}

CASE(groups_start_at_a_global_offset) {
  sycl::queue queue;
  Usm<int> memory(queue, 16 * 32);
  int *data = memory.data;
  queue.parallel_for(sycl::nd_range<2>({8, 16}, {4, 8}, {3, 5}), [=](sycl::nd_item<2> at) {
    data[at.get_global_id(0) * 32 + at.get_global_id(1)] = 1;
  });
  CHECK(holds(memory.read(),
              [](int i) { return int(i / 32 >= 3 && i / 32 < 11 && i % 32 >= 5 && i % 32 < 21); }));
}

CASE(groups_reduce) {
  sycl::queue queue;
  Usm<long> results(queue, 2);
  queue.parallel_for(sycl::range(1000003), sycl::reduction(results.data, sycl::plus<>()),
                     sycl::reduction(results.data + 1, sycl::maximum<>()),
                     [](sycl::id<1> i, auto &sum, auto &most) {
                       sum += long(i);
                       most.combine(long(i % 777));
                     });
  CHECK(results.read() == std::vector<long>{1000003L * 1000002 / 2, 776});

  sycl::buffer<int> total(1);
  queue.submit([&](sycl::handler &handler) {
    auto sum = sycl::reduction(total, handler, sycl::plus<>(),
                               sycl::property::reduction::initialize_to_identity{});
    handler.parallel_for(sycl::nd_range<1>(4096, 128), sum, [](auto, auto &each) { each += 3; });
  });
  CHECK(sycl::host_accessor(total)[0] == 3 * 4096);
}

// Each group turns `count` numbers around in local memory, which follows an argument of 3 bytes.
inline void reverse_through_local_memory(sycl::queue &queue, int count) {
  Usm<int> memory(queue, 4 * count);
  int *data = memory.data;
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<char> bytes(3, handler);
    sycl::local_accessor<int> tile(count, handler);
    handler.parallel_for(sycl::nd_range<1>(4 * 64, 64), [=](sycl::nd_item<1> at) {
      int first = at.get_local_id(0), group = at.get_group(0);
      if (first < 3)
        bytes[first] = group;
      for (int i = first; i < count; i += 64)
        tile[count - 1 - i] = i;
      sycl::group_barrier(at.get_group());
      for (int i = first; i < count; i += 64)
        data[group * count + i] = tile[i] + bytes[i % 3];
    });
  });
  CHECK(holds(memory.read(), [&](int i) { return count - 1 - i % count + i / count; }));
}

CASE(groups_share_all_the_local_memory) {
  sycl::queue queue;
  int size = queue.get_device().get_info<sycl::info::device::local_mem_size>();
  reverse_through_local_memory(queue, 100);
  // A CPU runtime pads each argument, and the translator aligns each to 16 bytes.
  int first = is_translating() ? 16 : queue.get_device().is_gpu() ? 4 : 1024;
  reverse_through_local_memory(queue, (size - first) / 4);
  CHECK(thrown_by([&] { reverse_through_local_memory(queue, size); }));
  reverse_through_local_memory(queue, 100);
}

CASE(groups_get_scratch_memory_beside_an_argument) {
  sycl::queue queue;
  Usm<int> memory(queue, 64);
  int *data = memory.data;
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<int> tile(64, handler);
    experimental::properties scratch{experimental::work_group_scratch_size(64 * sizeof(int))};
    handler.parallel_for(sycl::nd_range<1>(64, 64), scratch, [=](sycl::nd_item<1> at) {
      int *other = static_cast<int *>(experimental::get_work_group_scratch_memory());
      int i = at.get_local_id(0);
      other[i] = i;
      tile[i] = 100 * i;
      sycl::group_barrier(at.get_group());
      data[i] = other[63 - i] + tile[63 - i];
    });
  });
  CHECK(holds(memory.read(), [](int i) { return 101 * (63 - i); }));
}

CASE(groups_have_sub_groups) {
  sycl::queue queue;
  auto sizes = queue.get_device().get_info<sycl::info::device::sub_group_sizes>();
  Usm<Point> memory(queue, 256);
  Point *data = memory.data;
  queue.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> at) {
    auto lanes = at.get_sub_group();
    int i = at.get_global_id(0);
    data[i] = {int(lanes.get_local_linear_range()), sycl::group_broadcast(lanes, i),
               sycl::reduce_over_group(lanes, 2, sycl::plus<>())};
  });
  auto found = memory.read();
  int size = found[0].a;
  CHECK(std::count(sizes.begin(), sizes.end(), size) == 1);
  CHECK(holds(found, [&](int i) { return Point{size, i - i % size, 2 * size}; }));
}

CASE(groups_count_with_atomics) {
  sycl::queue queue;
  CHECK(queue.get_device().has(sycl::aspect::atomic64));
  Usm<long> memory(queue, 16);
  long *bins = memory.data;
  queue.parallel_for(1 << 16, [=](sycl::id<1> i) {
    using Bin = sycl::atomic_ref<long, sycl::memory_order::relaxed, sycl::memory_scope::device>;
    Bin(bins[i % 16]) += 1L << 32;
  });
  CHECK(holds(memory.read(), [](int) { return 4096L << 32; }));
}

struct EightByFour {
  int *data;
  [[sycl::reqd_work_group_size(8, 4)]] void operator()(sycl::nd_item<2> at) const {
    data[at.get_global_linear_id()] = at.get_local_range(0);
  }
};

CASE(groups_of_a_wrong_size_are_refused) {
  sycl::queue queue;
  Usm<int> memory(queue, 256);
  auto launch = [&](sycl::range<2> group) {
    queue.parallel_for(sycl::nd_range<2>({16, 16}, group), EightByFour{memory.data});
  };
  CHECK(thrown_by([&] { launch({4, 8}); }) == sycl::errc::nd_range);
  size_t large = 2 * queue.get_device().get_info<sycl::info::device::max_work_group_size>();
  CHECK(thrown_by([&] { queue.parallel_for(sycl::nd_range<1>(large, large), [](auto) {}); }) ==
        sycl::errc::nd_range);
  launch({8, 4});
  CHECK(holds(memory.read(), [](int) { return 8; }));
}

struct PassAround {
  int *data;
  void operator()(sycl::nd_item<1> at) const {
    int i = at.get_global_id(0), count = at.get_global_range(0);
    data[i] = i;
    sycl::group_barrier(at.ext_oneapi_get_root_group());
    data[count + i] = data[count - 1 - i];
  }
  auto get(experimental::properties_tag) const {
    return experimental::properties{experimental::use_root_sync};
  }
};

CASE(groups_of_which_there_is_one_have_a_root_barrier) {
  sycl::queue queue;
  Usm<int> memory(queue, 64);
  queue.parallel_for(sycl::nd_range<1>(32, 32), PassAround{memory.data});
  CHECK(holds(memory.read(), [](int i) { return i < 32 ? i : 63 - i; }));
}
