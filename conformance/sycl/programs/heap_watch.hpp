// Counts the allocations that Urchin itself makes, by standing in for libc's allocator.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <dlfcn.h>

// By this thread. A worker that an earlier command woke may still be starting.
inline thread_local size_t urchins_allocations;
static std::atomic<void *> urchins_link_map;

// Call it once the loader has opened Urchin.
static void watch_urchins_heap() {
  if (const char *file = std::getenv("UR_ADAPTERS_FORCE_LOAD"))
    urchins_link_map = dlopen(file, RTLD_NOW | RTLD_NOLOAD);
}

static void *counted(void *caller, void *block) {
  dl_find_object found;
  if (urchins_link_map && _dl_find_object(caller, &found) == 0)
    urchins_allocations += found.dlfo_link_map == urchins_link_map;
  return block;
}

extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

void *malloc(size_t size) noexcept {
  return counted(__builtin_return_address(0), __libc_malloc(size));
}

void *calloc(size_t count, size_t size) noexcept {
  return counted(__builtin_return_address(0), __libc_calloc(count, size));
}

void *realloc(void *block, size_t size) noexcept {
  return counted(__builtin_return_address(0), __libc_realloc(block, size));
}

int posix_memalign(void **block, size_t alignment, size_t size) noexcept {
  *block = counted(__builtin_return_address(0), __libc_memalign(alignment, size));
  return *block ? 0 : ENOMEM;
}
}
