// Kernels, fills and copies on unified shared memory.
#pragma once

#include <sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>
#include <sycl/ext/oneapi/experimental/async_alloc/memory_pool.hpp>

#include "../harness.hpp"

constexpr sycl::usm::alloc usm_kinds[] = {sycl::usm::alloc::device, sycl::usm::alloc::shared,
                                          sycl::usm::alloc::host};

CASE(usm_kernels_reach_every_kind) {
  sycl::queue queue;
  for (auto kind : usm_kinds) {
    Usm<int> memory(queue, 100003, kind);
    int *data = memory.data;
    CHECK(sycl::get_pointer_type(data + 7, queue.get_context()) == kind);
    auto filled = queue.fill(data, 5, 100003);
    queue.parallel_for(100003, filled, [=](sycl::id<1> i) { data[i] += 3 * i; });
    CHECK(holds(memory.read(), [](int i) { return 5 + 3 * i; }));
  }
}

CASE(usm_is_allocated_and_freed_in_a_queues_order) {
  namespace exp = sycl::ext::oneapi::experimental;
  auto queue = in_order_queue();
  CHECK(queue.get_device().has(sycl::aspect::ext_oneapi_async_memory_alloc));
  exp::memory_pool pool(queue, sycl::usm::alloc::device);
  pool.increase_threshold_to(1 << 20);
  Usm<int> sums(queue, 1000);
  for (int round = 1; round <= 4; ++round) {
    size_t size = 1000 * sizeof(int);
    auto *scratch =
        static_cast<int *>(round % 2 ? exp::async_malloc_from_pool(queue, size, pool)
                                     : exp::async_malloc(queue, sycl::usm::alloc::device, size));
    queue.fill(scratch, round, 1000);
    queue.parallel_for(1000, [=, to = sums.data](sycl::id<1> i) { to[i] += scratch[i]; });
    exp::async_free(queue, scratch);
  }
  CHECK(holds(sums.read(), [](int) { return 10; }));
  CHECK(pool.get_used_size_current() == 0 && pool.get_reserved_size_current() / 4000 == 1);
}

CASE(usm_kernels_follow_pointers_in_memory) {
  auto queue = in_order_queue();
  Usm<int> values(queue, 64);
  Usm<int *> table(queue, 1, sycl::usm::alloc::shared);
  int **pointer = table.data;
  *pointer = values.data;
  queue.prefetch(pointer, sizeof *pointer);
  queue.mem_advise(pointer, sizeof *pointer, 0);
  queue.parallel_for(64, [=](sycl::id<1> i) { (*pointer)[i] = i; });
  CHECK(holds(values.read(), [](int i) { return i; }));
}

CASE(usm_fill_of_an_odd_pattern_at_an_offset) {
  auto queue = in_order_queue();
  for (auto kind : usm_kinds) {
    Usm<Rgb> image(queue, 70001, kind);
    queue.fill(image.data + 1, Rgb{1, 2, 3}, 69999);
    queue.memset(image.data + 10, 9, 5 * sizeof(Rgb));
    CHECK(holds(image.read(), [](size_t i) {
      return i == 0 || i == 70000 ? Rgb{} : i >= 10 && i < 15 ? Rgb{9, 9, 9} : Rgb{1, 2, 3};
    }));
  }
}

CASE(usm_fill2d_and_copy2d) {
  auto queue = in_order_queue();
  auto inside = [](size_t i, size_t pitch) { return i % pitch >= 2 && i % pitch < 32; };
  for (auto from : usm_kinds) {
    Usm<Point> source(queue, 37 * 21, from);
    queue.ext_oneapi_fill2d(source.data + 2, 37, Point{7, 8, 9}, 30, 21);
    CHECK(holds(source.read(), [&](size_t i) { return inside(i, 37) ? Point{7, 8, 9} : Point{}; }));
    auto copied = [&](size_t i) { return inside(i, 60) ? Point{7, 8, 9} : Point{}; };
    for (auto to : usm_kinds) {
      Usm<Point> target(queue, 60 * 21, to);
      queue.ext_oneapi_copy2d(source.data + 2, 37, target.data + 2, 60, 30, 21);
      CHECK(holds(target.read(), copied));
    }
    std::vector<Point> pageable(60 * 21);
    queue.ext_oneapi_copy2d(source.data + 2, 37, pageable.data() + 2, 60, 30, 21).wait();
    CHECK(holds(pageable, copied));
  }
}

CASE(usm_work_after_an_empty_copy_runs) {
  sycl::queue queue;
  Usm<int> memory(queue, 1 << 18);
  int *data = memory.data, plain = 0;
  std::vector<sycl::event> empty{queue.memcpy(data, &plain, 0), queue.memset(data, 1, 0)};
  queue.parallel_for(1 << 18, empty, [=](sycl::id<1> i) { data[i] = 4; });
  CHECK(holds(memory.read(), [](int) { return 4; }));
}

CASE(usm_that_cannot_be_had_is_null) {
  sycl::queue queue;
  CHECK(sycl::malloc_device(size_t{1} << 50, queue) == nullptr);
  void *aligned = sycl::aligned_alloc_device(4096, 100, queue);
  CHECK(aligned != nullptr && reinterpret_cast<size_t>(aligned) % 4096 == 0);
  sycl::free(aligned, queue);
}

CASE(usm_is_prepared_for_copies) {
  sycl::queue queue;
  std::vector<int> plain(1 << 16, 7);
  Usm<int> memory(queue, plain.size());
  experimental::prepare_for_device_copy(plain.data(), 4 * plain.size(), queue);
  queue.copy(plain.data(), memory.data, plain.size()).wait();
  experimental::release_from_device_copy(plain.data(), queue);
  CHECK(memory.read() == plain);
}
