//! Every slot of every release's tables is called with null and with minimal arguments.
//!
//! The arguments come from the parameters' types in that release's own `ur_api.h`.

use std::collections::HashMap;

use urchin_abi::releases::Release;
use urchin_abi::*;
use urchin_client::{Allocation, Api, GraphOptions, Kind, Source};
use urchin_testkit::{Header, Sycl, Target, in_child, library};

use crate::rig::Rig;
use crate::{kernels, on_simulations};

/// Stands for the handles that a fixture has, by their types' names.
type Handles = HashMap<&'static str, usize>;

const BLOCK: usize = 4096;
/// Each counted handle's type, and how its functions' names start and end.
const COUNTED: [(&str, &str, &str); 11] = [
    ("ur_adapter_handle_t", "urAdapter", ""),
    ("ur_device_handle_t", "urDevice", ""),
    ("ur_context_handle_t", "urContext", ""),
    ("ur_queue_handle_t", "urQueue", ""),
    ("ur_event_handle_t", "urEvent", ""),
    ("ur_mem_handle_t", "urMem", ""),
    ("ur_usm_pool_handle_t", "urUSMPool", ""),
    ("ur_program_handle_t", "urProgram", ""),
    ("ur_kernel_handle_t", "urKernel", ""),
    ("ur_exp_command_buffer_handle_t", "urCommandBuffer", "Exp"),
    ("ur_sampler_handle_t", "urSampler", ""),
];

on_simulations!(no_slot_crashes, host = Host, opencl = IntelOpenCl);
fn no_slot_crashes(target: Target) {
    let path = library();
    for sycl in Sycl::ALL {
        in_child(
            sycl.0,
            |child| target.select(child),
            || {
                let release = Release::named(sycl.0).unwrap();
                let api = Source::Adapter { path: path.clone(), release }.open().unwrap();
                let header = Header::read(&sycl.ur_header("ur_api.h"));
                let fixture = Fixture::new(api, target);
                let mut successes = 0;
                for name in release.layout().functions() {
                    let code = call(api, name, &[]);
                    assert!(
                        code != UR_RESULT_SUCCESS || name == "urAdapterGet",
                        "{name} takes nulls"
                    );
                    if let Some(types) = header.functions.get(name) {
                        successes += usize::from(fixture.try_function(name, types));
                    }
                }
                // Most calls get past the checks of their arguments, to the backend.
                assert!(successes >= 50, "only {successes} functions ever succeeded");
            },
        );
    }
}

/// Calls a slot as the System V ABI would: integers and pointers in six registers and then on the
/// stack, and structs of three words always on the stack. All further arguments are zero.
fn call(api: &Api, name: &str, arguments: &[Vec<usize>]) -> ur_result_t {
    #[repr(C)]
    struct Stack([usize; 32]);
    type Slot =
        unsafe extern "C" fn(usize, usize, usize, usize, usize, usize, Stack) -> ur_result_t;
    let (mut registers, mut stack) = (Vec::new(), Vec::new());
    for words in arguments {
        if words.len() == 1 && registers.len() < 6 { &mut registers } else { &mut stack }
            .extend(words);
    }
    let word = |words: &[usize], index: usize| words.get(index).copied().unwrap_or(0);
    let [a, b, c, d, e, f] = std::array::from_fn(|index| word(&registers, index));
    let address = api.address(name).unwrap_or_else(|| panic!("the slot of {name} is null"));
    // SAFETY: the caller removes the arguments, so a function may take fewer. Each that it takes
    // is null, or valid for its type.
    let code = unsafe {
        let stack = Stack(std::array::from_fn(|index| word(&stack, index)));
        std::mem::transmute::<*mut libc::c_void, Slot>(address.as_ptr())(a, b, c, d, e, f, stack)
    };
    assert_ne!(code, UR_RESULT_ERROR_UNKNOWN, "{name} panicked with {arguments:x?}");
    code
}

/// One live handle of each kind that the backend has.
struct Fixture {
    handles: Handles,
    _owners: Vec<Box<dyn Send>>,
    /// A block for each parameter to point to. It is USM, so that it serves any pointer.
    blocks: Allocation,
    rig: Rig,
}

impl Fixture {
    fn new(api: &'static Api, target: Target) -> Self {
        let rig = Rig::on(crate::rig::device(api));
        let (buffer, event) = (rig.context.buffer(64).unwrap(), rig.queue.marker(&[]).unwrap());
        let mut handles = Handles::from([
            ("ur_adapter_handle_t", rig.device.adapter().raw() as usize),
            ("ur_platform_handle_t", rig.device.platform().unwrap().raw() as usize),
            ("ur_device_handle_t", rig.device.raw() as usize),
            ("ur_context_handle_t", rig.context.raw() as usize),
            ("ur_queue_handle_t", rig.queue.raw() as usize),
            ("ur_event_handle_t", event.raw() as usize),
            ("ur_mem_handle_t", buffer.raw() as usize),
        ]);
        let mut owners: Vec<Box<dyn Send>> = vec![Box::new((buffer, event))];
        if let Some(image) = kernels::image(target) {
            let program = kernels::build(&rig.context, &rig.device, &image).unwrap();
            let kernel = program.kernel(c"scale").unwrap();
            handles.insert("ur_program_handle_t", program.raw() as usize);
            handles.insert("ur_kernel_handle_t", kernel.raw() as usize);
            owners.push(Box::new((program, kernel)));
        }
        Self { handles, _owners: owners, blocks: rig.allocate(Kind::Host, 32 * BLOCK), rig }
    }

    /// Tries it with nothing but handles, with the least that could work, and with each argument
    /// of that zeroed in turn. Says whether any call succeeded.
    fn try_function(&self, name: &str, types: &[String]) -> bool {
        let only_handles = self.try_call(name, types, |index| types[index].ends_with("_handle_t"));
        let outcomes =
            (0..=types.len()).map(|zeroed| self.try_call(name, types, |index| index != zeroed));
        outcomes.fold(only_handles, |any, succeeded| any | succeeded)
    }

    fn try_call(&self, name: &str, types: &[String], is_given: impl Fn(usize) -> bool) -> bool {
        let (api, Rig { context, device, queue }) = (self.rig.context.api(), &self.rig);
        let options = GraphOptions { in_order: false, updatable: false };
        let graph = context.graph(device, options).unwrap();
        if name == "urEnqueueCommandBufferExp" {
            graph.finalize().unwrap();
        }
        let mut handles = self.handles.clone();
        handles.insert("ur_exp_command_buffer_handle_t", graph.raw() as usize);

        let arguments = types.iter().enumerate().map(|(index, kind)| {
            let words = self.minimal(kind, index, &handles);
            if is_given(index) { words } else { vec![0; words.len()] }
        });
        let arguments: Vec<_> = arguments.collect();
        let count = |kind: &str, change: &str, handle: usize| {
            let counted = COUNTED.iter().find(|(counted, ..)| *counted == kind);
            counted.map(|(_, start, end)| {
                call(api, &format!("{start}{change}{end}"), &[vec![handle]])
            });
        };
        let counts =
            |change| COUNTED.iter().any(|(_, start, end)| name == format!("{start}{change}{end}"));
        if counts("Release") {
            count(&types[0], "Retain", arguments[0][0]);
        }
        let succeeded = call(api, name, &arguments) == UR_RESULT_SUCCESS;
        if counts("Retain") {
            count(&types[0], "Release", arguments[0][0]);
        }
        queue.finish().unwrap_or_else(|error| panic!("after {name}{arguments:x?}: {error}"));
        // A handle that the call wrote is new, and ours.
        for (index, kind) in types.iter().enumerate() {
            let Some(kind) = kind.strip_suffix(" *") else { continue };
            // SAFETY: the block is ours, and no work is in flight.
            let written = unsafe { self.block(index).read() };
            if written != 0 && handles.get(kind) != Some(&written) {
                count(kind, "Release", written);
            }
        }
        succeeded
    }

    /// A parameter's block. It is never at the allocation's start, which a call could free.
    fn block(&self, index: usize) -> *mut usize {
        self.blocks.at((index + 1) * BLOCK).cast()
    }

    /// A handle, an array of one, a pointer to zeros, a callback that does nothing, or 1.
    fn minimal(&self, kind: &str, index: usize, handles: &Handles) -> Vec<usize> {
        extern "C" fn ignore() {}
        let (block, bare) = (self.block(index), kind.trim_start_matches("const "));
        // SAFETY: the block is ours, and no work is in flight.
        let set = |first: usize| unsafe {
            block.cast::<u8>().write_bytes(0, BLOCK);
            block.write(first);
            vec![block as usize]
        };
        match bare.strip_suffix(" *") {
            Some("char") => set(usize::from_le_bytes(*b"scale\0\0\0")),
            Some("size_t") => set(1),
            Some(element) => set(handles.get(element).copied().unwrap_or(0)),
            None if bare.starts_with("ur_rect_") => vec![usize::from(bare.contains("region")); 3],
            None if bare.ends_with("_handle_t") => vec![handles.get(bare).copied().unwrap_or(0)],
            None if ["_callback_t", "_function_t", "_deleter_t"]
                .iter()
                .any(|end| bare.ends_with(end)) =>
            {
                vec![ignore as *const () as usize]
            }
            None => vec![1],
        }
    }
}
