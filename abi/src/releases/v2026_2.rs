//! oneAPI 2026.2.

use super::{Change, Release};

pub(super) const RELEASE: Release = Release {
    name: "2026.2",
    changes: &[
        Change::Remove(&[
            "urKernelSetArgValue",
            "urKernelSetArgLocal",
            "urKernelSetArgPointer",
            "urKernelSetArgSampler",
            "urKernelSetArgMemObj",
            "urEnqueueKernelLaunch",
        ]),
        // This function swaps places with `urEnqueueTimestampRecordingExp`.
        Change::Remove(&["urEnqueueCommandBufferExp"]),
        Change::Insert { table: "EnqueueExp", at: 6, functions: &["urEnqueueCommandBufferExp"] },
        Change::Insert {
            table: "Kernel",
            at: 9,
            functions: &["urKernelGetSuggestedLocalWorkSizeWithArgs"],
        },
        Change::Insert {
            table: "USMExp",
            at: 10,
            functions: &["urUSMHostAllocUnregisterExp", "urUSMHostAllocRegisterExp"],
        },
        Change::Insert {
            table: "CommandBufferExp",
            at: 5,
            functions: &["urCommandBufferAppendKernelLaunchWithArgsExp"],
        },
        Change::Insert {
            table: "IPCExp",
            at: 4,
            functions: &[
                "urIPCGetPhysMemHandleExp",
                "urIPCPutPhysMemHandleExp",
                "urIPCOpenPhysMemHandleExp",
                "urIPCClosePhysMemHandleExp",
                "urIPCGetEventHandleExp",
                "urIPCPutEventHandleExp",
                "urIPCOpenEventHandleExp",
            ],
        },
        Change::Table { name: "EventExp", after: "Event" },
        Change::Insert { table: "EventExp", at: 0, functions: &["urEventCreateExp"] },
    ],
    old_signatures: &[],
    renumbered_device_queries: &[],
};
