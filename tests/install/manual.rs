//! The manual's commands run, and its links lead somewhere.
//!
//! Each page's `sh` blocks run as one script. `console` blocks show what needs hardware or hours.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use tempfile::tempdir;
use urchin_testkit::{Run, Sycl, Target, cli, prepend_path, root};

use crate::builds::{SharedBuild, with_tools};

fn pages() -> Vec<(PathBuf, String)> {
    let listing = Command::new("find").arg(root().join("docs")).args(["-name", "*.md"]).succeeds();
    let paths = listing.lines().map(PathBuf::from).chain([root().join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn script(page: &str) -> String {
    let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    // That command is what runs this test.
    blocks
        .flat_map(str::lines)
        .filter(|line| !line.starts_with("scripts/test"))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn the_commands_of_every_page_run() {
    let scripts: Vec<_> = pages()
        .into_iter()
        .map(|(path, page)| (path, script(&page)))
        .filter(|(_, script)| !script.is_empty())
        .collect();
    assert!(scripts.len() >= 5);
    for (page, script) in scripts {
        // What the commands write stays out of the checkout.
        let home = tempdir().unwrap();
        let (checkout, environment) = (home.path().join("urchin"), home.path().join("environment"));
        fs::create_dir(&checkout).unwrap();
        for entry in fs::read_dir(root()).unwrap().map(Result::unwrap) {
            symlink(entry.path(), checkout.join(entry.file_name())).unwrap();
        }
        Sycl::LATEST.install_into(&environment);
        let builds = script.contains("pip ") || script.contains("scripts/");
        let build = builds.then(SharedBuild::take);
        let mut shell = build.as_ref().map_or_else(|| with_tools("bash"), |it| it.command("bash"));
        if script.contains("pip ") {
            Command::new("python3").args(["-m", "venv"]).arg(&environment).succeeds();
            let headers = Sycl::LATEST.prefix().join("include/.");
            Command::new("cp").arg("-rs").arg(headers).arg(environment.join("include")).succeeds();
        }
        for folder in [cli().parent().unwrap(), &environment.join("bin")] {
            prepend_path(&mut shell, "PATH", folder);
        }
        Target::SimCuda.add_driver(&mut shell);
        shell.env_remove("URCHIN_BACKEND").env("VIRTUAL_ENV", &environment).current_dir(checkout);
        // The tools keep their own homes, where their settings and caches are.
        let script = script.replace("$HOME", &home.path().to_string_lossy());
        shell.args(["-euxo", "pipefail", "-c", &script]).arg(page).succeeds();
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', ',', '.', ':', '\''], "")
    };
    for (path, page) in pages() {
        for link in page
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            assert!(target.exists(), "{}: {link}", path.display());
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(heading.is_empty() || has_heading(), "{}: {link}", path.display());
        }
    }
}
