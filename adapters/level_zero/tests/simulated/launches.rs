//! The launch that reaches the driver.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Argument, Event, Kernel, Kind, Launch, Result, call};
use urchin_testkit::Launch as Arrived;

use crate::{CURRENT, Rig, VERSIONS, on, refusal};

pub fn linear<'a>(
    kernel: &'a Kernel,
    global: &'a [usize],
    arguments: &'a [Argument<'a>],
) -> Launch<'a> {
    Launch { kernel, offset: &[], global, group: &[], arguments }
}

fn launch(rig: &Rig, launch: Launch<'_>) -> Result<Event> {
    unsafe { rig.queue.launch(&launch, &[]) }
}

fn arrived(rig: &Rig) -> Vec<Arrived> {
    rig.queue.finish().unwrap();
    rig.simulator.launches()
}

#[test]
fn arguments_sizes_and_offsets_arrive() {
    on(&VERSIONS, |rig| {
        let (kernel, memory) = (rig.kernel(c"mixed"), rig.allocate(Kind::Device, 64));
        let value = crate::distinct(12);
        let arguments = |out| {
            [
                Argument::Pointer(out),
                Argument::Value(&value),
                Argument::Local(96),
                Argument::Value(&[7, 8]),
            ]
        };
        let (inside, none) = (arguments(memory.at(4)), arguments(null_mut()));
        let (offset, global, group) = (&[1, 2, 3], &[64, 6, 10], &[16, 3, 2]);
        launch(rig, Launch { kernel: &kernel, offset, global, group, arguments: &inside }).unwrap();
        launch(rig, linear(&kernel, &[1000], &none)).unwrap();

        let address = (memory.at(4) as usize).to_ne_bytes().to_vec();
        let first = Arrived {
            name: "mixed".to_owned(),
            grid: [4, 2, 5],
            block: [16, 3, 2],
            offset: [1, 2, 3],
            local_memory: 96,
            arguments: vec![address, value.clone(), vec![], vec![7, 8]],
            ..Arrived::default()
        };
        let mut second =
            Arrived { grid: [4, 1, 1], block: [250, 1, 1], offset: [0; 3], ..first.clone() };
        second.arguments[0].fill(0);
        assert_eq!(arrived(rig), [first, second]);
    });
}

#[test]
fn launches_keep_their_order_and_their_own_arguments_from_many_threads() {
    on(&VERSIONS, |rig| {
        let (kernel, memory) = (rig.kernel(c"plain"), rig.allocate(Kind::Device, 400));
        std::thread::scope(|scope| {
            for thread in 0..4 {
                let (queue, kernel, memory) =
                    (rig.context.queue(rig.device(), 0).unwrap(), &kernel, &memory);
                scope.spawn(move || {
                    for n in 0..100 {
                        let (global, out) =
                            ([n + 1], [Argument::Pointer(memory.at(thread * 100 + n))]);
                        unsafe { queue.launch(&linear(kernel, &global, &out), &[]) }.unwrap();
                    }
                    queue.finish().unwrap();
                });
            }
        });
        let mut next = [0; 4];
        for Arrived { arguments, block, .. } in arrived(rig) {
            let address = usize::from_ne_bytes(arguments[0][..].try_into().unwrap());
            let place = address - memory.start() as usize;
            assert_eq!((place % 100, block[0] as usize), (next[place / 100], place % 100 + 1));
            next[place / 100] += 1;
        }
        assert_eq!(next, [100; 4]);
    });
}

#[test]
fn a_group_is_chosen_for_a_kernel_that_requires_one_and_for_a_range_past_32_bits() {
    on(&[CURRENT], |rig| {
        launch(rig, linear(&rig.kernel(c"fixed"), &[64, 64], &[])).unwrap();
        launch(rig, linear(&rig.kernel(c"plain"), &[3 << 33], &[Argument::Pointer(null())]))
            .unwrap();
        let shapes: Vec<_> = arrived(rig).iter().map(|each| (each.grid, each.block)).collect();
        assert_eq!(shapes, [([8, 32, 1], [8, 2, 1]), ([3 << 25, 1, 1], [256, 1, 1])]);
    });
}

#[test]
fn a_bad_launch_is_refused_and_never_arrives() {
    on(&[CURRENT], |rig| {
        let (kernel, out) = (rig.kernel(c"mixed"), Argument::Pointer(null()));
        let good = [out, Argument::Value(&[0; 12]), Argument::Local(4), Argument::Value(&[0; 2])];
        let with = |index: usize, argument| {
            let mut arguments = good;
            arguments[index] = argument;
            refusal(launch(rig, linear(&kernel, &[1], &arguments)))
        };
        // The driver refuses only the first: a struct that is too short.
        for (index, size) in [(1, 8), (3, 1), (3, 12)] {
            let value = Argument::Value(&[1; 12][..size]);
            assert_eq!(with(index, value), UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
        }
        assert_eq!(with(2, Argument::Local(65 << 10)), UR_RESULT_ERROR_OUT_OF_RESOURCES);
        let base = Launch { group: &[1, 1], ..linear(&kernel, &[2048, 1], &good) };
        for (bad, code) in [
            (Launch { group: &[2048, 1], ..base }, UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE),
            (Launch { global: &[1, 1 << 16], ..base }, UR_RESULT_ERROR_INVALID_VALUE),
            (Launch { offset: &[1 << 32, 0], ..base }, UR_RESULT_ERROR_INVALID_VALUE),
        ] {
            assert_eq!(refusal(launch(rig, bad)), code);
        }
        let too_many = refusal(launch(rig, linear(&rig.kernel(c"fixed"), &[8, 2], &good)));
        assert_eq!(too_many, UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
        assert_eq!(arrived(rig), []);
    });
}

#[test]
fn a_64_bit_value_serves_a_32_bit_parameter_only_if_it_fits() {
    on(&[CURRENT], |rig| {
        let kernel = rig.kernel(c"counted");
        let with =
            |n: u64| launch(rig, linear(&kernel, &[1], &[Argument::Value(&n.to_le_bytes())]));
        with(0x0403_0201).unwrap();
        assert_eq!(refusal(with(1 << 32)), UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
        assert_eq!(arrived(rig)[0].arguments, [[1, 2, 3, 4]]);
    });
}

#[test]
fn an_offset_needs_the_drivers_extension() {
    on(&[&[("URCHIN_SIM_HIDE", "ZE_experimental_global_offset")]], |rig| {
        let kernel = rig.kernel(c"fixed");
        let base = linear(&kernel, &[8, 2], &[]);
        launch(rig, Launch { offset: &[0, 0], ..base }).unwrap();
        let refused = refusal(launch(rig, Launch { offset: &[0, 1], ..base }));
        assert_eq!((refused, arrived(rig).len()), (UR_RESULT_ERROR_UNSUPPORTED_FEATURE, 1));
    });
}

#[test]
fn a_cooperative_launch_arrives_as_one_if_its_groups_fit_at_once() {
    on(&[CURRENT], |rig| {
        let (kernel, adapter, mut most) = (rig.kernel(c"fixed"), rig.queue.adapter(), 0);
        let (kernel, device, group) =
            (kernel.raw(), rig.device().raw(), const { &[8, 2] }.as_ptr());
        unsafe {
            call!(
                adapter,
                urKernelSuggestMaxCooperativeGroupCount(kernel, device, 2, group, 0, &mut most)
            )
        }
        .unwrap();
        let properties = ur_kernel_launch_ext_properties_t {
            stype: UR_STRUCTURE_TYPE_KERNEL_LAUNCH_EXT_PROPERTIES,
            pNext: null_mut(),
            flags: UR_KERNEL_LAUNCH_FLAG_COOPERATIVE,
        };
        #[rustfmt::skip]
        let launch = |groups: u32| unsafe {
            call!(adapter, urEnqueueKernelLaunchWithArgsExp(
                rig.queue.raw(), kernel, 2, null(), [8 * groups as usize, 2].as_ptr(), group,
                0, null(), &properties, 0, null(), null_mut(),
            ))
        };
        launch(most).unwrap();
        assert_eq!(refusal(launch(most + 1)), UR_RESULT_ERROR_OUT_OF_RESOURCES);
        let shapes: Vec<_> =
            arrived(rig).iter().map(|each| (each.cooperative, each.grid)).collect();
        assert_eq!(shapes, [(true, [most, 1, 1])]);
    });
}

#[test]
fn a_fault_is_an_error_of_the_event_and_the_queue() {
    on(&VERSIONS[..3], |rig| {
        let event = launch(rig, linear(&rig.kernel(c"urchin_sim_fault"), &[1], &[])).unwrap();
        assert_eq!(refusal(event.wait()), UR_RESULT_ERROR_DEVICE_LOST);
        assert_eq!(refusal(rig.queue.finish()), UR_RESULT_ERROR_DEVICE_LOST);
        assert!(!rig.device().flag(UR_DEVICE_INFO_AVAILABLE).unwrap());
    });
}

#[test]
fn polling_alone_finds_a_fault() {
    on(&VERSIONS[..3], |rig| {
        let event = launch(rig, linear(&rig.kernel(c"urchin_sim_fault"), &[1], &[])).unwrap();
        let over = [UR_EVENT_STATUS_COMPLETE, UR_EVENT_STATUS_ERROR];
        let mut statuses = std::iter::repeat_with(|| event.status().unwrap());
        assert_eq!(statuses.find(|status| over.contains(status)), Some(UR_EVENT_STATUS_ERROR));
    });
}

#[test]
fn what_a_kernel_prints_is_out_when_its_event_is_complete() {
    use std::io::{Read, Write};
    use std::os::fd::AsRawFd;
    unsafe extern "C" {
        fn dup(file: i32) -> i32;
        fn dup2(file: i32, onto: i32) -> i32;
    }
    on(&VERSIONS[..3], |rig| {
        let kernel = rig.kernel(c"urchin_sim_print");
        let (mut reader, mut writer) = std::io::pipe().unwrap();
        let stdout = unsafe { dup(1) };
        unsafe { dup2(writer.as_raw_fd(), 1) };
        let waited = launch(rig, linear(&kernel, &[1], &[])).and_then(|event| event.wait());
        unsafe { dup2(stdout, 1) };
        write!(writer, "and then {waited:?}").unwrap();
        drop(writer);
        let mut text = String::new();
        reader.read_to_string(&mut text).unwrap();
        assert_eq!(text, "urchin_sim_print printed this\nand then Ok(())");
    });
}
