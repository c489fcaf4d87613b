// Bindless images, and memory and semaphores from Vulkan. It takes a pattern, as `clients` does.
// Any C++ compiler builds the cases that have no kernel, so those run under every release.

#include "bindless/copies.hpp"
#include "bindless/imports.hpp"
#ifdef SYCL_LANGUAGE_VERSION
#include "bindless/kernels.hpp"
#endif

#include "runner.hpp"
