//! `urchin explain`.

use urchin_testkit::{Run, Target};

use super::{json, urchin};

#[test]
fn tells_a_native_fill_from_an_emulated_one() {
    for (arguments, route, native) in [
        ("--size 1GiB --pattern 4", "native-fill", true),
        ("--size 1GiB --pattern 4 --offset 2", "kernel-fill", false),
        ("--size 1GiB --pattern 3", "kernel-fill", false),
        ("--size 4k --to MALLOC", "cpu-fill", false),
    ] {
        let plan = json(&mut urchin(Target::SimCuda, &format!("explain fill {arguments}")));
        assert_eq!(
            (&plan["backend"], &plan["route"], &plan["native"]),
            (&"cuda".into(), &route.into(), &native.into()),
            "{arguments}"
        );
    }
}

#[test]
fn the_route_follows_the_streams_state() {
    for (arguments, route, runs) in [
        ("--from malloc", "ring-upload", "on the device"),
        ("--from malloc --stream waiting", "native-copy", "on the host, in its turn"),
        ("--to malloc --stream IDLE", "ring-download", "on the calling thread"),
        ("--to malloc --stream exposed", "native-copy", "on the host, in its turn"),
    ] {
        let plan = json(&mut urchin(Target::SimCuda, &format!("explain copy -w 64 {arguments}")));
        assert_eq!((&plan["route"], &plan["runs"]), (&route.into(), &runs.into()), "{arguments}");
    }
}

#[test]
fn names_a_copys_kind_and_its_steps() {
    let text = urchin(Target::SimHip("5.7.1"), "explain copy --size 1M --from pinned").succeeds();
    assert!(
        text.contains("copy kind     host to device\n")
            && text.contains("step 1        driver copy of 1048576 bytes"),
        "{text}"
    );
    let long = json(&mut urchin(Target::SimCuda, "explain copy --size 500G --to pageable"));
    assert_eq!((long["steps"].as_array().unwrap().len(), &long["more_steps"]), (64, &true.into()));
}

#[test]
fn reads_sizes_as_people_type_them() {
    for (typed, bytes) in
        [("4096", 4096), ("4k", 4096), (" 4 KB ", 4096), ("1 GiB", 1 << 30), ("1.5m", 3 << 19)]
    {
        let text = urchin(Target::Host, "explain fill --size").arg(typed).succeeds();
        assert!(text.contains(&format!("fill of {bytes} bytes")), "{typed}: {text}");
    }
}

#[test]
fn reads_the_backend_variable_as_the_library_does() {
    let explain = |value| {
        let mut command = urchin(Target::SimCuda, "explain fill --size 4k");
        command.env("URCHIN_BACKEND", value);
        command
    };
    for (value, backend) in [("", "cuda"), (" Host ", "host"), ("Native CPU", "host")] {
        assert_eq!(json(&mut explain(value))["backend"], backend, "{value:?}");
    }
    assert!(explain("metal").finish().exited_with(1).stderr.contains("URCHIN_BACKEND"));
}

#[test]
fn refuses_what_the_library_would_with_the_cause() {
    for (arguments, cause) in [
        ("copy --width 64 --height 2 --src-pitch 63", "less than the width"),
        ("fill --width 4 --height 2 --pattern 3", "no whole number of patterns"),
        ("fill -w 10 -p 3", "no whole number of patterns"),
        ("fill --width 1T --height 1T", "up to 1 TiB"),
        ("fill --size 4k --backend opencl", "there is none"),
    ] {
        let complaint =
            urchin(Target::Host, &format!("explain {arguments}")).finish().exited_with(1).stderr;
        assert!(complaint.contains(cause), "{complaint}");
    }
}
