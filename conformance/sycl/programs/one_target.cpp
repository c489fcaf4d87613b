// Runs one kernel on the default device, and names that device's backend. With an argument:
//   list      names the backend of each platform
//   default   names the default device
//   native    asks for the default device's OpenCL handle
#include <sycl/sycl.hpp>

#include <iostream>
#include <string>

int main(int count, char **arguments) try {
  const std::string mode = count > 1 ? arguments[1] : "";
  if (mode == "list") {
    for (const sycl::platform &platform : sycl::platform::get_platforms())
      std::cout << platform.get_backend() << " ";
    return 0;
  }
  if (mode == "default") {
    sycl::device device;
    std::cout << device.get_backend() << ": " << device.get_info<sycl::info::device::name>();
    return 0;
  }
  if (mode == "native")
    return sycl::get_native<sycl::backend::opencl>(sycl::device{}) == nullptr;
  sycl::queue queue;
  int *answer = sycl::malloc_shared<int>(1, queue);
  queue.single_task([=] { *answer = 42; }).wait_and_throw();
  std::cout << queue.get_backend() << " " << *answer << "\n";
  sycl::free(answer, queue);
} catch (const sycl::exception &error) {
  std::cerr << error.what() << "\n";
  return 1;
}
