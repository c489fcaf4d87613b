// Cases that register themselves, and the checks that they make.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

namespace oneapi = sycl::ext::oneapi;
namespace experimental = sycl::ext::oneapi::experimental;

struct Case {
  const char *name;
  void (*run)();
  // Text that its output must contain.
  const char *prints = "";
  // Whether the runtime may end the process with SIGABRT.
  bool may_abort = false;
};

inline std::vector<Case> cases;

#define CASE(name, ...)                                                                            \
  static void name();                                                                              \
  static const Case &name##_case = cases.emplace_back(Case{#name, name, __VA_ARGS__});             \
  static void name()

constexpr int not_run_status = 77;

[[noreturn]] inline void stop(int status, const std::string &reason) {
  std::printf("%s\n", reason.c_str());
  std::fflush(stdout);
  std::_Exit(status);
}

#define CHECK(...)                                                                                 \
  ((__VA_ARGS__) ? void()                                                                          \
                 : stop(1, __FILE_NAME__ ":" + std::to_string(__LINE__) + ": " #__VA_ARGS__))

#define NEEDS(condition, what) ((condition) ? void() : stop(not_run_status, "needs " what))

// The code of the exception that `action` throws.
template <class Action> std::error_code thrown_by(Action action) {
  try {
    action();
  } catch (const sycl::exception &error) {
    return error.code();
  }
  return {};
}

// Whether `values[i] == expected(i)` throughout. Prints the first index at which it is not.
template <class Values, class Expected> bool holds(const Values &values, Expected expected) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (!(values[i] == expected(i))) {
      std::printf("element %zu is wrong\n", i);
      return false;
    }
  }
  return values.size() > 0;
}

// Zeroed USM, freed with its scope.
template <class T> class Usm {
public:
  Usm(sycl::queue queue, size_t count, sycl::usm::alloc kind = sycl::usm::alloc::device)
      : data(sycl::malloc<T>(count, queue, kind)), queue(queue), count(count) {
    CHECK(data != nullptr);
    queue.memset(data, 0, count * sizeof(T)).wait();
  }
  Usm(const Usm &) = delete;
  ~Usm() { sycl::free(data, queue); }

  // Waits for the queue first.
  std::vector<T> read() {
    std::vector<T> values(count);
    queue.wait_and_throw();
    queue.copy(data, values.data(), count).wait();
    return values;
  }

  T *const data;

private:
  sycl::queue queue;
  size_t count;
};

// Patterns that no driver fills with.
template <class T> struct Triple {
  T a, b, c;
  bool operator==(const Triple &other) const {
    return a == other.a && b == other.b && c == other.c;
  }
};
using Rgb = Triple<unsigned char>;
using Point = Triple<int>;

inline sycl::queue in_order_queue() { return sycl::queue{sycl::property::queue::in_order{}}; }

inline bool on(sycl::backend backend) { return sycl::device{}.get_backend() == backend; }

// Whether the device is on Urchin's second platform, which reports OpenCL without being it.
inline bool is_translating() {
  return sycl::platform{}.get_info<sycl::info::platform::name>().find("Urchin SPIR-V") == 0;
}

// A function of a vendor's driver. The program links none, so that it runs on any machine.
#define QUOTED(name) #name
#define DRIVER(library, name)                                                                      \
  reinterpret_cast<decltype(&name)>(dlsym(dlopen(library, RTLD_NOW), QUOTED(name)))
