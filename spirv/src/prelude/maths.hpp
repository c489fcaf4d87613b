// The functions of OpenCL.std that C's library lacks, or gives other edge cases. `T` is `float` or
// `double`. `emit/prelude.rs` lists those that are the library's own.

template <class T> constexpr T spv_pi = 3.14159265358979323846;

template <class T> FN T spv_nan() { return spv_real(0x7fc00000u); }

template <class T> FN bool spv_is_infinite(T x) { return spv_fabs(x) == spv_real(0x7f800000u); }

template <class T> FN T spv_mad(T a, T b, T c) { return spv_fma(a, b, c); }

template <class T> FN T spv_rsqrt(T x) { return 1 / spv_sqrt(x); }

template <class T> FN T spv_acospi(T x) { return spv_acos(x) / spv_pi<T>; }

template <class T> FN T spv_asinpi(T x) { return spv_asin(x) / spv_pi<T>; }

template <class T> FN T spv_atanpi(T x) { return spv_atan(x) / spv_pi<T>; }

template <class T> FN T spv_atan2pi(T y, T x) { return spv_atan2(y, x) / spv_pi<T>; }

template <class T> FN T spv_sinpi(T x) {
  T turn = spv_remainder(x, (T)2), size = spv_fabs(turn);
  size = size > 0.5f ? 1 - size : size;
  return spv_copysign((T)spv_sin(spv_pi<double> * size), size == 0 ? x : turn);
}

template <class T> FN T spv_cospi(T x) {
  return spv_sin(spv_pi<double> * (0.5 - spv_fabs(spv_remainder(x, (T)2))));
}

template <class T> FN T spv_tanpi(T x) { return spv_sinpi(x) / (spv_cospi(x) + 0); }

template <class T> FN T spv_degrees(T x) { return x * (T)(180 / spv_pi<double>); }

template <class T> FN T spv_radians(T x) { return x * (T)(spv_pi<double> / 180); }

template <class T> FN T spv_sign(T x) { return x != x ? 0 : x == 0 ? x : spv_copysign((T)1, x); }

template <class T> FN T spv_step(T edge, T x) { return x < edge ? 0 : 1; }

template <class T> FN T spv_fclamp(T x, T low, T high) { return spv_fmin(spv_fmax(x, low), high); }

template <class T> FN T spv_mix(T x, T y, T share) { return x + (y - x) * share; }

template <class T> FN T spv_smoothstep(T low, T high, T x) {
  T t = spv_fclamp<T>((x - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

template <class T> FN T spv_maxmag(T x, T y) {
  return spv_fabs(x) > spv_fabs(y) ? x : spv_fabs(y) > spv_fabs(x) ? y : spv_fmax(x, y);
}

template <class T> FN T spv_minmag(T x, T y) {
  return spv_fabs(x) < spv_fabs(y) ? x : spv_fabs(y) < spv_fabs(x) ? y : spv_fmin(x, y);
}

// LLVM's maximum and minimum keep a NaN, and put -0 below +0.
template <class T> FN T spv_maximum(T x, T y) {
  return x == y ? spv_real(spv_bits(x) & spv_bits(y)) : x > y || x != x ? x : y;
}

template <class T> FN T spv_minimum(T x, T y) {
  return x == y ? spv_real(spv_bits(x) | spv_bits(y)) : x < y || x != x ? x : y;
}

template <class T> FN T spv_floored_fmod(T x, T y) {
  T rest = spv_fmod(x, y);
  return rest == 0 ? spv_copysign(rest, y) : (rest < 0) != (y < 0) ? rest + y : rest;
}

template <class T> FN T spv_powr(T x, T y) {
  bool is_undefined = y == 0 ? x == 0 || spv_is_infinite(x) : x == 1 && spv_is_infinite(y);
  return !(x >= 0) || y != y || is_undefined ? spv_nan<T>() : spv_pow(spv_fabs(x), y);
}

// A `float` may not hold `n` exactly, so the sign comes from `n` itself, and so does the part of a
// large `n` that was lost.
template <class T> FN T spv_pown(T x, i32 n) {
  i32 rest = sizeof(T) == 4 && (n > 1 << 24 || n < -(1 << 24)) ? n % 256 : 0;
  T size = spv_pow(spv_fabs(x), (T)(n - rest));
  if (rest)
    size *= spv_pow(spv_fabs(x), (T)rest);
  return n & 1 ? spv_copysign(size, x) : size;
}

template <class T> FN T spv_rootn(T x, i32 n) {
  if (n == 0 || (x < 0 && !(n & 1)))
    return spv_nan<T>();
  double size = spv_fabs(x), power = 1.0 / n, root = spv_pow(size, power);
  // Makes up for the rounding of `power`.
  if (sizeof(T) == 8 && root > 0 && !spv_is_infinite(root))
    root += root * (spv_fma(-power, (double)n, 1.0) / n * spv_log(size));
  return n & 1 ? spv_copysign((T)root, x) : (T)root;
}

FN float spv_ldexp(float x, i32 n) { return LIBM(ldexpf)(x, n); }
FN double spv_ldexp(double x, i32 n) { return LIBM(ldexp)(x, n); }

FN float spv_frexp(float x, i32 *exponent) { return LIBM(frexpf)(x, exponent); }
FN double spv_frexp(double x, i32 *exponent) { return LIBM(frexp)(x, exponent); }

template <class T> FN i32 spv_ilogb(T x) {
  return x == 0 ? -0x7fffffff - 1 : x != x || spv_is_infinite(x) ? 0x7fffffff : (i32)spv_logb(x);
}

// Works on the bits of the operands' own type, which may be narrower than `T`.
template <class T, class Bits> FN Bits spv_nextafter(T x, T y, Bits from, Bits to, u64 sign) {
  if (x != x || y != y || x == y)
    return x != x ? from : to;
  return x == 0 ? (to & sign) | 1 : (x < y) == (x > 0) ? from + 1 : from - 1;
}

template <class T> FN T spv_fract(T x, T below_one, T *whole) {
  *whole = spv_floor(x);
  if (x == 0 || spv_is_infinite(x))
    return spv_copysign((T)0, x);
  return x - *whole > below_one ? below_one : x - *whole;
}

template <class T> FN T spv_modf(T x, T *whole) {
  *whole = spv_trunc(x);
  return spv_copysign(spv_is_infinite(x) ? 0 : x - *whole, x);
}

template <class T> FN T spv_sincos(T x, T *cosine) {
  *cosine = spv_cos(x);
  return spv_sin(x);
}

template <class T> FN T spv_lgamma_r(T x, i32 *sign) {
  T whole = spv_floor(x);
  *sign = x > 0 ? 1 : x == whole || x != x ? 0 : spv_floor(whole / 2) * 2 == whole ? 1 : -1;
  return spv_lgamma(x);
}

// OpenCL gives seven bits of the quotient, where C promises three.
template <class T> FN T spv_remquo(T x, T y, i32 *quotient) {
  T rest = spv_remainder(x, y), size = spv_fabs(y);
  T count = spv_fmod(spv_fabs(x), 128 * size) / size - (x < 0 ? -rest : rest) / size;
  i32 bits = rest != rest ? 0 : (i32)spv_rint(count) & 127;
  *quotient = (x < 0) != (y < 0) ? -bits : bits;
  return rest;
}

template <int N, class T> FN T spv_square_sum(const T *v, T scale) {
  T sum = 0;
  for (int i = 0; i < N; i++)
    sum += (v[i] * scale) * (v[i] * scale);
  return sum;
}

// A factor under which the sum of the squares neither overflows nor loses bits.
template <int N, class T> FN T spv_safe_scale(const T *v) {
  T sum = spv_square_sum<N>(v, (T)1);
  if constexpr (sizeof(T) == 4)
    return sum > 0x1p127f ? 0x1p-68f : sum < 0x1p-100f ? 0x1p100f : 1;
  else
    return sum > 0x1p1023 ? 0x1p-516 : sum < 0x1p-960 ? 0x1p600 : 1;
}

template <int N, class T> FN T spv_length(const T *v) {
  T scale = spv_safe_scale<N>(v);
  return spv_sqrt(spv_square_sum<N>(v, scale)) * (1 / scale);
}

template <int N, class T> FN void spv_normalize(T *v) {
  T scale = spv_safe_scale<N>(v), sum = spv_square_sum<N>(v, scale);
  if (spv_is_infinite(sum)) {
    for (int i = 0; i < N; i++)
      v[i] = spv_copysign((T)spv_is_infinite(v[i]), v[i]);
    scale = 1;
    sum = spv_square_sum<N>(v, scale);
  }
  for (int i = 0; i < N; i++)
    v[i] = sum == 0 ? v[i] : v[i] * scale * spv_rsqrt(sum);
}

// FAST defines a function from the precise one, and from a GPU's faster one for `float`.
FAST(spv_native_cos, spv_cos, __cosf)

FAST(spv_native_sin, spv_sin, __sinf)

FAST(spv_native_tan, spv_tan, __tanf)

FAST(spv_native_exp, spv_exp, __expf)

FAST(spv_native_exp2, spv_exp2, exp2f)

FAST(spv_native_exp10, spv_exp10, __exp10f)

FAST(spv_native_log, spv_log, __logf)

FAST(spv_native_log2, spv_log2, __log2f)

FAST(spv_native_log10, spv_log10, __log10f)

FAST(spv_native_rsqrt, spv_rsqrt, rsqrtf)

template <class T> FN T spv_native_sqrt(T x) { return spv_sqrt(x); }

template <class T> FN T spv_native_divide(T x, T y) { return x / y; }

template <class T> FN T spv_native_recip(T x) { return spv_native_divide((T)1, x); }

template <class T> FN T spv_native_powr(T x, T y) { return spv_pow(x, y); }
