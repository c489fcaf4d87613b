// Launches kernels that DPC++ built, through one release's own header and loader.
//
//   launch FOLDER      with the images of launch_kernels.cpp, each named for its target
//
// RELEASE is 20253, 20260, 20261 or 20262. Each has its own launch calls, and all are used.

#include "heap_watch.hpp"
#include "launch_log.hpp"

#include <fstream>
#include <iterator>
#include <string>
#include <ur_api.h>
#include <vector>

[[noreturn]] static void fail(int line, const char *what, int code) {
  std::fprintf(stderr, "launch.cpp:%d: %s gave %d\n", line, what, code);
  std::exit(1);
}

#define GIVES(expected, call)                                                                      \
  if (int found = (call); found != (expected))                                                     \
  fail(__LINE__, #call, found)
#define MUST(call) GIVES(UR_RESULT_SUCCESS, call)

struct Argument {
  enum { Value, Pointer, Buffer, Local } kind;
  size_t size;
  void *value;
};

struct Launch {
  ur_kernel_handle_t kernel;
  uint32_t dimensions;
  const size_t *offset, *global, *group;
  std::vector<Argument> arguments;
  bool cooperative = false;
  // The groups of a cluster in the first dimension that SYCL names, or 0.
  uint32_t cluster = 0;
};

using Launcher = ur_result_t (*)(ur_queue_handle_t, const Launch &);

#if RELEASE >= 20260
struct Properties {
  explicit Properties(const Launch &launch) {
    clusters.clusterDim[0] = launch.cluster;
    head.pNext = launch.cluster ? &clusters : nullptr;
    head.flags = launch.cooperative ? UR_KERNEL_LAUNCH_FLAG_COOPERATIVE : 0;
  }
  ur_kernel_launch_cluster_property_t clusters{
      UR_STRUCTURE_TYPE_KERNEL_LAUNCH_CLUSTER_PROPERTY, nullptr, {1, 1, 1}};
  ur_kernel_launch_ext_properties_t head{UR_STRUCTURE_TYPE_KERNEL_LAUNCH_EXT_PROPERTIES, nullptr,
                                         0};
};

static ur_result_t with_its_arguments(ur_queue_handle_t queue, const Launch &launch) {
  const ur_exp_kernel_arg_type_t types[] = {
      UR_EXP_KERNEL_ARG_TYPE_VALUE, UR_EXP_KERNEL_ARG_TYPE_POINTER, UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ,
      UR_EXP_KERNEL_ARG_TYPE_LOCAL};
  std::vector<ur_exp_kernel_arg_properties_t> all;
  for (auto [kind, size, value] : launch.arguments) {
    uint32_t index = all.size();
    all.push_back(
        {UR_STRUCTURE_TYPE_EXP_KERNEL_ARG_PROPERTIES, nullptr, types[kind], index, size, {value}});
    if (kind == Argument::Buffer)
      all.back().value.memObjTuple = {static_cast<ur_mem_handle_t>(value), UR_MEM_FLAG_READ_WRITE};
  }
  Properties properties(launch);
  return urEnqueueKernelLaunchWithArgsExp(queue, launch.kernel, launch.dimensions, launch.offset,
                                          launch.global, launch.group, all.size(), all.data(),
                                          &properties.head, 0, nullptr, nullptr);
}
#endif

#if RELEASE < 20262
static ur_result_t set(ur_kernel_handle_t kernel, uint32_t index, Argument argument) {
  switch (argument.kind) {
  case Argument::Value:
    return urKernelSetArgValue(kernel, index, argument.size, nullptr, argument.value);
  case Argument::Pointer:
    return urKernelSetArgPointer(kernel, index, nullptr, argument.value);
  case Argument::Buffer:
    return urKernelSetArgMemObj(kernel, index, nullptr,
                                static_cast<ur_mem_handle_t>(argument.value));
  default:
    return urKernelSetArgLocal(kernel, index, argument.size, nullptr);
  }
}

static ur_result_t after_setting_arguments(ur_queue_handle_t queue, const Launch &launch) {
  for (uint32_t index = 0; index < launch.arguments.size(); ++index)
    MUST(set(launch.kernel, index, launch.arguments[index]));
#if RELEASE >= 20260
  Properties properties(launch);
  return urEnqueueKernelLaunch(queue, launch.kernel, launch.dimensions, launch.offset,
                               launch.global, launch.group, &properties.head, 0, nullptr, nullptr);
#else
  ur_kernel_launch_property_t properties[2] = {{UR_KERNEL_LAUNCH_PROPERTY_ID_COOPERATIVE, {}},
                                               {launch.cluster
                                                    ? UR_KERNEL_LAUNCH_PROPERTY_ID_CLUSTER_DIMENSION
                                                    : UR_KERNEL_LAUNCH_PROPERTY_ID_IGNORE,
                                                {{launch.cluster, 1, 1}}}};
  properties[0].value.cooperative = launch.cooperative;
  return urEnqueueKernelLaunch(queue, launch.kernel, launch.dimensions, launch.offset,
                               launch.global, launch.group, 2, properties, 0, nullptr, nullptr);
#endif
}
#endif

static ur_program_handle_t build(ur_context_handle_t context, ur_device_handle_t device,
                                 const std::string &folder) {
  std::vector<ur_device_binary_t> binaries;
  for (const char *target : {"spir64", "nvptx64", "amdgcn"})
    binaries.push_back({UR_STRUCTURE_TYPE_DEVICE_BINARY, nullptr, target});
  uint32_t chosen = 0;
  MUST(urDeviceSelectBinary(device, binaries.data(), binaries.size(), &chosen));
  std::ifstream file(folder + "/" + binaries[chosen].pDeviceTargetSpec, std::ios::binary);
  std::vector<uint8_t> image(std::istreambuf_iterator<char>(file), {});
  const uint8_t *bytes = image.data();
  size_t size = image.size();
  ur_program_handle_t program = nullptr;
  MUST(chosen == 0
           ? urProgramCreateWithIL(context, bytes, size, nullptr, &program)
           : urProgramCreateWithBinary(context, 1, &device, &size, &bytes, nullptr, &program));
  MUST(urProgramBuild(context, program, ""));
  return program;
}

constexpr int count = 4 * 6 * 16;

static void launch_both(Launcher launcher, ur_context_handle_t context, ur_device_handle_t device,
                        ur_program_handle_t program) {
  ur_queue_handle_t queue;
  ur_kernel_handle_t stamp, reverse;
  ur_mem_handle_t buffer;
  void *usm;
  std::vector<int> values(count);
  const size_t bytes = count * sizeof(int);
  MUST(urQueueCreate(context, device, nullptr, &queue));
  GIVES(UR_RESULT_ERROR_INVALID_KERNEL_NAME, urKernelCreate(program, "absent", &stamp));
  MUST(urKernelCreate(program, "_ZTS5Stamp", &stamp));
  MUST(urKernelCreate(program, "_ZTS7Reverse", &reverse));
  MUST(urUSMDeviceAlloc(context, device, nullptr, nullptr, bytes, &usm));
  MUST(urMemBufferCreate(context, UR_MEM_FLAG_READ_WRITE, bytes, nullptr, &buffer));

  // UR's first dimension is SYCL's last.
  const size_t offset[] = {3, 2, 1}, global[] = {16, 6, 4}, group[] = {8, 3, 2},
               ragged[] = {7, 3, 2};
  short base = 7;
  Launch first{stamp,  3,      offset,
               global, ragged, {{Argument::Pointer, 8, usm}, {Argument::Value, 2, &base}}};
  GIVES(UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE, launcher(queue, first));
  first.group = group;
  MUST(launcher(queue, first));
  MUST(urEnqueueUSMMemcpy(queue, true, values.data(), usm, bytes, 0, nullptr, nullptr));
  MUST(urEnqueueMemBufferWrite(queue, buffer, true, 0, bytes, values.data(), 0, nullptr, nullptr));

  // libsycl passes a local accessor as its memory, and three times its size.
  size_t items = count, tile = 32;
  Argument range{Argument::Value, 8, &tile};
  Launch second{
      reverse,
      1,
      nullptr,
      &items,
      &tile,
      {{Argument::Buffer, 8, buffer}, {Argument::Local, 128, nullptr}, range, range, range}};
  ur_kernel_launch_properties_flags_t modes = 0;
  MUST(urDeviceGetInfo(device, UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES, sizeof modes, &modes,
                       nullptr));
  // Three reversals have the same effect as one.
  MUST(launcher(queue, second));
  second.cooperative = modes & UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE;
  MUST(launcher(queue, second));
  second.cooperative = false;
  second.cluster = modes & UR_KERNEL_LAUNCH_PROPERTIES_FLAG_CLUSTER_DIMENSION ? 4 : 0;
  MUST(launcher(queue, second));
  MUST(urEnqueueMemBufferRead(queue, buffer, true, 0, bytes, values.data(), 0, nullptr, nullptr));
  for (int i = 0; i < count && !simulator(); ++i)
    GIVES(7 + (1 + i / 96) * 10000 + (2 + i / 16 % 6) * 100 + 3 + i % 16, values[i ^ 31]);

  if (std::getenv("URCHIN_TEST_WATCH_HEAP")) {
    GIVES(true, urchins_allocations > 0);
    int allocating = 0;
    for (int round = 0; round < 100; ++round) {
      size_t before = urchins_allocations;
      MUST(launcher(queue, first));
      allocating += urchins_allocations != before;
    }
    // The first time that a thread sleeps on a lock, parking_lot grows its table. That can happen
    // in one launch here, while a worker still tidies up after the read.
    if (allocating > 1)
      fail(__LINE__, "counting the launches that allocate", allocating);
  }

  MUST(urMemRelease(buffer));
  MUST(urUSMFree(context, usm));
  MUST(urKernelRelease(stamp));
  MUST(urKernelRelease(reverse));
  MUST(urQueueRelease(queue));
}

int main(int word_count, char **words) {
  GIVES(2, word_count);
  ur_adapter_handle_t adapter = nullptr;
  ur_platform_handle_t platform = nullptr;
  ur_device_handle_t device = nullptr;
  ur_context_handle_t context = nullptr;
  MUST(urLoaderInit(0, nullptr));
  watch_urchins_heap();
  MUST(urAdapterGet(1, &adapter, nullptr));
  MUST(urPlatformGet(adapter, 1, &platform, nullptr));
  MUST(urDeviceGet(platform, UR_DEVICE_TYPE_ALL, 1, &device, nullptr));
  MUST(urContextCreate(1, &device, nullptr, &context));
  ur_program_handle_t program = build(context, device, words[1]);
#if RELEASE < 20262
  launch_both(after_setting_arguments, context, device, program);
#endif
#if RELEASE >= 20260
  launch_both(with_its_arguments, context, device, program);
#endif
  print_launches();
  MUST(urProgramRelease(program));
  MUST(urContextRelease(context));
  MUST(urAdapterRelease(adapter));
  MUST(urLoaderTearDown());
}
