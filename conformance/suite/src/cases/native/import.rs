//! Objects made from the driver's handles.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Buffer, Context, Event, Kernel, Program, Queue};

use crate::outcome::Outcome;
use crate::rig::Rig;

/// The properties of an import, which differ in their type alone.
macro_rules! owned {
    ($type:ident, $stype:ident, $owned:expr) => {
        &$type { stype: $stype, pNext: null_mut(), isNativeHandleOwned: $owned }
    };
}

pub fn queue(rig: &Rig, native: usize, owned: bool) -> Outcome<Queue> {
    // Level Zero has two kinds of native queue, and this says that it is a command list.
    let mut is_list = 1i32;
    let stype = UR_STRUCTURE_TYPE_QUEUE_NATIVE_DESC;
    let mut desc =
        ur_queue_native_desc_t { stype, pNext: null(), pNativeData: (&raw mut is_list).cast() };
    let properties = ur_queue_native_properties_t {
        stype: UR_STRUCTURE_TYPE_QUEUE_NATIVE_PROPERTIES,
        pNext: (&raw mut desc).cast(),
        isNativeHandleOwned: owned,
    };
    rig.create(|out| {
        ur!(
            rig,
            urQueueCreateWithNativeHandle(
                native,
                rig.context.raw(),
                rig.device.raw(),
                &properties,
                out
            )
        )
    })
}

pub fn event(rig: &Rig, native: usize, owned: bool) -> Outcome<Event> {
    let properties =
        owned!(ur_event_native_properties_t, UR_STRUCTURE_TYPE_EVENT_NATIVE_PROPERTIES, owned);
    rig.create(|out| {
        ur!(rig, urEventCreateWithNativeHandle(native, rig.context.raw(), properties, out))
    })
}

pub fn buffer(rig: &Rig, native: usize, owned: bool) -> Outcome<Buffer> {
    let properties =
        owned!(ur_mem_native_properties_t, UR_STRUCTURE_TYPE_MEM_NATIVE_PROPERTIES, owned);
    rig.create(|out| {
        ur!(rig, urMemBufferCreateWithNativeHandle(native, rig.context.raw(), properties, out))
    })
}

pub fn context(rig: &Rig, native: usize, owned: bool) -> Outcome<Context> {
    let (adapter, device) = (rig.adapter().raw(), &rig.device.raw());
    let properties =
        owned!(ur_context_native_properties_t, UR_STRUCTURE_TYPE_CONTEXT_NATIVE_PROPERTIES, owned);
    rig.create(|out| {
        ur!(rig, urContextCreateWithNativeHandle(native, adapter, 1, device, properties, out))
    })
}

pub fn program(rig: &Rig, native: usize, owned: bool) -> Outcome<Program> {
    let properties =
        owned!(ur_program_native_properties_t, UR_STRUCTURE_TYPE_PROGRAM_NATIVE_PROPERTIES, owned);
    rig.create(|out| {
        ur!(rig, urProgramCreateWithNativeHandle(native, rig.context.raw(), properties, out))
    })
}

pub fn kernel(rig: &Rig, program: &Program, native: usize, owned: bool) -> Outcome<Kernel> {
    let (context, program) = (rig.context.raw(), program.raw());
    let properties =
        owned!(ur_kernel_native_properties_t, UR_STRUCTURE_TYPE_KERNEL_NATIVE_PROPERTIES, owned);
    rig.create(|out| {
        ur!(rig, urKernelCreateWithNativeHandle(native, context, program, properties, out))
    })
}
