//! Every declared signature, layout, constant and name is that of Level Zero's headers.

use std::path::Path;
use std::process::Command;

use urchin_hal::driver::DeclaredFunction;
use urchin_header_check::Declarations;
use urchin_level_zero::sys::{Api, CONSTANTS, EXTENSIONS, STRUCTS, Sysman};
use urchin_testkit::{Run, dependency};

/// What is newer than the packaged header, or was renamed since.
const NEWER: &[&str] = &[
    "zeInitDrivers",
    "ze_init_driver_type_desc_t",
    "ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC",
    "ZE_INIT_DRIVER_TYPE_FLAG_GPU",
    "ze_device_ip_version_ext_t",
    "ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT",
    "ZE_DEVICE_IP_VERSION_EXT_NAME",
    "ZE_BFLOAT16_CONVERSIONS_EXT_NAME",
    "ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME",
    "zeCommandListImmediateAppendCommandListsExp",
    "zeCommandListHostSynchronize",
    "zeCommandListGetOrdinal",
    "zeCommandListGetDeviceHandle",
    "zeCommandQueueGetOrdinal",
    "ze_device_usablemem_size_ext_properties_t",
    "ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES",
    "ZE_DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT_NAME",
    "zesInit",
    "zesDriverGet",
    "zesDriverGetDeviceByUuidExp",
    "zes_uuid_t",
    "ZE_COMMAND_QUEUE_FLAG_IN_ORDER",
    "ZE_COMMAND_LIST_FLAG_IN_ORDER",
    "ZE_MEMORY_ADVICE_SET_SYSTEM_MEMORY_PREFERRED_LOCATION",
    "ZE_MEMORY_ADVICE_CLEAR_SYSTEM_MEMORY_PREFERRED_LOCATION",
    "ze_external_memmap_sysmem_ext_desc_t",
    "ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC",
    "ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME",
    "ZE_HOST_MEM_ALLOC_FLAG_MEM_READ_ONLY",
];

fn functions() -> Vec<DeclaredFunction> {
    [Api::DECLARED, Sysman::DECLARED].concat()
}

fn declarations(keep: impl Fn(&str) -> bool) -> Declarations {
    Declarations::new(&functions(), STRUCTS, CONSTANTS).with_texts(EXTENSIONS).only(keep)
}

#[track_caller]
fn check(declarations: &Declarations, include: &Path) {
    let prelude = "#include <zes_api.h>\n#include <loader/ze_loader.h>";
    let facts = declarations.check(prelude, &[include]);
    assert!(facts.unwrap_or_else(|errors| panic!("{}:\n{errors}", include.display())) > 600);
}

#[test]
#[ignore = "needs a package that only Debian 12 has"]
fn declarations_match_the_packaged_header() {
    let include = dependency("level-zero-headers").join("usr/include/level_zero");
    check(&declarations(|name| !NEWER.contains(&name)), &include);
}

/// `URCHIN_TEST_ZE_HEADERS`, the folder of a later `ze_api.h`, checks everything against that and
/// writes the table anew.
#[test]
fn newer_declarations_match_their_table() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/newer.txt");
    let check_all = |include: &Path| check(&declarations(|_| true), include);
    let newer = declarations(|name| NEWER.contains(&name));
    newer.assert_table(&path, "URCHIN_TEST_ZE_HEADERS", check_all);
}

#[test]
fn the_released_loader_exports_every_function() {
    let loader = dependency("level-zero").join("lib/libze_loader.so.1");
    let exports = Command::new("nm").args(["-D", "--defined-only", "-j"]).arg(loader).succeeds();
    for function in functions() {
        assert!(exports.lines().any(|name| name == function.name), "{}", function.name);
    }
}
