// Kernels for the tests of translated programs. The test builds them with `-DLIBRARY` too.

int scaled(int value);

#ifdef LIBRARY
int __attribute__((overloadable)) __spirv_SpecConstant(int id, int otherwise);

int scaled(int value) { return value * __spirv_SpecConstant(3, 2); }
#else
__global int total = 40;

__kernel void first(__global int *out) { out[get_global_id(0)] = 1; }

__kernel void second(__global int *out) { out[get_global_id(0)] = 2; }

__kernel void raise(__global int *out) { *out = ++total; }

__kernel void read(__global int *out) { *out = total; }

__kernel void imports(__global int *out) { *out = scaled(7); }

// More variables than a thread's usual stack holds.
__kernel void deep(__global int *out) {
  volatile int words[3 << 20];
  for (int i = 0; i < 3 << 20; i += 1024)
    words[i] = i;
  out[get_global_id(0)] = words[2048];
}
#endif
