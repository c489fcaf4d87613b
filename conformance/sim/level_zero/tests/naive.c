// Callers of Level Zero that each make one mistake, through the real loader.

#include <string.h>
#include <ze_api.h>

#include "../../engine/naive.h"

enum { COPY_1, COMPUTE, COPY_16 };

static ze_context_handle_t context;
static ze_device_handle_t gpus[3], gpu;
static ze_command_list_handle_t lists[3];
static ze_event_pool_handle_t pool;
static ze_event_handle_t event;
static unsigned char *device, *pinned, pageable[SIZE], pattern[32] = {1, 2, 3};

#define SHOW_STATUS(call) printf("%x ", (unsigned)(call))

static ze_result_t fill(int group, void *at, size_t pattern_size, size_t size) {
  return zeCommandListAppendMemoryFill(lists[group], at, pattern, pattern_size, size, 0, 0, 0);
}

static void finish(int group) {
  MUST(zeCommandListAppendBarrier(lists[group], event, 0, NULL));
  MUST(zeEventHostSynchronize(event, UINT64_MAX));
  MUST(zeEventHostReset(event));
}

static ze_result_t copy_region(uint32_t pitch, uint32_t width, uint32_t height, uint32_t rows) {
  ze_copy_region_t to = {0, 0, 0, width, height, 0}, from = {0, 0, 0, width, rows, 0};
  return zeCommandListAppendMemoryCopyRegion(lists[COMPUTE], device, &to, pitch, 0, pinned, &from,
                                             width, 0, NULL, 0, NULL);
}

void three_byte_fill(void) { SHOW_STATUS(fill(COMPUTE, device, 3, 30)); }
void misaligned_fill(void) { SHOW_STATUS(fill(COMPUTE, device + 2, 4, 32)); }
void ragged_fill(void) { SHOW_STATUS(fill(COMPUTE, device, 4, 30)); }
void fill_of_pageable(void) { SHOW_STATUS(fill(COMPUTE, pageable, 1, 32)); }
void fill_past_the_end(void) { SHOW_STATUS(fill(COMPUTE, device + 1, 1, SIZE)); }
void word_on_a_byte_engine(void) { SHOW_STATUS(fill(COPY_1, device, 2, 32)); }
void long_pattern_on_a_copy_engine(void) { SHOW_STATUS(fill(COPY_16, device, 32, 32)); }
void empty_region(void) { SHOW_STATUS(copy_region(8, 4, 0, 0)); }
void unequal_regions(void) { SHOW_STATUS(copy_region(8, 4, 2, 3)); }
void region_of_4_gib(void) { SHOW_STATUS(copy_region(1u << 31, 4, 2, 2)); }

void pitched_region_of_pageable(void) {
  ze_copy_region_t region = {0, 0, 0, 4, 2, 0};
  SHOW_STATUS(zeCommandListAppendMemoryCopyRegion(lists[COMPUTE], device, &region, 4, 0, pageable,
                                                  &region, 8, 0, NULL, 0, NULL));
  finish(COMPUTE);
}

void wrong_type(void) {
  ze_device_compute_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  SHOW_STATUS(zeDeviceGetComputeProperties(gpu, &properties));
}

void copy_from_out_of_reach(void) {
  ze_device_mem_alloc_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void *far;
  MUST(zeMemAllocDevice(context, &desc, 8, 8, gpus[2], &far));
  SHOW_STATUS(zeCommandListAppendMemoryCopy(lists[COMPUTE], device, far, 8, NULL, 0, NULL));
  MUST(zeMemFree(context, far));
}

void free_in_use(void) {
  MUST(fill(COMPUTE, device, 1, 1));
  SHOW_STATUS(zeMemFree(context, device));
  finish(COMPUTE);
}

void reset_in_use(void) {
  MUST(zeCommandListAppendBarrier(lists[COMPUTE], event, 0, NULL));
  SHOW_STATUS(zeEventHostReset(event));
  MUST(zeEventHostSynchronize(event, UINT64_MAX));
}

void signal_twice(void) {
  MUST(zeEventHostSignal(event));
  SHOW_STATUS(zeCommandListAppendBarrier(lists[COMPUTE], event, 0, NULL));
}

void wait_with_no_host_scope(void) {
  ze_event_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = 1};
  ze_event_handle_t hidden;
  MUST(zeEventCreate(pool, &desc, &hidden));
  SHOW_STATUS(zeEventHostSynchronize(hidden, 0));
  MUST(zeEventDestroy(hidden));
}

// The header is older than this function.
ze_result_t zeCommandListImmediateAppendCommandListsExp(ze_command_list_handle_t, uint32_t,
                                                        ze_command_list_handle_t *,
                                                        ze_event_handle_t, uint32_t,
                                                        ze_event_handle_t *);

static void run_list(int group, int is_closed, int runs) {
  ze_command_list_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, NULL, COMPUTE, 0};
  ze_command_list_handle_t list;
  ze_result_t result = ZE_RESULT_SUCCESS;
  MUST(zeCommandListCreate(context, gpu, &desc, &list));
  MUST(is_closed && zeCommandListClose(list));
  while (runs--)
    result = zeCommandListImmediateAppendCommandListsExp(lists[group], 1, &list, NULL, 0, NULL);
  SHOW_STATUS(result);
  finish(group);
  MUST(zeCommandListDestroy(list));
}

void run_once(void) { run_list(COMPUTE, 1, 1); }
void run_while_open(void) { run_list(COMPUTE, 0, 1); }
void run_while_running(void) { run_list(COMPUTE, 1, 2); }
void run_in_another_group(void) { run_list(COPY_16, 1, 1); }

// Seeds three bytes and doubles them, and shows whether the fill came out right.
static void double_up(int with_barriers) {
  memcpy(pinned, pattern, 3);
  for (size_t done = 3; done < 3072; done *= 2) {
    MUST(zeCommandListAppendMemoryCopy(lists[COPY_1], pinned + done, pinned, done, 0, 0, 0));
    MUST(with_barriers && zeCommandListAppendBarrier(lists[COPY_1], NULL, 0, NULL));
  }
  finish(COPY_1);
  SHOW(memcmp(pinned, pinned + 3, 3069) == 0);
}

void with_barriers(void) { double_up(1); }
void missing_barrier(void) { double_up(0); }

void pattern_changed_after_the_call(void) {
  MUST(fill(COMPUTE, pinned, 1, 1));
  pattern[0] = 99;
  finish(COMPUTE);
  SHOW(pinned[0]);
}

void read_device_memory(void) { SHOW(device[0]); }

int main(int count, char **arguments) {
  ze_driver_handle_t driver;
  uint32_t one = 1, three = 3;
  MUST(zeInit(0));
  MUST(zeDriverGet(&one, &driver));
  MUST(zeDeviceGet(driver, &three, gpus));
  gpu = gpus[0];
  ze_context_desc_t context_desc = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  MUST(zeContextCreate(driver, &context_desc, &context));
  for (uint32_t group = 0; group < 3; group++) {
    ze_command_queue_desc_t desc = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                    .ordinal = group};
    MUST(zeCommandListCreateImmediate(context, gpu, &desc, &lists[group]));
  }
  ze_event_pool_desc_t pool_desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
                                    ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 2};
  ze_event_desc_t event_desc = {ZE_STRUCTURE_TYPE_EVENT_DESC, NULL, 0, ZE_EVENT_SCOPE_FLAG_HOST, 0};
  MUST(zeEventPoolCreate(context, &pool_desc, 0, NULL, &pool));
  MUST(zeEventCreate(pool, &event_desc, &event));
  ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  MUST(zeMemAllocDevice(context, &on_device, SIZE, 64, gpu, (void **)&device));
  MUST(zeMemAllocHost(context, &on_host, SIZE, 64, (void **)&pinned));

  make_mistake(arguments[count - 1]);

  MUST(zeMemFree(context, pinned));
  MUST(zeMemFree(context, device));
  MUST(zeEventDestroy(event));
  MUST(zeEventPoolDestroy(pool));
  for (int group = 0; group < 3; group++)
    MUST(zeCommandListDestroy(lists[group]));
  MUST(zeContextDestroy(context));
}
