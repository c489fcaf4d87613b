//! Kernels that do nothing, at once or for a while, in the forms that need no compiler.

use std::ffi::CStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EmptyKernel {
    Bare,
    /// Takes two pointers, a 64-bit length, and a 32-bit step that is new in each launch.
    WithArguments,
}

impl EmptyKernel {
    pub const ALL: [Self; 2] = [Self::Bare, Self::WithArguments];

    pub fn name(self) -> &'static CStr {
        match self {
            Self::Bare => c"empty",
            Self::WithArguments => c"takes_4",
        }
    }
}

pub const PTX: &CStr = c".version 6.0
.target sm_70
.address_size 64
.visible .entry empty()
{
ret;
}
.visible .entry takes_4(.param .u64 dst, .param .u64 src, .param .u64 length, .param .u32 step)
{
ret;
}
.visible .entry lasts(.param .u64 nanoseconds)
{
.reg .u64 now, end;
.reg .pred goes_on;
ld.param.u64 end, [nanoseconds];
mov.u64 now, %globaltimer;
add.u64 end, end, now;
again:
mov.u64 now, %globaltimer;
setp.lt.u64 goes_on, now, end;
@goes_on bra again;
ret;
}
";

#[rustfmt::skip]
pub const SPIRV: &[u32] = &[
    0x0723_0203, 0x0001_0000, 0, 15, 0,           // version 1.0, ids below 15
    0x0002_0011, 4,                               // OpCapability Addresses
    0x0002_0011, 6,                               // OpCapability Kernel
    0x0002_0011, 11,                              // OpCapability Int64
    0x0003_000e, 2, 2,                            // OpMemoryModel Physical64 OpenCL
    0x0005_000f, 6, 3, 0x7470_6d65, 0x79,         // OpEntryPoint Kernel %3 "empty"
    0x0005_000f, 6, 9, 0x656b_6174, 0x0034_5f73,  // OpEntryPoint Kernel %9 "takes_4"
    0x0002_0013, 1,                               // %1 = OpTypeVoid
    0x0003_0021, 2, 1,                            // %2 = OpTypeFunction %1
    0x0004_0015, 5, 32, 0,                        // %5 = OpTypeInt 32 0
    0x0004_0015, 6, 64, 0,                        // %6 = OpTypeInt 64 0
    0x0004_0020, 7, 5, 5,                         // %7 = OpTypePointer CrossWorkgroup %5
    0x0007_0021, 8, 1, 7, 7, 6, 5,                // %8 = OpTypeFunction %1 %7 %7 %6 %5
    0x0005_0036, 1, 3, 0, 2,                      // %3 = OpFunction %1 None %2
    0x0002_00f8, 4,                               // %4 = OpLabel
    0x0001_00fd,                                  // OpReturn
    0x0001_0038,                                  // OpFunctionEnd
    0x0005_0036, 1, 9, 0, 8,                      // %9 = OpFunction %1 None %8
    0x0003_0037, 7, 10,                           // %10 = OpFunctionParameter %7
    0x0003_0037, 7, 11,                           // %11 = OpFunctionParameter %7
    0x0003_0037, 6, 12,                           // %12 = OpFunctionParameter %6
    0x0003_0037, 5, 13,                           // %13 = OpFunctionParameter %5
    0x0002_00f8, 14,                              // %14 = OpLabel
    0x0001_00fd,                                  // OpReturn
    0x0001_0038,                                  // OpFunctionEnd
];
