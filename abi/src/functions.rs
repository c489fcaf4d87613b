//! The signatures of UR's functions, as oneAPI 2026.2 has them.

/// Calls `$each!` once with `name(argument: Type, …);` for every function of the areas that
/// Urchin serves. All return `ur_result_t`. The caller imports the types, `c_void` and `c_char`.
#[macro_export]
macro_rules! for_each_function {
    ($each:ident) => {
        $each! {
            urLoaderConfigCreate(phLoaderConfig: *mut ur_loader_config_handle_t);
            urLoaderConfigRetain(hLoaderConfig: ur_loader_config_handle_t);
            urLoaderConfigRelease(hLoaderConfig: ur_loader_config_handle_t);
            urLoaderConfigGetInfo(hLoaderConfig: ur_loader_config_handle_t,
                propName: ur_loader_config_info_t, propSize: usize, pPropValue: *mut c_void,
                pPropSizeRet: *mut usize);
            urLoaderConfigEnableLayer(hLoaderConfig: ur_loader_config_handle_t,
                pLayerName: *const c_char);
            urLoaderConfigSetCodeLocationCallback(hLoaderConfig: ur_loader_config_handle_t,
                pfnCodeloc: ur_code_location_callback_t, pUserData: *mut c_void);
            urLoaderConfigSetMockingEnabled(hLoaderConfig: ur_loader_config_handle_t,
                enable: ur_bool_t);
            urLoaderInit(device_flags: ur_device_init_flags_t,
                hLoaderConfig: ur_loader_config_handle_t);
            urLoaderTearDown();
            urAdapterGet(NumEntries: u32, phAdapters: *mut ur_adapter_handle_t,
                pNumAdapters: *mut u32);
            urAdapterRelease(hAdapter: ur_adapter_handle_t);
            urAdapterRetain(hAdapter: ur_adapter_handle_t);
            urAdapterGetLastError(hAdapter: ur_adapter_handle_t, ppMessage: *mut *const c_char,
                pError: *mut i32);
            urAdapterGetInfo(hAdapter: ur_adapter_handle_t, propName: ur_adapter_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urAdapterSetLoggerCallback(hAdapter: ur_adapter_handle_t,
                pfnLoggerCallback: ur_logger_callback_t, pUserData: *mut c_void,
                level: ur_logger_level_t);
            urAdapterSetLoggerCallbackLevel(hAdapter: ur_adapter_handle_t,
                level: ur_logger_level_t);
            urPlatformGet(hAdapter: ur_adapter_handle_t, NumEntries: u32,
                phPlatforms: *mut ur_platform_handle_t, pNumPlatforms: *mut u32);
            urPlatformGetInfo(hPlatform: ur_platform_handle_t, propName: ur_platform_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urPlatformGetApiVersion(hPlatform: ur_platform_handle_t,
                pVersion: *mut ur_api_version_t);
            urPlatformGetNativeHandle(hPlatform: ur_platform_handle_t,
                phNativePlatform: *mut ur_native_handle_t);
            urPlatformCreateWithNativeHandle(hNativePlatform: ur_native_handle_t,
                hAdapter: ur_adapter_handle_t,
                pProperties: *const ur_platform_native_properties_t,
                phPlatform: *mut ur_platform_handle_t);
            urPlatformGetBackendOption(hPlatform: ur_platform_handle_t,
                pFrontendOption: *const c_char, ppPlatformOption: *mut *const c_char);
            urDeviceGet(hPlatform: ur_platform_handle_t, DeviceType: ur_device_type_t,
                NumEntries: u32, phDevices: *mut ur_device_handle_t, pNumDevices: *mut u32);
            urDeviceGetSelected(hPlatform: ur_platform_handle_t, DeviceType: ur_device_type_t,
                NumEntries: u32, phDevices: *mut ur_device_handle_t, pNumDevices: *mut u32);
            urDeviceGetInfo(hDevice: ur_device_handle_t, propName: ur_device_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urDeviceRetain(hDevice: ur_device_handle_t);
            urDeviceRelease(hDevice: ur_device_handle_t);
            urDevicePartition(hDevice: ur_device_handle_t,
                pProperties: *const ur_device_partition_properties_t, NumDevices: u32,
                phSubDevices: *mut ur_device_handle_t, pNumDevicesRet: *mut u32);
            urDeviceSelectBinary(hDevice: ur_device_handle_t,
                pBinaries: *const ur_device_binary_t, NumBinaries: u32, pSelectedBinary: *mut u32);
            urDeviceGetNativeHandle(hDevice: ur_device_handle_t,
                phNativeDevice: *mut ur_native_handle_t);
            urDeviceCreateWithNativeHandle(hNativeDevice: ur_native_handle_t,
                hAdapter: ur_adapter_handle_t,
                pProperties: *const ur_device_native_properties_t,
                phDevice: *mut ur_device_handle_t);
            urDeviceGetGlobalTimestamps(hDevice: ur_device_handle_t, pDeviceTimestamp: *mut u64,
                pHostTimestamp: *mut u64);
            urContextCreate(DeviceCount: u32, phDevices: *const ur_device_handle_t,
                pProperties: *const ur_context_properties_t, phContext: *mut ur_context_handle_t);
            urContextRetain(hContext: ur_context_handle_t);
            urContextRelease(hContext: ur_context_handle_t);
            urContextGetInfo(hContext: ur_context_handle_t, propName: ur_context_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urContextGetNativeHandle(hContext: ur_context_handle_t,
                phNativeContext: *mut ur_native_handle_t);
            urContextCreateWithNativeHandle(hNativeContext: ur_native_handle_t,
                hAdapter: ur_adapter_handle_t, numDevices: u32,
                phDevices: *const ur_device_handle_t,
                pProperties: *const ur_context_native_properties_t,
                phContext: *mut ur_context_handle_t);
            urContextSetExtendedDeleter(hContext: ur_context_handle_t,
                pfnDeleter: ur_context_extended_deleter_t, pUserData: *mut c_void);
            urMemBufferCreate(hContext: ur_context_handle_t, flags: ur_mem_flags_t, size: usize,
                pProperties: *const ur_buffer_properties_t, phBuffer: *mut ur_mem_handle_t);
            urMemRetain(hMem: ur_mem_handle_t);
            urMemRelease(hMem: ur_mem_handle_t);
            urMemBufferPartition(hBuffer: ur_mem_handle_t, flags: ur_mem_flags_t,
                bufferCreateType: ur_buffer_create_type_t, pRegion: *const ur_buffer_region_t,
                phMem: *mut ur_mem_handle_t);
            urMemGetNativeHandle(hMem: ur_mem_handle_t, hDevice: ur_device_handle_t,
                phNativeMem: *mut ur_native_handle_t);
            urMemBufferCreateWithNativeHandle(hNativeMem: ur_native_handle_t,
                hContext: ur_context_handle_t, pProperties: *const ur_mem_native_properties_t,
                phMem: *mut ur_mem_handle_t);
            urMemGetInfo(hMemory: ur_mem_handle_t, propName: ur_mem_info_t, propSize: usize,
                pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urMemImageCreate(hContext: ur_context_handle_t, flags: ur_mem_flags_t,
                pImageFormat: *const ur_image_format_t, pImageDesc: *const ur_image_desc_t,
                pHost: *mut c_void, phMem: *mut ur_mem_handle_t);
            urMemImageCreateWithNativeHandle(hNativeMem: ur_native_handle_t,
                hContext: ur_context_handle_t, pImageFormat: *const ur_image_format_t,
                pImageDesc: *const ur_image_desc_t, pProperties: *const ur_mem_native_properties_t,
                phMem: *mut ur_mem_handle_t);
            urMemImageGetInfo(hMemory: ur_mem_handle_t, propName: ur_image_info_t, propSize: usize,
                pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urSamplerCreate(hContext: ur_context_handle_t, pDesc: *const ur_sampler_desc_t,
                phSampler: *mut ur_sampler_handle_t);
            urSamplerRetain(hSampler: ur_sampler_handle_t);
            urSamplerRelease(hSampler: ur_sampler_handle_t);
            urSamplerGetInfo(hSampler: ur_sampler_handle_t, propName: ur_sampler_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urSamplerGetNativeHandle(hSampler: ur_sampler_handle_t,
                phNativeSampler: *mut ur_native_handle_t);
            urSamplerCreateWithNativeHandle(hNativeSampler: ur_native_handle_t,
                hContext: ur_context_handle_t, pProperties: *const ur_sampler_native_properties_t,
                phSampler: *mut ur_sampler_handle_t);
            urEnqueueMemImageRead(hQueue: ur_queue_handle_t, hImage: ur_mem_handle_t,
                blockingRead: bool, origin: ur_rect_offset_t, region: ur_rect_region_t,
                rowPitch: usize, slicePitch: usize, pDst: *mut c_void, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueMemImageWrite(hQueue: ur_queue_handle_t, hImage: ur_mem_handle_t,
                blockingWrite: bool, origin: ur_rect_offset_t, region: ur_rect_region_t,
                rowPitch: usize, slicePitch: usize, pSrc: *mut c_void, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueMemImageCopy(hQueue: ur_queue_handle_t, hImageSrc: ur_mem_handle_t,
                hImageDst: ur_mem_handle_t, srcOrigin: ur_rect_offset_t,
                dstOrigin: ur_rect_offset_t, region: ur_rect_region_t, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urUSMPitchedAllocExp(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                pUSMDesc: *const ur_usm_desc_t, pool: ur_usm_pool_handle_t, widthInBytes: usize,
                height: usize, elementSizeBytes: usize, ppMem: *mut *mut c_void,
                pResultPitch: *mut usize);
            urBindlessImagesUnsampledImageHandleDestroyExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, hImage: ur_exp_image_native_handle_t);
            urBindlessImagesSampledImageHandleDestroyExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, hImage: ur_exp_image_native_handle_t);
            urBindlessImagesImageAllocateExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, pImageFormat: *const ur_image_format_t,
                pImageDesc: *const ur_image_desc_t,
                phImageMem: *mut ur_exp_image_mem_native_handle_t);
            urBindlessImagesImageFreeExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, hImageMem: ur_exp_image_mem_native_handle_t);
            urBindlessImagesUnsampledImageCreateExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, hImageMem: ur_exp_image_mem_native_handle_t,
                pImageFormat: *const ur_image_format_t, pImageDesc: *const ur_image_desc_t,
                phImage: *mut ur_exp_image_native_handle_t);
            urBindlessImagesSampledImageCreateExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, hImageMem: ur_exp_image_mem_native_handle_t,
                pImageFormat: *const ur_image_format_t, pImageDesc: *const ur_image_desc_t,
                pSamplerDesc: *const ur_sampler_desc_t, phImage: *mut ur_exp_image_native_handle_t);
            urBindlessImagesImageCopyExp(hQueue: ur_queue_handle_t, pSrc: *const c_void,
                pDst: *mut c_void, pSrcImageDesc: *const ur_image_desc_t,
                pDstImageDesc: *const ur_image_desc_t, pSrcImageFormat: *const ur_image_format_t,
                pDstImageFormat: *const ur_image_format_t,
                pCopyRegion: *mut ur_exp_image_copy_region_t,
                imageCopyFlags: ur_exp_image_copy_flags_t,
                imageCopyInputTypes: ur_exp_image_copy_input_types_t, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urBindlessImagesImageGetInfoExp(hContext: ur_context_handle_t,
                hImageMem: ur_exp_image_mem_native_handle_t, propName: ur_image_info_t,
                pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urBindlessImagesGetImageMemoryHandleTypeSupportExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, pImageDesc: *const ur_image_desc_t,
                pImageFormat: *const ur_image_format_t, imageMemHandleType: ur_exp_image_mem_type_t,
                pSupportedRet: *mut ur_bool_t);
            urBindlessImagesGetImageUnsampledHandleSupportExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, pImageDesc: *const ur_image_desc_t,
                pImageFormat: *const ur_image_format_t, imageMemHandleType: ur_exp_image_mem_type_t,
                pSupportedRet: *mut ur_bool_t);
            urBindlessImagesGetImageSampledHandleSupportExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, pImageDesc: *const ur_image_desc_t,
                pImageFormat: *const ur_image_format_t, imageMemHandleType: ur_exp_image_mem_type_t,
                pSupportedRet: *mut ur_bool_t);
            urBindlessImagesMipmapGetLevelExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, hImageMem: ur_exp_image_mem_native_handle_t,
                mipmapLevel: u32, phImageMem: *mut ur_exp_image_mem_native_handle_t);
            urBindlessImagesMipmapFreeExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, hMem: ur_exp_image_mem_native_handle_t);
            urBindlessImagesImportExternalMemoryExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, size: usize, memHandleType: ur_exp_external_mem_type_t,
                pExternalMemDesc: *mut ur_exp_external_mem_desc_t,
                phExternalMem: *mut ur_exp_external_mem_handle_t);
            urBindlessImagesMapExternalArrayExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, pImageFormat: *const ur_image_format_t,
                pImageDesc: *const ur_image_desc_t, hExternalMem: ur_exp_external_mem_handle_t,
                phImageMem: *mut ur_exp_image_mem_native_handle_t);
            urBindlessImagesMapExternalLinearMemoryExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, offset: u64, size: u64,
                hExternalMem: ur_exp_external_mem_handle_t, ppRetMem: *mut *mut c_void);
            urBindlessImagesReleaseExternalMemoryExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, hExternalMem: ur_exp_external_mem_handle_t);
            urBindlessImagesFreeMappedLinearMemoryExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, pMem: *mut c_void);
            urBindlessImagesSupportsImportingHandleTypeExp(hDevice: ur_device_handle_t,
                memHandleType: ur_exp_external_mem_type_t, pSupportedRet: *mut ur_bool_t);
            urBindlessImagesImportExternalSemaphoreExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, semHandleType: ur_exp_external_semaphore_type_t,
                pExternalSemaphoreDesc: *mut ur_exp_external_semaphore_desc_t,
                phExternalSemaphore: *mut ur_exp_external_semaphore_handle_t);
            urBindlessImagesReleaseExternalSemaphoreExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t,
                hExternalSemaphore: ur_exp_external_semaphore_handle_t);
            urBindlessImagesWaitExternalSemaphoreExp(hQueue: ur_queue_handle_t,
                hSemaphore: ur_exp_external_semaphore_handle_t, hasWaitValue: bool, waitValue: u64,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
            urBindlessImagesSignalExternalSemaphoreExp(hQueue: ur_queue_handle_t,
                hSemaphore: ur_exp_external_semaphore_handle_t, hasSignalValue: bool,
                signalValue: u64, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urUSMHostAlloc(hContext: ur_context_handle_t, pUSMDesc: *const ur_usm_desc_t,
                pool: ur_usm_pool_handle_t, size: usize, ppMem: *mut *mut c_void);
            urUSMDeviceAlloc(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                pUSMDesc: *const ur_usm_desc_t, pool: ur_usm_pool_handle_t, size: usize,
                ppMem: *mut *mut c_void);
            urUSMSharedAlloc(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                pUSMDesc: *const ur_usm_desc_t, pool: ur_usm_pool_handle_t, size: usize,
                ppMem: *mut *mut c_void);
            urUSMFree(hContext: ur_context_handle_t, pMem: *mut c_void);
            urUSMGetMemAllocInfo(hContext: ur_context_handle_t, pMem: *const c_void,
                propName: ur_usm_alloc_info_t, propSize: usize, pPropValue: *mut c_void,
                pPropSizeRet: *mut usize);
            urUSMPoolCreate(hContext: ur_context_handle_t, pPoolDesc: *mut ur_usm_pool_desc_t,
                ppPool: *mut ur_usm_pool_handle_t);
            urUSMPoolCreateExp(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                pPoolDesc: *mut ur_usm_pool_desc_t, pPool: *mut ur_usm_pool_handle_t);
            urUSMPoolDestroyExp(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                hPool: ur_usm_pool_handle_t);
            urUSMPoolGetDefaultDevicePoolExp(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, pPool: *mut ur_usm_pool_handle_t);
            urUSMPoolGetDevicePoolExp(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                pPool: *mut ur_usm_pool_handle_t);
            urUSMPoolSetDevicePoolExp(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                hPool: ur_usm_pool_handle_t);
            urUSMPoolTrimToExp(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                hPool: ur_usm_pool_handle_t, minBytesToKeep: usize);
            urUSMPoolGetInfoExp(hPool: ur_usm_pool_handle_t, propName: ur_usm_pool_info_t,
                pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urUSMPoolSetInfoExp(hPool: ur_usm_pool_handle_t, propName: ur_usm_pool_info_t,
                pPropValue: *mut c_void, propSize: usize);
            urEnqueueUSMDeviceAllocExp(hQueue: ur_queue_handle_t, pPool: ur_usm_pool_handle_t,
                size: usize, pProperties: *const ur_exp_async_usm_alloc_properties_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                ppMem: *mut *mut c_void, phEvent: *mut ur_event_handle_t);
            urEnqueueUSMSharedAllocExp(hQueue: ur_queue_handle_t, pPool: ur_usm_pool_handle_t,
                size: usize, pProperties: *const ur_exp_async_usm_alloc_properties_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                ppMem: *mut *mut c_void, phEvent: *mut ur_event_handle_t);
            urEnqueueUSMHostAllocExp(hQueue: ur_queue_handle_t, pPool: ur_usm_pool_handle_t,
                size: usize, pProperties: *const ur_exp_async_usm_alloc_properties_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                ppMem: *mut *mut c_void, phEvent: *mut ur_event_handle_t);
            urEnqueueUSMFreeExp(hQueue: ur_queue_handle_t, pPool: ur_usm_pool_handle_t,
                pMem: *mut c_void, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urUSMPoolRetain(pPool: ur_usm_pool_handle_t);
            urUSMPoolRelease(pPool: ur_usm_pool_handle_t);
            urUSMPoolGetInfo(hPool: ur_usm_pool_handle_t, propName: ur_usm_pool_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urProgramCreateWithIL(hContext: ur_context_handle_t, pIL: *const c_void,
                length: usize, pProperties: *const ur_program_properties_t,
                phProgram: *mut ur_program_handle_t);
            urProgramCreateWithBinary(hContext: ur_context_handle_t, numDevices: u32,
                phDevices: *mut ur_device_handle_t, pLengths: *mut usize,
                ppBinaries: *mut *const u8, pProperties: *const ur_program_properties_t,
                phProgram: *mut ur_program_handle_t);
            urProgramBuild(hContext: ur_context_handle_t, hProgram: ur_program_handle_t,
                pOptions: *const c_char);
            urProgramCompile(hContext: ur_context_handle_t, hProgram: ur_program_handle_t,
                pOptions: *const c_char);
            urProgramLink(hContext: ur_context_handle_t, count: u32,
                phPrograms: *const ur_program_handle_t, pOptions: *const c_char,
                phProgram: *mut ur_program_handle_t);
            urProgramRetain(hProgram: ur_program_handle_t);
            urProgramRelease(hProgram: ur_program_handle_t);
            urProgramGetFunctionPointer(hDevice: ur_device_handle_t,
                hProgram: ur_program_handle_t, pFunctionName: *const c_char,
                ppFunctionPointer: *mut *mut c_void);
            urProgramGetGlobalVariablePointer(hDevice: ur_device_handle_t,
                hProgram: ur_program_handle_t, pGlobalVariableName: *const c_char,
                pGlobalVariableSizeRet: *mut usize, ppGlobalVariablePointerRet: *mut *mut c_void);
            urProgramGetInfo(hProgram: ur_program_handle_t, propName: ur_program_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urProgramGetBuildInfo(hProgram: ur_program_handle_t, hDevice: ur_device_handle_t,
                propName: ur_program_build_info_t, propSize: usize, pPropValue: *mut c_void,
                pPropSizeRet: *mut usize);
            urProgramSetSpecializationConstants(hProgram: ur_program_handle_t, count: u32,
                pSpecConstants: *const ur_specialization_constant_info_t);
            urProgramGetNativeHandle(hProgram: ur_program_handle_t,
                phNativeProgram: *mut ur_native_handle_t);
            urProgramCreateWithNativeHandle(hNativeProgram: ur_native_handle_t,
                hContext: ur_context_handle_t,
                pProperties: *const ur_program_native_properties_t,
                phProgram: *mut ur_program_handle_t);
            urQueueGetInfo(hQueue: ur_queue_handle_t, propName: ur_queue_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urQueueCreate(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                pProperties: *const ur_queue_properties_t, phQueue: *mut ur_queue_handle_t);
            urQueueRetain(hQueue: ur_queue_handle_t);
            urQueueRelease(hQueue: ur_queue_handle_t);
            urQueueGetNativeHandle(hQueue: ur_queue_handle_t,
                pDesc: *mut ur_queue_native_desc_t, phNativeQueue: *mut ur_native_handle_t);
            urQueueCreateWithNativeHandle(hNativeQueue: ur_native_handle_t,
                hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                pProperties: *const ur_queue_native_properties_t, phQueue: *mut ur_queue_handle_t);
            urQueueFinish(hQueue: ur_queue_handle_t);
            urQueueFlush(hQueue: ur_queue_handle_t);
            urQueueIsGraphCaptureEnabledExp(hQueue: ur_queue_handle_t, pResult: *mut bool);
            urEventGetInfo(hEvent: ur_event_handle_t, propName: ur_event_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urEventGetProfilingInfo(hEvent: ur_event_handle_t, propName: ur_profiling_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urEventWait(numEvents: u32, phEventWaitList: *const ur_event_handle_t);
            urEventRetain(hEvent: ur_event_handle_t);
            urEventRelease(hEvent: ur_event_handle_t);
            urEventGetNativeHandle(hEvent: ur_event_handle_t,
                phNativeEvent: *mut ur_native_handle_t);
            urEventCreateWithNativeHandle(hNativeEvent: ur_native_handle_t,
                hContext: ur_context_handle_t, pProperties: *const ur_event_native_properties_t,
                phEvent: *mut ur_event_handle_t);
            urEventSetCallback(hEvent: ur_event_handle_t, execStatus: ur_execution_info_t,
                pfnNotify: ur_event_callback_t, pUserData: *mut c_void);
            urEnqueueEventsWait(hQueue: ur_queue_handle_t, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueEventsWaitWithBarrier(hQueue: ur_queue_handle_t, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueMemBufferRead(hQueue: ur_queue_handle_t, hBuffer: ur_mem_handle_t,
                blockingRead: bool, offset: usize, size: usize, pDst: *mut c_void,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
            urEnqueueMemBufferWrite(hQueue: ur_queue_handle_t, hBuffer: ur_mem_handle_t,
                blockingWrite: bool, offset: usize, size: usize, pSrc: *const c_void,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
            urEnqueueMemBufferReadRect(hQueue: ur_queue_handle_t, hBuffer: ur_mem_handle_t,
                blockingRead: bool, bufferOrigin: ur_rect_offset_t,
                hostOrigin: ur_rect_offset_t, region: ur_rect_region_t, bufferRowPitch: usize,
                bufferSlicePitch: usize, hostRowPitch: usize, hostSlicePitch: usize,
                pDst: *mut c_void, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueMemBufferWriteRect(hQueue: ur_queue_handle_t, hBuffer: ur_mem_handle_t,
                blockingWrite: bool, bufferOrigin: ur_rect_offset_t,
                hostOrigin: ur_rect_offset_t, region: ur_rect_region_t, bufferRowPitch: usize,
                bufferSlicePitch: usize, hostRowPitch: usize, hostSlicePitch: usize,
                pSrc: *mut c_void, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueMemBufferCopy(hQueue: ur_queue_handle_t, hBufferSrc: ur_mem_handle_t,
                hBufferDst: ur_mem_handle_t, srcOffset: usize, dstOffset: usize, size: usize,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
            urEnqueueMemBufferCopyRect(hQueue: ur_queue_handle_t, hBufferSrc: ur_mem_handle_t,
                hBufferDst: ur_mem_handle_t, srcOrigin: ur_rect_offset_t,
                dstOrigin: ur_rect_offset_t, region: ur_rect_region_t, srcRowPitch: usize,
                srcSlicePitch: usize, dstRowPitch: usize, dstSlicePitch: usize,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
            urEnqueueMemBufferFill(hQueue: ur_queue_handle_t, hBuffer: ur_mem_handle_t,
                pPattern: *const c_void, patternSize: usize, offset: usize, size: usize,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
            urEnqueueMemBufferMap(hQueue: ur_queue_handle_t, hBuffer: ur_mem_handle_t,
                blockingMap: bool, mapFlags: ur_map_flags_t, offset: usize, size: usize,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t, ppRetMap: *mut *mut c_void);
            urEnqueueMemUnmap(hQueue: ur_queue_handle_t, hMem: ur_mem_handle_t,
                pMappedPtr: *mut c_void, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueUSMFill(hQueue: ur_queue_handle_t, pMem: *mut c_void, patternSize: usize,
                pPattern: *const c_void, size: usize, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueUSMMemcpy(hQueue: ur_queue_handle_t, blocking: bool, pDst: *mut c_void,
                pSrc: *const c_void, size: usize, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueUSMPrefetch(hQueue: ur_queue_handle_t, pMem: *const c_void, size: usize,
                flags: ur_usm_migration_flags_t, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueUSMAdvise(hQueue: ur_queue_handle_t, pMem: *const c_void, size: usize,
                advice: ur_usm_advice_flags_t, phEvent: *mut ur_event_handle_t);
            urEnqueueUSMFill2D(hQueue: ur_queue_handle_t, pMem: *mut c_void, pitch: usize,
                patternSize: usize, pPattern: *const c_void, width: usize, height: usize,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
            urEnqueueUSMMemcpy2D(hQueue: ur_queue_handle_t, blocking: bool, pDst: *mut c_void,
                dstPitch: usize, pSrc: *const c_void, srcPitch: usize, width: usize,
                height: usize, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueDeviceGlobalVariableWrite(hQueue: ur_queue_handle_t,
                hProgram: ur_program_handle_t, name: *const c_char, blockingWrite: bool,
                count: usize, offset: usize, pSrc: *const c_void, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueDeviceGlobalVariableRead(hQueue: ur_queue_handle_t,
                hProgram: ur_program_handle_t, name: *const c_char, blockingRead: bool,
                count: usize, offset: usize, pDst: *mut c_void, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueKernelLaunchWithArgsExp(hQueue: ur_queue_handle_t,
                hKernel: ur_kernel_handle_t, workDim: u32, pGlobalWorkOffset: *const usize,
                pGlobalWorkSize: *const usize, pLocalWorkSize: *const usize, numArgs: u32,
                pArgs: *const ur_exp_kernel_arg_properties_t,
                launchPropList: *const ur_kernel_launch_ext_properties_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
            urKernelCreate(hProgram: ur_program_handle_t, pKernelName: *const c_char,
                phKernel: *mut ur_kernel_handle_t);
            urKernelGetInfo(hKernel: ur_kernel_handle_t, propName: ur_kernel_info_t,
                propSize: usize, pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urKernelGetGroupInfo(hKernel: ur_kernel_handle_t, hDevice: ur_device_handle_t,
                propName: ur_kernel_group_info_t, propSize: usize, pPropValue: *mut c_void,
                pPropSizeRet: *mut usize);
            urKernelGetSubGroupInfo(hKernel: ur_kernel_handle_t, hDevice: ur_device_handle_t,
                propName: ur_kernel_sub_group_info_t, propSize: usize, pPropValue: *mut c_void,
                pPropSizeRet: *mut usize);
            urKernelRetain(hKernel: ur_kernel_handle_t);
            urKernelRelease(hKernel: ur_kernel_handle_t);
            urKernelSetExecInfo(hKernel: ur_kernel_handle_t, propName: ur_kernel_exec_info_t,
                propSize: usize, pProperties: *const ur_kernel_exec_info_properties_t,
                pPropValue: *const c_void);
            urKernelSetSpecializationConstants(hKernel: ur_kernel_handle_t, count: u32,
                pSpecConstants: *const ur_specialization_constant_info_t);
            urKernelGetNativeHandle(hKernel: ur_kernel_handle_t,
                phNativeKernel: *mut ur_native_handle_t);
            urKernelCreateWithNativeHandle(hNativeKernel: ur_native_handle_t,
                hContext: ur_context_handle_t, hProgram: ur_program_handle_t,
                pProperties: *const ur_kernel_native_properties_t,
                phKernel: *mut ur_kernel_handle_t);
            urKernelGetSuggestedLocalWorkSize(hKernel: ur_kernel_handle_t,
                hQueue: ur_queue_handle_t, numWorkDim: u32, pGlobalWorkOffset: *const usize,
                pGlobalWorkSize: *const usize, pSuggestedLocalWorkSize: *mut usize);
            urKernelGetSuggestedLocalWorkSizeWithArgs(hKernel: ur_kernel_handle_t,
                hQueue: ur_queue_handle_t, numWorkDim: u32, pGlobalWorkOffset: *const usize,
                pGlobalWorkSize: *const usize, numArgs: u32,
                pArgs: *const ur_exp_kernel_arg_properties_t, pSuggestedLocalWorkSize: *mut usize);
            urKernelSuggestMaxCooperativeGroupCount(hKernel: ur_kernel_handle_t,
                hDevice: ur_device_handle_t, workDim: u32, pLocalWorkSize: *const usize,
                dynamicSharedMemorySize: usize, pGroupCountRet: *mut u32);
            urDeviceWaitExp(hDevice: ur_device_handle_t);
            urEnqueueTimestampRecordingExp(hQueue: ur_queue_handle_t, blocking: bool,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
            urProgramBuildExp(hProgram: ur_program_handle_t, numDevices: u32,
                phDevices: *mut ur_device_handle_t, flags: ur_exp_program_flags_t,
                pOptions: *const c_char);
            urProgramCompileExp(hProgram: ur_program_handle_t, numDevices: u32,
                phDevices: *mut ur_device_handle_t, flags: ur_exp_program_flags_t,
                pOptions: *const c_char);
            urProgramLinkExp(hContext: ur_context_handle_t, numDevices: u32,
                phDevices: *mut ur_device_handle_t, flags: ur_exp_program_flags_t, count: u32,
                phPrograms: *const ur_program_handle_t, pOptions: *const c_char,
                phProgram: *mut ur_program_handle_t);
            urUSMContextMemcpyExp(hContext: ur_context_handle_t, pDst: *mut c_void,
                pSrc: *const c_void, size: usize);
            urUSMImportExp(hContext: ur_context_handle_t, pMem: *mut c_void, size: usize);
            urUSMReleaseExp(hContext: ur_context_handle_t, pMem: *mut c_void);
            urUSMHostAllocRegisterExp(hContext: ur_context_handle_t, pHostMem: *mut c_void,
                size: usize, pProperties: *const ur_exp_usm_host_alloc_register_properties_t);
            urUSMHostAllocUnregisterExp(hContext: ur_context_handle_t, pHostMem: *mut c_void);
            urIPCGetMemHandleExp(hContext: ur_context_handle_t, pMem: *mut c_void,
                ppIPCMemHandleData: *mut *mut c_void, pIPCMemHandleDataSizeRet: *mut usize);
            urIPCPutMemHandleExp(hContext: ur_context_handle_t, pIPCMemHandleData: *mut c_void);
            urIPCOpenMemHandleExp(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                pIPCMemHandleData: *mut c_void, ipcMemHandleDataSize: usize,
                ppMem: *mut *mut c_void);
            urIPCCloseMemHandleExp(hContext: ur_context_handle_t, pMem: *mut c_void);
            urVirtualMemGranularityGetInfo(hContext: ur_context_handle_t,
                hDevice: ur_device_handle_t, allocationSize: usize,
                propName: ur_virtual_mem_granularity_info_t, propSize: usize,
                pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urVirtualMemReserve(hContext: ur_context_handle_t, pStart: *const c_void, size: usize,
                ppStart: *mut *mut c_void);
            urVirtualMemFree(hContext: ur_context_handle_t, pStart: *const c_void, size: usize);
            urVirtualMemMap(hContext: ur_context_handle_t, pStart: *const c_void, size: usize,
                hPhysicalMem: ur_physical_mem_handle_t, offset: usize,
                flags: ur_virtual_mem_access_flags_t);
            urVirtualMemUnmap(hContext: ur_context_handle_t, pStart: *const c_void, size: usize);
            urVirtualMemSetAccess(hContext: ur_context_handle_t, pStart: *const c_void, size: usize,
                flags: ur_virtual_mem_access_flags_t);
            urVirtualMemGetInfo(hContext: ur_context_handle_t, pStart: *const c_void, size: usize,
                propName: ur_virtual_mem_info_t, propSize: usize, pPropValue: *mut c_void,
                pPropSizeRet: *mut usize);
            urPhysicalMemCreate(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                size: usize, pProperties: *const ur_physical_mem_properties_t,
                phPhysicalMem: *mut ur_physical_mem_handle_t);
            urPhysicalMemRetain(hPhysicalMem: ur_physical_mem_handle_t);
            urPhysicalMemRelease(hPhysicalMem: ur_physical_mem_handle_t);
            urPhysicalMemGetInfo(hPhysicalMem: ur_physical_mem_handle_t,
                propName: ur_physical_mem_info_t, propSize: usize, pPropValue: *mut c_void,
                pPropSizeRet: *mut usize);
            urUsmP2PEnablePeerAccessExp(commandDevice: ur_device_handle_t,
                peerDevice: ur_device_handle_t);
            urUsmP2PDisablePeerAccessExp(commandDevice: ur_device_handle_t,
                peerDevice: ur_device_handle_t);
            urUsmP2PPeerAccessGetInfoExp(commandDevice: ur_device_handle_t,
                peerDevice: ur_device_handle_t, propName: ur_exp_peer_info_t, propSize: usize,
                pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urCommandBufferCreateExp(hContext: ur_context_handle_t, hDevice: ur_device_handle_t,
                pCommandBufferDesc: *const ur_exp_command_buffer_desc_t,
                phCommandBuffer: *mut ur_exp_command_buffer_handle_t);
            urCommandBufferRetainExp(hCommandBuffer: ur_exp_command_buffer_handle_t);
            urCommandBufferReleaseExp(hCommandBuffer: ur_exp_command_buffer_handle_t);
            urCommandBufferFinalizeExp(hCommandBuffer: ur_exp_command_buffer_handle_t);
            urCommandBufferAppendKernelLaunchExp(hCommandBuffer: ur_exp_command_buffer_handle_t,
                hKernel: ur_kernel_handle_t, workDim: u32, pGlobalWorkOffset: *const usize,
                pGlobalWorkSize: *const usize, pLocalWorkSize: *const usize,
                numKernelAlternatives: u32, phKernelAlternatives: *mut ur_kernel_handle_t,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendKernelLaunchWithArgsExp(
                hCommandBuffer: ur_exp_command_buffer_handle_t, hKernel: ur_kernel_handle_t,
                workDim: u32, pGlobalWorkOffset: *const usize, pGlobalWorkSize: *const usize,
                pLocalWorkSize: *const usize, numArgs: u32,
                pArgs: *const ur_exp_kernel_arg_properties_t, numKernelAlternatives: u32,
                phKernelAlternatives: *mut ur_kernel_handle_t, numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendUSMMemcpyExp(hCommandBuffer: ur_exp_command_buffer_handle_t,
                pDst: *mut c_void, pSrc: *const c_void, size: usize,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendUSMFillExp(hCommandBuffer: ur_exp_command_buffer_handle_t,
                pMemory: *mut c_void, pPattern: *const c_void, patternSize: usize, size: usize,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendMemBufferCopyExp(
                hCommandBuffer: ur_exp_command_buffer_handle_t, hSrcMem: ur_mem_handle_t,
                hDstMem: ur_mem_handle_t, srcOffset: usize, dstOffset: usize, size: usize,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendMemBufferWriteExp(
                hCommandBuffer: ur_exp_command_buffer_handle_t, hBuffer: ur_mem_handle_t,
                offset: usize, size: usize, pSrc: *const c_void, numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendMemBufferReadExp(
                hCommandBuffer: ur_exp_command_buffer_handle_t, hBuffer: ur_mem_handle_t,
                offset: usize, size: usize, pDst: *mut c_void, numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendMemBufferCopyRectExp(
                hCommandBuffer: ur_exp_command_buffer_handle_t, hSrcMem: ur_mem_handle_t,
                hDstMem: ur_mem_handle_t, srcOrigin: ur_rect_offset_t,
                dstOrigin: ur_rect_offset_t, region: ur_rect_region_t, srcRowPitch: usize,
                srcSlicePitch: usize, dstRowPitch: usize, dstSlicePitch: usize,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendMemBufferWriteRectExp(
                hCommandBuffer: ur_exp_command_buffer_handle_t, hBuffer: ur_mem_handle_t,
                bufferOffset: ur_rect_offset_t, hostOffset: ur_rect_offset_t,
                region: ur_rect_region_t, bufferRowPitch: usize, bufferSlicePitch: usize,
                hostRowPitch: usize, hostSlicePitch: usize, pSrc: *mut c_void,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendMemBufferReadRectExp(
                hCommandBuffer: ur_exp_command_buffer_handle_t, hBuffer: ur_mem_handle_t,
                bufferOffset: ur_rect_offset_t, hostOffset: ur_rect_offset_t,
                region: ur_rect_region_t, bufferRowPitch: usize, bufferSlicePitch: usize,
                hostRowPitch: usize, hostSlicePitch: usize, pDst: *mut c_void,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendMemBufferFillExp(
                hCommandBuffer: ur_exp_command_buffer_handle_t, hBuffer: ur_mem_handle_t,
                pPattern: *const c_void, patternSize: usize, offset: usize, size: usize,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendUSMPrefetchExp(hCommandBuffer: ur_exp_command_buffer_handle_t,
                pMemory: *const c_void, size: usize, flags: ur_usm_migration_flags_t,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendUSMAdviseExp(hCommandBuffer: ur_exp_command_buffer_handle_t,
                pMemory: *const c_void, size: usize, advice: ur_usm_advice_flags_t,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t,
                phEvent: *mut ur_event_handle_t,
                phCommand: *mut ur_exp_command_buffer_command_handle_t);
            urCommandBufferAppendNativeCommandExp(
                hCommandBuffer: ur_exp_command_buffer_handle_t,
                pfnNativeCommand: ur_exp_command_buffer_native_command_function_t,
                pData: *mut c_void, hChildCommandBuffer: ur_exp_command_buffer_handle_t,
                numSyncPointsInWaitList: u32,
                pSyncPointWaitList: *const ur_exp_command_buffer_sync_point_t,
                pSyncPoint: *mut ur_exp_command_buffer_sync_point_t);
            urEnqueueCommandBufferExp(hQueue: ur_queue_handle_t,
                hCommandBuffer: ur_exp_command_buffer_handle_t, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urCommandBufferUpdateKernelLaunchExp(hCommandBuffer: ur_exp_command_buffer_handle_t,
                numKernelUpdates: u32,
                pUpdateKernelLaunch: *const ur_exp_command_buffer_update_kernel_launch_desc_t);
            urCommandBufferUpdateSignalEventExp(
                hCommand: ur_exp_command_buffer_command_handle_t,
                phSignalEvent: *mut ur_event_handle_t);
            urCommandBufferUpdateWaitEventsExp(hCommand: ur_exp_command_buffer_command_handle_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t);
            urCommandBufferGetInfoExp(hCommandBuffer: ur_exp_command_buffer_handle_t,
                propName: ur_exp_command_buffer_info_t, propSize: usize,
                pPropValue: *mut c_void, pPropSizeRet: *mut usize);
            urCommandBufferGetNativeHandleExp(hCommandBuffer: ur_exp_command_buffer_handle_t,
                phNativeCommandBuffer: *mut ur_native_handle_t);
            urEnqueueHostTaskExp(hQueue: ur_queue_handle_t,
                pfnHostTask: ur_exp_host_task_function_t, data: *mut c_void,
                pProperties: *const ur_exp_host_task_properties_t, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueEventsWaitWithBarrierExt(hQueue: ur_queue_handle_t,
                pProperties: *const ur_exp_enqueue_ext_properties_t, numEventsInWaitList: u32,
                phEventWaitList: *const ur_event_handle_t, phEvent: *mut ur_event_handle_t);
            urEnqueueNativeCommandExp(hQueue: ur_queue_handle_t,
                pfnNativeEnqueue: ur_exp_enqueue_native_command_function_t, data: *mut c_void,
                numMemsInMemList: u32, phMemList: *const ur_mem_handle_t,
                pProperties: *const ur_exp_enqueue_native_command_properties_t,
                numEventsInWaitList: u32, phEventWaitList: *const ur_event_handle_t,
                phEvent: *mut ur_event_handle_t);
        }
    };
}
