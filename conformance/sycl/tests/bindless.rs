//! Bindless images and imports, under every release, on the simulated drivers.

use std::fs;
use std::path::Path;

use urchin_sycl::*;
use urchin_testkit::{Program, Run, Sycl, Target, library, prepend_path, root, scratch};

/// Runs the cases that have no kernel, and gives the names of those that did not run.
fn not_run(release: Sycl, target: Target, vulkan: &Path) -> Vec<String> {
    let program = if release == COMPILERS_RUNTIME { bindless() } else { bindless_for_2026() };
    let mut command = target.command(program);
    for folder in [&release.lib(), vulkan] {
        prepend_path(&mut command, "LD_LIBRARY_PATH", folder);
    }
    let printed = command.env("UR_ADAPTERS_FORCE_LOAD", library()).arg("^(?!kernel)").succeeds();
    let names = printed.lines().filter_map(|line| line.strip_prefix("not run ")?.split_once(':'));
    names.map(|(name, _)| name.to_owned()).collect()
}

#[test]
fn images_are_copied_and_vulkans_objects_imported_under_every_release() {
    let (exporter, vulkan) = (root().join("conformance/sim/vulkan.c"), scratch("vulkan"));
    let exporter = Program::c(exporter).include(&vulkan_headers()).arg("-Wno-unused-parameter");
    fs::copy(exporter.shared().build(), vulkan.join("libvulkan.so.1")).unwrap();
    for release in Sycl::ALL {
        assert_eq!(not_run(release, Target::SimCuda, &vulkan), [""; 0], "{release:?}");
        let beyond_hip = [
            "copy_parts_of_a_cubemap",
            "copy_each_level_of_a_mipmap",
            "vulkan_image_is_read_and_written",
            "vulkan_mipmap_level_is_read_and_written",
            "vulkan_binary_semaphores_order_both_sides",
            "vulkan_timeline_holds_the_queue_up_until_it_is_signalled",
        ];
        assert_eq!(not_run(release, Target::SimHip("7.0.0"), &vulkan), beyond_hip, "{release:?}");
    }
}
