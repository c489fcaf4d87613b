// A stand-in for libvulkan.so.1 that exports to the simulated CUDA and HIP drivers. It has only
// what conformance/sycl/programs/bindless/vulkan.hpp calls, and says nothing of a real Vulkan
// driver.
//
// Memory and semaphores are files, as sim/gpu/src/external.rs expects. Pixels are packed. A command
// buffer holds one copy, which runs once its semaphore allows.

#define _GNU_SOURCE
#define VK_NO_PROTOTYPES
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

struct VkDeviceMemory_T {
  int file;
  void *bytes;
};

struct VkSemaphore_T {
  struct VkDeviceMemory_T word;
  int is_timeline;
};

// Images are the same. Only an image's last level is copied, and `skipped` counts the others'
// bytes.
struct VkBuffer_T {
  size_t skipped, size;
  void *bytes;
};

struct VkCommandBuffer_T {
  VkBuffer to, from;
  VkSemaphore wait, signal;
  uint64_t wait_value, signal_value;
  VkCommandBuffer next;
};

static uint32_t vendors[] = {0x10de, 0x1002};
static VkCommandBuffer pending;

static struct VkDeviceMemory_T make_file(size_t size) {
  int file = memfd_create("exported", 0);
  if (ftruncate(file, size) != 0)
    abort();
  void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return (struct VkDeviceMemory_T){file, bytes};
}

static void advance(void) {
  for (; pending; pending = pending->next) {
    if (pending->wait) {
      volatile uint64_t *word = pending->wait->word.bytes;
      if (*word < (pending->wait->is_timeline ? pending->wait_value : 1))
        return;
      if (!pending->wait->is_timeline)
        *word = 0;
    }
    memcpy(pending->to->bytes, pending->from->bytes, pending->to->size);
    if (pending->signal)
      __atomic_store_n((uint64_t *)pending->signal->word.bytes,
                       pending->signal->is_timeline ? pending->signal_value : 1, __ATOMIC_RELEASE);
  }
}

static VkResult succeed(void) { return VK_SUCCESS; }

static VkResult list(VkInstance instance, uint32_t *count, uint32_t **devices) {
  for (*count = 0; *count < 2; ++*count)
    devices[*count] = &vendors[*count];
  return VK_SUCCESS;
}

static void describe(uint32_t *vendor, VkPhysicalDeviceProperties2 *facts) {
  facts->properties.vendorID = *vendor;
}

static void list_memory(uint32_t *vendor, VkPhysicalDeviceMemoryProperties *kinds) {
  *kinds = (VkPhysicalDeviceMemoryProperties){.memoryTypeCount = 1, .memoryTypes = {{~0u, 0}}};
}

static VkResult create_buffer(VkDevice device, VkBufferCreateInfo *given, void *_, VkBuffer *made) {
  *made = calloc(1, sizeof **made);
  (*made)->size = given->size;
  return VK_SUCCESS;
}

static VkResult create_image(VkDevice device, VkImageCreateInfo *given, void *_, VkBuffer *made) {
  VkBufferCreateInfo pixels = {.size = sizeof(float) * given->extent.width * given->extent.height};
  create_buffer(device, &pixels, NULL, made);
  for (uint32_t level = 1; level < given->mipLevels; ++level) {
    (*made)->skipped += (*made)->size;
    (*made)->size /= 4;
  }
  return VK_SUCCESS;
}

static void tell_needs(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
  *needs = (VkMemoryRequirements){buffer->skipped + buffer->size, 1, 1};
}

static VkResult allocate(VkDevice device, VkMemoryAllocateInfo *given, void *_,
                         VkDeviceMemory *made) {
  *made = malloc(sizeof **made);
  **made = make_file(given->allocationSize);
  return VK_SUCCESS;
}

static VkResult bind(VkDevice device, VkBuffer buffer, VkDeviceMemory memory) {
  buffer->bytes = (char *)memory->bytes + buffer->skipped;
  return VK_SUCCESS;
}

static VkResult map(VkDevice device, VkDeviceMemory memory, size_t offset, size_t size,
                    VkFlags flags, void **bytes) {
  *bytes = memory->bytes;
  return VK_SUCCESS;
}

// A semaphore starts with its memory, and is asked for at the same place.
static VkResult export_file(VkDevice device, VkMemoryGetFdInfoKHR *asked, int *descriptor) {
  *descriptor = dup(asked->memory->file);
  return VK_SUCCESS;
}

static VkResult create_semaphore(VkDevice device, VkSemaphoreCreateInfo *given, void *_,
                                 VkSemaphore *made) {
  const VkSemaphoreTypeCreateInfo *kind = given->pNext;
  *made = malloc(sizeof **made);
  **made = (struct VkSemaphore_T){make_file(8), kind->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE};
  return VK_SUCCESS;
}

static VkResult create_commands(VkDevice device, void *given, VkCommandBuffer *made) {
  *made = calloc(1, sizeof **made);
  return VK_SUCCESS;
}

static void copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to) {
  commands->from = from;
  commands->to = to;
}

static void copy_image(VkCommandBuffer commands, VkBuffer from, VkImageLayout layout, VkBuffer to) {
  copy(commands, from, to);
}

static VkResult submit(VkQueue queue, uint32_t count, VkSubmitInfo *given) {
  const VkTimelineSemaphoreSubmitInfo *values = given->pNext;
  VkCommandBuffer commands = *given->pCommandBuffers, *end = &pending;
  commands->wait = given->waitSemaphoreCount ? *given->pWaitSemaphores : NULL;
  commands->wait_value = *values->pWaitSemaphoreValues;
  commands->signal = given->signalSemaphoreCount ? *given->pSignalSemaphores : NULL;
  commands->signal_value = *values->pSignalSemaphoreValues;
  while (*end)
    end = &(*end)->next;
  *end = commands;
  advance();
  return VK_SUCCESS;
}

// The simulated GPU runs only while it is waited for, so what is still held up stays so.
static VkResult finish(VkQueue queue) {
  advance();
  return pending ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

#define PLAY(function, body)                                                                       \
  if (strcmp(name, #function) == 0)                                                                \
  return (PFN_vkVoidFunction)body

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
  PLAY(vkEnumeratePhysicalDevices, list);
  PLAY(vkGetPhysicalDeviceProperties2, describe);
  PLAY(vkGetPhysicalDeviceMemoryProperties, list_memory);
  PLAY(vkCreateBuffer, create_buffer);
  PLAY(vkCreateImage, create_image);
  PLAY(vkGetBufferMemoryRequirements, tell_needs);
  PLAY(vkGetImageMemoryRequirements, tell_needs);
  PLAY(vkAllocateMemory, allocate);
  PLAY(vkBindBufferMemory, bind);
  PLAY(vkBindImageMemory, bind);
  PLAY(vkMapMemory, map);
  PLAY(vkGetMemoryFdKHR, export_file);
  PLAY(vkGetSemaphoreFdKHR, export_file);
  PLAY(vkCreateSemaphore, create_semaphore);
  PLAY(vkAllocateCommandBuffers, create_commands);
  PLAY(vkCmdCopyBuffer, copy);
  PLAY(vkCmdCopyBufferToImage, copy);
  PLAY(vkCmdCopyImageToBuffer, copy_image);
  PLAY(vkQueueSubmit, submit);
  PLAY(vkQueueWaitIdle, finish);
  return (PFN_vkVoidFunction)succeed;
}
