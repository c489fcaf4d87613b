//! The functions of `ur_api.h` that Urchin does not implement, so that any program links.
//!
//! They read no argument, and in C's calling convention the caller clears its own away. So one
//! signature serves for all, and for every release.

use urchin_abi::*;
use urchin_hal::Error;

macro_rules! unsupported {
    ($($feature:literal: $($name:ident)*;)*) => {
        $($(
            #[unsafe(no_mangle)]
            #[inline(never)]
            extern "C" fn $name() -> ur_result_t {
                entry!($name, { Err(Error::unsupported($feature)) })
            }
        )*)*

        pub fn address(name: &str) -> usize {
            let function = match name {
                $($(stringify!($name) => $name,)*)*
                _ => unnamed,
            };
            function as usize
        }
    };
}

/// For a slot that the latest `ur_api.h` has no name for.
extern "C" fn unnamed() -> ur_result_t {
    guarded!(unnamed, { Err(Error::unsupported("functions that the spec has since dropped")) })
}

unsupported! {
    "host pipes":
        urEnqueueReadHostPipe urEnqueueWriteHostPipe;
    "capture of a queue into a graph":
        urEnqueueGraphExp urGraphCreateExp urGraphDestroyExp urGraphDumpContentsExp
        urGraphExecutableGraphDestroyExp urGraphExecutableGraphGetNativeHandleExp urGraphGetIdExp
        urGraphGetNativeHandleExp urGraphInstantiateGraphExp urGraphIsEmptyExp
        urGraphSetDestructionCallbackExp urQueueBeginCaptureIntoGraphExp urQueueBeginGraphCaptureExp
        urQueueEndGraphCaptureExp urQueueGetGraphExp;
    "reusable events":
        urEventCreateExp;
    "IPC of events":
        urIPCGetEventHandleExp urIPCOpenEventHandleExp urIPCPutEventHandleExp;
    "IPC of physical memory":
        urIPCClosePhysMemHandleExp urIPCGetPhysMemHandleExp urIPCOpenPhysMemHandleExp
        urIPCPutPhysMemHandleExp;
    "export of memory to other APIs":
        urMemoryExportAllocExportableMemoryExp urMemoryExportExportMemoryHandleExp
        urMemoryExportFreeExportableMemoryExp;
    "dynamic linking of programs":
        urProgramDynamicLinkExp;
}
