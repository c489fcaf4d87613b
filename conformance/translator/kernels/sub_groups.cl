// Sub-groups of LANES work-items.

#include "check.h"

#define LANES_KERNEL(name)                                                                         \
  __attribute__((intel_reqd_sub_group_size(LANES))) kernel void name(global Result *,              \
                                                                     local ulong *);               \
  KERNEL(name)

#define COLLECTIVES(record, op, x)                                                                 \
  record(sub_group_reduce_##op(x)), record(sub_group_scan_inclusive_##op(x)),                      \
      record(sub_group_scan_exclusive_##op(x))
#define EXACT(x) NEAR(0, x)
BUILT_IN int __spirv_SubgroupShuffleDownINTEL(int, int, uint);
BUILT_IN int __spirv_SubgroupShuffleUpINTEL(int, int, uint);

#define BALLOT(x) as_ulong(sub_group_ballot(x).xy)

LANES_KERNEL(lanes_uniform) {
  const uint lane = get_sub_group_local_id(), size = get_sub_group_size();
  SAME(lane), SAME(size), SAME(get_max_sub_group_size());
  SAME(get_sub_group_id()), SAME(get_num_sub_groups());
  int a = noise(id, 0);
  ulong b = noise(id, 1);
  float x = a % 100;
  COLLECTIVES(SAME, add, b);
  COLLECTIVES(SAME, min, a);
  COLLECTIVES(EXACT, max, x);
  SAME(sub_group_any(id % 50 == 7)), SAME(sub_group_all(id % 50 != 7));
  SAME(sub_group_broadcast(b, size - 1)), SAME(BALLOT(a & 1));
  SAME(sub_group_shuffle((char)a, (lane * 5 + 3) % size)), NEAR(0, sub_group_shuffle(x, 0));
  ulong up = sub_group_shuffle_up(b, 3), down = sub_group_shuffle_down(b, 2);
  int across = sub_group_shuffle_xor(a, 5);
  SAME(lane >= 3 ? up : 0), SAME(lane + 2 < size ? down : 0), SAME((lane ^ 5) < size ? across : 0);
  int later = __spirv_SubgroupShuffleDownINTEL(a, ~a, 3u);
  int earlier = __spirv_SubgroupShuffleUpINTEL(a, ~a, 3u);
  SAME(size == LANES ? later : 0), SAME(size == LANES ? earlier : 0);
  shared[get_local_id(0)] = b;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  SAME(shared[get_local_id(0) - lane + size - 1]);
  // A work-group's reduction is made of its sub-groups'.
  SAME(work_group_scan_exclusive_add(b)), SAME(work_group_reduce_max(a));
}

// The reference works out which lanes get to each place, and what they hold.
#define EACH_LANE(condition, start, step)                                                          \
  ({                                                                                               \
    ulong total = start;                                                                           \
    for (uint other = 0; other < size; other++) {                                                  \
      ulong theirs = noise(id - lane + other, 0);                                                  \
      if (condition)                                                                               \
        total = step;                                                                              \
    }                                                                                              \
    total;                                                                                         \
  })
#define MASK_OF(condition) EACH_LANE(condition, 0, total | 1ul << other)
#define ACTIVE(condition) SAME(OR_ELSE(BALLOT(1), MASK_OF(condition)))

static __attribute__((noinline)) ulong sum_if_odd(ulong own) {
  if (own % 2 == 0)
    return 0;
  return OR_ELSE(sub_group_non_uniform_reduce_add(own), 0);
}

LANES_KERNEL(lanes_divergent) {
  const uint lane = get_sub_group_local_id(), size = get_sub_group_size();
  const ulong own = noise(id, 0);
  if (own % 3) {
    const ulong mask = MASK_OF(theirs % 3);
    ACTIVE(theirs % 3);
    SAME(OR_ELSE(sub_group_elect(), lane == ctz(mask)));
    SAME(OR_ELSE(sub_group_broadcast_first(id), id - lane + ctz(mask)));
    SAME(OR_ELSE(sub_group_non_uniform_all(own % 3), 1));
    SAME(OR_ELSE(sub_group_non_uniform_all_equal((int)(own % 3)),
                 MASK_OF(theirs % 3 == own % 3) == mask));
    SAME(OR_ELSE(sub_group_non_uniform_reduce_xor(own), EACH_LANE(theirs % 3, 0, total ^ theirs)));
    SAME(OR_ELSE(sub_group_non_uniform_scan_exclusive_mul(own | 1),
                 EACH_LANE(theirs % 3 && other < lane, 1, total * (theirs | 1))));
    SAME(OR_ELSE(sub_group_clustered_reduce_max(own, 4),
                 EACH_LANE(theirs % 3 && other / 4 == lane / 4, 0, max(total, theirs))));
    uint4 ballot = OR_ELSE(sub_group_ballot(1), 0);
    SAME(OR_ELSE(sub_group_ballot_exclusive_scan(ballot), popcount(mask & ((1ul << lane) - 1))));
    SAME(OR_ELSE(sub_group_ballot_find_msb(ballot), 63 - clz(mask)));
    SAME(OR_ELSE(sub_group_ballot_bit_extract(ballot, 0), mask & 1));
    SAME(OR_ELSE(as_ulong(get_sub_group_ge_mask().xy), MASK_OF(other >= lane)));
    SAME(OR_ELSE(sum_if_odd(own),
                 own % 2 ? EACH_LANE(theirs % 3 && theirs % 2, 0, total + theirs) : 0));
  } else {
    SAME(OR_ELSE(sub_group_non_uniform_reduce_min(own),
                 EACH_LANE(theirs % 3 == 0, -1, min(total, theirs))));
  }
  // Lanes leave the loops at different times, and meet again after them.
  for (uint round = 0; round < own % 5; round++) {
    if (own >> (8 + round) & 1)
      continue;
    for (uint inner = 0; inner <= own / 5 % 3; inner++)
      ACTIVE(round < theirs % 5 && !(theirs >> (8 + round) & 1) && inner <= theirs / 5 % 3);
  }
  ACTIVE(true);
  // This loop keeps the lanes that enter it together.
  ulong sum = 0;
  for (uint step = get_max_sub_group_size() / 2; own & 16 && step; step /= 2)
    sum += OR_ELSE(BALLOT(own & step), MASK_OF(theirs & 16 && theirs & step));
  SAME(sum);
  if (own & 32) {
#pragma nounroll
    for (uint step = 1; step < size; step *= 2)
      sum += OR_ELSE(BALLOT(own & step), MASK_OF(theirs & 32 && theirs & step));
  }
  SAME(sum);
  if (own % 7 == 0)
    return;
  ACTIVE(theirs % 7);
}
