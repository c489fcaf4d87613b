//! The functions of `ur_api.h` that Urchin does not implement, so that any program links.
//!
//! They read no argument, and in C's calling convention the caller clears its own away. So one
//! signature serves for all, and for every release.

use urchin_abi::*;
use urchin_hal::{Error, Result};

macro_rules! unsupported {
    ($($name:ident)*) => {
        $(
            #[unsafe(no_mangle)]
            #[inline(never)]
            extern "C" fn $name() -> ur_result_t {
                entry!($name, { refuse() })
            }
        )*

        pub fn address(name: &str) -> usize {
            let function = match name {
                $(stringify!($name) => $name,)*
                _ => unnamed,
            };
            function as usize
        }
    };
}

/// For a slot that the latest `ur_api.h` has no name for.
extern "C" fn unnamed() -> ur_result_t {
    guarded!(unnamed, { refuse() })
}

fn refuse() -> Result<()> {
    Err(Error::new(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, "Urchin does not implement this function"))
}

unsupported! {
    urBindlessImagesFreeMappedLinearMemoryExp urBindlessImagesGetImageMemoryHandleTypeSupportExp
    urBindlessImagesGetImageSampledHandleSupportExp
    urBindlessImagesGetImageUnsampledHandleSupportExp urBindlessImagesImageAllocateExp
    urBindlessImagesImageCopyExp urBindlessImagesImageFreeExp urBindlessImagesImageGetInfoExp
    urBindlessImagesImportExternalMemoryExp urBindlessImagesImportExternalSemaphoreExp
    urBindlessImagesMapExternalArrayExp urBindlessImagesMapExternalLinearMemoryExp
    urBindlessImagesMipmapFreeExp urBindlessImagesMipmapGetLevelExp
    urBindlessImagesReleaseExternalMemoryExp urBindlessImagesReleaseExternalSemaphoreExp
    urBindlessImagesSampledImageCreateExp urBindlessImagesSampledImageHandleDestroyExp
    urBindlessImagesSignalExternalSemaphoreExp urBindlessImagesSupportsImportingHandleTypeExp
    urBindlessImagesUnsampledImageCreateExp urBindlessImagesUnsampledImageHandleDestroyExp
    urBindlessImagesWaitExternalSemaphoreExp urEnqueueGraphExp urEnqueueMemImageCopy
    urEnqueueMemImageRead urEnqueueMemImageWrite urEnqueueReadHostPipe urEnqueueWriteHostPipe
    urEventCreateExp urGraphCreateExp urGraphDestroyExp urGraphDumpContentsExp
    urGraphExecutableGraphDestroyExp urGraphExecutableGraphGetNativeHandleExp urGraphGetIdExp
    urGraphGetNativeHandleExp urGraphInstantiateGraphExp urGraphIsEmptyExp
    urGraphSetDestructionCallbackExp urIPCCloseMemHandleExp urIPCClosePhysMemHandleExp
    urIPCGetEventHandleExp urIPCGetMemHandleExp urIPCGetPhysMemHandleExp urIPCOpenEventHandleExp
    urIPCOpenMemHandleExp urIPCOpenPhysMemHandleExp urIPCPutEventHandleExp urIPCPutMemHandleExp
    urIPCPutPhysMemHandleExp urMemImageCreate urMemImageCreateWithNativeHandle urMemImageGetInfo
    urMemoryExportAllocExportableMemoryExp urMemoryExportExportMemoryHandleExp
    urMemoryExportFreeExportableMemoryExp urProgramDynamicLinkExp urQueueBeginCaptureIntoGraphExp
    urQueueBeginGraphCaptureExp urQueueEndGraphCaptureExp urQueueGetGraphExp urSamplerCreate
    urSamplerCreateWithNativeHandle urSamplerGetInfo urSamplerGetNativeHandle urSamplerRelease
    urSamplerRetain urUSMHostAllocRegisterExp urUSMHostAllocUnregisterExp urUSMPitchedAllocExp
}
