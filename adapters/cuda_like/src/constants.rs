//! The flags and enum values that CUDA and HIP number alike.

urchin_hal::driver_constants! {
    CONSTANTS;

    STREAM_NON_BLOCKING: u32 = 1;
    EVENT_DISABLE_TIMING: u32 = 2;
    CAPTURE_STATUS_NONE: i32 = 0;
    CAPTURE_MODE_RELAXED: i32 = 2;
    HOST_PORTABLE: u32 = 1;
    HOST_MAPPED: u32 = 2;
    ATTACH_GLOBAL: u32 = 1;
    /// The host, where a call takes a device.
    CPU_DEVICE: i32 = -1;

    SET_READ_MOSTLY: i32 = 1;
    UNSET_READ_MOSTLY: i32 = 2;
    SET_PREFERRED_LOCATION: i32 = 3;
    UNSET_PREFERRED_LOCATION: i32 = 4;
    SET_ACCESSED_BY: i32 = 5;
    UNSET_ACCESSED_BY: i32 = 6;

    MAX_THREADS_PER_BLOCK: i32 = 0;
    SHARED_SIZE_BYTES: i32 = 1;
    LOCAL_SIZE_BYTES: i32 = 3;
    NUM_REGS: i32 = 4;
}
