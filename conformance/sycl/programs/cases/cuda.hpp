// Native handles on CUDA, memory of other libraries, and launches that only its cards have.
#pragma once

#include "../harness.hpp"
#include "groups.hpp"

#include <cuda.h>
#include <sycl/ext/oneapi/experimental/backend/cuda.hpp>

#define CU(name, ...) CHECK(DRIVER("libcuda.so.1", name)(__VA_ARGS__) == CUDA_SUCCESS)

constexpr auto cuda = sycl::backend::ext_oneapi_cuda;

// Gives the thread the primary context, as a program that calls the driver does.
inline void enter_primary_context(CUdevice device) {
  CUcontext context;
  CU(cuDevicePrimaryCtxRetain, &context, device);
  CU(cuCtxSetCurrent, context);
}

inline sycl::queue cuda_queue() {
  NEEDS(on(cuda), "CUDA");
  auto queue = in_order_queue();
  enter_primary_context(sycl::get_native<cuda>(queue.get_device()));
  return queue;
}

CASE(cuda_get_native_of_a_buffer_is_a_device_pointer) {
  auto queue = cuda_queue();
  sycl::buffer<int> buffer(sycl::range(3));
  queue.submit([&](sycl::handler &handler) { handler.fill(sycl::accessor(buffer, handler), 42); });
  queue.wait();
  int value = 0;
  CU(cuMemcpyDtoH, &value, CUdeviceptr(sycl::get_native<cuda>(buffer)) + 8, 4);
  CHECK(value == 42);
}

CASE(cuda_host_tasks_and_native_commands_use_the_stream) {
  auto queue = cuda_queue();
  sycl::buffer<int> buffer(sycl::range(64));
  auto set = [](const auto &all, int first, int value, bool wait) {
    return [=](sycl::interop_handle interop) {
      CUdevice current = -1;
      CU(cuCtxGetDevice, &current);
      CHECK(current == interop.get_native_device<cuda>());
      CUstream stream = interop.get_native_queue<cuda>();
      auto start = CUdeviceptr(interop.get_native_mem<cuda>(all));
      CU(cuMemsetD32Async, start + 4 * first, value, 64 - first, stream);
      if (wait)
        CU(cuStreamSynchronize, stream);
    };
  };
  queue.submit([&](sycl::handler &handler) { handler.fill(sycl::accessor(buffer, handler), 1); });
  queue.submit([&](sycl::handler &handler) {
    handler.host_task(set(sycl::accessor(buffer, handler), 16, 2, true));
  });
  queue.submit([&](sycl::handler &handler) {
    handler.ext_codeplay_enqueue_native_command(set(sycl::accessor(buffer, handler), 32, 3, false));
  });
  CHECK(holds(sycl::host_accessor(buffer), [](int i) { return std::min(i / 16 + 1, 3); }));
}

CASE(cuda_streams_and_events_of_the_application_are_wrapped) {
  auto own = cuda_queue();
  Usm<int> memory(own, 1 << 20);
  int *data = memory.data;
  CUstream stream;
  CUevent event;
  CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  CU(cuEventCreate, &event, 0);
  CU(cuMemsetD32Async, CUdeviceptr(data), 5, 1 << 20, stream);
  {
    auto wrapped = sycl::make_queue<cuda>(stream, own.get_context());
    CHECK(sycl::get_native<cuda>(wrapped) == stream);
    wrapped.parallel_for(1 << 20, [=](sycl::id<1> i) { data[i] *= 3; });
    CU(cuEventRecord, event, stream);
    auto last = own.fill(data, 1, 10, sycl::make_event<cuda>(event, own.get_context()));
    CU(cuEventSynchronize, sycl::get_native<cuda>(last));
  }
  CHECK(holds(memory.read(), [](int i) { return i < 10 ? 1 : 15; }));
}

// Two mappings side by side in one reservation, as PyTorch's expandable segments are.
inline CUdeviceptr map_two_pieces(CUdevice device, size_t piece) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  CUdeviceptr start;
  CU(cuMemAddressReserve, &start, 8 * piece, 0, 0, 0);
  for (size_t offset : {size_t{0}, piece}) {
    CUmemGenericAllocationHandle handle;
    CU(cuMemCreate, &handle, piece, &properties, 0);
    CU(cuMemMap, start + offset, piece, 0, handle, 0);
  }
  CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CU(cuMemSetAccess, start, 2 * piece, &access, 1);
  return start;
}

CASE(cuda_memory_of_other_libraries_is_filled_and_copied) {
  auto queue = cuda_queue();
  constexpr size_t size = 4 << 20, count = size / 3;
  CUdeviceptr plain, managed, pooled;
  void *pinned, *registered = std::aligned_alloc(4096, size);
  CU(cuMemAlloc, &plain, size);
  CU(cuMemAllocManaged, &managed, size, CU_MEM_ATTACH_GLOBAL);
  CU(cuMemAllocAsync, &pooled, size, sycl::get_native<cuda>(queue));
  CU(cuMemAllocHost, &pinned, size);
  CU(cuMemHostRegister, registered, size, 0);
  auto mapped = map_two_pieces(sycl::get_native<cuda>(queue.get_device()), size / 2);
  unsigned char mark = 0;
  for (auto start :
       {plain, managed, pooled, CUdeviceptr(pinned), CUdeviceptr(registered), mapped}) {
    Rgb *pixels = reinterpret_cast<Rgb *>(start), color{++mark, 100, 200};
    std::vector<Rgb> column(count / 100);
    queue.fill(pixels, color, count);
    queue.ext_oneapi_copy2d(pixels + 99, 100, column.data(), 1, 1, column.size()).wait();
    CHECK(holds(column, [&](int) { return color; }));
  }
  CHECK(thrown_by([&] { queue.fill(reinterpret_cast<Rgb *>(plain), Rgb{1, 2, 3}, count + 1); }));
}

CASE(cuda_graph_fills_and_copies_past_4_gib) {
  auto queue = cuda_queue();
  constexpr size_t size = (size_t{1} << 32) + 16;
  NEEDS(queue.get_device().get_info<sycl::info::device::global_mem_size>() > 3 * size, "13 GB");
  Usm<char> from(queue, size), to(queue, size);
  experimental::command_graph graph(queue);
  graph.begin_recording(queue);
  queue.memset(from.data, 7, size);
  queue.memcpy(to.data, from.data, size);
  graph.end_recording();
  queue.ext_oneapi_graph(graph.finalize());
  std::vector<char> samples(17);
  queue.ext_oneapi_copy2d(to.data + 15, 1 << 28, samples.data(), 1, 1, 17).wait();
  CHECK(holds(samples, [](int) { return 7; }));
}

CASE(cuda_cooperative_launch_has_a_barrier_for_all_groups) {
  auto queue = cuda_queue();
  auto id = sycl::get_kernel_id<PassAround>();
  auto bundle = sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context(), {id});
  using MostGroups = experimental::info::kernel_queue_specific::max_num_work_groups;
  int groups = bundle.get_kernel(id).ext_oneapi_get_info<MostGroups>(queue, sycl::range(128), 0);
  CHECK(groups > 1);
  int count = groups * 128;
  Usm<int> memory(queue, 2 * count);
  auto launch = [&](int items) {
    queue.parallel_for(sycl::nd_range<1>(items, 128), PassAround{memory.data});
  };
  CHECK(thrown_by([&] { launch(count + 128); }));
  launch(count);
  CHECK(holds(memory.read(), [&](int i) { return i < count ? i : 2 * count - 1 - i; }));
}

CASE(cuda_cluster_launch_has_the_size_asked_for) {
  auto queue = cuda_queue();
  NEEDS(queue.get_device().has(sycl::aspect::ext_oneapi_cuda_cluster_group), "clusters");
  Usm<int> memory(queue, 2);
  int *size = memory.data;
  auto launch = [&](sycl::handler &handler) {
    experimental::properties clusters{experimental::cuda::cluster_size(sycl::range(2, 4))};
    handler.parallel_for(sycl::nd_range<2>({16, 64}, {4, 8}), clusters, [=](sycl::nd_item<2>) {
      int x = 0, y = 0;
#ifdef __NVPTX__
      asm("mov.u32 %0, %%cluster_nctaid.x; mov.u32 %1, %%cluster_nctaid.y;" : "=r"(x), "=r"(y));
#endif
      size[0] = y;
      size[1] = x;
    });
  };
  queue.submit(launch);
  CHECK(memory.read() == std::vector<int>{2, 4});
}

CASE(cuda_fault_in_a_kernel_is_an_exception) {
  auto queue = cuda_queue();
  int *wild = reinterpret_cast<int *>(0x1000);
  auto event = queue.single_task([=] { *wild = 1; });
  CHECK(thrown_by([&] { event.wait_and_throw(); }));
  CHECK(thrown_by([&] { queue.wait_and_throw(); }));
}
