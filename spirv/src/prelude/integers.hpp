// Integer functions. `T` has 32 or 64 bits, and `low` and `high` bound the operands' own type.

template <class T> FN T spv_min(T a, T b) { return b < a ? b : a; }

template <class T> FN T spv_max(T a, T b) { return a < b ? b : a; }

template <class T> FN T spv_clamp(T x, T low, T high) { return spv_min(spv_max(x, low), high); }

template <class T> FN T spv_quotient(T a, T b) { return a / b; }

template <class T> FN T spv_modulo(T a, T b) { return a % b; }

template <class T> FN T spv_floored_modulo(T a, T b) {
  T rest = spv_modulo(a, b);
  return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}

template <class T> FN u64 spv_abs_diff(T a, T b) { return a < b ? (u64)b - a : (u64)a - b; }

template <class T> FN T spv_add_sat(T a, T b, T low, T high) {
  return b > 0 ? (a > high - b ? high : a + b) : (a < low - b ? low : a + b);
}

template <class T> FN T spv_sub_sat(T a, T b, T low, T high) {
  return b > 0 ? (a < low + b ? low : a - b) : (a > high + b ? high : a - b);
}

template <class T> FN T spv_mad_sat(T a, T b, T c, T low, T high) {
  constexpr bool is_signed = (T)-1 < 0;
  if constexpr (sizeof(T) == 4 && is_signed) {
    return spv_clamp<i64>((i64)a * b + c, low, high);
  } else if constexpr (sizeof(T) == 4) {
    return spv_min<u64>((u64)a * b + c, high);
  } else {
    u64 lower = (u64)a * b + c;
    T upper = spv_high_product(a, b) + (lower < (u64)c) - (c < 0);
    return upper == -(T)((T)lower < 0) ? (T)lower : upper < 0 ? low : high;
  }
}

FN u64 spv_ones(u32 count) { return count < 64 ? (1ull << count) - 1 : ~0ull; }

template <class T> FN T spv_bit_field(u64 base, u32 offset, u32 count) {
  return count ? (T)(base << ((64 - offset - count) & 63)) >> ((64 - count) & 63) : 0;
}

FN u64 spv_reverse_bytes(u64 x) {
  x = (x & 0x00ff00ff00ff00ff) << 8 | (x >> 8 & 0x00ff00ff00ff00ff);
  x = (x & 0x0000ffff0000ffff) << 16 | (x >> 16 & 0x0000ffff0000ffff);
  return x << 32 | x >> 32;
}

FN u64 spv_reverse_bits(u64 x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return spv_reverse_bytes((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}
