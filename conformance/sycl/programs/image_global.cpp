// Copies to and from a `device_image_scope` global, and prints what comes back or the exception.
// libsycl looks for such a global in the image of the program's first target alone.

#include <cstdio>
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

static experimental::device_global<int, decltype(experimental::properties(
                                            experimental::device_image_scope))>
    global;

// Without a kernel that uses it, the global would be in no image.
void increment(sycl::queue &queue) {
  queue.single_task([] { global = global + 1; });
}

int main() {
  sycl::queue queue;
  int given = 42, found = 0;
  try {
    queue.copy(&given, global).wait();
    queue.copy(global, &found).wait();
    std::printf("%d\n", found);
  } catch (const sycl::exception &error) {
    std::printf("%s\n", error.what());
  }
}
