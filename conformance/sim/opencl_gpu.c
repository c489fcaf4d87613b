// A layer for the ICD loader that makes PoCL's CPU devices behave as Intel's GPU driver does,
// after its source (intel/compute-runtime, August 2026). PoCL does the work itself.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VERDICT = 86, HANG = -777, UNKNOWN_ERROR = -9999, POOL_OFFSET = 512 };
enum Fault { UNKNOWN, OUT_OF_MEMORY, LOST };

static cl_icd_dispatch real, layer;
static clHostMemAllocINTEL_fn real_clHostMemAllocINTEL;
static clDeviceMemAllocINTEL_fn real_clDeviceMemAllocINTEL;
static clSharedMemAllocINTEL_fn real_clSharedMemAllocINTEL;
static clMemFreeINTEL_fn real_clMemFreeINTEL;
static clEnqueueMemFillINTEL_fn real_clEnqueueMemFillINTEL;
static clEnqueueMemcpyINTEL_fn real_clEnqueueMemcpyINTEL;

// Where the real driver would end the process or the GPU would fault.
static void require(int holds, const char *rule) {
  if (!holds) {
    fprintf(stderr, "simulated OpenCL: %s\n", rule);
    _exit(VERDICT);
  }
}

static cl_int answer(const void *bytes, size_t length, size_t room, void *value, size_t *size) {
  if (value && room < length)
    return CL_INVALID_VALUE;
  if (value)
    memcpy(value, bytes, length);
  if (size)
    *size = length;
  return CL_SUCCESS;
}

#define ANSWER(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), room, value, size)
#define QUERY cl_uint name, size_t room, void *value, size_t *size
#define EVENTS cl_uint count, const cl_event *waits, cl_event *event

// The controls of `urchin_testkit::Simulator`.

static atomic_llong countdown, live_objects, commands;
static enum Fault planned;
static const char *_Atomic failed_call = "";

void urchin_sim_fail_call(uint64_t n, uint32_t fault) { planned = fault, countdown = n; }
uint64_t urchin_sim_live_objects(void) { return live_objects; }
uint64_t urchin_sim_commands(void) { return commands; }
size_t urchin_sim_failed_call(char *name, size_t room) {
  return snprintf(name, room, "%s", failed_call);
}

static int has_hung(void) { return planned == LOST && *failed_call; }

// The status to return from a call that can be made to fail. A hang shows only in events and waits.
static cl_int fate(const char *call) {
  if (countdown <= 0 || --countdown != 0)
    return CL_SUCCESS;
  failed_call = call;
  return planned == UNKNOWN ? UNKNOWN_ERROR : planned == LOST ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

// Makes a call that gives an object or null, and has `status` as its last parameter.
#define CREATE(function, ...)                                                                      \
  cl_int fated = fate(#function);                                                                  \
  void *object = fated ? NULL : real.function(__VA_ARGS__, &fated);                                \
  live_objects += object != NULL;                                                                  \
  if (status)                                                                                      \
    *status = fated;                                                                               \
  return object

// Makes a call that ends in `EVENTS`.
#define ENQUEUE(table, function, ...)                                                              \
  cl_int fated = fate(#function);                                                                  \
  fated = fated ? fated : table(function)(__VA_ARGS__, count, waits, event);                       \
  live_objects += !fated && event;                                                                 \
  return fated

#define CORE(function) real.function
#define USM(function) real_##function

#define COUNTED(function, type, change)                                                            \
  static cl_int counted_##function(type object) {                                                  \
    live_objects += change;                                                                        \
    return real.function(object);                                                                  \
  }

COUNTED(clRetainCommandQueue, cl_command_queue, 1)
COUNTED(clReleaseCommandQueue, cl_command_queue, -1)
COUNTED(clRetainEvent, cl_event, 1)
COUNTED(clReleaseEvent, cl_event, -1)
COUNTED(clRetainKernel, cl_kernel, 1)
COUNTED(clReleaseKernel, cl_kernel, -1)

// Devices.

static cl_int device_info(cl_device_id device, QUERY) {
  const char *version = getenv("URCHIN_SIM_OPENCL");
  switch (name) {
  case CL_DEVICE_TYPE:
    return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
  case CL_DEVICE_VENDOR_ID:
    return ANSWER(cl_uint, 0x8086);
  case CL_DEVICE_HOST_UNIFIED_MEMORY:
    return ANSWER(cl_bool, CL_FALSE);
  case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
  case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
    return ANSWER(cl_bitfield, 0);
  // libsycl builds for an Intel GPU only if it tells its id. The values are those of an Arc A770.
  case CL_DEVICE_EXTENSIONS: {
    char names[8192] = "cl_intel_device_attribute_query ";
    size_t used = strlen(names);
    cl_int status = real.clGetDeviceInfo(device, name, sizeof names - used, names + used, NULL);
    return status ? status : answer(names, strlen(names) + 1, room, value, size);
  }
  case CL_DEVICE_ID_INTEL:
    return ANSWER(cl_uint, 0x56a0);
  case CL_DEVICE_IP_VERSION_INTEL:
    return ANSWER(cl_uint, 0x030dc008);
  case CL_DEVICE_NUM_SLICES_INTEL:
  case CL_DEVICE_NUM_THREADS_PER_EU_INTEL:
    return ANSWER(cl_uint, 8);
  case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL:
    return ANSWER(cl_uint, 4);
  case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
    return ANSWER(cl_uint, 16);
  case CL_DEVICE_VERSION:
    if (version)
      return answer(version, strlen(version) + 1, room, value, size);
  }
  return real.clGetDeviceInfo(device, name, room, value, size);
}

static cl_device_id root_of(cl_device_id device) {
  cl_device_id parent = NULL;
  real.clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL);
  return parent ? root_of(parent) : device;
}

// Memory. As in a pool, an allocation does not start where the driver's own block does.

typedef struct Allocation {
  char *start;
  size_t size;
  cl_uint type;
  cl_context context;
  cl_device_id device;
  struct Allocation *next;
} Allocation;

static Allocation *allocations;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Also finds the part of its block that lies before an allocation.
static Allocation **link_to(const char *address) {
  Allocation **link = &allocations;
  while (*link &&
         !((*link)->start - POOL_OFFSET <= address && address < (*link)->start + (*link)->size))
    link = &(*link)->next;
  return link;
}

static Allocation find(const void *address) {
  pthread_mutex_lock(&lock);
  Allocation *found = *link_to(address);
  Allocation copy = found ? *found : (Allocation){.type = CL_MEM_TYPE_UNKNOWN_INTEL};
  pthread_mutex_unlock(&lock);
  return copy;
}

static void *allocate(const char *call, Allocation wanted, cl_uint alignment, cl_int *status) {
  size_t size = wanted.size + POOL_OFFSET;
  cl_int fated = fate(call);
  char *block = fated ? NULL
                : wanted.type == CL_MEM_TYPE_HOST_INTEL
                    ? real_clHostMemAllocINTEL(wanted.context, NULL, size, alignment, &fated)
                    : (wanted.type == CL_MEM_TYPE_DEVICE_INTEL ? real_clDeviceMemAllocINTEL
                                                               : real_clSharedMemAllocINTEL)(
                          wanted.context, wanted.device, NULL, size, alignment, &fated);
  if (status)
    *status = fated;
  if (!block)
    return NULL;
  wanted.start = block + POOL_OFFSET;
  pthread_mutex_lock(&lock);
  wanted.next = allocations;
  allocations = memcpy(malloc(sizeof wanted), &wanted, sizeof wanted);
  pthread_mutex_unlock(&lock);
  ++live_objects;
  return wanted.start;
}

#define REQUEST const cl_mem_properties_intel *, size_t size, cl_uint alignment, cl_int *status
#define ALLOCATE(function, type, device)                                                           \
  allocate(#function, (Allocation){NULL, size, type, context, device, NULL}, alignment, status)

static void *allocate_host(cl_context context, REQUEST) {
  return ALLOCATE(clHostMemAllocINTEL, CL_MEM_TYPE_HOST_INTEL, NULL);
}

static void *allocate_device(cl_context context, cl_device_id device, REQUEST) {
  return ALLOCATE(clDeviceMemAllocINTEL, CL_MEM_TYPE_DEVICE_INTEL, device);
}

static void *allocate_shared(cl_context context, cl_device_id device, REQUEST) {
  return ALLOCATE(clSharedMemAllocINTEL, CL_MEM_TYPE_SHARED_INTEL, device);
}

static cl_int free_memory(cl_context context, void *address) {
  pthread_mutex_lock(&lock);
  Allocation **link = link_to(address), *found = *link;
  require(found && found->start == address, "a free of what is no allocation");
  *link = found->next;
  pthread_mutex_unlock(&lock);
  free(found);
  --live_objects;
  return real_clMemFreeINTEL(context, (char *)address - POOL_OFFSET);
}

static cl_int allocation_info(cl_context context, const void *address, QUERY) {
  Allocation found = find(address);
  if (found.context != context)
    found = find(NULL);
  switch (name) {
  case CL_MEM_ALLOC_TYPE_INTEL:
    return ANSWER(cl_uint, found.type);
  case CL_MEM_ALLOC_BASE_PTR_INTEL:
    return ANSWER(void *, found.start);
  case CL_MEM_ALLOC_SIZE_INTEL:
    return ANSWER(size_t, found.size);
  case CL_MEM_ALLOC_DEVICE_INTEL:
    return ANSWER(cl_device_id, found.device);
  }
  return CL_INVALID_VALUE;
}

// A buffer over USM starts where the block does, whatever address was given.
static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status) {
  Allocation found = find(flags & CL_MEM_USE_HOST_PTR ? host : NULL);
  cl_device_id devices[64];
  size_t bytes = 0;
  real.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &bytes);
  for (size_t n = 0; found.device && n < bytes / sizeof *devices; ++n)
    require(root_of(devices[n]) == root_of(found.device), "a buffer over USM that a GPU lacks");
  return real.clCreateBuffer(context, flags, size, found.start ? found.start - POOL_OFFSET : host,
                             status);
}

// Commands.

// Whether it is USM. A device reaches no memory that was allocated for another.
static int check_side(cl_command_queue queue, const void *address) {
  Allocation found = find(address);
  cl_device_id device;
  real.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
  require(!found.device || root_of(found.device) == root_of(device), "memory of another GPU");
  return found.start != NULL;
}

static cl_int fill(cl_command_queue queue, void *dst, const void *pattern, size_t pattern_size,
                   size_t size, EVENTS) {
  require(check_side(queue, dst), "a fill of pageable memory");
  ++commands;
  ENQUEUE(USM, clEnqueueMemFillINTEL, queue, dst, pattern, pattern_size, size);
}

// The driver stages pageable memory, and waits for a download inside the call.
static cl_int copy(cl_command_queue queue, cl_bool blocking, void *dst, const void *src,
                   size_t size, EVENTS) {
  check_side(queue, src);
  blocking |= !check_side(queue, dst);
  ++commands;
  ENQUEUE(USM, clEnqueueMemcpyINTEL, queue, blocking, dst, src, size);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *group, EVENTS) {
  for (cl_uint axis = 0; offset && axis < dimensions; ++axis)
    require(offset[axis] <= CL_UINT_MAX, "a global offset that would be cut to 32 bits");
  ++commands;
  ENQUEUE(CORE, clEnqueueNDRangeKernel, queue, kernel, dimensions, offset, global, group);
}

static cl_int barrier(cl_command_queue queue, EVENTS) {
  ENQUEUE(CORE, clEnqueueBarrierWithWaitList, queue);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_queue_properties *properties, cl_int *status) {
  CREATE(clCreateCommandQueueWithProperties, context, device, properties);
}

static cl_int finish(cl_command_queue queue) {
  cl_int status = fate("clFinish");
  status = status ? status : real.clFinish(queue);
  return has_hung() ? CL_OUT_OF_RESOURCES : status;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events) {
  cl_int status = real.clWaitForEvents(count, events);
  return has_hung() ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
}

static cl_int event_info(cl_event event, QUERY) {
  if (name != CL_EVENT_COMMAND_EXECUTION_STATUS || !has_hung())
    return real.clGetEventInfo(event, name, room, value, size);
  real.clWaitForEvents(1, &event);
  return ANSWER(cl_int, HANG);
}

// Images and samplers.

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *host, cl_int *status) {
  CREATE(clCreateImage, context, flags, format, description, host);
}

static cl_sampler create_sampler(cl_context context, cl_bool normalized,
                                 cl_addressing_mode addressing, cl_filter_mode filter,
                                 cl_int *status) {
  CREATE(clCreateSampler, context, normalized, addressing, filter);
}

static int is_image(cl_mem memory) {
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  real.clGetMemObjectInfo(memory, CL_MEM_TYPE, sizeof type, &type, NULL);
  return type != CL_MEM_OBJECT_BUFFER;
}

COUNTED(clRetainSampler, cl_sampler, 1)
COUNTED(clReleaseSampler, cl_sampler, -1)
COUNTED(clRetainMemObject, cl_mem, is_image(object))
COUNTED(clReleaseMemObject, cl_mem, -is_image(object))

#define BOX const size_t *origin, const size_t *region, size_t row, size_t slice

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, BOX, void *host,
                         EVENTS) {
  blocking |= !check_side(queue, host);
  ENQUEUE(CORE, clEnqueueReadImage, queue, image, blocking, origin, region, row, slice, host);
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, BOX,
                          const void *host, EVENTS) {
  check_side(queue, host);
  ENQUEUE(CORE, clEnqueueWriteImage, queue, image, blocking, origin, region, row, slice, host);
}

static cl_int copy_image(cl_command_queue queue, cl_mem src, cl_mem dst, const size_t *from,
                         const size_t *to, const size_t *region, EVENTS) {
  ENQUEUE(CORE, clEnqueueCopyImage, queue, src, dst, from, to, region);
}

// Programs.

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status) {
  CREATE(clCreateKernel, program, name);
}

static cl_kernel clone_kernel(cl_kernel kernel, cl_int *status) { CREATE(clCloneKernel, kernel); }

// The kernels that a program names are those of its first device, built or not.
static cl_int program_info(cl_program program, QUERY) {
  cl_device_id devices[64];
  cl_build_status built = CL_BUILD_SUCCESS;
  if (name == CL_PROGRAM_KERNEL_NAMES &&
      !real.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, NULL) &&
      real.clGetProgramBuildInfo(program, *devices, CL_PROGRAM_BUILD_STATUS, sizeof built, &built,
                                 NULL))
    built = CL_BUILD_NONE;
  return built == CL_BUILD_SUCCESS ? real.clGetProgramInfo(program, name, room, value, size)
                                   : ANSWER(char, 0);
}

// The layer.

#define SERVE(function, own)                                                                       \
  if (strcmp(name, #function) == 0)                                                                \
  return real_##function = (function##_fn)found, (void *)own

static void *extension_function(cl_platform_id platform, const char *name) {
  void *found = real.clGetExtensionFunctionAddressForPlatform(platform, name);
  const char *hidden = getenv("URCHIN_SIM_HIDE");
  if (!found || (hidden && strcmp(hidden, name) == 0))
    return NULL;
  SERVE(clHostMemAllocINTEL, allocate_host);
  SERVE(clDeviceMemAllocINTEL, allocate_device);
  SERVE(clSharedMemAllocINTEL, allocate_shared);
  SERVE(clMemFreeINTEL, free_memory);
  SERVE(clEnqueueMemFillINTEL, fill);
  SERVE(clEnqueueMemcpyINTEL, copy);
  if (strcmp(name, "clMemBlockingFreeINTEL") == 0)
    return (void *)free_memory;
  return strcmp(name, "clGetMemAllocInfoINTEL") == 0 ? (void *)allocation_info : found;
}

cl_int clGetLayerInfo(QUERY) {
  return name == CL_LAYER_API_VERSION ? ANSWER(cl_layer_api_version, CL_LAYER_API_VERSION_100)
                                      : CL_INVALID_VALUE;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                                 const cl_icd_dispatch **own, const cl_layer_properties *) {
  size_t size = count * sizeof(void *);
  memcpy(&real, below, size < sizeof real ? size : sizeof real);
  layer = (cl_icd_dispatch){
      .clGetExtensionFunctionAddressForPlatform = extension_function,
      .clGetDeviceInfo = device_info,
      .clCreateBuffer = create_buffer,
      .clCreateCommandQueueWithProperties = create_queue,
      .clRetainCommandQueue = counted_clRetainCommandQueue,
      .clReleaseCommandQueue = counted_clReleaseCommandQueue,
      .clEnqueueNDRangeKernel = launch,
      .clEnqueueBarrierWithWaitList = barrier,
      .clFinish = finish,
      .clWaitForEvents = wait_for_events,
      .clGetEventInfo = event_info,
      .clRetainEvent = counted_clRetainEvent,
      .clReleaseEvent = counted_clReleaseEvent,
      .clCreateImage = create_image,
      .clCreateSampler = create_sampler,
      .clRetainSampler = counted_clRetainSampler,
      .clReleaseSampler = counted_clReleaseSampler,
      .clRetainMemObject = counted_clRetainMemObject,
      .clReleaseMemObject = counted_clReleaseMemObject,
      .clEnqueueReadImage = read_image,
      .clEnqueueWriteImage = write_image,
      .clEnqueueCopyImage = copy_image,
      .clGetProgramInfo = program_info,
      .clCreateKernel = create_kernel,
      .clCloneKernel = clone_kernel,
      .clRetainKernel = counted_clRetainKernel,
      .clReleaseKernel = counted_clReleaseKernel,
  };
  *own_count = sizeof layer / sizeof(void *);
  *own = &layer;
  return CL_SUCCESS;
}
