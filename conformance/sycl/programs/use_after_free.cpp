// For compute-sanitizer: runs one kernel, and with any argument frees its memory first.
#include <sycl/sycl.hpp>

int main(int count, char **) {
  sycl::queue queue;
  int *data = sycl::malloc_device<int>(64, queue);
  bool frees_early = count > 1;
  queue.fill(data, 1, 64).wait();
  if (frees_early)
    sycl::free(data, queue);
  queue.parallel_for(64, [=](sycl::id<1> i) { data[i] = 2; }).wait_and_throw();
  if (!frees_early)
    sycl::free(data, queue);
}
