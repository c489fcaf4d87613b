// Work-groups: barriers, local memory, reductions and atomics.

#include "check.h"

#define SIZE (get_local_size(0) * get_local_size(1) * get_local_size(2))

#define COLLECTIVES(record, op, x)                                                                 \
  record(work_group_reduce_##op(x)), record(work_group_scan_inclusive_##op(x)),                    \
      record(work_group_scan_exclusive_##op(x))
#define EXACT(x) NEAR(0, x)

KERNEL(group_reductions) {
  int a = noise(id, 0);
  ulong b = noise(id, 1);
  // Sums of small whole numbers are exact in any order.
  float x = a % 100;
  double y = a;
  COLLECTIVES(SAME, add, a >> 12);
  COLLECTIVES(SAME, min, a);
  COLLECTIVES(SAME, max, b);
  COLLECTIVES(EXACT, add, x);
  COLLECTIVES(EXACT, max, y);
  SAME(work_group_any(id % 200 == 150)), SAME(work_group_all(id % 200 != 150));
  SAME(work_group_broadcast(b, get_local_size(0) - 1, get_local_size(1) / 2, 0));
  NEAR(0, work_group_broadcast(x, 0, 0, get_local_size(2) - 1));
}

kernel void group_local_memory(global Result *out, local ulong *shared) {
  local char odd[3];
  local int4 tile[1024];
  const uint id = get_global_linear_id(), own = get_local_linear_id();
  out += id * SLOTS;
  odd[own % 3] = own % 3 + 1, shared[own] = noise(id, 0);
  for (int round = 0; round < 3; round++) {
    tile[own] = (int4)(id, round, own, 7);
    barrier(CLK_LOCAL_MEM_FENCE);
    int4 other = tile[(own * 5 + round) % SIZE];
    SAME(other.x + other.y), SAME(shared[SIZE - 1 - own]), SAME(odd[0]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  static global const ulong source[8] = {3, 1, 4, 1, 5, 9, 2, 6};
  event_t done = async_work_group_copy(shared, source, 8, 0);
  done = async_work_group_strided_copy(shared + 8, source + 1, 3, 2, done);
  wait_group_events(1, &done);
  SAME(shared[own % 11]);
}

#define RELAXED memory_order_relaxed, memory_scope_work_group
#define BIT(type, index) ((type)1 << (index) % 29)
// Intel's runtime has these atomics only under a build option.
#if REFERENCE
#define ATOMICS(type)                                                                              \
  do {                                                                                             \
    type all[9] = {0, 0, -1, 0, 0, 0, 0, 0, 5};                                                    \
    for (uint i = 0; i < SIZE; i++) {                                                              \
      type x = noise(i, 0);                                                                        \
      all[0] += (ulong)x + (i ? 5 : 0), all[1] -= (ulong)x, all[2] &= ~BIT(type, i),               \
          all[3] |= BIT(type, i);                                                                  \
      all[4] ^= x, all[5] = min(all[5], x), all[6] = max(all[6], x), all[7] ^= x;                  \
    }                                                                                              \
    RECORD_EACH(all[i]);                                                                           \
  } while (0)
#else
#define ATOMICS(type)                                                                              \
  do {                                                                                             \
    local atomic_##type *at = (local atomic_##type *)shared;                                       \
    const uint own = get_local_linear_id();                                                        \
    type x = noise(own, 0), old = 0;                                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    for (int i = 0; i < 9 && own == 0; i++)                                                        \
      atomic_store_explicit(at + i, i == 2 ? -1 : 0, RELAXED);                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    atomic_fetch_add(at, x), atomic_fetch_sub_explicit(at + 1, x, RELAXED);                        \
    atomic_fetch_and(at + 2, ~BIT(type, own)), atomic_fetch_or(at + 3, BIT(type, own));            \
    atomic_fetch_xor_explicit(at + 4, x, memory_order_acq_rel, memory_scope_device);               \
    atomic_fetch_min_explicit(at + 5, x, RELAXED), atomic_fetch_max(at + 6, x);                    \
    while (!atomic_compare_exchange_weak(at + 7, &old, old ^ x))                                   \
      ;                                                                                            \
    atomic_fetch_add(at, atomic_exchange(at + 8, 5));                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    RECORD_EACH(atomic_load(at + i));                                                              \
  } while (0)
#endif
#define RECORD_EACH(x)                                                                             \
  for (int i = 0; i < 9; i++)                                                                      \
  SAME(x)

KERNEL(group_atomics) {
  ATOMICS(int);
  ATOMICS(uint);
  ATOMICS(long);
  ATOMICS(ulong);
}

BUILT_IN uchar __spirv_AtomicIAdd(local uchar *, int, int, uchar);
BUILT_IN short __spirv_AtomicSMin(local short *, int, int, short);
BUILT_IN half __spirv_AtomicFAddEXT(local half *, int, int, half);
BUILT_IN float __spirv_AtomicFAddEXT(local float *, int, int, float);
BUILT_IN double __spirv_AtomicFAddEXT(local double *, int, int, double);
BUILT_IN float __spirv_AtomicFMaxEXT(local float *, int, int, float);
BUILT_IN double __spirv_AtomicFMinEXT(local double *, int, int, double);

typedef struct {
  uchar bytes[3];
  short least;
  half count;
  float sum, most;
  double wide_sum, wide_least;
} Totals;

KERNEL(group_narrow_and_real_atomics) {
  local Totals *all = (local Totals *)shared;
  const uint own = get_local_linear_id();
  if (own == 0)
    *all = (Totals){0};
  barrier(CLK_LOCAL_MEM_FENCE);
#if REFERENCE
  for (uint i = 0; own == 0 && i < SIZE; i++) {
    short x = noise(i, 0);
    all->bytes[i % 3] += x, all->least = min(all->least, x), all->count += 1;
    all->sum += x / 8, all->most = fmax(all->most, x);
    all->wide_sum += x, all->wide_least = fmin(all->wide_least, x);
  }
#else
  short x = noise(own, 0);
  __spirv_AtomicIAdd(&all->bytes[own % 3], 2, 0, (uchar)x),
      __spirv_AtomicSMin(&all->least, 2, 0, x);
  __spirv_AtomicFAddEXT(&all->count, 2, 0, (half)1);
  __spirv_AtomicFAddEXT(&all->sum, 0, 16, (float)(x / 8));
  __spirv_AtomicFMaxEXT(&all->most, 2, 0, (float)x);
  __spirv_AtomicFAddEXT(&all->wide_sum, 1, 8, (double)x);
  __spirv_AtomicFMinEXT(&all->wide_least, 2, 0, (double)x);
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  SAME(all->bytes[own % 3]), SAME(all->least), NEAR(0, all->count), NEAR(0, all->sum);
  NEAR(0, all->most), NEAR(0, all->wide_sum), NEAR(0, all->wide_least);
}
