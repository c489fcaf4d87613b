// Every kind of callback throws, and the process lives.
#include <atomic>
#include <iostream>
#include <thread>

#include "../../examples/device.hpp"

static std::atomic<int> thrown;

template <class... Arguments> static void fail(Arguments...) { throw ++thrown; }

int main() {
  {
    const Device on;
    ur_event_handle_t event;
    on.check(urContextSetExtendedDeleter(on.context, fail<void *>, nullptr));
    on.check(urEnqueueEventsWait(on.queue, 0, nullptr, &event));
    on.check(urEventWait(1, &event));
    on.check(urEventSetCallback(event, UR_EXECUTION_INFO_COMPLETE, fail, nullptr));
    on.check(urEventRelease(event));

    on.check(urEnqueueHostTaskExp(on.queue, fail<void *>, nullptr, nullptr, 0, nullptr, nullptr));
    std::cout << (urQueueFinish(on.queue) == UR_RESULT_ERROR_UNKNOWN) << " ";

    on.check(urAdapterSetLoggerCallback(on.adapter, fail, nullptr, UR_LOGGER_LEVEL_ERROR));
    std::cout << (urQueueFinish(nullptr) == UR_RESULT_ERROR_INVALID_NULL_HANDLE) << " ";
    on.check(urAdapterSetLoggerCallbackLevel(on.adapter, UR_LOGGER_LEVEL_QUIET));
  }
  // The context may be destroyed on a worker thread, so its callback may come late.
  while (thrown < 4) {
    std::this_thread::yield();
  }
  std::cout << "alive\n";
}
