use spirv::StorageClass::{CrossWorkgroup, Function, UniformConstant};
use spirv::{LinkageType, Op, OpenclStd100Op};
use urchin_spirv::ErrorKind::{Invalid, TooLarge, Unsupported};
use urchin_spirv::{Module, limits};

use crate::assembler::{Assembler, INT, TRUE, VOID, text, translate};
use crate::assert_fails;

#[test]
fn what_is_lacking_is_named_and_fails_only_its_kernel() {
    let mut module = Assembler::new();
    let image = module.declare(Op::TypeImage, &[VOID, 1, 0, 0, 0, 0, 0]);
    module.kernel("image", |module, _| _ = module.value(Op::Undef, image, &[]));
    module
        .kernel("call", |module, _| _ = module.value(Op::FunctionPointerCallINTEL, VOID, &[TRUE]));
    module.kernel("recursive", |module, own| _ = module.value(Op::FunctionCall, VOID, &[own]));
    module.kernel("neighbour", |_, _| {});
    assert_fails(module.translate("image"), Unsupported, "OpTypeImage");
    assert_fails(module.translate("call"), Unsupported, "OpFunctionPointerCallINTEL");
    assert_fails(module.translate("recursive"), Unsupported, "recursive OpFunctionCall");
    module.translate("neighbour").unwrap();
}

#[test]
fn either_byte_order_is_read_and_no_truncation_gives_the_kernel() {
    let mut module = Assembler::new();
    module.kernel("kernel", |_, _| {});
    let bytes = module.bytes();
    let source = |bytes: &[u8]| {
        Module::read(bytes)
            .and_then(|read| translate(&[read], "kernel"))
            .map(|kernel| kernel.source)
    };
    let swapped = Vec::from_iter(bytes.chunks(4).flat_map(|word| word.iter().rev()).copied());
    assert_eq!(source(&swapped).unwrap(), source(&bytes).unwrap());
    assert!((0..bytes.len()).all(|length| source(&bytes[..length]).is_err()));
}

#[test]
fn an_oversized_module_is_refused_unread() {
    let mut bytes = vec![0; limits::MODULE_BYTES + 4];
    bytes[..4].copy_from_slice(&spirv::MAGIC_NUMBER.to_le_bytes());
    assert_fails(Module::read(&bytes), TooLarge, "limit");
}

#[test]
fn names_and_formats_stay_text() {
    const TEXT: &str = "\");\n#include </etc/passwd> spv_trap ??/ */";
    let mut module = Assembler::new();
    let set = module.declare(Op::ExtInstImport, &text("OpenCL.std"));
    let parts = Vec::from_iter(text(TEXT).into_iter().map(|word| module.int(word)));
    let length = module.int(parts.len() as u32);
    let array = module.declare(Op::TypeArray, &[INT, length]);
    let contents = module.value(Op::ConstantComposite, array, &parts);
    let format = module.variable(UniformConstant, array, Some(contents));
    module.link(format, TEXT, LinkageType::Export);
    let kernel = module.kernel(TEXT, |module, _| {
        module.value(Op::ExtInst, INT, &[set, OpenclStd100Op::printf as u32, format]);
    });
    module.put(Op::Name, &[&[kernel][..], &text(TEXT)].concat());
    let source = module.translate(TEXT).unwrap().source;
    assert_eq!(source.matches("passwd").count(), 1);
    assert!(source.contains(r#"("\042\051\073\012\043include \074\057etc\057passwd\076 spv\137trap \077\077\057 \052\057");"#));
}

/// A global whose type and value are pairs of pairs, `depth` deep.
fn doubling(
    depth: u32,
    parts: usize,
    leaf: impl FnOnce(&mut Assembler) -> (u32, u32),
) -> Assembler {
    let mut module = Assembler::new();
    let (mut ty, mut value) = leaf(&mut module);
    for _ in 0..depth {
        ty = module.declare(Op::TypeStruct, &vec![ty; parts]);
        value = module.value(Op::ConstantComposite, ty, &vec![value; parts]);
    }
    let global = module.variable(CrossWorkgroup, ty, Some(value));
    module.kernel("global", |module, _| module.put(Op::CopyMemory, &[global, global]));
    module.kernel("value", |module, _| _ = module.value(Op::CopyObject, ty, &[value]));
    module
}

#[test]
fn types_and_constants_cannot_grow_without_bound() {
    let number = |module: &mut Assembler| (INT, module.int(1));
    assert_fails(doubling(100_000, 1, number).translate("value"), TooLarge, "nest");
    assert_fails(doubling(64, 2, number).translate("value"), TooLarge, "bytes");
    let empty = |module: &mut Assembler| {
        let ty = module.declare(Op::TypeStruct, &[]);
        (ty, module.value(Op::ConstantComposite, ty, &[]))
    };
    let nothing = doubling(200, 2, empty);
    nothing.translate("global").unwrap();
    nothing.translate("value").unwrap();
    let sparse = |module: &mut Assembler| {
        let length = module.int(1 << 20);
        let gap = module.declare(Op::TypeArray, &[INT, length]);
        let (ty, zeros) =
            (module.declare(Op::TypeStruct, &[gap, INT]), module.value(Op::ConstantNull, gap, &[]));
        (ty, module.value(Op::ConstantComposite, ty, &[zeros, length]))
    };
    assert_fails(doubling(15, 2, sparse).translate("global"), TooLarge, "initializers");
}

#[test]
fn a_variable_too_large_for_any_stack_is_refused() {
    let mut module = Assembler::new();
    let length = module.int(u32::MAX);
    let array = module.declare(Op::TypeArray, &[INT, length]);
    let pointer = module.pointer(Function, array);
    module.kernel("k", |module, _| _ = module.value(Op::Variable, pointer, &[Function as u32]));
    assert_fails(module.translate("k"), TooLarge, "variables");
}

#[test]
fn long_chains_of_calls_and_blocks_need_no_deep_stack() {
    let mut module = Assembler::new();
    let mut callee = module.function(|module, _| {
        for _ in 0..50_000 {
            let next = module.id();
            module.put(Op::Branch, &[next]);
            module.put(Op::Label, &[next]);
        }
    });
    for _ in 0..50_000 {
        callee = module.function(|module, _| _ = module.value(Op::FunctionCall, VOID, &[callee]));
    }
    module.kernel("k", |module, _| _ = module.value(Op::FunctionCall, VOID, &[callee]));
    assert!(module.translate("k").unwrap().source.contains("f50001(k);"));
}

#[test]
fn loops_cannot_nest_without_bound() {
    let mut module = Assembler::new();
    module.kernel("k", |module, _| {
        let headers = Vec::from_iter((0..10_000).map(|_| module.id()));
        for &header in &headers {
            module.put(Op::Branch, &[header]);
            module.put(Op::Label, &[header]);
        }
        for &header in headers.iter().rev() {
            let after = module.id();
            module.put(Op::BranchConditional, &[TRUE, header, after]);
            module.put(Op::Label, &[after]);
        }
    });
    assert_fails(module.translate("k"), TooLarge, "loops nest");
}

#[test]
fn an_id_that_is_not_defined_is_named() {
    let mut module = Assembler::new();
    module.kernel("k", |module, _| _ = module.value(Op::IAdd, INT, &[777, 777]));
    assert_fails(module.translate("k"), Invalid, "%777");
}
