// What differs between CUDA, HIP, OpenCL C 1.2 and a host's C compiler, and the arithmetic that
// all kernels share. Kernels use no barriers and no local memory, and every access is aligned.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

typedef ulong u64;
typedef long i64;
typedef ulong2 slot;
#define GLOBAL __global
#define KERNEL __kernel void
#define INLINE static inline __attribute__((always_inline))
#define GROUP_ID ((u32)get_group_id(0))
#define GROUP_COUNT ((u32)get_num_groups(0))
#define GROUP_SIZE ((u32)get_local_size(0))
#define LOCAL_ID ((u32)get_local_id(0))
#define MULTIPLY_HIGH(a, b) mul_hi(a, b)

#elif defined(__CUDACC__) || defined(__HIP__) || defined(__HIPCC_RTC__)

typedef unsigned long long u64;
typedef long long i64;
#if defined(__HIP__) || defined(__HIPCC_RTC__)
typedef u64 slot __attribute__((ext_vector_type(2)));
#else
typedef ulonglong2 slot;
#define LOAD_ONCE(type, at) __ldcs((const type *)(at))
#define PREFETCH(at) asm volatile("prefetch.L2 [%0];" ::"l"(at))
#endif
#define GLOBAL
#define KERNEL extern "C" __global__ void
#define INLINE static __device__ __forceinline__
#define GROUP_ID ((u32)blockIdx.x)
#define GROUP_COUNT ((u32)gridDim.x)
#define GROUP_SIZE ((u32)blockDim.x)
#define LOCAL_ID ((u32)threadIdx.x)
#define MULTIPLY_HIGH(a, b) __umul64hi(a, b)

#else

// The file that includes this one defines the four ids, LOAD and STORE.
typedef unsigned long long u64;
typedef long long i64;
typedef struct {
  u64 x, y;
} slot;
#define GLOBAL
#define KERNEL static void
#define INLINE static inline
#define MULTIPLY_HIGH(a, b) ((u64)((unsigned __int128)(a) * (b) >> 64))

#endif

#ifndef LOAD
#define LOAD(type, at) (*(GLOBAL const type *)(at))
#define STORE(type, at, value) (*(GLOBAL type *)(at) = (value))
#endif

// A load whose line may leave the cache first. That keeps room for the lines that narrow stores
// have changed only in part, each of which costs a read from memory when it comes back.
#ifndef LOAD_ONCE
#define LOAD_ONCE LOAD
#endif

#ifndef PREFETCH
#define PREFETCH(at) (void)(at)
#endif

#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

// The bytes in a slot, which is the widest access that every GPU has.
#define SLOT 16
// The least that a GPU's memory reads or writes.
#define SECTOR 32

// Drivers limit a grid to 32 bits, so a thread may stand in for several.
#define FOR_EACH_THREAD(id, count)                                                                 \
  ROLLED for (u64 id = (u64)GROUP_ID * GROUP_SIZE + LOCAL_ID; id < (count);                        \
              id += (u64)GROUP_COUNT * GROUP_SIZE)

typedef struct {
  u64 value;
  u64 inverse; // (2^64 - 1) / value
} divisor;

typedef struct {
  u64 quotient, remainder;
} division;

// GPUs have no divider. The estimate from the inverse is at most one too small.
INLINE division divide(u64 number, divisor by) {
  division result;
  result.quotient = MULTIPLY_HIGH(number, by.inverse);
  result.remainder = number - result.quotient * by.value;
  if (result.remainder >= by.value) {
    result.quotient += 1;
    result.remainder -= by.value;
  }
  return result;
}

INLINE u64 least(u64 a, u64 b) { return a < b ? a : b; }

// The 16 bytes that start `skip` bytes (0 to 7) into three words.
INLINE slot shift_words(u64 first, u64 second, u64 third, u32 skip) {
  u32 bits = 8 * skip;
  slot value;
  value.x = first >> bits | second << 1 << (63 - bits);
  value.y = second >> bits | third << 1 << (63 - bits);
  return value;
}

// Loads an element of 1, 2, 4, 8 or 16 bytes into the start of a slot.
INLINE slot load_element(GLOBAL const u8 *at, u32 size) {
  if (size == SLOT)
    return LOAD(slot, at);
  slot value;
  value.x = size == 8   ? LOAD_ONCE(u64, at)
            : size == 4 ? LOAD_ONCE(u32, at)
            : size == 2 ? LOAD(u16, at)
                        : LOAD(u8, at);
  value.y = 0;
  return value;
}

INLINE void store_element(GLOBAL u8 *at, slot value, u32 size) {
  if (size == SLOT)
    STORE(slot, at, value);
  else if (size == 8)
    STORE(u64, at, value.x);
  else if (size == 4)
    STORE(u32, at, (u32)value.x);
  else if (size == 2)
    STORE(u16, at, (u16)value.x);
  else
    STORE(u8, at, (u8)value.x);
}
