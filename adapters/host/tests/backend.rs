//! The host backend through the backend interface.

use std::sync::Arc;

use urchin_abi::*;
use urchin_hal::backend::*;
use urchin_hal::clock;

fn open() -> (Arc<dyn Context>, Arc<dyn Device>) {
    let platform = urchin_host::discover().platforms.remove(0);
    let mut devices = platform.devices();
    (platform.create_context(&devices).unwrap(), devices.remove(0))
}

#[test]
fn allocations_are_aligned_and_usable_to_their_last_byte() {
    let (context, device) = open();
    for (size, alignment) in [(1, 128), (4097, 128), (2 << 20, 2 << 20), ((6 << 20) + 1, 2 << 20)] {
        let request = AllocationRequest { kind: UsmKind::Device, device: &*device, size };
        let address = context.allocate(request).unwrap();
        assert_eq!(address % alignment, 0, "{size} bytes");
        // SAFETY: the block has `size` bytes, and is not used after the free.
        unsafe {
            (address as *mut u8).write_bytes(7, size);
            context.free(address, request).unwrap();
        }
    }
}

#[test]
fn sizes_that_cannot_be_had_fail_with_the_code_of_their_kind() {
    let (context, device) = open();
    let kinds = [
        (UsmKind::Host, UR_RESULT_ERROR_OUT_OF_HOST_MEMORY),
        (UsmKind::Device, UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY),
    ];
    for (kind, code) in kinds {
        for size in [1 << 46, usize::MAX] {
            let error = context.allocate(AllocationRequest { kind, device: &*device, size });
            assert_eq!(error.unwrap_err().code(), code);
        }
    }
}

#[test]
fn a_timed_marker_has_the_time_of_its_recording() {
    let (context, device) = open();
    let stream = context.create_stream(&*device, StreamOptions::default()).unwrap();
    let before = clock::now();
    let marker = stream.record(true).unwrap();
    let span = before..=clock::now();
    assert!(span.contains(&marker.time().unwrap()));
}

#[test]
fn the_device_reports_its_memory_and_refuses_what_is_not_spirv() {
    let (context, device) = open();
    let number = |query| match device.query(query).unwrap() {
        Some(DeviceValue::Number(number)) => number,
        other => panic!("{query:?} gave {other:?}"),
    };
    let total = number(UR_DEVICE_INFO_GLOBAL_MEM_SIZE);
    assert!((1..=total).contains(&number(UR_DEVICE_INFO_GLOBAL_MEM_FREE)));
    let refusal = context.create_module(&*device, ProgramBytes::Il(&[0; 4]), &Metadata::default());
    assert_eq!(refusal.err().unwrap().code(), UR_RESULT_ERROR_INVALID_BINARY);
}
