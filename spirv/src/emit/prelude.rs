//! Picks the parts of the C++ prelude that a kernel uses, since each costs compile time.
//!
//! A prelude file is a list of pieces with blank lines between them. A piece defines the first name
//! in it that starts with `spv_`, and needs the pieces of all other such names in it. A piece with
//! no such name is always included. Where two files define a name, the target's own file wins.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use crate::Target;

const PREFIX: &str = "spv_";

const SHARED: [&str; 5] = [
    include_str!("../prelude/basics.hpp"),
    include_str!("../prelude/integers.hpp"),
    include_str!("../prelude/conversions.hpp"),
    include_str!("../prelude/maths.hpp"),
    include_str!("../prelude/groups.hpp"),
];
const GPU: &str = include_str!("../prelude/gpu.hpp");
const CUDA: &str = include_str!("../prelude/cuda.hpp");
const HIP: &str = include_str!("../prelude/hip.hpp");
const HOST: &str = include_str!("../prelude/host.hpp");
const HOST_GROUPS: &str = include_str!("../prelude/host_groups.hpp");

/// The functions that every target's C library has for `float` and `double`, by their arguments.
const LIBRARY: [(&str, &str); 3] = [
    (
        "x",
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs \
         floor lgamma log log2 log10 log1p logb rint round sin sinh sqrt tan tanh tgamma trunc",
    ),
    ("x, y", "atan2 copysign fdim fmax fmin fmod hypot pow remainder"),
    ("x, y, z", "fma"),
];
/// Those that the GPUs' libraries add.
const GPU_LIBRARY: &str = "cospi rsqrt sinpi";

#[derive(Default)]
struct Prelude {
    always: String,
    pieces: HashMap<String, String>,
}

/// What must precede `text` for it to compile.
pub fn for_text(target: Target, text: &str) -> String {
    static PRELUDES: [OnceLock<Prelude>; 3] = [const { OnceLock::new() }; 3];
    let prelude = PRELUDES[target as usize].get_or_init(|| Prelude::new(target));
    let mut chosen = prelude.always.clone();
    prelude.include(text, &mut HashSet::new(), &mut chosen);
    chosen
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(PREFIX).filter_map(|(start, _)| {
        text[start..].split(|next: char| !next.is_ascii_alphanumeric() && next != '_').next()
    })
}

impl Prelude {
    fn new(target: Target) -> Self {
        let mut prelude = Self::default();
        SHARED.iter().for_each(|file| prelude.add_file(file));
        for (arguments, functions) in LIBRARY {
            prelude.add_library(arguments, functions);
        }
        if target != Target::Host {
            prelude.add_library("x", GPU_LIBRARY);
        }
        let own = match target {
            Target::Cuda => [GPU, CUDA],
            Target::Hip => [GPU, HIP],
            Target::Host => [HOST, HOST_GROUPS],
        };
        own.iter().for_each(|file| prelude.add_file(file));
        prelude
    }

    fn add_file(&mut self, file: &str) {
        for piece in file.split("\n\n") {
            let code = piece.lines().filter(|line| !line.trim_start().starts_with("//"));
            let code: String = code.flat_map(|line| [line, "\n"]).collect();
            let name = names(&code).next().map(str::to_owned);
            match name {
                Some(name) => _ = self.pieces.insert(name, code),
                None => self.always += &code,
            }
        }
    }

    fn add_library(&mut self, arguments: &str, functions: &str) {
        for name in functions.split_whitespace() {
            let overloads = [("float", "f"), ("double", "")].map(|(ty, suffix)| {
                let parameters = arguments.replace(", ", &format!(", {ty} "));
                format!("FN {ty} spv_{name}({ty} {parameters}) {{ return LIBM({name}{suffix})({arguments}); }}\n")
            });
            self.pieces.insert(format!("{PREFIX}{name}"), overloads.concat());
        }
    }

    fn include<'a>(&'a self, text: &'a str, seen: &mut HashSet<&'a str>, chosen: &mut String) {
        for name in names(text) {
            if let Some(piece) = self.pieces.get(name).filter(|_| seen.insert(name)) {
                self.include(piece, seen, chosen);
                *chosen += piece;
            }
        }
    }
}
