//! The check passes right declarations, and names each kind of wrong one.

#![allow(dead_code)]

use urchin_header_check::Declarations;

const HEADER: &str = "
    enum color { RED = 1, LAST = 0xffffffff };
    #define LIMIT (-5)
    struct box { int kind; unsigned long size; };
    typedef struct stream_t *stream;
    int fill(stream, void *, unsigned long);
    int query(unsigned long *, const box *);
    int scale(float);
    void stop(stream);
    #define fill fill_v2
    int fill_v2(int);";

macro_rules! check {
    ({ $($functions:tt)* } { $($structs:tt)* } { $($constants:tt)* }) => {{
        urchin_hal::driver_functions! { struct Api; required { $($functions)* } optional {} }
        urchin_hal::driver_structs! { STRUCTS; $($structs)* }
        urchin_hal::driver_constants! { CONSTANTS; $($constants)* }
        Declarations::new(Api::DECLARED, STRUCTS, CONSTANTS)
            .check(&format!("{HEADER}\nusing Box = box;"), &[])
    }};
}

#[test]
fn right_declarations_pass() {
    type Stream = *mut std::ffi::c_void;
    let facts = check!({
        fn fill(stream: Stream, address: usize, size: usize) -> i32;
        fn query(size: *mut usize, of: *const Box) -> i32;
        fn scale(by: f32) -> i32;
        fn stop(stream: Stream) -> ();
    } {
        struct Box { kind: i32, size: usize }
    } {
        RED: u32 = 1;
        LAST: i32 = -1;
        LIMIT: i32 = -5;
    });
    assert_eq!(facts, Ok(21));
}

#[test]
fn each_wrong_declaration_is_named() {
    let errors = check!({
        fn fill(stream: u64, address: usize, size: u32) -> i64;
        fn query(size: *mut u32) -> i32;
        fn scale(by: u32) -> i32;
        fn halt(stream: usize) -> ();
    } {
        struct Box { kind: i32, size: u32 }
    } {
        RED: u32 = 2;
        LIMIT: i64 = (1 << 32) - 5 + (1 << 32);
    })
    .unwrap_err();
    for expected in [
        "fill: declared with parameter 0 as int64",
        "fill: declared with parameter 2 as int32",
        "fill: declared to return int64",
        "query: declared with 1 parameters",
        "query: declared with parameter 0 as pointer to 4",
        "scale: declared with parameter 0 as int32",
        "halt",
        "Box: declared with 8 bytes",
        "Box: declared with size at 4, of 4 bytes",
        "RED: declared as 2",
        "LIMIT: declared as",
    ] {
        assert!(errors.contains(expected), "no error names `{expected}`:\n{errors}");
    }
}
