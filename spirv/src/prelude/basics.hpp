// Types, and access to memory. `emit/prelude.rs` says how these files are split into pieces.
//
// The translator defines SUB_GROUP, WAVE, REQUIRED_GROUP (zeros if there is none) and SCRATCH. Each
// target defines FN, CONSTANT, LIBM, PRINTF, UNROLL, FAST and ITEM, which declares the parameter
// `k` that stands for the work-item.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef u8 *ptr;
typedef u8 *__restrict__ Unaliased;
#if SUB_GROUP > 32
typedef u64 Lanes;
#else
typedef u32 Lanes;
#endif
struct Launch {
  u64 offset[3], global[3], groups[3], data, local_memory;
  u32 group[3], dimensions;
};
#define PRAGMA(text) _Pragma(#text)

template <class T, u64 N, u32 Alignment> struct alignas(Alignment) spv_array {
  T e[N];
};

FN u32 spv_bits(float x) { return *(u32 *)&x; }
FN u64 spv_bits(double x) { return *(u64 *)&x; }

FN float spv_real(u32 bits) { return *(float *)&bits; }
FN double spv_real(u64 bits) { return *(double *)&bits; }

template <class Piece, u32 N> FN u64 spv_load_pieces(ptr from) {
  u64 bits = 0;
  for (u32 i = 0; i < N; i++)
    bits |= (u64)((Piece *)from)[i] << 8 * sizeof(Piece) * i;
  return bits;
}

template <class Piece, u32 N> FN void spv_store_pieces(ptr to, u64 bits) {
  for (u32 i = 0; i < N; i++)
    ((Piece *)to)[i] = bits >> 8 * sizeof(Piece) * i;
}

template <class Word> FN void spv_copy(ptr to, ptr from, u64 count) {
  for (u64 i = 0; i < count; i++)
    ((Word *)to)[i] = ((Word *)from)[i];
}

FN void spv_move(ptr to, ptr from, u64 size) {
  for (u64 i = 0; i < size; i++) {
    u64 at = to < from ? i : size - 1 - i;
    to[at] = from[at];
  }
}

FN void spv_set(ptr to, u8 byte, u64 size) {
  for (u64 i = 0; i < size; i++)
    to[i] = byte;
}

// The masks are of SPIR-V's memory semantics: the orders that release, and those that acquire.
FN void spv_release(u32 scope, u32 order) {
  if (order & 0x1c)
    spv_fence(scope, order);
}

FN void spv_acquire(u32 scope, u32 order) {
  if (order & 0x1a)
    spv_fence(scope, order);
}

template <class T, class F> FN T spv_atomic_update(T *at, u32 scope, T operand, F function) {
  T old = spv_atomic_load(at), expected;
  do {
    expected = old;
    old = spv_compare_exchange(at, scope, expected, function(expected, operand));
  } while (old != expected);
  return old;
}

FN u32 spv_group_size(ITEM, u32 axis) {
  const u32 required[] = {REQUIRED_GROUP};
  return required[axis] ? required[axis] : spv_launched_size(k, axis);
}

// A work-item's place in the range, without the global offset.
FN u64 spv_position(ITEM, u32 axis) {
  return (u64)spv_group_id(k, axis) * spv_group_size(k, axis) + spv_local_id(k, axis);
}

FN u64 spv_global_index(ITEM) {
  return (spv_position(k, 2) * k.global[1] + spv_position(k, 1)) * k.global[0] + spv_position(k, 0);
}

FN u32 spv_local_index(ITEM) {
  u32 row = spv_local_id(k, 2) * spv_group_size(k, 1) + spv_local_id(k, 1);
  return row * spv_group_size(k, 0) + spv_local_id(k, 0);
}

FN u32 spv_group_items(ITEM) {
  return spv_group_size(k, 0) * spv_group_size(k, 1) * spv_group_size(k, 2);
}

FN void spv_print_failure(ITEM, const char *text, const char *file, u32 line,
                          const char *function) {
  u64 x = spv_position(k, 0) + k.offset[0], y = spv_position(k, 1) + k.offset[1];
  PRINT_ERROR("%s:%u: %s: global id: [%llu,%llu,%llu], local id: [%u,%u,%u] "
              "Assertion `%s` failed.\n",
              file, line, function, x, y, spv_position(k, 2) + k.offset[2], (u32)spv_local_id(k, 0),
              (u32)spv_local_id(k, 1), (u32)spv_local_id(k, 2), text);
}

FN void spv_assert_fail(ITEM, const char *text, const char *file, u32 line, const char *function) {
  spv_print_failure(k, text, file, line, function);
  spv_trap(k);
}
