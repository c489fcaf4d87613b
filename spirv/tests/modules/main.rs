//! Reading, linking and refusing modules. `conformance/translator` runs what is translated.

mod assembler;
mod bad_input;
mod linking;

use urchin_spirv::{ErrorKind, Result};

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("it is refused");
    assert!(error.kind == kind && error.message.contains(words), "{error:?}");
}
