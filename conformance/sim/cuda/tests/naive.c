// Callers of the CUDA driver that each make one mistake. They are built with the real cuda.h, so
// they also show that the simulation reads its structs as NVIDIA lays them out.

#include <cuda.h>
#include <pthread.h>

#include "../../engine/naive.h"

static const char PTX[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".visible .entry plain(.param .u64 a) { ret; }\n"
                          ".visible .entry wide(.param .align 8 .b8 a[4104]) { ret; }\n"
                          ".visible .entry conform_wait(.param .u64 a, .param .u64 b) { ret; }\n"
                          ".visible .entry urchin_sim_fault() { ret; }\n";

static CUcontext context;
static CUstream stream, other;
static CUmodule module;
static CUdeviceptr device;
static unsigned char *pinned, pageable[SIZE];

static CUresult launch(const char *name, unsigned grid_y) {
  static char argument[4104];
  void *arguments[] = {argument};
  CUfunction function;
  MUST(cuModuleGetFunction(&function, module, name));
  return cuLaunchKernel(function, 1, grid_y, 1, 32, 1, 1, 0, stream, arguments, NULL);
}

// From pinned to device memory: 4 rows of 8 bytes.
static CUDA_MEMCPY2D upload(void) {
  return (CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                         .srcHost = pinned,
                         .srcPitch = 16,
                         .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                         .dstDevice = device,
                         .dstPitch = 32,
                         .WidthInBytes = 8,
                         .Height = 4};
}

static void show_device_byte(size_t offset) {
  unsigned char byte;
  MUST(cuCtxSynchronize());
  MUST(cuMemcpyDtoH(&byte, device + offset, 1));
  SHOW(byte);
}

void none(void) {
  CUDA_MEMCPY2D copy = upload();
  pinned[3 * 16 + 7] = 9;
  MUST(cuMemcpy2DAsync(&copy, stream));
  MUST(launch("plain", 65535));
  show_device_byte(3 * 32 + 7);
}

static CUarray array;
static CUDA_RESOURCE_DESC resource;
static CUDA_TEXTURE_DESC sampler;
static CUtexObject texture;

// 8 by 4 pixels of 4 bytes.
static void make_array(void) {
  CUDA_ARRAY3D_DESCRIPTOR plane = {8, 4, 0, CU_AD_FORMAT_FLOAT, 1, 0};
  MUST(cuArray3DCreate(&array, &plane));
  resource.res.array.hArray = array;
}

static CUresult copy_to_array(size_t width) {
  CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = pinned, .srcPitch = 64};
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.dstArray = array;
  copy.WidthInBytes = width;
  copy.srcHeight = copy.Height = 4;
  copy.Depth = 1;
  return cuMemcpy3DAsync(&copy, stream);
}

void split_pixel(void) {
  make_array();
  SHOW(copy_to_array(30));
}

void copy_past_the_array(void) {
  make_array();
  SHOW(copy_to_array(36));
}

void array_in_flight(void) {
  make_array();
  MUST(copy_to_array(32));
  SHOW(cuArrayDestroy(array));
}

void array_before_texture(void) {
  make_array();
  MUST(cuTexObjectCreate(&texture, &resource, &sampler, NULL));
  SHOW(cuArrayDestroy(array));
}

void surface_without_flag(void) {
  make_array();
  SHOW(cuSurfObjectCreate(&texture, &resource));
}

void misaligned_texture(void) {
  resource.resType = CU_RESOURCE_TYPE_LINEAR;
  resource.res.linear.devPtr = device + 4;
  resource.res.linear.format = CU_AD_FORMAT_FLOAT;
  resource.res.linear.numChannels = 1;
  resource.res.linear.sizeInBytes = 64;
  SHOW(cuTexObjectCreate(&texture, &resource, &sampler, NULL));
}

void misaligned_fill(void) { SHOW(cuMemsetD32Async(device + 2, 0, 4, stream)); }

void misaligned_pitch(void) { SHOW(cuMemsetD2D16Async(device, 33, 0, 4, 4, stream)); }

void three_byte_fill(void) {
  CUgraph graph;
  CUgraphNode node;
  CUDA_MEMSET_NODE_PARAMS fill = {.dst = device, .elementSize = 3, .width = 10, .height = 1};
  MUST(cuGraphCreate(&graph, 0));
  SHOW(cuGraphAddMemsetNode(&node, graph, NULL, 0, &fill, context));
  MUST(cuGraphDestroy(graph));
}

void fill_of_pageable(void) { SHOW(cuMemsetD8Async((CUdeviceptr)pageable, 0, 8, stream)); }

void fill_past_the_end(void) { SHOW(cuMemsetD8Async(device + 1, 0, SIZE, stream)); }

void overlapping_copy(void) { SHOW(cuMemcpyAsync(device + 4, device, 8, stream)); }

void wrong_memory_type(void) {
  CUDA_MEMCPY2D copy = upload();
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = (CUdeviceptr)pageable;
  SHOW(cuMemcpy2DAsync(&copy, stream));
}

void narrow_pitch(void) {
  CUDA_MEMCPY2D copy = upload();
  copy.dstPitch = 7;
  SHOW(cuMemcpy2DAsync(&copy, stream));
}

void huge_pitch(void) {
  CUDA_MEMCPY2D copy = upload();
  copy.dstPitch = 1ull << 31;
  SHOW(cuMemcpy2DAsync(&copy, stream));
}

void old_symbol(void) {
  CUresult (*old)(void);
  *(void **)&old = dlsym(dlopen(NULL, RTLD_LAZY), "cuMemAlloc");
  SHOW(old());
}

void no_context(void) {
  MUST(cuCtxSetCurrent(NULL));
  SHOW(cuMemsetD8Async(device, 0, 8, stream));
  MUST(cuCtxSetCurrent(context));
}

void stale_handle(void) {
  CUevent event;
  MUST(cuEventCreate(&event, 0));
  MUST(cuEventDestroy(event));
  SHOW(cuEventRecord(event, stream));
}

void tall_grid(void) { SHOW(launch("plain", 65536)); }

void wide_arguments(void) { SHOW(launch("wide", 1)); }

static void call_back(void *unused) {
  (void)unused;
  SHOW(cuStreamQuery(stream));
}

void call_from_host_function(void) { MUST(cuLaunchHostFunc(stream, call_back, NULL)); }

void free_in_flight(void) {
  MUST(cuMemsetD8Async(device, 0, 8, stream));
  SHOW(cuMemFree(device));
}

void unload_in_flight(void) {
  MUST(launch("plain", 1));
  SHOW(cuModuleUnload(module));
  MUST(cuModuleLoadData(&module, PTX));
}

void leak(void) {
  CUevent event;
  SHOW(cuEventCreate(&event, 0));
}

void overrun(void) { pinned[SIZE] = 0; }

#define GRANULE ((size_t)2 << 20)

static const CUmemAllocationProp PINNED = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                           .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};

// Two granules in one mapping, and one more that is only reserved.
static CUdeviceptr mapped(CUmemAccess_flags access) {
  CUdeviceptr start;
  CUmemGenericAllocationHandle memory;
  CUmemAccessDesc right = {PINNED.location, access};
  MUST(cuMemAddressReserve(&start, 3 * GRANULE, 0, 0, 0));
  MUST(cuMemCreate(&memory, 2 * GRANULE, &PINNED, 0));
  MUST(cuMemMap(start, 2 * GRANULE, 0, memory, 0));
  MUST(cuMemRelease(memory));
  MUST(cuMemSetAccess(start, 2 * GRANULE, &right, 1));
  return start;
}

static CUdeviceptr writable(void) { return mapped(CU_MEM_ACCESS_FLAGS_PROT_READWRITE); }

void ragged_granule(void) {
  CUmemGenericAllocationHandle memory;
  SHOW(cuMemCreate(&memory, GRANULE + SIZE, &PINNED, 0));
}

void partial_unmap(void) { SHOW(cuMemUnmap(writable(), GRANULE)); }

void free_of_mapped(void) { SHOW(cuMemAddressFree(writable(), 3 * GRANULE)); }

void unmap_in_flight(void) {
  CUdeviceptr start = writable();
  MUST(cuMemsetD8Async(start, 0, 8, stream));
  SHOW(cuMemUnmap(start, 2 * GRANULE));
}

void fill_of_read_only(void) {
  MUST(cuMemsetD8Async(mapped(CU_MEM_ACCESS_FLAGS_PROT_READ), 0, 8, stream));
}

void fill_of_unmapped(void) { MUST(cuMemsetD8Async(writable() + 2 * GRANULE, 0, 8, stream)); }

void touch_device_memory(void) { SHOW(*(volatile char *)device); }

void read_before_the_wait(void) {
  pinned[0] = 1;
  MUST(cuMemsetD8Async((CUdeviceptr)pinned, 2, 1, stream));
  SHOW(pinned[0]);
}

void reuse_the_source(void) {
  pinned[0] = 1;
  MUST(cuMemcpyHtoDAsync(device, pinned, 1, stream));
  pinned[0] = 2;
  show_device_byte(0);
}

// The copy is meant to follow the fill, on another stream.
void missing_barrier(void) {
  MUST(cuMemsetD8Async(device, 1, 1, stream));
  MUST(cuMemcpyDtoHAsync(pinned, device, 1, other));
  MUST(cuStreamSynchronize(other));
  SHOW(pinned[0]);
}

// This is not a mistake: the context's wait also covers the work of a destroyed stream.
void destroy_a_busy_stream(void) {
  CUstream brief;
  MUST(cuStreamCreate(&brief, CU_STREAM_NON_BLOCKING));
  MUST(cuMemsetD8Async((CUdeviceptr)pinned, 2, 1, brief));
  MUST(cuStreamDestroy(brief));
  MUST(cuCtxSynchronize());
  SHOW(pinned[0]);
}

void work_after_a_fault(void) {
  SHOW(launch("urchin_sim_fault", 1));
  SHOW(cuStreamSynchronize(stream));
  SHOW(cuMemsetD8Async(device, 0, 8, other));
}

// Shows whether the kernel of `stream` has ended, and moves no work.
static void show_whether_waited_for(void (*call)(void)) {
  MUST(launch("plain", 1));
  call();
  SHOW(cuStreamQuery(stream));
}

static void free_unrelated(void) {
  CUdeviceptr unrelated;
  MUST(cuMemAlloc(&unrelated, SIZE));
  MUST(cuMemFree(unrelated));
}

static void load_unrelated(void) {
  CUmodule unrelated;
  MUST(cuModuleLoadData(&unrelated, PTX));
  MUST(cuModuleUnload(unrelated));
}

static void wait_for_other(void) { MUST(cuStreamSynchronize(other)); }

void calls_that_wait_for_kernels(void) {
  show_whether_waited_for(free_unrelated);
  show_whether_waited_for(load_unrelated);
  show_whether_waited_for(wait_for_other);
}

void kernel_that_waits_for_the_host(void) {
  unsigned long long *control = (unsigned long long *)pinned, rounds = -1;
  void *arguments[] = {&control, &rounds};
  CUfunction function;
  int status = CUDA_ERROR_NOT_READY;
  control[0] = control[1] = 0;
  MUST(cuModuleGetFunction(&function, module, "conform_wait"));
  MUST(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));
  for (int poll = 0; poll < 100 && status != 0; ++poll)
    status = cuStreamQuery(stream);
  SHOW(status);
  control[0] = 1;
  SHOW(cuStreamSynchronize(stream));
}

// Shows whether 14 MiB are taken, with all blocks and with every eighth, and then what stays taken.
void small_blocks_keep_their_pages(void) {
  CUdeviceptr blocks[256];
  size_t before, after, total;
  MUST(cuMemGetInfo(&before, &total));
  for (int index = 0; index < 256; ++index)
    MUST(cuMemAlloc(&blocks[index], 60 << 10));
  for (int pass = 0; pass < 2; ++pass) {
    MUST(cuMemGetInfo(&after, &total));
    SHOW((before - after) >> 20 >= 14);
    for (int index = 0; index < 256; ++index)
      if ((index % 8 == 0) == pass)
        MUST(cuMemFree(blocks[index]));
  }
  MUST(cuMemGetInfo(&after, &total));
  SHOW(before - after);
}

static void write_the_source(void *source) { *(unsigned char *)source = 2; }

void upload_behind_a_host_function(void) {
  pageable[0] = 1;
  MUST(cuLaunchHostFunc(stream, write_the_source, pageable));
  MUST(cuMemcpyHtoDAsync(device, pageable, 64, stream));
  show_device_byte(0);
}

static CUevent marker;

// Shows what `call` gives during a capture in global mode, and then what the capture's end gives.
static void during_a_capture(int (*call)(void)) {
  CUgraph graph;
  MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  MUST(cuMemsetD8Async(device, 7, 1, stream));
  SHOW(call());
  SHOW(cuStreamEndCapture(stream, &graph));
  if (graph != NULL)
    MUST(cuGraphDestroy(graph));
}

static int query_other(void) { return cuStreamQuery(other); }

static void *query_on_this_thread(void *status) {
  MUST(cuCtxSetCurrent(context));
  *(int *)status = query_other();
  return NULL;
}

static int query_on_another_thread(void) {
  pthread_t thread;
  int result = -1;
  MUST(pthread_create(&thread, NULL, query_on_this_thread, &result));
  MUST(pthread_join(thread, NULL));
  return result;
}

static int query_captured_stream(void) { return cuStreamQuery(stream); }

static int query_captured_event(void) {
  MUST(cuEventRecord(marker, stream));
  return cuEventQuery(marker);
}

void spoil_a_capture(void) {
  during_a_capture(query_other);
  during_a_capture(query_on_another_thread);
}

void spoil_a_capture_on_a_relaxed_thread(void) {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  MUST(cuThreadExchangeStreamCaptureMode(&mode));
  MUST(cuEventCreate(&marker, 0));
  during_a_capture(query_other);
  during_a_capture(query_captured_stream);
  during_a_capture(query_captured_event);
  MUST(cuEventDestroy(marker));
}

int main(int count, char **arguments) {
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&context, 0));
  MUST(cuCtxSetCurrent(context));
  MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  MUST(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
  MUST(cuModuleLoadData(&module, PTX));
  MUST(cuMemAlloc(&device, SIZE));
  MUST(cuMemAllocHost((void **)&pinned, SIZE));

  make_mistake(arguments[count - 1]);

  cuCtxSynchronize();
  cuMemFreeHost(pinned);
  cuMemFree(device);
  cuModuleUnload(module);
  cuStreamDestroy(other);
  cuStreamDestroy(stream);
}
