// Copies of rectangles. A thread issues all its loads before its first store, to hide latency.

#ifndef COPY_DEPTH
#define COPY_DEPTH 2
#endif

typedef struct {
  u64 threads;
  u64 dst_pitch, src_pitch;
  u64 elements;
  divisor row_elements;
} elements_params;

// For rectangles whose addresses, pitches and width are all multiples of `size`. A group takes
// a run of elements without regard to rows, so narrow rows leave no thread idle.
INLINE void copy_elements(GLOBAL u8 *dst, GLOBAL const u8 *src, elements_params p, u32 size) {
  FOR_EACH_THREAD(id, p.threads) {
    u64 first = (id - LOCAL_ID) * COPY_DEPTH + LOCAL_ID;
    slot values[COPY_DEPTH];
    u64 offsets[COPY_DEPTH];
    UNROLLED for (u32 k = 0; k < COPY_DEPTH; k++) {
      division place = divide(first + k * GROUP_SIZE, p.row_elements);
      offsets[k] = place.quotient * p.dst_pitch + place.remainder * size;
      if (first + k * GROUP_SIZE < p.elements)
        values[k] = load_element(src + place.quotient * p.src_pitch + place.remainder * size, size);
    }
    UNROLLED for (u32 k = 0; k < COPY_DEPTH; k++) {
      if (first + k * GROUP_SIZE < p.elements)
        store_element(dst + offsets[k], values[k], size);
    }
  }
}

#define COPY_KERNEL(size)                                                                          \
  KERNEL urchin_copy_##size(GLOBAL u8 *dst, GLOBAL const u8 *src, const elements_params p) {       \
    copy_elements(dst, src, p, size);                                                              \
  }

COPY_KERNEL(1)
COPY_KERNEL(2)
COPY_KERNEL(4)
COPY_KERNEL(8)
COPY_KERNEL(16)

typedef struct {
  u64 threads;
  u64 dst_pitch, src_pitch, width;
  u64 line_mask;    // a row's slots are counted from the line that they start in
  u64 lane_bits;    // a segment has 2^lane_bits threads, and COPY_DEPTH slots for each
  divisor segments; // to a row
} shifted_params;

// For rows of at least 64 bytes at any alignment. Aligned slots are stored, each shifted out of
// three aligned words. The bytes at either end, where those would leave the row, go one by one.
KERNEL urchin_copy_shifted(GLOBAL u8 *dst, GLOBAL const u8 *src, const shifted_params p) {
  FOR_EACH_THREAD(id, p.threads) {
    u32 lanes = 1u << p.lane_bits, lane = (u32)id & (lanes - 1);
    division place = divide(id >> p.lane_bits, p.segments);
    GLOBAL u8 *to = dst + place.quotient * p.dst_pitch;
    GLOBAL const u8 *from = src + place.quotient * p.src_pitch;

    u32 skip = (u32)((u64)from - (u64)to) & 7;
    u32 head = (u32)(0 - (u64)to) & (SLOT - 1);
    head += head < skip ? SLOT : 0;
    u64 body = (p.width - head - ((8 - skip) & 7)) & ~(u64)(SLOT - 1);
    // Wraps for the slots of the line that lie before the body.
    u64 first = (place.remainder * lanes * COPY_DEPTH + lane) * SLOT;
    first -= ((u64)to + head) & p.line_mask;

    u64 words[COPY_DEPTH][3];
    UNROLLED for (u32 k = 0; k < COPY_DEPTH; k++) {
      u64 x = first + k * lanes * SLOT;
      if (x < body) {
        GLOBAL const u8 *at = from + (head - skip) + x;
        words[k][0] = LOAD(u64, at);
        words[k][1] = LOAD(u64, at + 8);
        words[k][2] = skip ? LOAD(u64, at + 16) : 0;
      }
    }
    u32 edges = place.remainder == 0 ? (u32)(p.width - body) : 0;
    ROLLED for (u32 edge = lane; edge < edges; edge += lanes) {
      u64 x = edge < head ? edge : edge + body;
      STORE(u8, to + x, LOAD(u8, from + x));
    }
    UNROLLED for (u32 k = 0; k < COPY_DEPTH; k++) {
      u64 x = first + k * lanes * SLOT;
      if (x < body)
        STORE(slot, to + head + x, shift_words(words[k][0], words[k][1], words[k][2], skip));
    }
  }
}
