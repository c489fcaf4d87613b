// Runs one kernel on the default device, and names that device's backend. With an argument, it
// only names the backend of each platform.
#include <sycl/sycl.hpp>

#include <iostream>

int main(int count, char **) try {
  if (count > 1) {
    for (const sycl::platform &platform : sycl::platform::get_platforms())
      std::cout << platform.get_backend() << " ";
    return 0;
  }
  sycl::queue queue;
  int *answer = sycl::malloc_shared<int>(1, queue);
  queue.single_task([=] { *answer = 42; }).wait_and_throw();
  std::cout << queue.get_backend() << " " << *answer << "\n";
  sycl::free(answer, queue);
} catch (const sycl::exception &error) {
  std::cerr << error.what() << "\n";
  return 1;
}
