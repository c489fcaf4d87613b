// Fills, with any pattern at any address and pitch.

#define INLINE_WORDS 18

typedef struct {
  divisor period;
  u64 words[INLINE_WORDS]; // the pattern, repeated, unless it is resident
} fill_pattern;

// The 16 bytes of the pattern from `phase` on. Both forms repeat past their end.
INLINE slot pattern_at(const fill_pattern *pattern, GLOBAL const u8 *resident, u64 phase) {
  u32 skip = (u32)phase & 7;
  if (resident) {
    GLOBAL const u8 *at = resident + (phase - skip);
    return shift_words(LOAD(u64, at), LOAD(u64, at + 8), LOAD(u64, at + 16), skip);
  }
  u32 word = (u32)phase / 8;
  return shift_words(pattern->words[word], pattern->words[word + 1], pattern->words[word + 2],
                     skip);
}

// Stores `size` bytes of a slot from its byte `from`, and returns where they end.
INLINE u32 store_piece(GLOBAL u8 *at, slot value, u32 from, u32 size) {
  value.x = (from < 8 ? value.x : value.y) >> 8 * (from & 7);
  store_element(at + from, value, size);
  return from + size;
}

// Stores a slot's bytes `from` to `to`: in pieces that grow up to the best alignment, then shrink.
INLINE void store_part(GLOBAL u8 *at, slot value, u32 from, u32 to) {
  UNROLLED for (u32 size = 1; size < 8; size *= 2) {
    if ((from & size) && from + size <= to)
      from = store_piece(at, value, from, size);
  }
  UNROLLED for (u32 size = 8; size > 0; size /= 2) {
    if (from + size <= to)
      from = store_piece(at, value, from, size);
  }
}

typedef struct {
  u64 threads;
  u64 edge_threads; // the first ones, which take the sectors that rows fill only in part
  u64 pitch, width;
  u64 span;           // from the first byte to the end of the last row, which may be short
  i64 left, right;    // where a row's bytes end: nowhere, if the rows have no gaps
  u64 line_mask;      // a row's slots are counted from the line that it starts in
  divisor row_slots;  // threads to a row
  divisor band_slots; // threads to a band
  u64 band_rows;
  u64 steps; // bands to a thread
  fill_pattern pattern;
} fill_params;

// A thread's slot, `x` bytes into its row, and the bands that it goes into.
typedef struct {
  u64 row_start;
  u64 row; // counted from a row that starts with the pattern
  i64 x;
  u32 steps;
} fill_place;

// The rows are cut into bands that all start at the same alignment and the same place in the
// pattern. So a thread looks its slot's value up once, and stores it into `steps` bands.
INLINE fill_place place_in_band(u64 dst, const fill_params *p, u64 id) {
  division sweep = divide(id, p->band_slots);
  division cell = divide(sweep.remainder, p->row_slots);
  fill_place place;
  place.row = cell.quotient;
  place.row_start = (sweep.quotient * p->steps * p->band_rows + place.row) * p->pitch;
  place.x = cell.remainder * SLOT - ((dst + place.row_start) & p->line_mask);
  place.steps = (u32)p->steps;
  return place;
}

// Four threads to a row: for the two slots of its first sector, and those of its last.
INLINE fill_place place_at_edge(u64 dst, const fill_params *p, u64 id) {
  u64 byte = id & 2 ? p->width - 1 : 0;
  fill_place place;
  place.row = id / 4;
  place.row_start = place.row * p->pitch;
  place.x = byte - (dst + place.row_start + byte) % SECTOR + (id & 1) * SLOT;
  place.steps = 1;
  return place;
}

// Memory has to read a sector that is written only in part. Among a stream of writes each such read
// turns its bus around, so the edges of all rows go first, and ask for their sectors themselves.
KERNEL urchin_fill(GLOBAL u8 *dst, GLOBAL const u8 *resident, const fill_params p) {
  FOR_EACH_THREAD(id, p.threads) {
    bool is_edge = id < p.edge_threads;
    fill_place place = is_edge ? place_at_edge((u64)dst, &p, id)
                               : place_in_band((u64)dst, &p, id - p.edge_threads);
    u64 row_start = place.row_start;
    i64 x = place.x;
    if (x <= p.left - SLOT || x >= p.right)
      continue;
    if (p.edge_threads) {
      i64 sector = x - (((u64)dst + row_start + x) & SLOT);
      if (is_edge != (sector < 0 || sector + SECTOR > p.right))
        continue;
    }
    u32 from = x < p.left ? (u32)-x : 0;
    u32 to = (u32)least(p.right - x, SLOT);
    if (is_edge)
      PREFETCH(dst + row_start + x + from);
    // Whole periods are added so that the count is not negative before the row's start.
    u64 count = place.row * p.width + x + (p.line_mask + 1) * p.pattern.period.value;
    slot value = pattern_at(&p.pattern, resident, divide(count, p.pattern.period).remainder);

    i64 at = row_start + x, stride = p.band_rows * p.pitch;
    u32 steps = place.steps;
    if (at + from < 0) {
      store_part(dst + at, value, (u32)-at, to);
      steps--, at += stride;
    }
    if (to - from == SLOT) {
      ROLLED for (; steps > 0 && at + SLOT <= (i64)p.span; steps--, at += stride)
          STORE(slot, dst + at, value);
    }
    ROLLED for (; steps > 0 && at < (i64)p.span; steps--, at += stride)
        store_part(dst + at, value, from, (u32)least(to, p.span - at));
  }
}
