// What the kernels share. Each is built twice, with REFERENCE as 1 for the device whose results
// count as right, and as 0 for the device under test. `src/compare.rs` launches them: a kernel's
// prefix chooses its ranges.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define OVERLOAD static __attribute__((overloadable))
#define BUILT_IN __attribute__((overloadable, convergent))
#define JOIN_(a, b, c) a##b##c
#define JOIN(a, b, c) JOIN_(a, b, c)
#define VECTOR(type, lanes) JOIN(type, lanes, )

// The most results of one work-item.
#define SLOTS 192

typedef struct {
  ulong bits;
  uint line;
  // 0 for bits that must match, or else the bytes of a floating-point number.
  ushort width;
  ushort ulps;
} Result;

#define KERNEL(name)                                                                               \
  static void JOIN(name, _body, )(global Result * out, uint id, local ulong * shared);             \
  kernel void name(global Result *out, local ulong *shared) {                                      \
    JOIN(name, _body, )(out + get_global_linear_id() * SLOTS, get_global_linear_id(), shared);     \
  }                                                                                                \
  static void JOIN(name, _body, )(global Result * out, uint id, local ulong * shared)

OVERLOAD Result real(half x, uint line, int ulps) { return (Result){as_ushort(x), line, 2, ulps}; }
OVERLOAD Result real(float x, uint line, int ulps) { return (Result){as_uint(x), line, 4, ulps}; }
OVERLOAD Result real(double x, uint line, int ulps) { return (Result){as_ulong(x), line, 8, ulps}; }

// Records an integer.
#define SAME(x) (*out++ = (Result){(ulong)(x), __LINE__, 0, 0})
// Records a floating-point number that may be `ulps` away from the reference's.
#define NEAR(ulps, x) (*out++ = real(x, __LINE__, ulps))
// For what the reference lacks or gets wrong, it computes the result in another way.
#if REFERENCE
#define OR_ELSE(tested, expected) (expected)
#else
#define OR_ELSE(tested, expected) (tested)
#endif

static ulong noise(uint id, uint which) {
  ulong x = (id * 4ul + which + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  return x ^ x >> 31;
}

// The first work-items take every pair of edge values, and the others noise.
#define EDGES 26
static bool has_edges(uint id) { return id < EDGES * EDGES; }
static uint edge(uint id, uint which) {
  return (which == 0 ? id : which == 1 ? id / EDGES : id * 7 + id / EDGES) % EDGES;
}

static ulong integer(uint id, uint which, uint bits) {
  ulong top = 1ul << (bits - 1), root = 1ul << bits / 2;
  ulong edges[EDGES] = {0,         1,
                        2,         3,
                        -1,        -2,
                        -3,        top,
                        top - 1,   top + 1,
                        top / 2,   -(top / 2),
                        root,      root - 1,
                        root + 1,  -root,
                        bits,      bits - 1,
                        127,       128,
                        255,       0x7fff,
                        0x8000,    65519,
                        0x1000001, 0x20000000000001};
  return has_edges(id) ? edges[edge(id, which)] : (long)noise(id, which) >> noise(id, 3) % 64 / 2;
}

// `tiny` is the type's least subnormal number, `normal` its least normal one and `huge` its
// largest.
static double number(uint id, uint which, double tiny, double normal, double huge) {
  double edges[EDGES] = {0.0,  -0.0,  1,      -1,   0.5,   -0.5,     2,         -2,    3,
                         -3,   1.5,   -2.5,   0.1,  100,   -127.75,  255.5,     0.999, 32767.5,
                         tiny, -tiny, normal, huge, -huge, INFINITY, -INFINITY, NAN};
  double fraction = (long)noise(id, which) * 0x1p-63;
  return has_edges(id) ? edges[edge(id, which)] : fraction * (1 << noise(id, 3) % 15) / 16;
}

#define number_half(id, which) (half) number(id, which, 0x1p-24, 0x1p-14, 65504)
#define number_float(id, which) (float)number(id, which, 0x1p-149, FLT_MIN, FLT_MAX)
#define number_double(id, which) number(id, which, 0x1p-1074, DBL_MIN, DBL_MAX)
