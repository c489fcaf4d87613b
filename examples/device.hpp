// A device with its context and queue, and errors as exceptions: the set-up of the C++ examples.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <urchin.h>
#include <vector>

class Device {
public:
  // Picks a device of the best backend by `turn`, so that each rank of a job gets its own.
  explicit Device(unsigned turn = 0) {
    check(urLoaderInit(0, nullptr));
    check(urAdapterGet(1, &adapter, nullptr));
    ur_platform_handle_t platform;
    uint32_t count = 0;
    check(urPlatformGet(adapter, 1, &platform, &count));
    check(count > 0 ? UR_RESULT_SUCCESS : UR_RESULT_ERROR_DEVICE_NOT_FOUND);
    check(urDeviceGet(platform, UR_DEVICE_TYPE_ALL, 0, nullptr, &count));
    std::vector<ur_device_handle_t> devices(count);
    check(urDeviceGet(platform, UR_DEVICE_TYPE_ALL, count, devices.data(), nullptr));
    device = devices[turn % count];
    check(urContextCreate(1, &device, nullptr, &context));
    check(urQueueCreate(context, device, nullptr, &queue));
  }

  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;

  ~Device() {
    urQueueFinish(queue);
    urQueueRelease(queue);
    urContextRelease(context);
    urAdapterRelease(adapter);
    urLoaderTearDown();
  }

  // The memory is freed when the context is released.
  template <class T> T *allocate(std::size_t count) const {
    void *memory;
    check(urUSMDeviceAlloc(context, device, nullptr, nullptr, count * sizeof(T), &memory));
    return static_cast<T *>(memory);
  }

  void check(ur_result_t result) const {
    if (result != UR_RESULT_SUCCESS) {
      const char *message = "no adapter";
      int32_t code;
      urAdapterGetLastError(adapter, &message, &code);
      throw std::runtime_error(message);
    }
  }

  ur_adapter_handle_t adapter = nullptr;
  ur_device_handle_t device = nullptr;
  ur_context_handle_t context = nullptr;
  ur_queue_handle_t queue = nullptr;
};
