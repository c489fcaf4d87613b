// Floating-point instructions and functions of the type T.

#include "check.h"

#pragma OPENCL FP_CONTRACT OFF

#define INPUT(which) JOIN(number_, T, )(id, which)
#define INPUTS T a = INPUT(0), b = INPUT(1), c = INPUT(2)

// The reference computes in `double` and rounds once, so that `ulps` is OpenCL's own bound.
#if REFERENCE
#define W double
#else
#define W T
#endif
#define ONE(ulps, function) NEAR(ulps, (T)function((W)a))
#define TWO(ulps, function) NEAR(ulps, (T)function((W)a, (W)b))

BUILT_IN T __spirv_FMod(T, T);
BUILT_IN T __spirv_FRem(T, T);

KERNEL(each_arithmetic) {
  INPUTS;
  NEAR(0, a + b), NEAR(0, a - b), NEAR(0, a * b), NEAR(0, -a), NEAR(0, a * b + c);
  NEAR(0, (T)((W)a / (W)b));
  NEAR(0, fma(a, b, c));
  SAME(a < b), SAME(a <= c), SAME(b > c), SAME(c >= a), SAME(a == b), SAME(a != c);
  SAME(!(b < a)), SAME(!(c <= a)), SAME(!(c > b)), SAME(!(a >= b));
  SAME(islessgreater(a, b)), SAME(isordered(a, b)), SAME(isunordered(a, c));
  SAME(isnan(a)), SAME(isinf(a)), SAME(isfinite(a)), SAME(isnormal(a));
  SAME(!isnan(a) && signbit(a));
  SAME(__builtin_isfpclass(a, 0x90)), SAME(__builtin_isfpclass(a, 0x12b));
  T rest = fmod(a, b);
  NEAR(0, OR_ELSE(__spirv_FRem(a, b), rest));
  T floored = rest == 0 ? copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;
  NEAR(0, OR_ELSE(__spirv_FMod(a, b), floored));
}

#define TO_INTEGER(type)                                                                           \
  SAME(OR_ELSE(convert_##type##_sat(a), isnan(a) ? 0 : convert_##type##_sat(a))),                  \
      SAME(convert_##type##_sat_rte(a));                                                           \
  SAME(convert_##type##_sat_rtp(a)), SAME(convert_##type##_sat_rtn(a));                            \
  SAME(convert_##type(small)), SAME(convert_##type##_rte(small)), SAME(convert_##type##_rtp(small))

KERNEL(each_conversion) {
  T a = id & 1 ? INPUT(0) : INPUT(0) * INPUT(1), small = fmin(fabs(a), (T)126);
  TO_INTEGER(char);
  TO_INTEGER(uchar);
  TO_INTEGER(short);
  TO_INTEGER(ushort);
  TO_INTEGER(int);
  TO_INTEGER(uint);
  TO_INTEGER(long);
  TO_INTEGER(ulong);
  NEAR(0, convert_double(a)), NEAR(0, convert_float(a)), NEAR(0, convert_float_rtz(a));
  NEAR(0, convert_float_rtp(a)), NEAR(0, convert_float_rtn(a));
  NEAR(0, convert_half(a));
  NEAR(0, convert_half_rtz(a));
  NEAR(0, convert_half_rtp(a));
  NEAR(0, convert_half_rtn(a));
}

KERNEL(each_exact_function) {
  INPUTS;
  ONE(0, ceil), ONE(0, floor), ONE(0, trunc), ONE(0, rint), ONE(0, round), ONE(0, fabs);
  ONE(0, logb), ONE(0, sqrt), ONE(0, sign), TWO(0, step);
  TWO(0, fmod);
  TWO(0, remainder);
  NEAR(0, fdim(a, b));
  NEAR(0, nextafter(a, b));
  NEAR(0, copysign(a, isnan(b) ? 1 : b));
  // Either zero is the greater of two.
  NEAR(0, fmax(a, b) + 0), NEAR(0, fmin(a, b) + 0);
  NEAR(0, maxmag(a, b) + 0), NEAR(0, minmag(a, b) + 0);
  NEAR(0, isnan(a + b + c) ? 0 : clamp(a, fmin(b, c), fmax(b, c)) + 0);
  SAME(ilogb(a));
  NEAR(0, (T)ldexp((W)a, (int)(id / EDGES % 26) * 13 - 160));
  NEAR(0, (T)nan(id));
  T whole;
  int count;
  T part = fract(a, &whole), defined = isnan(a) ? a : fmin(a - floor(a), nextafter((T)1, (T)0));
  NEAR(0, OR_ELSE(part, a == 0 || isinf(a) ? copysign((T)0, a) : defined)), NEAR(0, whole);
  NEAR(0, modf(a, &whole)), NEAR(0, whole);
  NEAR(0, frexp(a, &count)), SAME(isfinite(a) ? count : 0);
  NEAR(0, (T)remquo((W)a, (W)b, &count));
  SAME(count % 128);
}

KERNEL(each_trigonometric) {
  INPUTS;
  ONE(4, sin);
  ONE(4, cos);
  ONE(5, tan);
  ONE(4, sinpi);
  ONE(4, cospi);
  ONE(6, tanpi);
  ONE(4, asin), ONE(4, acos), ONE(5, atan), TWO(6, atan2);
  ONE(5, asinpi), ONE(5, acospi), ONE(5, atanpi), TWO(6, atan2pi);
  ONE(4, sinh), ONE(4, cosh), ONE(5, tanh), ONE(4, asinh), ONE(4, acosh), ONE(5, atanh);
  ONE(2, degrees), ONE(2, radians);
  W cosine;
  NEAR(4, (T)sincos((W)a, &cosine)), NEAR(4, (T)cosine);
}

KERNEL(each_exponential) {
  INPUTS;
  ONE(3, exp), ONE(3, exp2), ONE(3, exp10), ONE(3, expm1);
  ONE(3, log), ONE(3, log2), ONE(3, log10), ONE(2, log1p);
  ONE(2, cbrt), ONE(2, rsqrt), TWO(4, hypot);
  ONE(16, erf), ONE(16, erfc);
  ONE(16, tgamma);
  TWO(16, pow);
  TWO(16, powr);
  int n = integer(id, 1, 32);
  NEAR(16, (T)pown((W)a, n));
  NEAR(16, (T)rootn((W)a, n));
  // It has no bound near its zeros.
  NEAR(16, (T)lgamma(fabs((W)a) + 3));
  int sign;
  lgamma_r(a, &sign);
  SAME(OR_ELSE(sign, a > 0 ? 1 : a == floor(a) || isnan(a) ? 0 : fmod(floor(a), 2) != 0 ? -1 : 1));
}

// Functions whose error is bounded only where nothing cancels.
KERNEL(each_geometric) {
  T a = 1 + (T)(id % 97) / 64, b = 2 + (T)(id % 31) / 8, c = (T)(id % 11) / 16;
  NEAR(2, mad(a, b, c)), NEAR(4, mix(a, b, c)), NEAR(16, smoothstep((T)0, b, a));
  VECTOR(T, 4) v = {a, b, c, 3}, w = {-8, a, 32, c};
  NEAR(4, dot(v, fabs(w))), NEAR(4, distance(v, w)), NEAR(4, distance(v.xyz, w.xyz));
  NEAR(4, cross(v, w).x), NEAR(4, cross(v.xyz, w.xyz).y), NEAR(4, cross(v, w).z);
  NEAR(0, cross(v, w).w);
  VECTOR(T, 2) edges = {INPUT(0), INPUT(1)};
  if (!any(isnan(edges))) {
    NEAR(4, OR_ELSE(length(edges), (T)hypot((double)edges.x, (double)edges.y)));
    // Intel's gives a NaN for zeros and infinities, where the specification gives a direction.
    double2 wide = convert_double2(edges);
    if (any(isinf(wide)))
      wide = copysign((double2)(isinf(wide.x), isinf(wide.y)), wide);
    double most = fmax(fabs(wide.x), fabs(wide.y));
    NEAR(6,
         OR_ELSE(normalize(edges).x,
                 most == 0 ? edges.x : (T)(wide.x / most / hypot(wide.x / most, wide.y / most))));
  }
  float x = a, y = b;
  NEAR(8192, native_cos(x / 4)), NEAR(8192, native_sin(x)), NEAR(8192, native_tan(x / 4));
  NEAR(8192, native_exp(x)), NEAR(8192, native_exp2(x)), NEAR(8192, native_exp10(x));
  NEAR(8192, native_log(y)), NEAR(8192, native_log2(y)), NEAR(8192, native_log10(y));
  NEAR(8192, native_recip(x)), NEAR(8192, native_rsqrt(x)), NEAR(8192, native_sqrt(x));
  NEAR(8192, native_divide(x, y)), NEAR(8192, native_powr(x, y));
  NEAR(8192, half_cos(x / 4)), NEAR(8192, half_exp(x)), NEAR(8192, half_log(y));
  NEAR(8192, half_recip(x)), NEAR(8192, half_divide(x, y)), NEAR(8192, half_powr(x, y));
  NEAR(8192, fast_length((float2)(x, y))), NEAR(8192, fast_normalize((float2)(x, y)).y);
}
