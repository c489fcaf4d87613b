// Just enough of Vulkan to export buffers, images and semaphores, and to move floats through them.
// The loader is opened at run time, and a case that finds none is not run.
#pragma once

#include "../harness.hpp"

#include <cstring>
#include <functional>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define VK(name) reinterpret_cast<PFN_##name>(find(instance, #name))
#define VK_CHECK(name, ...) CHECK(VK(name)(__VA_ARGS__) == VK_SUCCESS)
// A zeroed struct of this type.
#define VK_INFO(Type, TYPE, name)                                                                  \
  Type name{};                                                                                     \
  name.sType = VK_STRUCTURE_TYPE_##TYPE

// A buffer or an image, with the file descriptor and the size of its memory.
struct Exported {
  VkBuffer buffer;
  VkImage image;
  // The last level, which is the one that is copied, and its sides.
  uint32_t level;
  VkExtent3D extent;
  int descriptor;
  size_t size;
};

// A semaphore, with its value if it is a timeline.
struct Step {
  VkSemaphore semaphore;
  uint64_t value;
};

class Vulkan {
public:
  // The floats in each buffer and image.
  static constexpr size_t count = 64 * 32;

  explicit Vulkan(const sycl::device &partner) {
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    NEEDS(loader, "a Vulkan loader");
    find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
    VK_INFO(VkApplicationInfo, APPLICATION_INFO, application);
    application.apiVersion = VK_API_VERSION_1_2;
    VK_INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, given);
    given.pApplicationInfo = &application;
    NEEDS(VK(vkCreateInstance)(&given, nullptr, &instance) == VK_SUCCESS, "a Vulkan driver");
    choose_device(partner);
    open_device();
    for (Staging *each : {&in, &out}) {
      VkDeviceMemory memory;
      each->buffer = create_buffer(nullptr, memory);
      VK_CHECK(vkMapMemory, device, memory, 0, VK_WHOLE_SIZE, 0, &each->bytes);
    }
  }

  ~Vulkan() {
    for (; !cleanups.empty(); cleanups.pop_back())
      cleanups.back()();
    VK(vkDestroyDevice)(device, nullptr);
    VK(vkDestroyInstance)(instance, nullptr);
  }

  Exported buffer() {
    Exported made{};
    VkDeviceMemory memory;
    made.buffer = create_buffer(&made, memory);
    return made;
  }

  // The sides are those of its last level.
  Exported image(uint32_t width, uint32_t height, uint32_t level = 0) {
    VK_INFO(VkExternalMemoryImageCreateInfo, EXTERNAL_MEMORY_IMAGE_CREATE_INFO, external);
    external.handleTypes = opaque;
    VK_INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, given);
    given.pNext = &external;
    given.imageType = VK_IMAGE_TYPE_2D;
    given.format = VK_FORMAT_R32_SFLOAT;
    given.extent = {width << level, height << level, 1};
    given.mipLevels = level + 1;
    given.arrayLayers = 1;
    given.samples = VK_SAMPLE_COUNT_1_BIT;
    given.usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                  VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT;
    Exported made{};
    made.level = level;
    made.extent = {width, height, 1};
    VK_CHECK(vkCreateImage, device, &given, nullptr, &made.image);
    VkMemoryRequirements needs;
    VK(vkGetImageMemoryRequirements)(device, made.image, &needs);
    VK_CHECK(vkBindImageMemory, device, made.image, allocate(needs, &made), 0);
    destroy_later(VK(vkDestroyImage), made.image);
    return made;
  }

  // Gives the semaphore and its file descriptor.
  std::pair<VkSemaphore, int> semaphore(VkSemaphoreType type) {
    VK_INFO(VkExportSemaphoreCreateInfo, EXPORT_SEMAPHORE_CREATE_INFO, external);
    external.handleTypes = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    VK_INFO(VkSemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO, kind);
    kind.pNext = &external;
    kind.semaphoreType = type;
    VK_INFO(VkSemaphoreCreateInfo, SEMAPHORE_CREATE_INFO, given);
    given.pNext = &kind;
    VK_INFO(VkSemaphoreGetFdInfoKHR, SEMAPHORE_GET_FD_INFO_KHR, asked);
    asked.handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    VK_CHECK(vkCreateSemaphore, device, &given, nullptr, &asked.semaphore);
    destroy_later(VK(vkDestroySemaphore), asked.semaphore);
    int descriptor = -1;
    VK_CHECK(vkGetSemaphoreFdKHR, device, &asked, &descriptor);
    return {asked.semaphore, descriptor};
  }

  // Submits a copy of the floats, and then a signal if one is given.
  void upload(const Exported &to, const std::vector<float> &floats, Step signal = {}) {
    std::memcpy(in.bytes, floats.data(), whole.size);
    VkCommandBuffer commands = begin();
    if (to.image) {
      const VkBufferImageCopy pixels = all_of(to);
      barrier(commands, to.image);
      VK(vkCmdCopyBufferToImage)(commands, in.buffer, to.image, layout, 1, &pixels);
    } else {
      VK(vkCmdCopyBuffer)(commands, in.buffer, to.buffer, 1, &whole);
    }
    submit(commands, {}, signal);
  }

  // Submits a wait if one is given, and then a copy of the floats for `finish`.
  void download(const Exported &from, Step wait = {}) {
    VkCommandBuffer commands = begin();
    const VkBufferImageCopy pixels = all_of(from);
    if (from.image)
      VK(vkCmdCopyImageToBuffer)(commands, from.image, layout, out.buffer, 1, &pixels);
    else
      VK(vkCmdCopyBuffer)(commands, from.buffer, out.buffer, 1, &whole);
    submit(commands, wait, {});
  }

  // Waits for all that is submitted, and gives what was downloaded last.
  std::vector<float> finish() {
    VK_CHECK(vkQueueWaitIdle, queue);
    auto *floats = static_cast<float *>(out.bytes);
    return {floats, floats + count};
  }

private:
  static constexpr auto opaque = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
  static constexpr auto layout = VK_IMAGE_LAYOUT_GENERAL;
  static constexpr VkBufferCopy whole{0, 0, count * sizeof(float)};

  static VkBufferImageCopy all_of(const Exported &image) {
    return {0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, image.level, 0, 1}, {0, 0, 0}, image.extent};
  }

  // The one with the partner's UUID, or else one of its vendor.
  void choose_device(const sycl::device &partner) {
    VkPhysicalDevice all[32];
    uint32_t found = std::size(all);
    NEEDS(VK(vkEnumeratePhysicalDevices)(instance, &found, all) >= 0, "a Vulkan device");
    for (uint32_t index = 0; index < found; ++index) {
      VK_INFO(VkPhysicalDeviceIDProperties, PHYSICAL_DEVICE_ID_PROPERTIES, identity);
      VK_INFO(VkPhysicalDeviceProperties2, PHYSICAL_DEVICE_PROPERTIES_2, facts);
      facts.pNext = &identity;
      VK(vkGetPhysicalDeviceProperties2)(all[index], &facts);
      if (facts.properties.vendorID != partner.get_info<sycl::info::device::vendor_id>())
        continue;
      const auto uuid = partner.get_info<sycl::ext::intel::info::device::uuid>();
      if (!physical || std::memcmp(uuid.data(), identity.deviceUUID, VK_UUID_SIZE) == 0)
        physical = all[index];
    }
    NEEDS(physical, "this GPU in Vulkan");
  }

  // On a GPU, the first family of queues can copy.
  void open_device() {
    const float priority = 1;
    VK_INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, queues);
    queues.queueCount = 1;
    queues.pQueuePriorities = &priority;
    VK_INFO(VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, features);
    features.timelineSemaphore = VK_TRUE;
    const char *extensions[] = {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
                                VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};
    VK_INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, given);
    given.pNext = &features;
    given.queueCreateInfoCount = 1;
    given.pQueueCreateInfos = &queues;
    given.enabledExtensionCount = std::size(extensions);
    given.ppEnabledExtensionNames = extensions;
    VK_CHECK(vkCreateDevice, physical, &given, nullptr, &device);
    VK(vkGetDeviceQueue)(device, 0, 0, &queue);
    VK_INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, pooling);
    VK_CHECK(vkCreateCommandPool, device, &pooling, nullptr, &pool);
    destroy_later(VK(vkDestroyCommandPool), pool);
  }

  template <class Destroy, class Handle> void destroy_later(Destroy destroy, Handle handle) {
    cleanups.push_back([device = device, destroy, handle] { destroy(device, handle, nullptr); });
  }

  // The device's own memory if it is `exported`, and else memory that the host can map.
  VkDeviceMemory allocate(const VkMemoryRequirements &needs, Exported *exported) {
    VkPhysicalDeviceMemoryProperties kinds;
    VK(vkGetPhysicalDeviceMemoryProperties)(physical, &kinds);
    const VkFlags mappable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkFlags wanted = exported ? VkFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT} : mappable;
    VK_INFO(VkExportMemoryAllocateInfo, EXPORT_MEMORY_ALLOCATE_INFO, external);
    external.handleTypes = opaque;
    VK_INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, given);
    given.pNext = exported ? &external : nullptr;
    given.allocationSize = needs.size;
    for (uint32_t &kind = given.memoryTypeIndex;; ++kind) {
      CHECK(kind < kinds.memoryTypeCount);
      const VkFlags has = kinds.memoryTypes[kind].propertyFlags;
      if ((needs.memoryTypeBits >> kind & 1) && (has & wanted) == wanted)
        break;
    }
    VK_INFO(VkMemoryGetFdInfoKHR, MEMORY_GET_FD_INFO_KHR, asked);
    asked.handleType = opaque;
    VK_CHECK(vkAllocateMemory, device, &given, nullptr, &asked.memory);
    destroy_later(VK(vkFreeMemory), asked.memory);
    if (exported) {
      exported->size = needs.size;
      VK_CHECK(vkGetMemoryFdKHR, device, &asked, &exported->descriptor);
    }
    return asked.memory;
  }

  VkBuffer create_buffer(Exported *exported, VkDeviceMemory &memory) {
    VK_INFO(VkExternalMemoryBufferCreateInfo, EXTERNAL_MEMORY_BUFFER_CREATE_INFO, external);
    external.handleTypes = opaque;
    VK_INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, given);
    given.pNext = exported ? &external : nullptr;
    given.size = whole.size;
    given.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VkBuffer made;
    VK_CHECK(vkCreateBuffer, device, &given, nullptr, &made);
    VkMemoryRequirements needs;
    VK(vkGetBufferMemoryRequirements)(device, made, &needs);
    memory = allocate(needs, exported);
    VK_CHECK(vkBindBufferMemory, device, made, memory, 0);
    destroy_later(VK(vkDestroyBuffer), made);
    return made;
  }

  // Orders everything, and gives a `fresh` image its layout.
  void barrier(VkCommandBuffer commands, VkImage fresh = VK_NULL_HANDLE) {
    VK_INFO(VkMemoryBarrier, MEMORY_BARRIER, all);
    all.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
    all.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    VK_INFO(VkImageMemoryBarrier, IMAGE_MEMORY_BARRIER, change);
    change.dstAccessMask = all.dstAccessMask;
    change.newLayout = layout;
    change.image = fresh;
    change.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0, 1};
    const VkFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT;
    VK(vkCmdPipelineBarrier)(commands, stages, stages, 0, 1, &all, 0, nullptr, !!fresh, &change);
  }

  VkCommandBuffer begin() {
    VK_INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, given);
    given.commandPool = pool;
    given.commandBufferCount = 1;
    VkCommandBuffer commands;
    VK_CHECK(vkAllocateCommandBuffers, device, &given, &commands);
    VK_INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, start);
    VK_CHECK(vkBeginCommandBuffer, commands, &start);
    barrier(commands);
    return commands;
  }

  void submit(VkCommandBuffer commands, Step wait, Step signal) {
    barrier(commands);
    VK_CHECK(vkEndCommandBuffer, commands);
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VK_INFO(VkTimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO, values);
    VK_INFO(VkSubmitInfo, SUBMIT_INFO, given);
    given.pNext = &values;
    given.commandBufferCount = 1;
    given.pCommandBuffers = &commands;
    given.waitSemaphoreCount = values.waitSemaphoreValueCount = !!wait.semaphore;
    given.pWaitSemaphores = &wait.semaphore;
    given.pWaitDstStageMask = &stage;
    values.pWaitSemaphoreValues = &wait.value;
    given.signalSemaphoreCount = values.signalSemaphoreValueCount = !!signal.semaphore;
    given.pSignalSemaphores = &signal.semaphore;
    values.pSignalSemaphoreValues = &signal.value;
    VK_CHECK(vkQueueSubmit, queue, 1, &given, VK_NULL_HANDLE);
  }

  struct Staging {
    VkBuffer buffer;
    void *bytes;
  };

  PFN_vkGetInstanceProcAddr find;
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  Staging in, out;
  std::vector<std::function<void()>> cleanups;
};
