// The kernels that the cases launch. `make.py` builds them for each kind of driver. The simulated
// drivers run host versions of them, found by name in conformance/sim/engine/src/suite.rs.
//
// They take arguments the way DPC++'s kernels do. On a GPU, a local argument is an offset into the
// group's dynamic local memory, and a global offset is the last argument of a second version of the
// kernel.

#if defined(__SPIRV__)
#define LOCAL_ARGUMENT __local uint *
#define LOCAL_POINTER(argument) (argument)
#else
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define __kernel extern "C" __attribute__((global))
#define __global
#define FUNCTION static __attribute__((device))
extern __attribute__((shared)) uint dynamic_local_memory[];
#define LOCAL_ARGUMENT uint
#define LOCAL_POINTER(argument) (dynamic_local_memory + (argument) / sizeof(uint))
#endif

#define AXES(x, y, z) (axis == 0 ? (x) : axis == 1 ? (y) : (z))
#if defined(__NVPTX__)
#define REGISTER(name)                                                                             \
  AXES(__nvvm_read_ptx_sreg_##name##_x(), __nvvm_read_ptx_sreg_##name##_y(),                       \
       __nvvm_read_ptx_sreg_##name##_z())
FUNCTION uint local_id(int axis) { return REGISTER(tid); }
FUNCTION uint group_id(int axis) { return REGISTER(ctaid); }
FUNCTION uint group_size(int axis) { return REGISTER(ntid); }
FUNCTION void wait_for_group(void) { __syncthreads(); }
#elif defined(__AMDGCN__)
#define REGISTER(name)                                                                             \
  AXES(__builtin_amdgcn_##name##_x(), __builtin_amdgcn_##name##_y(), __builtin_amdgcn_##name##_z())
FUNCTION uint local_id(int axis) { return REGISTER(workitem_id); }
FUNCTION uint group_id(int axis) { return REGISTER(workgroup_id); }
FUNCTION uint group_size(int axis) { return REGISTER(workgroup_size); }
FUNCTION void wait_for_group(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#else
#define local_id get_local_id
#define group_id get_group_id
#define group_size get_local_size
#define wait_for_group() barrier(CLK_LOCAL_MEM_FENCE)
#endif

#define ITEM(axis) (group_id(axis) * group_size(axis) + local_id(axis))

typedef struct {
  uint axes[3];
} offset;

typedef struct {
  uchar bytes[3];
} triple;

// Each item writes its own three coordinates, as bytes, to its place in a box.
#define MARK(x, y, z)                                                                              \
  box[(ITEM(2) * height + ITEM(1)) * width + ITEM(0)] = (x) | (y) << 8 | (z) << 16

#if defined(__SPIRV__)
__kernel void conform_mark(__global uint *box, uint width, uint height) {
  MARK(get_global_id(0), get_global_id(1), get_global_id(2));
}
#else
__kernel void conform_mark(__global uint *box, uint width, uint height) {
  MARK(ITEM(0), ITEM(1), ITEM(2));
}

__kernel void conform_mark_with_offset(__global uint *box, uint width, uint height, offset start) {
  MARK(ITEM(0) + start.axes[0], ITEM(1) + start.axes[1], ITEM(2) + start.axes[2]);
}
#endif

__kernel void conform_add(__global uint *data, uint term) { data[ITEM(0)] += term; }

__kernel void conform_multiply(__global uint *data, uint factor) { data[ITEM(0)] *= factor; }

// Arguments whose sizes and alignments differ.
__kernel void conform_gather(uchar first, __global ulong *out, triple odd, ulong wide,
                             ushort last) {
  out[0] = first;
  out[1] = odd.bytes[0] | odd.bytes[1] << 8 | odd.bytes[2] << 16;
  out[2] = wide;
  out[3] = last;
}

// Each word becomes its mirror image in the group, plus twice itself. `near` has a word for each
// item, and `far` has one every `stride` words.
__kernel void conform_reverse(__global uint *data, LOCAL_ARGUMENT near, LOCAL_ARGUMENT far,
                              uint stride) {
  uint own = local_id(0), other = group_size(0) - 1 - own;
  LOCAL_POINTER(near)[own] = data[ITEM(0)];
  LOCAL_POINTER(far)[other * stride] = data[ITEM(0)];
  wait_for_group();
  data[ITEM(0)] = LOCAL_POINTER(near)[other] + 2 * LOCAL_POINTER(far)[other * stride];
}

#if defined(__SPIRV__)
uint __attribute__((overloadable)) __spirv_SpecConstant(int id, uint otherwise);

// Inlining would declare the constant twice.
static __attribute__((noinline)) uint constant_seven(void) { return __spirv_SpecConstant(7, 1u); }

__kernel void conform_specialized(__global uint *out) { *out = constant_seven(); }
#else
// As SPIR-V, this global is in global.ll.
__attribute__((device)) uint conform_table[4];
#endif

// Runs until the host sets the first of two words, or for `rounds` looks at it. If the second word
// is a pointer by then, the kernel writes through it.
__kernel void conform_wait(volatile __global ulong *control, ulong rounds) {
  while (control[0] == 0 && rounds > 0)
    --rounds;
  ulong pointer = control[1];
  if (pointer != 0)
    *(__global uint *)pointer = 0x5a5a5a5a;
}

// It writes through a null pointer. A simulated driver knows it by its name.
__kernel void urchin_sim_fault(__global uint *null) { *null = 1; }
