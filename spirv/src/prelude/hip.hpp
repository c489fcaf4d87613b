// What is particular to hiprtc. A wave runs in lockstep, so its operations need no mask.

#ifdef __AMDGCN_WAVEFRONT_SIZE__
static_assert(__AMDGCN_WAVEFRONT_SIZE__ == WAVE, "the kernel was translated for another wave size");
#endif
#define ATOMIC(name, function)                                                                     \
  template <class T> FN T name(T *at, u32 scope, T x) {                                            \
    return scope == 0 ? function(at, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM)               \
                      : function(at, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);               \
  }

ATOMIC(spv_atomic_exchange, __hip_atomic_exchange)

ATOMIC(spv_atomic_add, __hip_atomic_fetch_add)

ATOMIC(spv_atomic_add_real, __hip_atomic_fetch_add)

ATOMIC(spv_atomic_and, __hip_atomic_fetch_and)

ATOMIC(spv_atomic_or, __hip_atomic_fetch_or)

ATOMIC(spv_atomic_xor, __hip_atomic_fetch_xor)

ATOMIC(spv_atomic_min, __hip_atomic_fetch_min)

ATOMIC(spv_atomic_max, __hip_atomic_fetch_max)

template <class T> FN T spv_compare_exchange_word(T *at, u32 scope, T expected, T next) {
  return scope == 0 ? atomicCAS_system(at, expected, next) : atomicCAS(at, expected, next);
}

template <class T> FN T spv_atomic_load(T *at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }

template <class T> FN void spv_atomic_store(T *at, T x) {
  __atomic_store_n(at, x, __ATOMIC_RELAXED);
}

FN void spv_sync(ITEM, Lanes) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

FN Lanes spv_ballot(ITEM, Lanes lanes, bool x) { return __ballot(x) >> spv_first_lane(k) & lanes; }

template <class T> FN T spv_shuffle_word(ITEM, Lanes, T x, u32 source) {
  return __shfl(x, source % SUB_GROUP, SUB_GROUP);
}

// SPIR-V's numbers for Workgroup, Function and CrossWorkgroup.
FN u32 spv_storage_class(ITEM, ptr at) {
  auto flat = (const __attribute__((address_space(0))) void *)at;
  return __builtin_amdgcn_is_shared(flat) ? 4 : __builtin_amdgcn_is_private(flat) ? 7 : 5;
}

template <class T> FN T spv_unfused_product(T a, T b) {
#pragma clang fp contract(off)
  return a * b;
}

FN float spv_from_half(u16 bits) { return *(_Float16 *)&bits; }

FN u16 spv_to_half(float x) {
  _Float16 half = x;
  return *(u16 *)&half;
}
FN u16 spv_to_half(double x) { return spv_round_short<10>(x, 0); }

FN void spv_trap(ITEM) { __builtin_trap(); }
