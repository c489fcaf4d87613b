// What is particular to the host's compiler, g++ or clang++, apart from groups.

struct Item : Launch {
  u64 group_id[3], local_id[3];
  ptr local;
  // The end of the memory that holds the work-item's variables.
  ptr stack_top;
  // Where a failed assertion jumps to.
  void **escape;
  // The group's fibers, if it has any.
  void *team;
};
#define FN static inline
#define CONSTANT static const
#define ITEM const Item &k
#define LIBM(name) __builtin_##name
#define PRINTF __builtin_printf
#define PRINT_ERROR(...) dprintf(2, __VA_ARGS__)
#define UNROLL(...)
#define FAST(name, precise, fast)                                                                  \
  template <class T> FN T name(T x) { return precise(x); }
#define ATOMIC(name, function)                                                                     \
  template <class T> FN T name(T *at, u32, T x) { return function(at, x, __ATOMIC_RELAXED); }
extern "C" int dprintf(int, const char *, ...);

FN ptr spv_local(ITEM) { return k.local; }

FN u64 spv_local_id(ITEM, u32 axis) { return k.local_id[axis]; }

FN u64 spv_group_id(ITEM, u32 axis) { return k.group_id[axis]; }

FN u32 spv_launched_size(ITEM, u32 axis) { return k.group[axis]; }

// SPIR-V's numbers for Workgroup, Function and CrossWorkgroup. It is never inlined, so that every
// variable lies above its frame.
__attribute__((noinline)) static u32 spv_storage_class(ITEM, ptr at) {
  if ((u64)at - (u64)k.local < k.local_memory)
    return 4;
  return (u64)at >= (u64)__builtin_frame_address(0) && (u64)at < (u64)k.stack_top ? 7 : 5;
}

__attribute__((noinline)) static void spv_trap(ITEM) { __builtin_longjmp(k.escape, 1); }

extern "C" void *stdout;
extern "C" int fflush(void *);
FN void spv_flush() { fflush(stdout); }

FN void spv_fence(u32, u32 order) {
  if (order & 0x10)
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
  else
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

ATOMIC(spv_atomic_exchange, __atomic_exchange_n)

ATOMIC(spv_atomic_add, __atomic_fetch_add)

ATOMIC(spv_atomic_and, __atomic_fetch_and)

ATOMIC(spv_atomic_or, __atomic_fetch_or)

ATOMIC(spv_atomic_xor, __atomic_fetch_xor)

template <class T> FN T spv_atomic_min(T *at, u32 scope, T x) {
  return spv_atomic_update(at, scope, x, spv_min<T>);
}

template <class T> FN T spv_atomic_max(T *at, u32 scope, T x) {
  return spv_atomic_update(at, scope, x, spv_max<T>);
}

template <class T> FN T spv_atomic_add_real(T *at, u32 scope, T x) {
  using Bits = decltype(spv_bits(x));
  auto add = [](Bits a, Bits b) { return spv_bits(spv_real(a) + spv_real(b)); };
  return spv_real(spv_atomic_update((Bits *)at, scope, spv_bits(x), add));
}

template <class T> FN T spv_compare_exchange(T *at, u32, T expected, T next) {
  __atomic_compare_exchange_n(at, &expected, next, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

template <class T> FN T spv_atomic_load(T *at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }

template <class T> FN void spv_atomic_store(T *at, T x) {
  __atomic_store_n(at, x, __ATOMIC_RELAXED);
}

// A kernel's division by zero, or of the least integer by -1, must not raise SIGFPE.
template <class T> FN T spv_quotient(T a, T b) {
  return b == 0 ? 0 : b < 0 && b == (T)-1 ? (T)(0 - (u64)a) : a / b;
}

template <class T> FN T spv_modulo(T a, T b) { return b == 0 || (b < 0 && b == (T)-1) ? 0 : a % b; }

FN u32 spv_leading_zeros(u32 x) { return x ? __builtin_clz(x) : 32; }
FN u32 spv_leading_zeros(u64 x) { return x ? __builtin_clzll(x) : 64; }

FN u32 spv_trailing_zeros(u32 x) { return x ? __builtin_ctz(x) : 32; }
FN u32 spv_trailing_zeros(u64 x) { return x ? __builtin_ctzll(x) : 64; }

FN u32 spv_count_ones(u64 x) { return __builtin_popcountll(x); }

FN i64 spv_high_product(i64 a, i64 b) { return (__int128)a * b >> 64; }
FN u64 spv_high_product(u64 a, u64 b) { return (unsigned __int128)a * b >> 64; }

// The compiler is told never to fuse.
template <class T> FN T spv_unfused_product(T a, T b) { return a * b; }

template <class T> FN T spv_mad(T a, T b, T c) {
#ifdef __FP_FAST_FMA
  return spv_fma(a, b, c);
#else
  return a * b + c;
#endif
}

// Unlike the library's, these two are inlined, and ignore a signalling NaN too.
template <class T> FN T spv_fmax(T x, T y) { return x < y || x != x ? y : x; }

template <class T> FN T spv_fmin(T x, T y) { return y < x || x != x ? y : x; }

// glibc's function for `double` is not within OpenCL's 2 ulp.
FN float spv_cbrt(float x) { return __builtin_cbrtf(x); }
FN double spv_cbrt(double x) { return __builtin_cbrtl(x); }

template <class T> FN T spv_exp10(T x) { return __builtin_pow(10, x); }

// The library's `lgamma` writes to a global variable.
extern "C" double lgamma_r(double, int *);
template <class T> FN T spv_lgamma(T x) {
  int sign;
  return lgamma_r(x, &sign);
}

#if defined(__F16C__) && defined(__FLT16_MAX__)
FN u16 spv_to_half(float x) {
  _Float16 half = x;
  return *(u16 *)&half;
}
#endif
FN u16 spv_to_half(double x) { return spv_round_short<10>(x, 0); }
