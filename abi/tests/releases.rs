//! Checks each release's data against that release's own headers and loader.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::mem::offset_of;
use std::process::Command;

use urchin_abi::releases::{Layout, RELEASES, Release, launch_property};
use urchin_testkit::{Header, Program, Run, Sycl};

fn releases() -> impl DoubleEndedIterator<Item = (&'static Release, Sycl)> {
    assert_eq!(RELEASES.len(), Sycl::ALL.len(), "each release needs a runtime to test against");
    Sycl::ALL.into_iter().map(|runtime| (Release::named(runtime.0).unwrap(), runtime))
}

fn api(runtime: Sycl) -> Header {
    Header::read(&runtime.ur_header("ur_api.h"))
}

fn compiles_against(runtime: Sycl, header: &str, assertions: &str) {
    let text = format!(
        "#include <{}>\n{assertions}int main() {{}}\n",
        runtime.ur_header(header).display()
    );
    Program::cpp(Program::source("check.cpp", &text))
        .include(&runtime.prefix().join("include"))
        .build();
}

#[test]
fn tables_hold_every_function_that_the_loader_passes_on() {
    for (release, runtime) in releases() {
        let header = api(runtime);
        let declared = header.functions.keys().map(String::as_str);
        let passed_on =
            |name: &&str| !name.starts_with("urLoader") && *name != "urDeviceGetSelected";
        let listed: BTreeSet<_> =
            release.layout().functions().filter(|f| *f != "reserved").collect();
        assert_eq!(listed, declared.filter(passed_on).collect(), "{}", release.name);
    }
}

#[test]
fn tables_lie_where_ur_ddi_h_puts_them() {
    // 2025.3 ships no such header.
    for (release, runtime) in releases().skip(1) {
        let layout = release.layout();
        let mut text =
            format!("static_assert(sizeof(ur_dditable_t) == 8 * {});\n", layout.slot_count());
        for table in layout.tables() {
            let (name, offset) = (table.name, table.offset);
            writeln!(text, "static_assert(offsetof(ur_dditable_t, {name}) == 8 * {offset});")
                .unwrap();
        }
        compiles_against(runtime, "ur_ddi.h", &text);
    }
}

/// An adapter whose every function returns its slot, counted from where the loader's tables start.
fn numbering_adapter(layout: &Layout) -> String {
    let slots = 0..layout.slot_count();
    let mut text = String::from("typedef int (*entry)(void);\nstatic entry *start;\n");
    text.extend(
        slots.clone().map(|slot| format!("static int f{slot}(void) {{ return {slot}; }}\n")),
    );
    let entries: String = slots.map(|slot| format!("f{slot},")).collect();
    writeln!(text, "static const entry entries[] = {{{entries}}};").unwrap();
    for table in layout.tables() {
        let (name, length) = (table.name, table.functions.len());
        writeln!(
            text,
            "int urGet{name}ProcAddrTable(int version, entry *table) {{
               (void)version;
               if (!start) start = table;
               for (int i = 0; i < {length}; i++) table[i] = entries[table - start + i];
               return 0;
             }}"
        )
        .unwrap();
    }
    text
}

#[test]
fn each_loader_calls_each_function_in_its_slot() {
    for (release, runtime) in releases() {
        let layout = release.layout();
        let adapter =
            Program::c(Program::source("adapter.c", &numbering_adapter(&layout))).shared();
        let (mut calls, mut expected) = (String::new(), String::new());
        for (slot, name) in layout.functions().enumerate().filter(|(_, f)| *f != "reserved") {
            // With one adapter and no layers, the loader forwards each call, and at most clears an
            // output first.
            writeln!(calls, "int {name}(); printf(\"{name} %d\\n\", {name}(ANY));").unwrap();
            writeln!(expected, "{name} {slot}").unwrap();
        }
        let caller = format!(
            "#include <stdio.h>\nint urLoaderInit(int, void *);\nvoid *p[1];\n\
             #define ANY p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p\n\
             int main(void) {{ urLoaderInit(0, NULL); {calls} }}\n"
        );
        let caller =
            Program::c(Program::source("caller.c", &caller)).link(&runtime.lib(), "ur_loader");
        let mut command = Command::new(caller.build());
        let printed = command.env_clear().env("UR_ADAPTERS_FORCE_LOAD", adapter.build()).succeeds();
        assert_eq!(printed, expected, "{}", release.name);
    }
}

#[test]
fn only_the_listed_values_were_renumbered() {
    let latest = api(Sycl::LATEST).constants;
    for (release, runtime) in releases() {
        let mut renumbered = Vec::new();
        for (name, value) in api(runtime).constants {
            // Masks change whenever a flag is added, and function ids never reach an adapter.
            if name.ends_with("_MASK") || name.starts_with("UR_FUNCTION_") {
                continue;
            }
            if let Some(present) = latest.get(&name).filter(|present| **present != value) {
                assert!(name.starts_with("UR_DEVICE_INFO_"), "{}: {name}", release.name);
                renumbered.push((value.parse::<u32>().unwrap(), present.parse::<u32>().unwrap()));
            }
        }
        renumbered.sort_unstable();
        let listed = release.renumbered_device_queries.iter().map(|(old, new)| (*old, new.0));
        assert_eq!(listed.collect::<Vec<_>>(), renumbered, "{}", release.name);
    }
}

#[test]
fn only_the_listed_signatures_changed_and_no_struct_did() {
    let mut last = api(Sycl::LATEST);
    for (release, runtime) in releases().rev() {
        let header = api(runtime);
        let mut changed = Vec::new();
        for (name, parameters) in header.functions {
            if *last.functions.entry(name.clone()).or_insert(parameters.clone()) != parameters {
                changed.push(name);
            }
        }
        assert_eq!(changed, release.old_signatures, "{}", release.name);
        // The structs of parameters serve only the loader's tracing.
        for (name, fields) in header.records.iter().filter(|(name, _)| !name.ends_with("_params_t"))
        {
            assert_eq!(
                last.records.get(name).unwrap_or(fields),
                fields,
                "{}: {name}",
                release.name
            );
        }
    }
}

#[test]
fn launch_properties_match_2025_3() {
    use launch_property::*;
    let facts = [
        ("sizeof(ur_kernel_launch_property_t)", size_of::<Property>()),
        ("offsetof(ur_kernel_launch_property_t, value)", offset_of!(Property, value)),
        ("UR_KERNEL_LAUNCH_PROPERTY_ID_IGNORE", IGNORE as usize),
        ("UR_KERNEL_LAUNCH_PROPERTY_ID_COOPERATIVE", COOPERATIVE as usize),
        ("UR_KERNEL_LAUNCH_PROPERTY_ID_CLUSTER_DIMENSION", CLUSTER_DIMENSION as usize),
        ("UR_KERNEL_LAUNCH_PROPERTY_ID_WORK_GROUP_MEMORY", WORK_GROUP_MEMORY as usize),
        (
            "UR_KERNEL_LAUNCH_PROPERTY_ID_OPPORTUNISTIC_QUEUE_SERIALIZE",
            OPPORTUNISTIC_QUEUE_SERIALIZE as usize,
        ),
    ];
    let assertions = facts.map(|(fact, value)| format!("static_assert({fact} == {value});\n"));
    compiles_against(Sycl::ALL[0], "ur_api.h", &assertions.concat());
}
