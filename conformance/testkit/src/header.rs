//! Reads the declarations of `ur_api.h` and `urchin.h`, which are generated and so regular.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use regex_lite::Regex;

use crate::Run;

/// A header's own declarations, by name.
pub struct Header {
    /// The text of each enumerator's or macro's value.
    pub constants: BTreeMap<String, String>,
    /// The types of each function's parameters.
    pub functions: BTreeMap<String, Vec<String>>,
    /// The type and the name of each field of each struct and union.
    pub records: BTreeMap<String, Vec<(String, String)>>,
    /// The name of every type.
    pub types: Vec<String>,
}

impl Header {
    pub fn read(path: &Path) -> Self {
        let text = Command::new("cc")
            .args(["-E", "-P", "-dD", "-include", "stdbool.h"])
            .arg(path)
            .succeeds();
        let pairs = |pattern: &str| -> Vec<(String, String)> {
            let pair = |found: regex_lite::Captures| (found[1].to_owned(), found[2].to_owned());
            Regex::new(pattern).unwrap().captures_iter(&text).map(pair).collect()
        };
        let constants = pairs(r"(?m)^#define (UR_\w+) (.+)$")
            .into_iter()
            .chain(pairs(r"\b(UR_\w+) =\s+([^,}]+)"));
        let functions = pairs(r"\bur_result_t\s+(ur[a-zA-Z0-9]+)\(([^;]*)\);").into_iter();
        let records = pairs(r"typedef (?:struct|union) (ur_\w+) \{([^}]*)\}").into_iter();
        let types = pairs(r"\b(ur_\w+_t)(;|\)\s*\()").into_iter();
        // A parameter's own `const` is no part of its function's type.
        let plain =
            |kind: String| if kind.contains('*') { kind } else { kind.replace("const ", "") };
        let parameters =
            |list: &str| declarations(list, ',').map(|(kind, _)| plain(kind)).collect();
        Self {
            constants: constants.map(|(name, value)| (name, value.trim().to_owned())).collect(),
            functions: functions.map(|(name, list)| (name, parameters(&list))).collect(),
            records: records
                .map(|(name, body)| (name, declarations(&body, ';').collect()))
                .collect(),
            types: types.map(|(name, _)| name).collect(),
        }
    }
}

/// Splits `const struct a *b, int c[3]` into `("const a *", "b")` and `("int [ 3 ]", "c")`.
fn declarations(list: &str, separator: char) -> impl Iterator<Item = (String, String)> {
    let token = Regex::new(r"\w+|\S").unwrap();
    list.split(separator).filter_map(move |declaration| {
        let tokens = token.find_iter(declaration).map(|found| found.as_str());
        let mut tokens: Vec<_> =
            tokens.filter(|word| !["struct", "union"].contains(word)).collect();
        let end = tokens.iter().position(|word| *word == "[").unwrap_or(tokens.len());
        let name = (end > 1).then(|| tokens.remove(end - 1))?;
        Some((tokens.join(" "), name.to_owned()))
    })
}
