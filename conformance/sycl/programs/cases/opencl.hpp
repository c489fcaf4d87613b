// Native handles on OpenCL.
#pragma once

#include "../harness.hpp"

#include <sycl/backend/opencl.hpp>
#include <thread>

#define CL(name) DRIVER("libOpenCL.so.1", name)

constexpr auto opencl = sycl::backend::opencl;

inline sycl::queue opencl_queue() {
  NEEDS(on(opencl) && !is_translating(), "OpenCL");
  return in_order_queue();
}

CASE(opencl_get_native_of_a_buffer_is_one_cl_mem) {
  auto queue = opencl_queue();
  sycl::buffer<int> buffer(sycl::range(3));
  queue.submit([&](sycl::handler &handler) { handler.fill(sycl::accessor(buffer, handler), 42); });
  queue.wait();
  std::vector<cl_mem> handles = sycl::get_native<opencl>(buffer);
  CHECK(handles.size() == 1);
  size_t size = 0;
  CHECK(CL(clGetMemObjectInfo)(handles[0], CL_MEM_SIZE, sizeof size, &size, nullptr) == CL_SUCCESS);
  CHECK(size == 3 * sizeof(int));
  int value = 0;
  cl_command_queue native = sycl::get_native<opencl>(queue);
  CHECK(CL(clEnqueueReadBuffer)(native, handles[0], CL_TRUE, 8, 4, &value, 0, nullptr, nullptr) ==
        CL_SUCCESS);
  CHECK(value == 42);
  CHECK(CL(clReleaseMemObject)(handles[0]) == CL_SUCCESS);
  CHECK(CL(clReleaseCommandQueue)(native) == CL_SUCCESS);
  CHECK(sycl::host_accessor(buffer)[1] == 42);
}

CASE(opencl_host_task_writes_through_native_handles) {
  auto queue = opencl_queue();
  sycl::buffer<int> buffer(sycl::range(64));
  queue.submit([&](sycl::handler &handler) { handler.fill(sycl::accessor(buffer, handler), 1); });
  queue.submit([&](sycl::handler &handler) {
    sycl::accessor all(buffer, handler);
    handler.host_task([=](sycl::interop_handle interop) {
      int value = 7;
      cl_mem memory = interop.get_native_mem<opencl>(all)[0];
      CHECK(CL(clEnqueueWriteBuffer)(interop.get_native_queue<opencl>(), memory, CL_TRUE, 20, 4,
                                     &value, 0, nullptr, nullptr) == CL_SUCCESS);
    });
  });
  CHECK(holds(sycl::host_accessor(buffer), [](int i) { return i == 5 ? 7 : 1; }));
}

CASE(opencl_objects_of_the_application_are_wrapped) {
  cl_device_id device = sycl::get_native<opencl>(opencl_queue().get_device());
  cl_context context = CL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
  auto queue = CL(clCreateCommandQueueWithProperties)(context, device, nullptr, nullptr);
  std::vector<int> values(64, 5);
  cl_mem memory = CL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, 256, values.data(), nullptr);
  const char *source = "kernel void add(global int *data) { data[get_global_id(0)] += 2; }";
  cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, nullptr, nullptr);
  CHECK(CL(clBuildProgram)(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS);
  cl_kernel kernel = CL(clCreateKernel)(program, "add", nullptr);
  {
    auto wrapped = sycl::make_context<opencl>(context);
    auto buffer = sycl::make_buffer<opencl, int>(memory, wrapped);
    sycl::make_queue<opencl>(queue, wrapped).submit([&](sycl::handler &handler) {
      handler.set_arg(0, sycl::accessor(buffer, handler));
      handler.parallel_for(sycl::range(64), sycl::make_kernel<opencl>(kernel, wrapped));
    });
  }
  CHECK(CL(clEnqueueReadBuffer)(queue, memory, CL_TRUE, 0, 256, values.data(), 0, nullptr,
                                nullptr) == CL_SUCCESS);
  CHECK(holds(values, [](int) { return 7; }));
}

CASE(opencl_lent_memory_has_a_cl_mem_at_any_alignment) {
  auto queue = opencl_queue();
  for (int skipped : {0, 1, 4, 8}) {
    alignas(128) int values[72] = {};
    {
      sycl::buffer<int> buffer(values + skipped, sycl::range(64));
      queue.submit([&](sycl::handler &handler) {
        sycl::accessor all(buffer, handler);
        handler.parallel_for(64, [=](sycl::id<1> i) { all[i] += i; });
      });
      queue.submit([&](sycl::handler &handler) {
        sycl::accessor all(buffer, handler);
        handler.host_task([=](sycl::interop_handle interop) {
          cl_mem memory = interop.get_native_mem<opencl>(all)[0];
          cl_command_queue native = interop.get_native_queue<opencl>();
          CHECK(CL(clEnqueueCopyBuffer)(native, memory, memory, 252, 0, 4, 0, nullptr, nullptr) ==
                CL_SUCCESS);
          CHECK(CL(clFinish)(native) == CL_SUCCESS);
        });
      });
    }
    CHECK(holds(std::vector(values + skipped, values + skipped + 64),
                [](int i) { return i == 0 ? 63 : i; }));
  }
}

CASE(opencl_kernels_of_the_application_keep_the_drivers_rules) {
  auto queue = opencl_queue();
  cl_context context = sycl::get_native<opencl>(queue.get_context());
  const char *source = "kernel void set(int a, global int *to, int b) {"
                       "  to[get_global_id(0)] = a + b + get_local_size(0); }";
  cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, nullptr, nullptr);
  CHECK(CL(clBuildProgram)(program, 0, nullptr, "-cl-std=CL3.0", nullptr, nullptr) == CL_SUCCESS);
  cl_kernel native = CL(clCreateKernel)(program, "set", nullptr);
  auto kernel = sycl::make_kernel<opencl>(native, queue.get_context());
  Usm<int> memory(queue, 10);
  auto launch = [&](size_t group) {
    queue.submit([&](sycl::handler &handler) {
      handler.set_arg(1, memory.data);
      handler.parallel_for(sycl::nd_range<1>(10, group), kernel);
    });
  };
  CHECK(thrown_by([&] { launch(5); }));
  for (int index : {0, 2}) {
    int value = 100 << index;
    CHECK(CL(clSetKernelArg)(native, index, sizeof value, &value) == CL_SUCCESS);
  }
  cl_bool takes_ragged = CL_FALSE;
  CL(clGetDeviceInfo)(sycl::get_native<opencl>(queue.get_device()),
                      CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, sizeof takes_ragged, &takes_ragged,
                      nullptr);
  launch(takes_ragged ? 4 : 2);
  CHECK(holds(memory.read(), [&](int i) { return takes_ragged && i < 8 ? 504 : 502; }));

  experimental::command_graph graph(queue);
  graph.begin_recording(queue);
  launch(5);
  graph.end_recording();
  auto recorded = graph.finalize();
  int later = 0;
  CHECK(CL(clSetKernelArg)(native, 0, sizeof later, &later) == CL_SUCCESS);
  queue.ext_oneapi_graph(recorded);
  CHECK(holds(memory.read(), [](int) { return 505; }));
}

CASE(opencl_events_tell_that_a_kernel_is_running) {
  auto queue = opencl_queue();
  Usm<int> flags(queue, 2, sycl::usm::alloc::host);
  volatile int *has_started = flags.data, *may_end = flags.data + 1;
  auto event = queue.single_task([=] {
    for (*has_started = 1; !*may_end;) {
    }
  });
  auto status = [&] { return event.get_info<sycl::info::event::command_execution_status>(); };
  while (!*has_started)
    status();
  CHECK(status() == sycl::info::event_command_status::running);
  *may_end = 1;
  event.wait();
}

CASE(opencl_programs_are_built_for_one_sub_device_of_several) {
  constexpr auto equally = sycl::info::partition_property::partition_equally;
  auto parts = opencl_queue().get_device().create_sub_devices<equally>(1);
  sycl::context context(parts);
  sycl::queue queue(context, parts.back());
  Usm<int> memory(queue, 1);
  queue.single_task([data = memory.data] { *data = 5; });
  CHECK(memory.read()[0] == 5);
}

// A user event, and the same for SYCL.
inline std::pair<cl_event, sycl::event> closed_gate(const sycl::context &context) {
  cl_event gate = CL(clCreateUserEvent)(sycl::get_native<opencl>(context), nullptr);
  // The public `make_event` does not compile for OpenCL.
  return {gate, sycl::detail::make_event(ur_native_handle_t(gate), context, opencl)};
}

CASE(opencl_queues_are_released_without_a_wait) {
  auto keeper = opencl_queue();
  Usm<int> memory(keeper, 4, sycl::usm::alloc::host);
  auto [gate, opened] = closed_gate(keeper.get_context());
  int *scratch = sycl::malloc_device<int>(1, keeper);
  // Released queues whose work has ended do not count, whatever other queues wait for.
  keeper.ext_oneapi_submit_barrier({opened});
  for (int count = 0; count < 100; ++count) {
    volatile int *progress = memory.data + 1;
    in_order_queue().single_task([=] { *progress = count + 1; });
    while (*progress <= count)
      std::this_thread::yield();
  }
  {
    auto queue = in_order_queue();
    queue.fill(scratch, 7, 1, opened);
    queue.copy(scratch, memory.data, 1);
  }
  // The released queue's work still keeps memory from being used again.
  sycl::free(scratch, keeper);
  CHECK(sycl::malloc_device<int>(1, keeper) != scratch);
  CHECK(memory.data[0] == 0);
  CHECK(CL(clSetUserEventStatus)(gate, CL_COMPLETE) == CL_SUCCESS);
  for (volatile int *result = memory.data; *result != 7;)
    std::this_thread::yield();
}

CASE(opencl_work_of_released_queues_ends_before_the_process, "from the last of 200 queues") {
  NEEDS(on(opencl) && !is_translating(), "OpenCL");
  for (int count = 1; count <= 200; ++count) {
    sycl::queue{}.single_task([=] {
      if (count == 200)
        experimental::printf("from the last of %d queues\n", count);
    });
  }
}

CASE(opencl_work_that_can_never_start_lets_the_process_end) {
  auto keeper = opencl_queue();
  auto opened = closed_gate(keeper.get_context()).second;
  in_order_queue().single_task(opened, [] { experimental::printf("too early\n"); });
  CHECK(opened.get_info<sycl::info::event::command_execution_status>() !=
        sycl::info::event_command_status::complete);
}
