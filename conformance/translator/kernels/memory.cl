// Vectors, aggregates, pointers, control flow and the ids of a work-item.

#include "check.h"

#define APART static __attribute__((noinline))

#define VECTORS(lanes)                                                                             \
  do {                                                                                             \
    int##lanes a = vload##lanes(1, words), b = vload##lanes(0, words + 3);                         \
    float##lanes x = convert_float##lanes(a >> 20);                                                \
    short##lanes narrow = convert_short##lanes##_sat(a >> 14);                                     \
    int##lanes mixed = select(a + b * 3, rotate(a, b), a < b) ^ (a > 0 ? b : ~b);                  \
    mixed ^= isgreater(x, (float##lanes)5) & convert_int##lanes(fmax(x * 2, 3.0f));                \
    mixed += convert_int##lanes(narrow / (short)3) + (a && b) + as_int##lanes(fabs(x));            \
    mixed[id % lanes] = b[id / 3 % lanes];                                                         \
    vstore##lanes(mixed, 1, stored);                                                               \
    ulong sum = 0;                                                                                 \
    for (int i = 0; i < 40; i++)                                                                   \
      sum = sum * 31 + stored[i];                                                                  \
    SAME(sum), SAME(any(a)), SAME(all(a | b));                                                     \
  } while (0)

KERNEL(each_vector) {
  int words[40], stored[40] = {0};
  for (int i = 0; i < 40; i++)
    words[i] = integer(id + i, i % 3, 32);
  VECTORS(2);
  VECTORS(3);
  VECTORS(4);
  VECTORS(8);
  VECTORS(16);
  uint4 a = as_uint4(vload4(0, words)), b = as_uint4(vload4(1, words));
  SAME(as_ulong2(a).y), SAME(as_uchar16(a).sb), SAME(as_ulong(as_ushort8(b).s7250));
  SAME(as_uint(as_uchar16(b).odd.hi)), SAME(as_ulong(as_double2(a).x));
#if !REFERENCE
  uint total = __builtin_reduce_add(a), least = __builtin_reduce_min(b);
#else
  uint total = a.x + a.y + a.z + a.w, least = min(min(b.x, b.y), min(b.z, b.w));
#endif
  SAME(total), SAME(least);
  SAME(as_ulong(shuffle(a, b.xy))), SAME(as_ulong(shuffle2(a, b, b.zw)));
}

KERNEL(each_half_in_memory) {
  ushort bits[16] __attribute__((aligned(16))) = {0};
  half *halves = (half *)bits;
  float4 x = {number_float(id, 0), number_float(id, 1), number_float(id, 2), id * 1e-8f};
  vstore_half(x.x, 0, halves), vstore_half_rtz(x.x, 1, halves);
  vstore_half_rtp(number_double(id, 0), 2, halves);
  vstore_half3_rtn(x.yzw, 1, halves), vstorea_half3(x.xyw, 2, halves);
  vstore_half4_rtp(x, 3, halves);
  for (int i = 0; i < 16; i++)
    NEAR(0, vload_half(i, halves));
  NEAR(0, vload_half3(1, halves).z), NEAR(0, vloada_half3(2, halves).y);
}

typedef struct __attribute__((packed)) {
  char first;
  long wide;
  short pair[2];
  float2 vector;
} Packed;

typedef struct {
  char first;
  Packed packed[2];
  double3 vector;
  union {
    float real;
    ushort halves[2];
  } either;
} Nested;

constant Nested table[2] = {{1, {{2, -3, {4, 5}, {6, 7}}}, {8, 9, 10}, {0.1f}}, {-1}};
constant char letters[] = "a string in a table";
constant char *constant parts[] = {letters + 2, letters + 9, "another"};
global int numbers[5] = {10, 20, 30};
global int *global middle = &numbers[2];

APART Nested changed(Nested copy, uint id) {
  copy.packed[id & 1].wide += id, copy.packed[id >> 1 & 1].pair[1] = id;
  copy.packed[1].vector.y += 1, copy.vector.z *= 3, copy.either.halves[0] ^= id;
  return copy;
}

APART int space(int *at) {
  return (to_global(at) != 0) + 2 * (to_local(at) != 0) + 4 * (to_private(at) != 0);
}

KERNEL(group_aggregates) {
  Nested before = table[id / 4 & 1], after = changed(before, id);
  for (int i = 0; i < 2; i++) {
    Nested *each = i ? &before : &after;
    SAME(each->first), SAME(each->packed[0].wide), SAME(each->packed[1].wide);
    SAME(each->packed[0].pair[1]), NEAR(0, each->packed[1].vector.y), NEAR(0, each->vector.z);
    NEAR(0, each->either.real);
  }
  SAME(parts[id % 3][id % 7]), SAME(middle[(int)(id % 5) - 2]), SAME(middle - numbers);
  int own = 0;
  SAME(OR_ELSE(space(id % 3 == 0   ? (int *)&own
                     : id % 3 == 1 ? (int *)shared
                                   : (int *)numbers),
               4 >> id % 3));
  uchar bytes[64] = {1, 2, 3};
  __builtin_memset(bytes + 5, id, id % 20), __builtin_memcpy(bytes + 33, bytes + 1, id % 31);
  SAME(bytes[id * 5 % 64]), SAME(bytes[34]);
}

KERNEL(each_branch) {
  ulong x = noise(id, 0), a = 1, b = 2, count = id % 13;
  // Phis that swap, in a loop with two entries.
  if (x & 1)
    goto second;
first:
  x = x * 3 + a;
  ulong old = a;
  a = b, b = old;
second:
  x ^= x >> 7;
  if (count-- > 0)
    goto first;
  SAME(x), SAME(a), SAME(b);
  switch (integer(id, 0, 64)) {
  case 0:
  case 0x8000000000000000:
    x += 5;
  case 0x100000000:
    x *= 7;
    break;
  case -1:
    x = noise(x, 1);
  }
  switch ((char)id) {
  case -3:
    return;
  case 5:
    x = noise(x, 2);
  case 100:
    x /= 3;
  }
#pragma unroll
  for (int i = 0; i < 6; i++) {
#pragma unroll 2
    for (int j = 0; j < id % 5; j++) {
      if ((x >> j) % 3 == 0)
        continue;
      if ((x >> i) % 11 == 0)
        goto done;
      x += noise(x, j);
    }
  }
done:
  SAME(x);
}

static void global_ids(global Result *out) {
  SAME(get_work_dim());
  for (int axis = 0; axis < 3; axis++)
    SAME(get_global_id(axis)), SAME(get_global_size(axis)), SAME(get_global_offset(axis));
}

KERNEL(range_ids) { global_ids(out); }

KERNEL(group_ids) {
  SAME(get_local_linear_id());
  for (int axis = 0; axis < 3; axis++) {
    SAME(get_local_id(axis)), SAME(get_local_size(axis)), SAME(get_enqueued_local_size(axis));
    SAME(get_group_id(axis)), SAME(get_num_groups(axis));
  }
  global_ids(out);
}
