//! Launches: their ranges, their arguments and their properties.

use std::ptr::null_mut;

use urchin_client::abi::*;
use urchin_client::{Argument, Command, Extras, GraphOptions, Kind, Launch, Transfer};

use super::programs::group_info;
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::kernels::{WORDS, apply, bytes_of, words};
use crate::outcome::{Outcome, Stop, same, supported};
use crate::rig::{Rig, open};
use crate::script::noise;

/// Runs a command to its end.
type Run = fn(&Rig, &Command<'_>) -> Outcome;

pub fn add(catalog: &mut Catalog) {
    for (prefix, run) in [("launch", on_queue as Run), ("graph/launch", in_graph)] {
        let mut add = |name: &str, rule, code: fn(&Rig, Run) -> Outcome| {
            catalog.code(format!("{prefix}/{name}"), Spec, rule, move |rig| code(rig, run));
        };
        add(
            "ranges",
            "Each item of a range of one to three dimensions runs, with a group size or none.",
            |rig, run| ranges(rig, run, false),
        );
        add("offsets", "A global offset adds to each item's index.", |rig, run| {
            ranges(rig, run, true)
        });
        add("values", "Arguments of any size and alignment arrive whole.", values);
        add("pointers", "A pointer may lie inside any kind of USM.", pointers);
        add("buffers", "A buffer or a sub-buffer is an argument.", buffers);
        add(
            "local-memory",
            "Each local argument has memory of its own, up to all that the device has.",
            local_memory,
        );
    }
    let rule = "A launch keeps its place between copies, with the arguments that it was given.";
    catalog.code("launch/in-order", Spec, rule, in_order);
    catalog.code(
        "launch/cooperative",
        Spec,
        "A cooperative launch takes as many groups as the kernel suggests.",
        cooperative,
    );
    catalog.code("launch/cluster", Spec, "A launch in clusters runs each item.", cluster);
    let rule = "A kernel's fault becomes an error of its event and of its queue.";
    catalog.destructive("launch/fault", Urchin, rule, fault);
}

fn on_queue(rig: &Rig, command: &Command<'_>) -> Outcome {
    Ok(trusting!(rig.queue.command(command, &[]))?.wait()?)
}

fn in_graph(rig: &Rig, command: &Command<'_>) -> Outcome {
    let graph = rig.graph(GraphOptions::default())?;
    trusting!(graph.record(command, &[]))?;
    graph.finalize()?;
    Ok(rig.queue.replay(&graph, &[])?.wait()?)
}

/// What `conform_mark` writes, and a guard after it.
pub fn marks(global: &[usize], offset: &[usize]) -> Vec<u8> {
    let [[width, height, depth], start] = [(global, 1), (offset, 0)].map(|(axes, unused)| {
        [0, 1, 2].map(|axis| axes.get(axis).map_or(unused, |&size| size as u32))
    });
    let mark = |n: u32| {
        (n % width + start[0])
            | (n / width % height + start[1]) << 8
            | (n / width / height + start[2]) << 16
    };
    [bytes_of(&(0..width * height * depth).map(mark).collect::<Vec<_>>()), vec![0xff; 64]].concat()
}

fn ranges(rig: &Rig, run: Run, has_offset: bool) -> Outcome {
    let kernel = rig.kernel(c"conform_mark")?;
    let shapes: [(&[usize], &[usize]); 8] = [
        (&[1], &[]),
        (&[192], &[64]),
        (&[1031], &[]),
        (&[6000], &[]),
        (&[12, 10], &[4, 5]),
        (&[37, 101], &[]),
        (&[8, 6, 4], &[2, 3, 4]),
        (&[5, 7, 130], &[]),
    ];
    for (global, group) in shapes {
        let offset = if has_offset { &[3, 20, 100][..global.len()] } else { &[] };
        let expected = marks(global, offset);
        let memory = rig.holding(Kind::Device, &vec![0xff; expected.len()])?;
        let [width, height] =
            [0, 1].map(|axis| global.get(axis).map_or(1, |&size| size as u32).to_le_bytes());
        let arguments =
            [Argument::Pointer(memory.start()), Argument::Value(&width), Argument::Value(&height)];
        run(rig, &Launch { offset, group, ..Launch::new(&kernel, &arguments, global) }.into())?;
        rig.holds(&format!("the marks of {global:?} in groups of {group:?}"), &memory, &expected)?;
    }
    Ok(())
}

fn values(rig: &Rig, run: Run) -> Outcome {
    let (kernel, out) = (rig.kernel(c"conform_gather")?, rig.holding(Kind::Device, &[0xff; 40])?);
    let values: [&[u8]; 4] = [&[0x81], &[2, 3, 0x74], &[5, 6, 7, 8, 9, 10, 11, 0x8c], &[13, 0x8e]];
    let mut arguments = values.map(Argument::Value).to_vec();
    arguments.insert(1, Argument::Pointer(out.start()));
    run(rig, &Launch::new(&kernel, &arguments, &[1]).into())?;
    let widened = values.map(|value| [value, &[0; 8][value.len()..]].concat());
    rig.holds("the arguments", &out, &[widened.concat(), vec![0xff; 8]].concat())
}

/// Adds 7 to 128 words, which have to be those from the 64th on.
fn add_inside(rig: &Rig, run: Run, data: Argument<'_>) -> Outcome<Vec<u8>> {
    run(
        rig,
        &Launch::new(
            &rig.kernel(c"conform_add")?,
            &[data, Argument::Value(&7u32.to_le_bytes())],
            &[128],
        )
        .into(),
    )?;
    Ok(words(|index| if (64..192).contains(&index) { index + 7 } else { index }))
}

fn pointers(rig: &Rig, run: Run) -> Outcome {
    Kind::USM.into_iter().try_for_each(|kind| {
        let memory = rig.holding(kind, &words(|index| index))?;
        rig.holds(
            &format!("{kind} memory"),
            &memory,
            &add_inside(rig, run, Argument::Pointer(memory.at(256)))?,
        )
    })
}

fn buffers(rig: &Rig, run: Run) -> Outcome {
    let lead = noise(0, 4096 - 256);
    let whole = rig.buffer_of(&[lead.clone(), words(|index| index)].concat())?;
    let expected = add_inside(rig, run, Argument::Buffer(&whole.part(4096, 512)?))?;
    rig.buffer_holds("the sub-buffer's buffer", &whole, &[lead, expected.clone()].concat())?;
    let plain = rig.buffer_of(&words(|index| index)[256..])?;
    add_inside(rig, run, Argument::Buffer(&plain))?;
    rig.buffer_holds("the buffer", &plain, &expected[256..])
}

fn local_memory(rig: &Rig, run: Run) -> Outcome {
    const GROUP: usize = 32;
    let kernel = rig.kernel(c"conform_reverse")?;
    let all = rig.device.info::<u64>(UR_DEVICE_INFO_LOCAL_MEM_SIZE)? as usize;
    // A CPU runtime keeps a little local memory for itself.
    let most = if rig.is_gpu()? { all } else { all - 1024 };
    for far in [4 * GROUP, most - 4 * GROUP] {
        let (data, stride) = (rig.counting()?, ((far / 4 - 1) / (GROUP - 1)) as u32);
        let arguments = [
            Argument::Pointer(data.start()),
            Argument::Local(4 * GROUP),
            Argument::Local(far),
            Argument::Value(&stride.to_le_bytes()),
        ];
        run(rig, &Launch { group: &[GROUP], ..Launch::new(&kernel, &arguments, &[WORDS]) }.into())?;
        rig.holds(
            &format!("the words with {far} bytes of local memory"),
            &data,
            &words(|index| (index ^ 31) + 2 * index),
        )?;
    }
    Ok(())
}

fn in_order(rig: &Rig) -> Outcome {
    let (add, multiply) = (rig.kernel(c"conform_add")?, rig.kernel(c"conform_multiply")?);
    let (data, plain) = (rig.counting()?, rig.holding(Kind::Pageable, &words(|index| 2 * index))?);
    let (queue, size, pointer) = (rig.new_queue(0)?, data.size(), Argument::Pointer(data.start()));
    let gate = rig.gate(&queue)?;
    trusting!(queue.submit(&Transfer::Copy { dst: data.start(), src: plain.start(), size }))?;
    for (kernel, number) in [(&add, 1), (&multiply, 3), (&add, 10)] {
        apply(&queue, kernel, pointer, number, &[])?;
    }
    trusting!(queue.submit(&Transfer::Copy { dst: plain.start(), src: data.start(), size }))?;
    drop((add, multiply));
    queue.flush()?;
    let before = rig.holds("the memory behind the gate", &data, &words(|index| index));
    open(&gate)?;
    queue.finish()?;
    before.and(rig.holds("the result", &plain, &words(|index| (2 * index + 1) * 3 + 10)))
}

fn offers(rig: &Rig, property: u32, feature: &str) -> Outcome {
    supported(
        rig.device.info::<u32>(UR_DEVICE_INFO_KERNEL_LAUNCH_CAPABILITIES)? & property != 0,
        feature,
    )
}

/// Adds 1 to each word of `groups` groups of 32.
fn launch_with(rig: &Rig, groups: usize, flags: u32, next: *mut std::ffi::c_void) -> Outcome {
    let (kernel, global) = (rig.kernel(c"conform_add")?, [groups * 32]);
    let data = rig.holding(Kind::Device, &vec![0; global[0] * 4 + 64])?;
    let arguments = [Argument::Pointer(data.start()), Argument::Value(&1u32.to_le_bytes())];
    let stype = UR_STRUCTURE_TYPE_KERNEL_LAUNCH_EXT_PROPERTIES;
    let properties = Some(&ur_kernel_launch_ext_properties_t { stype, pNext: next, flags });
    let launch = Launch { group: &[32], ..Launch::new(&kernel, &arguments, &global) };
    on_queue(rig, &Command::Launch(launch, Extras { properties, ..Extras::default() }))?;
    rig.holds("the words", &data, &[bytes_of(&vec![1; global[0]]), vec![0; 64]].concat())
}

fn cooperative(rig: &Rig) -> Outcome {
    offers(rig, UR_KERNEL_LAUNCH_PROPERTIES_FLAG_COOPERATIVE, "cooperative launches")?;
    let (kernel, mut groups) = (rig.kernel(c"conform_add")?, 0);
    let [most] = group_info::<usize, 1>(rig, &kernel, UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE)?;
    ur!(
        rig,
        urKernelSuggestMaxCooperativeGroupCount(
            kernel.raw(),
            rig.device.raw(),
            1,
            &32,
            0,
            &mut groups
        )
    )?;
    require!(groups > 0, "no group of 32 items fits, where one may have {most}");
    launch_with(rig, groups as usize, UR_KERNEL_LAUNCH_FLAG_COOPERATIVE, null_mut())
}

fn cluster(rig: &Rig) -> Outcome {
    offers(rig, UR_KERNEL_LAUNCH_PROPERTIES_FLAG_CLUSTER_DIMENSION, "clusters")?;
    let stype = UR_STRUCTURE_TYPE_KERNEL_LAUNCH_CLUSTER_PROPERTY;
    let mut cluster =
        ur_kernel_launch_cluster_property_t { stype, pNext: null_mut(), clusterDim: [2, 1, 1] };
    launch_with(rig, 6, 0, (&raw mut cluster).cast())
}

fn fault(rig: &Rig) -> Outcome {
    let kernel = rig.kernel(c"urchin_sim_fault")?;
    // On a fault, OpenCL on a CPU and ROCm before 7 end the process. A real Intel GPU may ignore
    // the write.
    let version = rig.device.text(UR_DEVICE_INFO_DRIVER_VERSION)?;
    if rig.backend != UR_BACKEND_CUDA
        && !(rig.backend == UR_BACKEND_HIP && version.starts_with("HIP 7"))
    {
        return Err(Stop::NotRun(
            "this driver is not known to survive and report a fault".to_owned(),
        ));
    }
    let queue = rig.new_queue(0)?;
    let event = trusting!(
        queue.launch(&Launch::new(&kernel, &[Argument::Pointer(null_mut())], &[1]), &[])
    )?;
    require!(event.wait().is_err(), "the wait for a kernel that faulted succeeds");
    same("the event's status", event.status()?, UR_EVENT_STATUS_ERROR)?;
    require!(
        queue.marker(&[]).and_then(|_| queue.finish()).is_err(),
        "the queue goes on as if nothing had happened"
    );
    Ok(())
}
