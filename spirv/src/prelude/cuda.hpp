// What is particular to NVRTC.

#define ATOMIC(name, function)                                                                     \
  template <class T, class... Rest> FN T name(T *at, u32 scope, Rest... rest) {                    \
    return scope == 0 ? function##_system(at, rest...) : function(at, rest...);                    \
  }

ATOMIC(spv_compare_exchange_word, atomicCAS)

ATOMIC(spv_atomic_exchange, atomicExch)

ATOMIC(spv_atomic_add, atomicAdd)

ATOMIC(spv_atomic_add_real, atomicAdd)

ATOMIC(spv_atomic_and, atomicAnd)

ATOMIC(spv_atomic_or, atomicOr)

ATOMIC(spv_atomic_xor, atomicXor)

ATOMIC(spv_atomic_min, atomicMin)

ATOMIC(spv_atomic_max, atomicMax)

// PTX gives a volatile access the meaning of a relaxed atomic one.
template <class T> FN T spv_atomic_load(T *at) { return *(volatile T *)at; }

template <class T> FN void spv_atomic_store(T *at, T x) { *(volatile T *)at = x; }

FN void spv_sync(ITEM, Lanes lanes) { __syncwarp(lanes << spv_first_lane(k)); }

FN Lanes spv_ballot(ITEM, Lanes lanes, bool x) {
  return __ballot_sync(lanes << spv_first_lane(k), x) >> spv_first_lane(k) & lanes;
}

template <class T> FN T spv_shuffle_word(ITEM, Lanes lanes, T x, u32 source) {
  return __shfl_sync(lanes << spv_first_lane(k), x, source, SUB_GROUP);
}

FN bool spv_group_any(ITEM, bool x) { return __syncthreads_or(x); }

// SPIR-V's numbers for Workgroup, Function and CrossWorkgroup.
FN u32 spv_storage_class(ITEM, ptr at) { return __isShared(at) ? 4 : __isLocal(at) ? 7 : 5; }

FN float spv_unfused_product(float a, float b) { return __fmul_rn(a, b); }
FN double spv_unfused_product(double a, double b) { return __dmul_rn(a, b); }

FN float spv_native_sqrt(float x) {
  asm("sqrt.approx.f32 %0, %0;" : "+f"(x));
  return x;
}
FN double spv_native_sqrt(double x) { return sqrt(x); }

FN float spv_from_half(u16 bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

FN u16 spv_to_half(float x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
FN u16 spv_to_half(double x) {
  u16 bits;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(x));
  return bits;
}

FN void spv_trap(ITEM) { __trap(); }

FN void spv_assert_fail(ITEM, const char *text, const char *file, u32 line, const char *function) {
  __assertfail(text, file, line, function, 1);
}
