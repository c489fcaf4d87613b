// Uses each memory extension that the release and the device have, and prints its name. It has no
// kernel, so it builds against every release. With an argument it is the importer of an IPC handle.
#include <spawn.h>
#include <sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>
#include <sycl/ext/oneapi/experimental/async_alloc/memory_pool.hpp>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.hpp"

#if __has_include(<sycl/ext/oneapi/experimental/ipc_memory.hpp>)
#include <sycl/ext/oneapi/experimental/ipc_memory.hpp>
#define HAS_IPC
#endif

constexpr size_t size = 1 << 20;

static bool is_all(sycl::queue &queue, const void *memory, char expected) {
  std::vector<char> found(size);
  queue.memcpy(found.data(), memory, size).wait_and_throw();
  return holds(found, [=](size_t) { return expected; });
}

static void allocate_on_the_queue(sycl::queue &queue) {
  experimental::memory_pool pool(queue, sycl::usm::alloc::device);
  void *memory = experimental::async_malloc_from_pool(queue, size, pool);
  queue.memset(memory, 1, size);
  CHECK(is_all(queue, memory, 1) && pool.get_used_size_current() == size);
  experimental::async_free(queue, memory);
  queue.wait_and_throw();
  std::puts("async_malloc");
}

static void prepare_for_copies(sycl::queue &queue) {
  std::vector<char> plain(size, 2);
  Usm<char> memory(queue, size);
  experimental::prepare_for_device_copy(plain.data(), size, queue);
  queue.memcpy(memory.data, plain.data(), size).wait_and_throw();
  experimental::release_from_device_copy(plain.data(), queue);
  CHECK(is_all(queue, memory.data, 2));
  std::puts("prepare_for_device_copy");
}

static void map_virtual_memory(sycl::queue &queue) {
  const auto context = queue.get_context();
  const size_t granule = experimental::get_mem_granularity(queue.get_device(), context);
  const size_t whole = (size + granule - 1) / granule * granule;
  const uintptr_t start = experimental::reserve_virtual_mem(whole, context);
  experimental::physical_mem physical(queue, whole);
  void *memory = physical.map(start, whole, experimental::address_access_mode::read_write);
  queue.memset(memory, 3, size);
  CHECK(is_all(queue, memory, 3));
  experimental::unmap(memory, whole, context);
  experimental::free_virtual_mem(start, whole, context);
  std::puts("virtual_mem");
}

#ifdef SYCL_EXT_ONEAPI_REGISTER_HOST_MEMORY
static void register_pages(sycl::queue &queue) {
  const auto context = queue.get_context();
  void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  experimental::register_host_memory(pages, size, context);
  CHECK(sycl::get_pointer_type(pages, context) == sycl::usm::alloc::host);
  CHECK(thrown_by([&] { experimental::register_host_memory(pages, size, context); }));
  queue.memset(pages, 4, size);
  CHECK(is_all(queue, pages, 4));
  experimental::unregister_host_memory(pages, context);
  CHECK(sycl::get_pointer_type(pages, context) == sycl::usm::alloc::unknown);
  munmap(pages, size);
  std::puts("register_host_memory");
}
#endif

#ifdef HAS_IPC
namespace ipc = experimental::ipc_memory;

// A handle travels as an argument, with two letters for each byte.
static void export_to_a_child(sycl::queue &queue) {
  Usm<char> memory(queue, size);
  queue.memset(memory.data, 5, size).wait_and_throw();
  auto handle = ipc::get(memory.data, queue.get_context());
  std::string program = "/proc/self/exe", letters;
  for (std::byte byte : handle.data()) {
    letters += {char('a' + int(byte) / 16), char('a' + int(byte) % 16)};
  }
  // On Level Zero the importer takes a file descriptor from this process. This admits its children.
  prctl(PR_SET_PTRACER, getpid());
  char *arguments[] = {program.data(), letters.data(), nullptr};
  pid_t child;
  int status;
  CHECK(posix_spawn(&child, arguments[0], nullptr, nullptr, arguments, environ) == 0);
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  CHECK(is_all(queue, memory.data, 6));
  ipc::put(handle, queue.get_context());
  std::puts("ipc_memory");
}

static void import_from_the_parent(sycl::queue &queue, const char *letters) {
  ipc::handle_data_t handle;
  for (; *letters; letters += 2) {
    handle.push_back(std::byte((letters[0] - 'a') * 16 + letters[1] - 'a'));
  }
  void *memory = ipc::open(handle, queue.get_context(), queue.get_device());
  CHECK(is_all(queue, memory, 5));
  queue.memset(memory, 6, size).wait_and_throw();
  ipc::close(memory, queue.get_context());
  handle.pop_back();
  CHECK(thrown_by([&] { ipc::open(handle, queue.get_context(), queue.get_device()); }));
}
#endif

int main([[maybe_unused]] int argc, [[maybe_unused]] char **argv) {
  auto queue = in_order_queue();
  const auto device = queue.get_device();
#ifdef HAS_IPC
  if (argc > 1) {
    import_from_the_parent(queue, argv[1]);
    return 0;
  }
#endif
  allocate_on_the_queue(queue);
  prepare_for_copies(queue);
  if (device.has(sycl::aspect::ext_oneapi_virtual_mem)) {
    map_virtual_memory(queue);
  }
#ifdef HAS_IPC
  if (device.has(sycl::aspect::ext_oneapi_ipc_memory)) {
    export_to_a_child(queue);
  }
#endif
#ifdef SYCL_EXT_ONEAPI_REGISTER_HOST_MEMORY
  if (device.has(sycl::aspect::ext_oneapi_register_host_memory)) {
    register_pages(queue);
  }
#endif
}
