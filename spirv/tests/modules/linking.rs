use spirv::LinkageType::{Export, Import, LinkOnceODR};
use spirv::StorageClass::{CrossWorkgroup, Input, Workgroup};
use spirv::{BuiltIn, Decoration, ExecutionMode, LinkageType, Op};
use urchin_spirv::{ErrorKind, Module, Program};

use crate::assembler::{Assembler, INT, PROCEDURE, VOID, text, translate};
use crate::assert_fails;

fn library(kind: LinkageType) -> Module {
    let mut module = Assembler::new();
    let first = module.int(0x0403_0201);
    let counter = module.variable(CrossWorkgroup, INT, Some(first));
    module.link(counter, "counter", kind);
    let reset = module.function(|module, _| module.put(Op::Store, &[counter, first]));
    module.link(reset, "reset", kind);
    module.module()
}

#[test]
fn an_import_fails_only_its_kernels_until_a_module_defines_it() {
    let mut module = Assembler::new();
    let reset = module.value(Op::Function, VOID, &[0, PROCEDURE]);
    module.put(Op::FunctionEnd, &[]);
    module.link(reset, "reset", Import);
    module.kernel("caller", |module, _| _ = module.value(Op::FunctionCall, VOID, &[reset]));
    module.kernel("neighbour", |_, _| {});
    assert_fails(module.translate("caller"), ErrorKind::Link, "\"reset\"");
    assert!(!module.translate("neighbour").unwrap().uses_data);
    assert!(translate(&[module.module(), library(Export)], "caller").unwrap().uses_data);
    assert_fails(module.translate("other"), ErrorKind::NoSuchKernel, "\"other\"");
}

#[test]
fn only_a_link_once_symbol_may_be_defined_twice() {
    assert_fails(Program::link(&[library(Export), library(Export)]), ErrorKind::Link, "twice");
    let program = Program::link(&[LinkOnceODR, Export, LinkOnceODR].map(library)).unwrap();
    assert_eq!(program.data().initial_bytes(0), [1, 2, 3, 4]);
}

#[test]
fn a_global_may_point_into_a_global_of_another_module() {
    let mut module = Assembler::new();
    let zeroed = module.variable(CrossWorkgroup, INT, None);
    module.put(
        Op::Decorate,
        &[&[zeroed, Decoration::HostAccessINTEL as u32, 3][..], &text("shown")].concat(),
    );
    let counter = module.variable(CrossWorkgroup, INT, None);
    module.link(counter, "counter", Import);
    let (pointer, one) = (module.pointer(CrossWorkgroup, INT), module.int(1));
    let past =
        module.value(Op::SpecConstantOp, pointer, &[Op::PtrAccessChain as u32, counter, one]);
    module.variable(CrossWorkgroup, pointer, Some(past));
    let program = Program::link(&[module.module(), library(Export)]).unwrap();
    let data = program.data();
    assert_eq!((data.size, data.alignment), (16, 8));
    assert_eq!(["counter", "shown"].map(|name| data.global(name).unwrap().offset), [8, 12]);
    assert_eq!(data.initial_bytes(0x7000), [12, 0x70, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4]);
}

#[test]
fn a_specialization_constant_sizes_an_array() {
    let mut module = Assembler::new();
    module.put(Op::Decorate, &[100, Decoration::SpecId as u32, 9]);
    module.put(Op::SpecConstant, &[INT, 100, 2]);
    let three = module.int(3);
    let length = module.value(Op::SpecConstantOp, INT, &[Op::IMul as u32, 100, three]);
    let array = module.declare(Op::TypeArray, &[INT, length]);
    let tile = module.variable(Workgroup, array, None);
    module.kernel("k", |module, _| _ = module.value(Op::Load, array, &[tile]));
    let module = module.module();
    let local_memory = |id, value: &[u8]| {
        module
            .specialized([(id, value)])
            .map(|module| translate(&[module], "k").unwrap().local_memory)
    };
    assert_eq!(local_memory(9, &[0, 1, 0, 0]), Ok(256 * 3 * 4));
    assert_eq!(local_memory(8, &[1]), Ok(2 * 3 * 4));
    assert_fails(local_memory(9, &[1; 8]), ErrorKind::Invalid, "4 bytes, not 8");
}

#[test]
fn only_a_kernel_that_cannot_see_its_group_allows_padding() {
    let mut module = Assembler::new();
    for built_in in [BuiltIn::GlobalLinearId, BuiltIn::LocalInvocationIndex] {
        let variable = module.variable(Input, INT, None);
        module.put(Op::Decorate, &[variable, Decoration::BuiltIn as u32, built_in as u32]);
        module.kernel(&format!("{built_in:?}"), |module, _| {
            _ = module.value(Op::Load, INT, &[variable])
        });
    }
    let group = module.int(2);
    module.kernel("barrier", |module, _| module.put(Op::ControlBarrier, &[group; 3]));
    let sized = module.kernel("sized", |_, _| {});
    module.put(Op::ExecutionMode, &[sized, ExecutionMode::LocalSize as u32, 4, 2, 3]);
    let kernels = ["GlobalLinearId", "LocalInvocationIndex", "barrier", "sized"];
    let kernels = kernels.map(|name| module.translate(name).unwrap());
    assert_eq!(kernels.each_ref().map(|kernel| kernel.allows_padding), [true, false, false, false]);
    assert_eq!(kernels[3].required_group_size, Some([4, 2, 3]));
}
