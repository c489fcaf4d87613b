// Integer instructions and functions of the signed type T and its unsigned twin.

#include "check.h"

#define U JOIN(u, T, )
#define BITS (8 * (int)sizeof(T))
#define INPUTS(type)                                                                               \
  type a = integer(id, 0, BITS), b = integer(id, 1, BITS), c = integer(id, 2, BITS)

// Intel's is wrong for `long`. A result that has wrapped is far from the approximate one.
#define MAD_SAT(type)                                                                              \
  ({                                                                                               \
    double near = (double)a * b + c;                                                               \
    type wrapped = (ulong)a * b + c, most = (type) - 1 < 0 ? (U) - 1 / 2 : -1;                     \
    fabs(near - wrapped) < most / 2 ? wrapped : near < 0 ? (type)~most : most;                     \
  })

#define FUNCTIONS(type)                                                                            \
  KERNEL(JOIN(each_, type, )) {                                                                    \
    INPUTS(type);                                                                                  \
    type divisor = b == 0 || b == (type) - 1 ? 7 : b;                                              \
    SAME((U)((ulong)a + b)), SAME((U)((ulong)a - b)), SAME((U)((ulong)a * b));                     \
    SAME(a / divisor), SAME(c % divisor), SAME(a & b), SAME(a | b), SAME(a ^ b), SAME(~a);         \
    SAME((U)((U)a << (b & (BITS - 1)))), SAME(a >> (b & (BITS - 1)));                              \
    SAME(a < b), SAME(a <= c), SAME(b > c), SAME(c >= a), SAME(a == b), SAME(a != c);              \
    SAME(abs(a)), SAME(abs_diff(a, b)), SAME(add_sat(a, b)), SAME(sub_sat(a, b));                  \
    SAME(hadd(a, b)), SAME(rhadd(a, b)), SAME(min(a, b)), SAME(max(a, b));                         \
    SAME(clamp(a, min(b, c), max(b, c))), SAME(clz(a)), SAME(ctz(a)), SAME(popcount(a));           \
    SAME(mul_hi(a, b)), SAME(mad_hi(a, b, c)), SAME(OR_ELSE(mad_sat(a, b, c), MAD_SAT(type))),     \
        SAME(rotate(a, b));                                                                        \
    SAME(bitselect(a, b, c)), SAME(select(a, b, c));                                               \
    SAME(convert_char_sat(a)), SAME(convert_uchar_sat(a)), SAME(convert_short_sat(a));             \
    SAME(convert_ushort_sat(a)), SAME(convert_int_sat(a)), SAME(convert_uint_sat(a));              \
    SAME(convert_long_sat(a)), SAME(convert_ulong_sat(a));                                         \
    NEAR(0, convert_float(a)), NEAR(0, convert_float_rtz(a)), NEAR(0, convert_float_rtp(a));       \
    NEAR(0, convert_float_rtn(a)), NEAR(0, convert_double(a)), NEAR(0, convert_double_rtz(a));     \
    NEAR(0, convert_double_rtp(a)), NEAR(0, convert_double_rtn(a)), NEAR(0, convert_half(a));      \
    NEAR(0, convert_half_rtz(a)), NEAR(0, convert_half_rtp(a)), NEAR(0, convert_half_rtn(a));      \
    type sum, difference, product;                                                                 \
    SAME(__builtin_add_overflow(a, b, &sum)), SAME(__builtin_sub_overflow(a, b, &difference));     \
    SAME(__builtin_mul_overflow(a, b, &product)), SAME(sum), SAME(difference), SAME(product);      \
    SAME(__builtin_elementwise_add_sat(a, b)), SAME(__builtin_elementwise_sub_sat(a, b));          \
    SAME(__builtin_elementwise_bitreverse(a));                                                     \
  }

FUNCTIONS(T)
FUNCTIONS(U)

BUILT_IN T __spirv_SMod(T, T);
BUILT_IN T __spirv_BitFieldInsert(T, T, int, int);
BUILT_IN T __spirv_BitFieldSExtract(T, int, int);
BUILT_IN T __spirv_BitFieldUExtract(T, int, int);

// Instructions that OpenCL C has no word for.
KERNEL(each_field) {
  INPUTS(T);
  T divisor = b == 0 || b == -1 ? 7 : b, rest = a % divisor;
  SAME(OR_ELSE(__spirv_SMod(a, divisor),
               rest && (rest < 0) != (divisor < 0) ? rest + divisor : rest));
  int offset = (U)c % BITS, count = id % (BITS - offset + 1);
  ulong ones = count ? ~0ul >> (64 - count) : 0, field = (ulong)a >> offset & ones;
  SAME((T)OR_ELSE(__spirv_BitFieldInsert(a, b, offset, count),
                  (a & ~(ones << offset)) | (b & ones) << offset));
  SAME((T)OR_ELSE(__spirv_BitFieldUExtract(a, offset, count), field));
  SAME((T)OR_ELSE(__spirv_BitFieldSExtract(a, offset, count),
                  field > ones / 2 ? field | ~ones : field));
  SAME(upsample((char)a, (uchar)b)), SAME(upsample((ushort)a, (ushort)b));
  SAME(upsample((int)a, (uint)b)), SAME(mad24((int)a >> 8, (int)b >> 8, (int)c));
  SAME(mul24((uint)a >> 8, (uint)b >> 8)), SAME(__builtin_bswap32(a)), SAME(__builtin_bswap64(a));
}

// LLVM narrows integers to any width.
typedef _BitInt(BITS - 3) Odd;
typedef unsigned _BitInt(BITS - 3) UnsignedOdd;
#define SIGNED_ODD(x) ((long)((ulong)(x) << (67 - BITS)) >> (67 - BITS))
#define UNSIGNED_ODD(x) ((ulong)(x) << (67 - BITS) >> (67 - BITS))

#if !REFERENCE
static __attribute__((noinline)) Odd halve(Odd a, Odd b) { return (a >> 1) + (Odd)(a < b); }
static __attribute__((noinline)) UnsignedOdd mingle(UnsignedOdd a, UnsignedOdd b) {
  return (a * b - ~a) / (b | (UnsignedOdd)1);
}
#endif

KERNEL(each_odd_width) {
  INPUTS(T);
  SAME(OR_ELSE(halve(a, b), (SIGNED_ODD(a) >> 1) + (SIGNED_ODD(a) < SIGNED_ODD(b))));
  SAME(OR_ELSE(mingle(a, b), UNSIGNED_ODD((ulong)a * b - ~(ulong)a) / UNSIGNED_ODD(b | 1)));
}
