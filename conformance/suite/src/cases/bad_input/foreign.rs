//! Objects of another context, device or backend.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Argument, Command, Context, Device, GraphOptions, Kind, Launch, Queue};

use super::{Refusals, Scene};
use crate::Demand::Urchin;
use crate::cases::devices::{Pair, two_devices};
use crate::cases::usm::create_pool;
use crate::kernels::built;
use crate::outcome::{Outcome, Stop};

struct Stranger {
    queue: Queue,
    context: Context,
    device: Device,
}

impl Stranger {
    fn on(device: Device) -> Outcome<Self> {
        let context = device.context()?;
        Ok(Self { queue: context.queue(&device, 0)?, context, device })
    }

    fn of_another_context(s: &Scene<'_>) -> Outcome<Self> {
        Self::on(s.rig.device.clone())
    }

    fn of_another_backend(s: &Scene<'_>) -> Outcome<Self> {
        let other = s
            .rig
            .device
            .api()
            .devices()?
            .into_iter()
            .find(|device| device.adapter() != s.rig.adapter());
        Self::on(other.ok_or_else(|| Stop::NotRun("the process has one backend".to_owned()))?)
    }
}

pub fn add(list: &mut Refusals) {
    type Meet = fn(&Scene<'_>) -> Outcome<Stranger>;
    for (whose, meet) in [
        ("other-context", Stranger::of_another_context as Meet),
        ("other-backend", Stranger::of_another_backend),
    ] {
        list.twins(
            &format!("{whose}/buffer"),
            Urchin,
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            move |s, submit| {
                let buffer = meet(s)?.context.buffer(64)?;
                submit(
                    s,
                    &Command::BufferFill {
                        buffer: buffer.raw(),
                        pattern: &[1],
                        offset: 0,
                        size: 64,
                    },
                )
            },
        );
        list.twins(
            &format!("{whose}/buffer-argument"),
            Urchin,
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            move |s, submit| {
                let (kernel, buffer) =
                    (s.rig.kernel(c"conform_add")?, meet(s)?.context.buffer(64)?);
                submit(
                    s,
                    &Launch::new(
                        &kernel,
                        &[Argument::Buffer(&buffer), Argument::Value(&[1; 4])],
                        &[8],
                    )
                    .into(),
                )
            },
        );
        list.add(&format!("{whose}/kernel"), Urchin, UR_RESULT_ERROR_INVALID_KERNEL, move |s| {
            // Either of the two may be the backend that runs kernels.
            let stranger = meet(s)?;
            let (kernel, queue) = match s.rig.kernel(c"conform_add") {
                Ok(kernel) => (kernel, &stranger.queue),
                Err(_) => (
                    built(&stranger.context, &stranger.device)?.kernel(c"conform_add")?,
                    &s.rig.queue,
                ),
            };
            let arguments = [Argument::Pointer(s.dst.start()), Argument::Value(&[1; 4])];
            Ok(trusting!(queue.launch(&Launch::new(&kernel, &arguments, &[8]), &[])).map(drop))
        });
        list.add(
            &format!("{whose}/graph-on-its-queue"),
            Urchin,
            UR_RESULT_ERROR_INVALID_QUEUE,
            move |s| {
                let stranger = meet(s)?;
                let result =
                    s.with_graph(true, |graph| stranger.queue.replay(graph, &[]).map(drop))?;
                stranger.queue.marker(&[])?.wait()?;
                Ok(result)
            },
        );
        list.add(&format!("{whose}/pool"), Urchin, UR_RESULT_ERROR_INVALID_VALUE, move |s| {
            let stranger = meet(s)?;
            let pool = create_pool(&stranger.context, 0)?;
            Ok(s.rig
                .context
                .allocate_with(&s.rig.device, Kind::Device, 8, 0, Some(&pool))
                .map(drop))
        });
    }
    let bad_device = UR_RESULT_ERROR_INVALID_DEVICE;
    list.add("other-backend/queue-on-its-device", Urchin, bad_device, |s| {
        Ok(s.rig.context.queue(&Stranger::of_another_backend(s)?.device, 0).map(drop))
    });
    list.add("other-backend/graph-on-its-device", Urchin, bad_device, |s| {
        Ok(s.rig
            .context
            .graph(&Stranger::of_another_backend(s)?.device, GraphOptions::default())
            .map(drop))
    });
    list.add("other-backend/context-with-its-device", Urchin, bad_device, |s| {
        Ok(s.rig.device.context_with(&[Stranger::of_another_backend(s)?.device]).map(drop))
    });
    list.add("other-library/queue", Urchin, UR_RESULT_ERROR_INVALID_QUEUE, |s| {
        // Any adapter's handle starts with the address of its table of functions.
        let mut table = [0usize; 512];
        let mut handle = [table.as_mut_ptr() as usize, 0, 0, 0];
        Ok(ur!(s.rig, urEnqueueEventsWait(handle.as_mut_ptr().cast(), 0, null(), null_mut())))
    });
    list.add("other-device/report/reble-llvm-259", Urchin, UR_RESULT_ERROR_INVALID_QUEUE, |s| {
        let pair = Pair::new(two_devices(s.rig)?)?;
        let graph = pair.context.graph(&pair.devices[0], GraphOptions::default())?;
        graph.finalize()?;
        let result = pair.queues[1].replay(&graph, &[]).map(drop);
        pair.queues[0].replay(&graph, &[])?.wait()?;
        pair.queues[1].marker(&[])?.wait()?;
        Ok(result)
    });
}
