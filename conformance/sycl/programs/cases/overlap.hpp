// The default queue, which is out of order.
#pragma once

#include "../harness.hpp"

#include <chrono>
#include <future>

constexpr std::chrono::seconds patience{20};

CASE(overlap_a_host_task_with_an_interop_handle_holds_nothing_else_up) {
  sycl::queue queue;
  Usm<int> memory(queue, 1024);
  std::promise<void> started, flag;
  bool was_let_go = false;
  queue.submit([&](sycl::handler &handler) {
    handler.host_task([&](sycl::interop_handle) {
      started.set_value();
      was_let_go = flag.get_future().wait_for(patience) == std::future_status::ready;
    });
  });
  started.get_future().wait();
  queue.memset(memory.data, 1, 4096).wait();
  flag.set_value();
  CHECK(holds(memory.read(), [](int) { return 0x01010101; }) && was_let_go);
}

CASE(overlap_a_barrier_joins_independent_kernels) {
  sycl::queue queue;
  constexpr int parts = 20, count = 1 << 12;
  Usm<int> memory(queue, parts * count), sums(queue, count);
  int *data = memory.data, *total = sums.data;
  for (int part = 0; part < parts; ++part)
    queue.parallel_for(count, [=](sycl::id<1> i) { data[part * count + i] = part + i; });
  queue.ext_oneapi_submit_barrier();
  queue.parallel_for(count, [=](sycl::id<1> i) {
    for (int part = 0; part < parts; ++part)
      total[i] += data[part * count + i];
  });
  CHECK(holds(sums.read(), [](int i) { return parts * i + parts * (parts - 1) / 2; }));
}
