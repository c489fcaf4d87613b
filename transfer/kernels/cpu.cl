// Fills and copies for a CPU behind OpenCL. A GPU's kernels reach a fifth of its speed: a core
// wants one long run of whole cache lines, so here each work-item is a group and takes a part.

#define KERNEL __kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))

#define LINE 64
typedef ulong8 line;

typedef struct __attribute__((packed)) {
  line value;
} unaligned_line;

typedef struct __attribute__((packed)) {
  ulong value;
} unaligned_word;

// A store past the cache, which spares the read of the line. The driver ends each group with a
// locked instruction, which orders these too.
#if defined(__has_builtin)
#if __has_builtin(__builtin_nontemporal_store)
#define STREAM(at, value) __builtin_nontemporal_store(value, (__global line *)(at))
#endif
#endif
#define STORE(at, value) (*(__global line *)(at) = (value))
#ifndef STREAM
#define STREAM STORE
#endif

typedef struct {
  ulong width, height, dst_pitch;
  ulong streams;
  ulong part_width, part_height, parts_per_row;
} layout;

typedef struct {
  ulong row, end_row, column, width;
} part;

// It has no rows if `index` lies past the last part.
INLINE part part_at(const layout *of, ulong index) {
  part it;
  it.row = index / of->parts_per_row * of->part_height;
  it.end_row = min(it.row + of->part_height, of->height);
  it.column = index % of->parts_per_row * of->part_width;
  it.width = min(of->part_width, of->width - it.column);
  return it;
}

// The bytes of a row that lie before its first whole line. A row within one line has no others.
INLINE ulong head_of(__global uchar *at, ulong width) { return min((0 - (ulong)at) % LINE, width); }

// Moves fewer bytes than a line's, from memory in any address space.
#define MOVE_PIECE(to, space, from, count)                                                         \
  do {                                                                                             \
    ulong moved = 0;                                                                               \
    for (; moved + 8 <= (count); moved += 8)                                                       \
      *(__global unaligned_word *)((to) + moved) =                                                 \
          *(space const unaligned_word *)((from) + moved);                                         \
    for (; moved < (count); moved++)                                                               \
      (to)[moved] = (from)[moved];                                                                 \
  } while (0)

typedef struct {
  layout layout;
  ulong stride; // the parts from one repeat of the pattern to the next
  ulong period; // at least a line
  uchar pattern[128 + LINE];
} fill_params;

// The line from `*phase` on, of which `count` bytes are used up. Both forms repeat past their end.
INLINE line take(const fill_params *p, __global const uchar *resident, ulong *phase, ulong count) {
  line value = resident ? ((__global const unaligned_line *)(resident + *phase))->value
                        : ((const unaligned_line *)(p->pattern + *phase))->value;
  *phase += count;
  *phase -= *phase >= p->period ? p->period : 0;
  return value;
}

INLINE void store_piece(__global uchar *at, line value, ulong count) {
  MOVE_PIECE(at, __private, (const uchar *)&value, count);
}

KERNEL urchin_cpu_fill(__global uchar *dst, __global const uchar *resident, const fill_params p) {
  // Parts that read the same piece of a long pattern follow each other, while it is in the cache.
  ulong turn = get_global_id(0), repeats = get_global_size(0) / p.stride;
  part it = part_at(&p.layout, turn % repeats * p.stride + turn / repeats);
  ulong phase = (it.row * p.layout.width + it.column) % p.period;
  for (ulong row = it.row; row < it.end_row; row++) {
    __global uchar *at = dst + row * p.layout.dst_pitch + it.column;
    ulong x = head_of(at, it.width);
    store_piece(at, take(&p, resident, &phase, x), x);
    // Two loops, since a compiler would join two stores in one and forget that either streams.
    for (; p.layout.streams && x + LINE <= it.width; x += LINE)
      STREAM(at + x, take(&p, resident, &phase, LINE));
    for (; x + LINE <= it.width; x += LINE)
      STORE(at + x, take(&p, resident, &phase, LINE));
    store_piece(at + x, take(&p, resident, &phase, it.width - x), it.width - x);
  }
}

typedef struct {
  layout layout;
  ulong src_pitch;
} copy_params;

// How far ahead a copy asks for memory. The CPU's own look-ahead stops at the end of each page.
#define ROWS_AHEAD 16

KERNEL urchin_cpu_copy(__global uchar *dst, __global const uchar *src, const copy_params p) {
  part it = part_at(&p.layout, get_global_id(0));
  for (ulong row = it.row; row < it.end_row; row++) {
    __global uchar *to = dst + row * p.layout.dst_pitch + it.column;
    __global const uchar *from = src + row * p.src_pitch + it.column;
    if (row + ROWS_AHEAD < p.layout.height) {
      prefetch(from + ROWS_AHEAD * p.src_pitch, 1);
      if (!p.layout.streams)
        prefetch(to + ROWS_AHEAD * p.layout.dst_pitch, 1);
    }
    ulong x = head_of(to, it.width);
    MOVE_PIECE(to, __global, from, x);
    for (; p.layout.streams && x + LINE <= it.width; x += LINE)
      STREAM(to + x, ((__global const unaligned_line *)(from + x))->value);
    for (; x + LINE <= it.width; x += LINE)
      STORE(to + x, ((__global const unaligned_line *)(from + x))->value);
    MOVE_PIECE(to + x, __global, from + x, it.width - x);
  }
}
