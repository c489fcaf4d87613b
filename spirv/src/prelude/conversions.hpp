// Conversions. A `mode` is SPIR-V's: 0 to nearest even, 1 toward zero, 2 up and 3 down.

// Rounds to a format of 16 bits, of which `Fraction` follow the point.
template <int Fraction> FN u16 spv_round_short(double x, u32 mode) {
  const int bias = (1 << (14 - Fraction)) - 1;
  const u32 infinity = 0x7fff >> Fraction << Fraction, sign = spv_bits(x) >> 63 << 15;
  const u64 one = 1ull << 52, fraction = spv_bits(x) & (one - 1);
  const int stored = spv_bits(x) >> 52 & 0x7ff, exponent = stored - 1023 + bias;
  if (stored == 0x7ff)
    return sign | infinity | (fraction ? (fraction | one / 2) >> (52 - Fraction) : 0);
  const int shift = spv_min(52 - Fraction + spv_max(1 - exponent, 0), 63);
  const u64 whole = stored ? fraction | one : fraction, half = 1ull << (shift - 1);
  const u64 kept = whole >> shift, lost = whole & (2 * half - 1);
  const bool is_outward = mode == (sign ? 3 : 2);
  const bool grows = mode == 0 ? lost + (kept & 1) > half : is_outward && lost;
  const u32 magnitude = (spv_max(exponent - 1, 0) << Fraction) + kept + grows;
  return sign | spv_min(magnitude, mode == 0 || is_outward ? infinity : infinity - 1);
}

FN u16 spv_to_half(double x) { return spv_round_short<10>(x, 0); }

FN float spv_from_half(u16 bits) {
  u32 sign = (u32)(bits & 0x8000) << 16, rest = (u32)(bits & 0x7fff) << 13;
  u32 magnitude = rest >= 0x7c00 << 13 ? rest | 0x7f800000 : spv_bits(spv_real(rest) * 0x1p112f);
  return spv_real(sign | magnitude);
}

FN u16 spv_to_bfloat(float x) {
  u32 bits = spv_bits(x);
  return x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
FN u16 spv_to_bfloat(double x) { return spv_round_short<7>(x, 0); }

FN float spv_from_bfloat(u16 bits) { return spv_real((u32)bits << 16); }

// Corrects a number that was rounded to nearest, and so may lie above or below the true one.
template <class T> FN T spv_redirect(T nearest, bool is_above, bool is_below, u32 mode) {
  auto bits = spv_bits(nearest);
  bool is_negative = bits >> (8 * sizeof(T) - 1);
  bool grew = is_negative ? is_below : is_above, shrank = is_negative ? is_above : is_below;
  return spv_real(mode == (is_negative ? 3 : 2) ? bits + shrank : bits - grew);
}

FN float spv_round_double(double x, u32 mode) {
  float nearest = x;
  return spv_redirect(nearest, nearest > x, nearest < x, mode);
}

template <class T, class Integer> FN T spv_round_integer(Integer x, u32 mode) {
  const T nearest = x, end = 2 * (T)(1ull << (8 * sizeof(x) - 1 - ((Integer)-1 < 0)));
  if (nearest == end)
    return spv_redirect(nearest, true, false, mode);
  return spv_redirect(nearest, (Integer)nearest > x, (Integer)nearest < x, mode);
}

template <class Integer, class T> FN Integer spv_saturate(T x, Integer low, Integer high) {
  return x != x ? 0 : x <= (T)low ? low : x >= (T)high ? high : (Integer)x;
}
