//! A build or a link that fails keeps the driver's words about it.

#![allow(clippy::undocumented_unsafe_blocks, reason = "tests of a C interface")]

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Program, Source, call};
use urchin_testkit::{Target, library};

#[rustfmt::skip]
const CALLS_WHAT_IS_MISSING: &[u32] = &[
    0x0723_0203, 0x0001_0000, 0, 7, 0,                // version 1.0, ids below 7
    0x0002_0011, 4, 0x0002_0011, 5, 0x0002_0011, 6,   // OpCapability Addresses, Linkage, Kernel
    0x0003_000e, 2, 2,                                // OpMemoryModel Physical64 OpenCL
    0x0004_000f, 6, 4, 0x6b,                          // OpEntryPoint Kernel %4 "k"
    0x0006_0047, 3, 41, 0x6877_6f6e, 0x0065_7265, 1,  // OpDecorate %3 Linkage "nowhere" Import
    0x0002_0013, 1,                                   // %1 = OpTypeVoid
    0x0003_0021, 2, 1,                                // %2 = OpTypeFunction %1
    0x0005_0036, 1, 3, 0, 2,                          // %3 = OpFunction %1 None %2
    0x0001_0038,                                      // OpFunctionEnd
    0x0005_0036, 1, 4, 0, 2,                          // %4 = OpFunction %1 None %2
    0x0002_00f8, 5,                                   // %5 = OpLabel
    0x0004_0039, 1, 6, 3,                             // %6 = OpFunctionCall %1 %3
    0x0001_00fd,                                      // OpReturn
    0x0001_0038,                                      // OpFunctionEnd
];

#[test]
fn the_log_names_a_function_that_is_missing() {
    // PoCL gives no program, and so no log, for a failed link.
    for (target, in_link_log) in
        [(Target::IntelOpenCl, "nowhere"), (Target::Pocl, "CL_LINK_PROGRAM_FAILURE")]
    {
        target.in_child(|| unsafe {
            let device = Source::Exports(library()).open().unwrap().devices().unwrap().remove(0);
            let (context, adapter) = (device.context().unwrap(), device.adapter());
            let spirv =
                Vec::from_iter(CALLS_WHAT_IS_MISSING.iter().flat_map(|word| word.to_le_bytes()));
            let [whole, part] = [(); 2].map(|()| context.program_of_il(&spirv).unwrap());
            assert_eq!(whole.build().unwrap_err().code, UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE);
            call!(adapter, urProgramCompile(context.raw(), part.raw(), null())).unwrap();
            let mut raw = null_mut();
            let link =
                call!(adapter, urProgramLink(context.raw(), 1, &part.raw(), null(), &mut raw));
            assert_eq!(link.unwrap_err().code, UR_RESULT_ERROR_PROGRAM_LINK_FAILURE);
            for (failed, words) in
                [(whole, "nowhere"), (Program::from_raw(adapter, raw), in_link_log)]
            {
                let log = failed.build_log(&device).unwrap();
                assert!(log.contains(words), "{log}");
            }
        });
    }
}
