// A host task that takes an interop_handle calls CUDA, with no context of its own making, and holds
// no other command up. It has no kernel, so it builds against every release.
#include <chrono>
#include <cstdio>
#include <dlfcn.h>
#include <future>
#include <sycl/sycl.hpp>

template <class... Arguments> static int call_cuda(const char *name, Arguments... arguments) {
  void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

int main() {
  sycl::queue queue;
  char *memory = sycl::malloc_device<char>(64, queue);
  std::promise<void> started, flag;
  queue.submit([&](sycl::handler &handler) {
    handler.host_task([&](sycl::interop_handle) {
      void *own = nullptr;
      int allocated = call_cuda("cuMemAlloc_v2", &own, size_t{64});
      int freed = call_cuda("cuMemFree_v2", own);
      started.set_value();
      auto waited = flag.get_future().wait_for(std::chrono::seconds(20));
      std::printf("%d %d %s\n", allocated, freed,
                  waited == std::future_status::ready ? "let go" : "held up");
    });
  });
  started.get_future().wait();
  queue.memset(memory, 1, 64).wait();
  flag.set_value();
  queue.wait_and_throw();
  sycl::free(memory, queue);
}
