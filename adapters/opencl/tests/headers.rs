//! Every declared signature is that of Khronos's headers.

use urchin_header_check::Declarations;
use urchin_opencl::sys::{Api, RecordingApi, SymbolApi, UsmApi};
use urchin_testkit::Sycl;

const PRELUDE: &str = "
    #define CL_TARGET_OPENCL_VERSION 300
    #define CL_USE_DEPRECATED_OPENCL_1_2_APIS
    #define CL_ENABLE_BETA_EXTENSIONS
    #include <CL/cl_ext.h>";

#[test]
fn declarations_match_opencl_3() {
    let functions =
        [Api::DECLARED, UsmApi::DECLARED, RecordingApi::DECLARED, SymbolApi::DECLARED].concat();
    let in_no_header = ["clGetDeviceGlobalVariablePointerINTEL", "clGetDeviceFunctionPointerINTEL"];
    let declarations =
        Declarations::new(&functions, &[], &[]).only(|name| !in_no_header.contains(&name));
    let checked = declarations.check(PRELUDE, &[&Sycl::LATEST.prefix().join("include")]);
    assert!(checked.unwrap_or_else(|errors| panic!("{errors}")) > 40);
}
