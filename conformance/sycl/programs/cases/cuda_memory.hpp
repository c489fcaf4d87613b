// Freed memory as CUDA's other users see it, at the sizes of a real card.
#pragma once

#include "cuda.hpp"
#include "overlap.hpp"

#include <algorithm>
#include <random>
#include <thread>

constexpr size_t mib = 1 << 20, gib = 1 << 30;

inline size_t free_on_the_card() {
  size_t available = 0, total = 0;
  CU(cuMemGetInfo, &available, &total);
  return available;
}

// Whether the card gets this much free memory, with no call to the SYCL runtime.
inline bool comes_free(size_t bytes) {
  auto end = std::chrono::steady_clock::now() + patience;
  while (free_on_the_card() < bytes && std::chrono::steady_clock::now() < end)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return free_on_the_card() >= bytes;
}

CASE(cuda_memory_most_of_the_card_goes_back_after_any_kind_of_wait) {
  auto queue = cuda_queue();
  Usm<int> small(queue, 1);
  size_t size = free_on_the_card() / 10 * 6;
  for (int way = 0; way < 3; ++way) {
    void *large = sycl::malloc_device(size, queue);
    CHECK(large != nullptr);
    auto filled = queue.memset(large, 1, size);
    sycl::free(large, queue);
    int value;
    if (way == 0)
      queue.copy(small.data, &value, 1).wait();
    while (way == 1 && filled.get_info<sycl::info::event::command_execution_status>() !=
                           sycl::info::event_command_status::complete) {
    }
    if (way == 2)
      CHECK(DRIVER("libcuda.so.1", cuCtxSynchronize)() == CUDA_SUCCESS);
    CUdeviceptr own;
    CHECK(comes_free(size));
    CU(cuMemAlloc, &own, size);
    CU(cuMemFree, own);
  }
}

CASE(cuda_memory_is_not_kept_for_a_queue_that_a_host_task_holds) {
  auto queue = cuda_queue(), held = in_order_queue();
  size_t size = free_on_the_card() / 18;
  std::promise<void> flag;
  held.submit(
      [&](sycl::handler &handler) { handler.host_task([&] { flag.get_future().wait(); }); });
  for (int round = 0; round < 40; ++round) {
    Usm<char> memory(queue, size);
    queue.wait();
  }
  flag.set_value();
  held.wait();
}

CASE(cuda_memory_100_000_small_blocks_keep_no_more_than_the_cache) {
  auto queue = cuda_queue();
  size_t before = free_on_the_card();
  NEEDS(before > 8 * gib, "8 GiB");
  std::vector<void *> blocks(100000);
  for (auto &block : blocks)
    CHECK((block = sycl::malloc_device(64 << 10, queue)) != nullptr);
  std::shuffle(blocks.begin(), blocks.end(), std::mt19937(1));
  for (auto block : blocks)
    sycl::free(block, queue);
  CHECK(comes_free(before - 256 * mib));
}
