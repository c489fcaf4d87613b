//! Checks what a backend declares with the macros of [`urchin_hal::driver`] against the
//! vendor's own headers, by compiling one `static_assert` for each fact.
//!
//! For a version whose headers no package has, [`Declarations::table`] gives the same facts as
//! text, to be committed once they have been checked.

mod claims;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use claims::Item;
use urchin_hal::driver::{DeclaredFunction, DeclaredStruct};

/// Declared functions, structs and constants, under the names that the vendor gives them.
pub struct Declarations {
    items: Vec<Item>,
}

impl Declarations {
    pub fn new(
        functions: &[DeclaredFunction],
        structs: &[DeclaredStruct],
        constants: &[(&'static str, i128)],
    ) -> Self {
        let functions = functions.iter().map(|function| claims::function(function, structs));
        let constants = constants.iter().map(|&(name, value)| claims::constant(name, value));
        Self {
            items: functions.chain(structs.iter().map(claims::layout)).chain(constants).collect(),
        }
    }

    /// Adds macros that stand for strings, each with its text.
    pub fn with_texts(mut self, texts: &[(&'static str, &str)]) -> Self {
        self.items.extend(texts.iter().map(|(name, text)| claims::text(name, text)));
        self
    }

    /// Keeps the items whose names pass, such as those that one version of the headers has.
    pub fn only(mut self, keep: impl Fn(&str) -> bool) -> Self {
        self.items.retain(|item| keep(item.name));
        self
    }

    /// Compiles the facts after `prelude`, which includes the vendor's headers and may define
    /// aliases for them. Gives the number of facts that hold, or the compiler's errors.
    pub fn check(&self, prelude: &str, include_dirs: &[&Path]) -> Result<usize, String> {
        let mut source = format!("{}\n{prelude}\n", include_str!("measures.hpp"));
        source.extend(self.items.iter().map(Item::source));
        compile(&source, include_dirs)?;
        Ok(self.items.iter().map(|item| item.claims.len()).sum())
    }

    /// One line for each item, which starts with its name and a colon and has all its facts.
    pub fn table(&self) -> String {
        self.items.iter().map(|item| format!("{}: {}\n", item.name, item.summary)).collect()
    }

    /// Asserts that a committed file is [`Self::table`], after comment lines that name its source.
    /// If `variable` lists include folders, `check`s each and writes the file anew.
    pub fn assert_table(&self, file: &Path, variable: &str, check: impl Fn(&Path)) {
        let table = fs::read_to_string(file).unwrap();
        let source = table.split_inclusive('\n').take_while(|line| line.starts_with('#'));
        let expected = source.collect::<String>() + &self.table();
        match env::var_os(variable) {
            Some(folders) => {
                env::split_paths(&folders).for_each(|include| check(&include));
                fs::write(file, expected).unwrap();
            }
            None => assert_eq!(table, expected),
        }
    }
}

fn compile(source: &str, include_dirs: &[&Path]) -> Result<(), String> {
    let run = || {
        let mut compiler = Command::new("c++")
            .args(["-std=c++17", "-fsyntax-only", "-w", "-x", "c++", "-"])
            .args(include_dirs.iter().map(|dir| format!("-I{}", dir.display())))
            .env("LC_ALL", "C")
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        compiler.stdin.take().expect("stdin is piped").write_all(source.as_bytes())?;
        compiler.wait_with_output()
    };
    let output = run().map_err(|error| format!("c++ could not be run: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    let log = String::from_utf8_lossy(&output.stderr);
    let errors: Vec<_> = log.lines().filter(|line| line.contains("error")).collect();
    Err(errors.join("\n"))
}
