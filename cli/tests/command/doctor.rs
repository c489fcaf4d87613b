//! `urchin doctor`.

use std::fs;

use urchin_testkit::{Run, Sycl, Target, scratch};

use super::urchin;

#[test]
fn finds_the_active_runtime_and_tells_its_release() {
    for runtime in Sycl::ALL {
        let report = urchin(Target::Host, "doctor").env("VIRTUAL_ENV", runtime.prefix()).succeeds();
        assert!(
            report.contains(&format!("its release, {}, is supported", &runtime.0[..6])),
            "{report}"
        );
        assert!(report.contains("a fill works on host"), "{report}");
    }
}

#[test]
fn warns_of_a_later_release_that_the_handshake_cannot_tell() {
    let prefix = scratch("doctor-later-release");
    Sycl::LATEST.install_into(&prefix);
    let (path, stamp) = (prefix.join("lib/libur_loader.so.0"), b"Compiler 2026.");
    let mut loader = fs::read(&path).unwrap();
    for start in 0..loader.len() {
        if loader[start] == stamp[0] && loader[start..].starts_with(stamp) {
            loader[start + stamp.len()] = b'9';
        }
    }
    fs::write(path, loader).unwrap();
    let report = urchin(Target::Host, "doctor --prefix").arg(prefix).succeeds();
    assert!(report.contains("its release, 2026.9, is unknown"), "{report}");
}

#[test]
fn notes_a_misspelt_setting() {
    let mut doctor = urchin(Target::Host, "doctor --prefix");
    let report = doctor.arg(Sycl::LATEST.prefix()).env("URCHIN_BACKED", "cuda").succeeds();
    assert_eq!(report.matches("has no setting called").count(), 1, "{report}");
    assert!(report.contains("has no setting called URCHIN_BACKED"), "{report}");
}

#[test]
fn names_the_fix_for_each_problem() {
    let (latest, old) = (Sycl::LATEST.prefix(), Sycl::TOO_OLD.prefix());
    for (target, prefix, setting, finding, fix) in [
        (Target::Host, &old, None, "unsupported release", "or a newer Urchin"),
        (Target::Host, &"/nowhere".into(), None, "holds no SYCL runtime", "pip install"),
        (Target::SimCuda, &latest, None, "programs do not get cuda", "urchin install --prefix"),
        (Target::Host, &latest, Some(("URCHIN_BACKEND", "metal")), "gives no device", "urchin ls"),
        (Target::Host, &latest, Some(("URCHIN_LOG", "loud")), "URCHIN_LOG: \"loud\"", "unset it"),
        (Target::Host, &latest, Some(("URCHIN_WAIT_FOR_KERNELS", "2")), "neither on", "unset it"),
        (
            Target::Host,
            &latest,
            Some(("UR_ADAPTERS_FORCE_LOAD", "/gone.so")),
            "does not exist",
            "unset it",
        ),
    ] {
        let report = urchin(target, "doctor --prefix")
            .arg(prefix)
            .envs(setting)
            .finish()
            .exited_with(1)
            .stdout;
        assert!(report.split_once(finding).is_some_and(|(_, rest)| rest.contains(fix)), "{report}");
    }
}
