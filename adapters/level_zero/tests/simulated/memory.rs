//! Free memory, allocations past a card's own limit, and what is particular about virtual memory.

use urchin_client::abi::*;
use urchin_client::{Argument, GraphOptions, Kind, Transfer};

use crate::launches::linear;
use crate::{ARC, CURRENT, Driver, OF_2022, OF_2024, Rig, distinct, on, refusal};

const GIB: usize = 1 << 30;
const INTEGRATED: Driver = &[("URCHIN_SIM_ZE_CARD", "integrated")];

fn free_memory(rig: &Rig) -> urchin_client::Result<usize> {
    rig.device().info(UR_DEVICE_INFO_GLOBAL_MEM_FREE)
}

#[test]
fn free_memory_falls_by_what_is_allocated() {
    let asked_for = |release| [("URCHIN_SIM_ZE", release), ("ZES_ENABLE_SYSMAN", "1")];
    let asked_for: [Driver; 2] = ["22.43", "25.18"].map(|it| &*Vec::from(asked_for(it)).leak());
    on(&[CURRENT, OF_2024, ARC, INTEGRATED, asked_for[0], asked_for[1]], |rig| {
        let before = free_memory(rig).unwrap();
        let _memory = rig.allocate(Kind::Device, GIB);
        assert!(before > 23 * GIB && before <= 24 * GIB, "{before}");
        assert_eq!(before - free_memory(rig).unwrap(), GIB);
    });
}

#[test]
fn free_memory_is_unsupported_where_the_driver_does_not_tell() {
    on(&[OF_2022, &[("URCHIN_SIM_ZE", "25.18"), ("URCHIN_SIM_ZE_CARD", "integrated")]], |rig| {
        assert_eq!(refusal(free_memory(rig)), UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION);
    });
}

#[test]
fn an_allocation_past_4_gib_is_filled_and_copied_to_its_end() {
    on(&[ARC, INTEGRATED], |rig| {
        assert_eq!(rig.device().info(UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE), Ok(24 * GIB));
        for kind in Kind::USM {
            let (huge, small) = (rig.allocate(kind, 5 * GIB), rig.allocate(Kind::Device, 6000));
            let (end, size) = (5 * GIB - 6000, 6000);
            for pattern in [distinct(1), distinct(4), distinct(3)] {
                let fill = Transfer::Fill { dst: huge.at(end), pattern: &pattern, size };
                let copy = Transfer::Copy { dst: small.start(), src: huge.at(end), size };
                unsafe { rig.queue.submit(&fill).and_then(|()| rig.queue.submit(&copy)) }.unwrap();
                let expected = pattern.repeat(size / pattern.len());
                assert!(rig.queue.read(&small, 0, size).unwrap() == expected, "{kind}");
                assert!(rig.queue.read(&huge, end, size).unwrap() == expected, "{kind}");
            }
            let graph = rig.context.graph(rig.device(), GraphOptions::default()).unwrap();
            let fill = Transfer::Fill { dst: huge.at(end), pattern: &[77], size };
            unsafe { graph.append(&fill, &[]) }.unwrap();
            graph.finalize().unwrap();
            rig.queue.replay(&graph, &[]).unwrap();
            assert!(rig.queue.read(&huge, end, size).unwrap() == [77; 6000], "{kind}");
        }
        let too_much = rig.context.allocate(rig.device(), Kind::Device, 25 * GIB);
        assert!(too_much.is_err());
    });
}

#[test]
fn a_kernel_that_was_built_earlier_takes_an_allocation_past_4_gib() {
    on(&[ARC], |rig| {
        let (kernel, huge) = (rig.kernel(c"plain"), rig.allocate(Kind::Device, 5 * GIB));
        let arguments = [Argument::Pointer(huge.start())];
        unsafe { rig.queue.launch(&linear(&kernel, &[1], &arguments), &[]) }.unwrap();
        rig.queue.finish().unwrap();
        assert_eq!(rig.simulator.launches().len(), 1);
    });
}

#[test]
fn physical_memory_is_mapped_whole_and_at_one_address_at_a_time() {
    const WRITABLE: u32 = UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE;
    on(&[CURRENT, OF_2024], |rig| {
        let range = rig.context.reserve(rig.device(), 4).unwrap();
        // The driver's smallest page would not do: 33 of those are no size that it takes.
        assert_eq!(range.granule, 2 << 20);
        let memory = range.physical(2).unwrap();
        let map = |place, count| range.map(place, count, &memory, WRITABLE);
        assert_eq!(refusal(map(0, 1)), UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
        map(0, 2).unwrap();
        assert_eq!(refusal(map(2, 2)), UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
        range.unmap(0, 2).and_then(|()| map(2, 2)).unwrap();
    });
}
