// Memory and semaphores that Vulkan exports.
#pragma once

#include "copies.hpp"
#include "vulkan.hpp"

#include <thread>

using SemaphoreType = experimental::external_semaphore_handle_type;

inline const image_descriptor shared_plane(sycl::range(64, 32), 1, fp32);
constexpr size_t shared_count = Vulkan::count, shared_bytes = shared_count * sizeof(float);

inline experimental::external_mem import_memory(sycl::queue queue, const Exported &exported) {
  constexpr auto type = experimental::external_mem_handle_type::opaque_fd;
  NEEDS(experimental::supports_importing_handle_type(type, queue.get_device()), "external memory");
  experimental::external_mem_descriptor<experimental::resource_fd> given{
      {exported.descriptor}, type, exported.size};
  return experimental::import_external_memory(given, queue);
}

inline experimental::external_semaphore import_semaphore(sycl::queue queue, int descriptor,
                                                         SemaphoreType type) {
  NEEDS(queue.get_device().has(sycl::aspect::ext_oneapi_external_semaphore_import), "semaphores");
  experimental::external_semaphore_descriptor<experimental::resource_fd> given{{descriptor}, type};
  return experimental::import_external_semaphore(given, queue);
}

// A buffer of Vulkan's, mapped from its float number `first` on.
struct SharedBuffer {
  explicit SharedBuffer(size_t first = 0)
      : memory(import_memory(queue, exported)),
        floats(static_cast<float *>(experimental::map_external_linear_memory(
            memory, first * sizeof(float), shared_bytes - first * sizeof(float), queue))) {}
  ~SharedBuffer() {
    experimental::unmap_external_linear_memory(floats, queue);
    experimental::release_external_memory(memory, queue);
  }

  sycl::queue queue = in_order_queue();
  Vulkan vulkan{queue.get_device()};
  Exported exported = vulkan.buffer();
  experimental::external_mem memory;
  float *floats;
};

CASE(vulkan_buffer_is_read_and_written_from_an_offset) {
  SharedBuffer shared(100);
  shared.vulkan.upload(shared.exported, counting(shared_count));
  shared.vulkan.finish();
  CHECK(sycl::get_pointer_type(shared.floats, shared.queue.get_context()) ==
        sycl::usm::alloc::device);
  Floats seen(shared_count - 100);
  shared.queue.copy(shared.floats, seen.data(), seen.size());
  shared.queue.fill(shared.floats, -1.f, 50).wait_and_throw();
  CHECK(seen == counting(seen.size(), 100));
  shared.vulkan.download(shared.exported);
  CHECK(holds(shared.vulkan.finish(), [](int i) { return i >= 100 && i < 150 ? -1 : i; }));
}

// The last level of `image` is the shared plane.
inline void exchange_pixels(const image_descriptor &image) {
  auto queue = image_queue();
  NEEDS(on(sycl::backend::ext_oneapi_cuda), "CUDA");
  Vulkan vulkan(queue.get_device());
  const unsigned level = image.num_levels - 1;
  auto exported = vulkan.image(shared_plane.width, shared_plane.height, level);
  vulkan.upload(exported, counting(shared_count));
  vulkan.finish();
  auto memory = import_memory(queue, exported);
  auto mapped = experimental::map_external_image_memory(memory, image, queue);
  auto plane = level ? experimental::get_mip_level_mem_handle(mapped, level, queue) : mapped;
  CHECK(read(queue, plane, shared_plane) == counting(shared_count));
  const Floats reply = counting(shared_count, 5000);
  queue.ext_oneapi_copy(reply.data(), plane, shared_plane).wait_and_throw();
  experimental::unmap_external_image_memory(mapped, image.type, queue);
  experimental::release_external_memory(memory, queue);
  vulkan.download(exported);
  CHECK(vulkan.finish() == reply);
}

CASE(vulkan_image_is_read_and_written) { exchange_pixels(shared_plane); }

CASE(vulkan_mipmap_level_is_read_and_written) {
  exchange_pixels(image_descriptor(sycl::range(256, 128), 1, fp32, image_type::mipmap, 3));
}

CASE(vulkan_binary_semaphores_order_both_sides) {
  SharedBuffer shared;
  auto &queue = shared.queue;
  auto [written, written_file] = shared.vulkan.semaphore(VK_SEMAPHORE_TYPE_BINARY);
  auto [replied, replied_file] = shared.vulkan.semaphore(VK_SEMAPHORE_TYPE_BINARY);
  auto ready = import_semaphore(queue, written_file, SemaphoreType::opaque_fd);
  auto done = import_semaphore(queue, replied_file, SemaphoreType::opaque_fd);
  for (float round : {1, 2, 3}) {
    Floats seen(shared_count);
    shared.vulkan.upload(shared.exported, counting(shared_count, round), {written, 0});
    queue.ext_oneapi_wait_external_semaphore(ready);
    queue.copy(shared.floats, seen.data(), shared_count);
    queue.fill(shared.floats, -round, shared_count);
    queue.ext_oneapi_signal_external_semaphore(done);
    shared.vulkan.download(shared.exported, {replied, 0});
    queue.wait_and_throw();
    CHECK(seen == counting(shared_count, round));
    CHECK(shared.vulkan.finish() == Floats(shared_count, -round));
  }
  experimental::release_external_semaphore(ready, queue);
  experimental::release_external_semaphore(done, queue);
}

CASE(vulkan_timeline_holds_the_queue_up_until_it_is_signalled) {
  SharedBuffer shared;
  auto &queue = shared.queue;
  auto [timeline, file] = shared.vulkan.semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  auto imported = import_semaphore(queue, file, SemaphoreType::timeline_fd);
  Usm<float> seen(queue, shared_count, sycl::usm::alloc::host);
  // The driver may wait for the whole device at its first fill.
  queue.fill(shared.floats, 0.f, shared_count).wait();
  queue.ext_oneapi_wait_external_semaphore(imported, 5);
  auto copied = queue.copy(shared.floats, seen.data, shared_count);
  queue.fill(shared.floats, -1.f, shared_count);
  queue.ext_oneapi_signal_external_semaphore(imported, 7);
  experimental::release_external_semaphore(imported, queue);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  CHECK(copied.get_info<sycl::info::event::command_execution_status>() !=
        sycl::info::event_command_status::complete);
  shared.vulkan.upload(shared.exported, counting(shared_count), {timeline, 5});
  shared.vulkan.download(shared.exported, {timeline, 7});
  CHECK(seen.read() == counting(shared_count));
  CHECK(shared.vulkan.finish() == Floats(shared_count, -1));
}
