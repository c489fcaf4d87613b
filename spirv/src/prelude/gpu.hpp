// What CUDA and HIP share. The translator defines FOLDED_GRID.

#define FN static __device__ inline
#define CONSTANT static __device__ const
#define ITEM const Launch &k
#define LIBM(name) name
#define PRINTF printf
#define PRINT_ERROR printf
#define UNROLL(...) PRAGMA(unroll __VA_ARGS__)
#define FAST(name, precise, fast)                                                                  \
  FN float name(float x) { return fast(x); }                                                       \
  FN double name(double x) { return precise(x); }
#define ALONG(vector, axis) (axis == 0 ? vector.x : axis == 1 ? vector.y : vector.z)
extern __shared__ __attribute__((aligned(128))) u8 local_memory[];

FN ptr spv_local(ITEM) { return local_memory; }

FN u32 spv_local_id(ITEM, u32 axis) { return ALONG(threadIdx, axis); }

FN u32 spv_launched_size(ITEM, u32 axis) { return ALONG(blockDim, axis); }

FN u64 spv_block_index() {
  return ((u64)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

FN u64 spv_group_id(ITEM, u32 axis) {
  if constexpr (!FOLDED_GRID)
    return ALONG(blockIdx, axis);
  u64 index = spv_block_index(), row = index / k.groups[0];
  return axis == 0 ? index % k.groups[0] : axis == 1 ? row % k.groups[1] : row / k.groups[1];
}

FN bool spv_is_spare_block(ITEM) {
  return spv_block_index() >= k.groups[0] * k.groups[1] * k.groups[2];
}

FN bool spv_is_padding(ITEM) {
  return (spv_position(k, 0) >= k.global[0]) | (spv_position(k, 1) >= k.global[1]) |
         (spv_position(k, 2) >= k.global[2]);
}

// Where a sub-group starts in its wave.
FN u32 spv_first_lane(ITEM) { return spv_local_index(k) % WAVE & ~(SUB_GROUP - 1); }

FN void spv_barrier(ITEM) { __syncthreads(); }

FN void spv_fence(u32 scope, u32) {
  if (scope == 0)
    __threadfence_system();
  else if (scope == 1)
    __threadfence();
  else
    __threadfence_block();
}

FN u32 spv_leading_zeros(u32 x) { return __clz(x); }
FN u32 spv_leading_zeros(u64 x) { return __clzll(x); }

FN u32 spv_trailing_zeros(u32 x) { return __clz(__brev(x)); }
FN u32 spv_trailing_zeros(u64 x) { return __clzll(__brevll(x)); }

FN u32 spv_count_ones(u32 x) { return __popc(x); }
FN u32 spv_count_ones(u64 x) { return __popcll(x); }

FN u64 spv_reverse_bits(u64 x) { return __brevll(x); }

FN i64 spv_high_product(i64 a, i64 b) { return __mul64hi(a, b); }
FN u64 spv_high_product(u64 a, u64 b) { return __umul64hi(a, b); }

FN float spv_native_divide(float x, float y) { return __fdividef(x, y); }
FN double spv_native_divide(double x, double y) { return x / y; }

FN float spv_native_powr(float x, float y) { return __powf(x, y); }
FN double spv_native_powr(double x, double y) { return pow(x, y); }

// Bytes and halves are exchanged as part of the word that holds them.
template <class T> FN T spv_compare_exchange(T *at, u32 scope, T expected, T next) {
  if constexpr (sizeof(T) >= 4) {
    return spv_compare_exchange_word(at, scope, expected, next);
  } else {
    const u32 byte = (u64)at & 3, shift = 8 * byte;
    u32 *word = (u32 *)((ptr)at - byte), old = spv_atomic_load(word), seen;
    do {
      seen = old;
      if ((T)(seen >> shift) != expected)
        break;
      old = spv_compare_exchange_word(word, scope, seen, seen ^ (u32)(expected ^ next) << shift);
    } while (old != seen);
    return old >> shift;
  }
}
