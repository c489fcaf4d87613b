// Callers of the HIP runtime that each make one mistake. They are built with the real headers of
// ROCm 5, as a program is that knows of no later version.

#include <hip/hip_runtime_api.h>
#include <pthread.h>

#include "../../engine/naive.h"

unsigned long long urchin_sim_commands(void);

// The headers of 5.2 lack it.
hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *data);

static hipStream_t stream, other;
static hipGraph_t graph;
static hipGraphNode_t node;
static unsigned char *device, *managed, *pinned, pageable[SIZE];

static void count_up(unsigned char *bytes) {
  for (int i = 0; i < SIZE; i++)
    bytes[i] = (unsigned char)i;
}

// Copies a rectangle from byte 16 of `source`, and shows the first byte that arrives.
static void copy_from_inside(unsigned char *source, hipMemcpyKind kind) {
  count_up(source);
  MUST(hipMemcpy2DAsync(device, 8, source + 16, 8, 4, 2, kind, stream));
  MUST(hipMemcpyAsync(pageable, device, 1, hipMemcpyDeviceToHost, stream));
  SHOW(pageable[0]);
}

void named_kind(void) {
  copy_from_inside(pinned, hipMemcpyHostToDevice);
  copy_from_inside(managed, hipMemcpyHostToDevice);
}

void default_kind(void) {
  copy_from_inside(pinned, hipMemcpyDefault);
  copy_from_inside(managed, hipMemcpyDefault);
}

void default_kind_to_the_upper_half(void) {
  SHOW(hipMemcpy2DAsync(managed + SIZE / 2, 64, device, 64, 64, 32, hipMemcpyDefault, stream));
}

void pageable_named_device(void) {
  SHOW(hipMemcpy2DAsync(device, 8, pageable, 8, 4, 2, hipMemcpyDeviceToDevice, stream));
}

void narrow_pitch(void) {
  SHOW(hipMemcpy2DAsync(device, 3, pinned, 8, 4, 2, hipMemcpyHostToDevice, stream));
}

void huge_pitch(void) {
  SHOW(hipMemcpy2DAsync(device, 1ull << 31, pinned, 8, 4, 1, hipMemcpyHostToDevice, stream));
}

void odd_pitch(void) {
  MUST(hipMemcpy2DAsync(device, 1, pinned, 3, 1, 1000, hipMemcpyHostToDevice, stream));
  SHOW(urchin_sim_commands());
}

void odd_pitch_from_managed(void) {
  MUST(hipMemcpy2DAsync(device, 1, managed, 3, 1, 1000, hipMemcpyDeviceToDevice, stream));
  SHOW(urchin_sim_commands());
}

// Each call is meant to return at once, so the fill before it should not have run.
void calls_that_block(void) {
  MUST(hipMemsetD8Async(managed, 1, 1, stream));
  MUST(hipMemcpyAsync(managed + 8, managed + 16, 8, hipMemcpyDeviceToDevice, stream));
  SHOW(managed[0]);
  MUST(hipMemsetD8Async(managed, 2, 1, stream));
  MUST(hipMemPrefetchAsync(managed, 8, 0, stream));
  SHOW(managed[0]);
}

void legacy_stream(void) { SHOW(hipStreamQuery((hipStream_t)1)); }

void long_chain(void) {
  hipGraphExec_t executable;
  for (int i = 0; i < 20000; i++) {
    hipGraphNode_t last = node;
    MUST(hipGraphAddEmptyNode(&node, graph, &last, i > 0));
  }
  SHOW(hipGraphInstantiateWithFlags(&executable, graph, 0));
}

static void *query(void *event) {
  SHOW(hipEventQuery(event));
  return NULL;
}

// It runs during the wait, since no work runs before.
static void query_from_another_thread(void *event) {
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, query, event));
  MUST(pthread_join(thread, NULL));
}

void query_during_a_wait(void) {
  hipEvent_t event;
  MUST(hipEventCreateWithFlags(&event, 0));
  MUST(hipLaunchHostFunc(stream, query_from_another_thread, event));
  MUST(hipEventRecord(event, stream));
  MUST(hipEventSynchronize(event));
  MUST(hipEventDestroy(event));
}

void misaligned_fill(void) { SHOW(hipMemsetD16Async(device + 1, 0, 4, stream)); }

void fill_of_pageable(void) { SHOW(hipMemsetD8Async(pageable, 0, 8, stream)); }

void pitched_fill_of_pinned(void) {
  memset(pinned, 0, SIZE);
  MUST(hipMemset2DAsync(pinned, 8, 7, 4, 2, stream));
  MUST(hipStreamSynchronize(stream));
  SHOW(pinned[0]);
  SHOW(pinned[8]);
}

void three_byte_fill(void) {
  hipMemsetParams fill = {.dst = device, .elementSize = 3, .width = 10, .height = 1};
  SHOW(hipGraphAddMemsetNode(&node, graph, NULL, 0, &fill));
}

static void copy_in_a_graph(unsigned char *dst, unsigned char *src, hipMemcpyKind kind) {
  hipMemcpy3DParms copy = {.srcPtr = {.ptr = src, .pitch = 8},
                           .dstPtr = {.ptr = dst, .pitch = 8},
                           .extent = {4, 2, 1},
                           .kind = kind};
  hipGraphExec_t executable;
  MUST(hipGraphAddMemcpyNode(&node, graph, NULL, 0, &copy));
  MUST(hipGraphInstantiateWithFlags(&executable, graph, 0));
  MUST(hipGraphLaunch(executable, stream));
  MUST(hipStreamSynchronize(stream));
  MUST(hipGraphExecDestroy(executable));
}

void node_from_pageable_to_pinned_named_host(void) {
  SHOW(hipGraphAddMemcpyNode1D(&node, graph, NULL, 0, pinned, pageable, 8, hipMemcpyHostToHost));
}

void pitched_node_in_pageable(void) {
  count_up(pageable);
  copy_in_a_graph(pageable + 64, pageable, hipMemcpyHostToHost);
  SHOW(pageable[64 + 8]);
}

void node_that_names_managed_device(void) {
  count_up(managed);
  MUST(hipMemsetD8Async(device, 77, SIZE, stream));
  copy_in_a_graph(managed, device, hipMemcpyDeviceToDevice);
  SHOW(managed[8]);
}

void singular_query(void) {
  unsigned type;
  SHOW(hipPointerGetAttribute(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, pageable));
}

void memory_types(void) {
  void *pointers[] = {pinned, device, managed};
  hipPointerAttribute_t attributes;
  for (int i = 0; i < 3; i++) {
    MUST(hipPointerGetAttributes(&attributes, pointers[i]));
    SHOW(attributes.memoryType);
  }
  SHOW(hipPointerGetAttributes(&attributes, pageable));
}

void ignore_an_error(void) {
  int current;
  hipPointerAttribute_t attributes;
  hipError_t ignored = hipMemAdvise(device, 8, hipMemAdviseSetReadMostly, 0);
  SHOW(ignored);
  MUST(hipGetDevice(&current));
  SHOW(hipGetLastError());
  SHOW(hipPointerGetAttributes(&attributes, NULL));
}

void newer_symbols(void) {
  void *program = dlopen(NULL, RTLD_LAZY);
  SHOW(dlsym(program, "hipGetDevicePropertiesR0600") != NULL);
  SHOW(dlsym(program, "hipMemsetD2D8Async") != NULL);
  SHOW(dlsym(program, "hiprtcCompileProgram") != NULL);
}

void old_properties(void) {
  hipDeviceProp_t properties;
  MUST(hipGetDeviceProperties(&properties, 0));
  printf("%s", properties.gcnArchName);
}

// The copy is meant to follow the fill, on another stream.
void missing_barrier(void) {
  MUST(hipMemsetD8Async(device, 1, 1, stream));
  MUST(hipMemcpyAsync(pinned, device, 1, hipMemcpyDeviceToHost, other));
  MUST(hipStreamSynchronize(other));
  SHOW(pinned[0]);
}

int main(int count, char **arguments) {
  MUST(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  MUST(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
  MUST(hipGraphCreate(&graph, 0));
  MUST(hipMalloc((void **)&device, SIZE));
  MUST(hipMallocManaged((void **)&managed, SIZE, hipMemAttachGlobal));
  MUST(hipHostMalloc((void **)&pinned, SIZE, 0));

  make_mistake(arguments[count - 1]);

  MUST(hipHostFree(pinned));
  MUST(hipFree(managed));
  MUST(hipFree(device));
  MUST(hipGraphDestroy(graph));
  MUST(hipStreamDestroy(other));
  MUST(hipStreamDestroy(stream));
}
