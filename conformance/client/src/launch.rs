//! Kernel launches, through the call that each release has for them.

use std::ffi::c_void;
use std::{mem, ptr};

use urchin_abi::*;

use crate::{Buffer, Error, Graph, Kernel, Queue, Result, SyncPoint, call};

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Value(&'a [u8]),
    Pointer(*const u8),
    Buffer(&'a Buffer),
    /// This many bytes of local memory.
    Local(usize),
}

impl Argument<'_> {
    /// In the form that a launch carries. It points to a value's bytes.
    pub fn at(self, index: u32) -> ur_exp_kernel_arg_properties_t {
        type Value = ur_exp_kernel_arg_value_t;
        let word = size_of::<usize>();
        let (r#type, size, value) = match self {
            Argument::Value(bytes) => {
                (UR_EXP_KERNEL_ARG_TYPE_VALUE, bytes.len(), Value { value: bytes.as_ptr().cast() })
            }
            Argument::Pointer(pointer) => {
                (UR_EXP_KERNEL_ARG_TYPE_POINTER, word, Value { pointer: pointer.cast() })
            }
            Argument::Buffer(buffer) => {
                let flags = UR_MEM_FLAG_READ_WRITE;
                let tuple = ur_exp_kernel_arg_mem_obj_tuple_t { hMem: buffer.raw(), flags };
                (UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ, word, Value { memObjTuple: tuple })
            }
            Argument::Local(size) => {
                (UR_EXP_KERNEL_ARG_TYPE_LOCAL, size, Value { value: ptr::null() })
            }
        };
        let stype = UR_STRUCTURE_TYPE_EXP_KERNEL_ARG_PROPERTIES;
        ur_exp_kernel_arg_properties_t { stype, pNext: ptr::null_mut(), r#type, index, size, value }
    }
}

/// An empty slice is passed as a null pointer. `global` gives the number of dimensions.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub arguments: &'a [Argument<'a>],
    pub global: &'a [usize],
    pub offset: &'a [usize],
    pub group: &'a [usize],
}

/// The options that few launches use.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// Only on a queue, and from 2026.0.
    pub properties: Option<&'a ur_kernel_launch_ext_properties_t>,
    /// Only in a command buffer.
    pub alternatives: &'a [ur_kernel_handle_t],
}

pub(crate) fn or_null<T>(values: &[T]) -> *const T {
    if values.is_empty() { ptr::null() } else { values.as_ptr() }
}

/// Calls a function that only older releases have, or have with this signature.
macro_rules! call_old {
    ($adapter:expr, $function:ident($($argument:expr => $type:ty),*)) => {{
        let name = stringify!($function);
        match $adapter.api().address(name) {
            None => Err(Error::new(name, UR_RESULT_ERROR_UNSUPPORTED_FEATURE, "")),
            Some(address) => {
                type Function = unsafe extern "C" fn($($type),*) -> ur_result_t;
                let function = mem::transmute::<*mut c_void, Function>(address.as_ptr());
                $adapter.check(name, function($($argument),*))
            }
        }
    }};
}

impl<'a> Launch<'a> {
    pub fn new(kernel: &'a Kernel, arguments: &'a [Argument<'a>], global: &'a [usize]) -> Self {
        Self { kernel, arguments, global, offset: &[], group: &[] }
    }

    fn range(&self) -> (u32, *const usize, *const usize, *const usize) {
        (self.global.len() as u32, or_null(self.offset), self.global.as_ptr(), or_null(self.group))
    }

    fn argument_list(&self) -> Vec<ur_exp_kernel_arg_properties_t> {
        self.arguments.iter().zip(0..).map(|(argument, index)| argument.at(index)).collect()
    }

    /// Older releases set the arguments on the kernel, before the launch.
    #[rustfmt::skip]
    fn set_arguments(&self) -> Result {
        type Kernel = ur_kernel_handle_t;
        type Any = *const c_void;
        let (adapter, kernel, none) = (self.kernel.adapter(), self.kernel.raw(), ptr::null());
        // SAFETY: these are the signatures of every release that has the functions.
        self.arguments.iter().zip(0..).try_for_each(|(argument, index)| unsafe {
            match *argument {
                Argument::Value(bytes) => call_old!(adapter, urKernelSetArgValue(
                    kernel => Kernel, index => u32, bytes.len() => usize, none => Any, bytes.as_ptr().cast() => Any)),
                Argument::Pointer(pointer) => call_old!(adapter, urKernelSetArgPointer(
                    kernel => Kernel, index => u32, none => Any, pointer.cast() => Any)),
                Argument::Buffer(buffer) => call_old!(adapter, urKernelSetArgMemObj(
                    kernel => Kernel, index => u32, none => Any, buffer.raw() => ur_mem_handle_t)),
                Argument::Local(size) => call_old!(adapter, urKernelSetArgLocal(
                    kernel => Kernel, index => u32, size => usize, none => Any)),
            }
        })
    }

    #[rustfmt::skip]
    pub(crate) unsafe fn enqueue(
        &self,
        queue: &Queue,
        extras: Extras<'_>,
        count: u32,
        waits: *const ur_event_handle_t,
        event: *mut ur_event_handle_t,
    ) -> Result {
        let (adapter, queue, kernel) = (queue.adapter(), queue.raw(), self.kernel.raw());
        let (dimensions, offset, global, group) = self.range();
        if extras.properties.is_none() && !adapter.api().has("urEnqueueKernelLaunchWithArgsExp") {
            self.set_arguments()?;
            // SAFETY: only 2025.3 lacks the newer call, and this is its signature.
            return unsafe { call_old!(adapter, urEnqueueKernelLaunch(
                queue => ur_queue_handle_t, kernel => ur_kernel_handle_t, dimensions => u32,
                offset => *const usize, global => *const usize, group => *const usize,
                0 => u32, ptr::null() => *const c_void,
                count => u32, waits => *const ur_event_handle_t, event => *mut ur_event_handle_t)) };
        }
        let list = self.argument_list();
        let properties = extras.properties.map_or(ptr::null(), ptr::from_ref);
        // SAFETY: the arrays outlive the call, and the caller vouches for the rest.
        unsafe { call!(adapter, urEnqueueKernelLaunchWithArgsExp(
            queue, kernel, dimensions, offset, global, group, list.len() as u32, or_null(&list),
            properties, count, waits, event)) }
    }

    #[rustfmt::skip]
    pub(crate) unsafe fn append(
        &self,
        graph: &Graph,
        extras: Extras<'_>,
        count: u32,
        after: *const SyncPoint,
        point: *mut SyncPoint,
        handle: *mut ur_exp_command_buffer_command_handle_t,
    ) -> Result {
        let (adapter, graph, kernel) = (graph.adapter(), graph.raw(), self.kernel.raw());
        let (dimensions, offset, global, group) = self.range();
        let (others, other_count) = (or_null(extras.alternatives).cast_mut(), extras.alternatives.len() as u32);
        if !adapter.api().has("urCommandBufferAppendKernelLaunchWithArgsExp") {
            self.set_arguments()?;
            // SAFETY: the arrays outlive the call, and the caller vouches for the rest.
            return unsafe { call!(adapter, urCommandBufferAppendKernelLaunchExp(
                graph, kernel, dimensions, offset, global, group, other_count, others,
                count, after, 0, ptr::null(), point, ptr::null_mut(), handle)) };
        }
        let list = self.argument_list();
        // SAFETY: as above.
        unsafe { call!(adapter, urCommandBufferAppendKernelLaunchWithArgsExp(
            graph, kernel, dimensions, offset, global, group, list.len() as u32, or_null(&list),
            other_count, others, count, after, 0, ptr::null(), point, ptr::null_mut(), handle)) }
    }
}
