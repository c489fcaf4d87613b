//! Times the contenders of a row in turns.

use std::time::Duration;

use anyhow::Result;
use urchin_client::abi::*;
use urchin_client::backend_name;

use crate::adapter::{self, Peer};
use crate::catalog::Class;
use crate::driver;
use crate::process::{self, FirstFillCommand};
use crate::report::{Measurement, Outcome, Report, Role, RowResult};
use crate::row::{Doer, Row};
use crate::timing::{Job, Timing};
use crate::work::Work;
use crate::workspace::Workspace;

/// How long a batch of Urchin's should take, so that its one wait does not count.
const BATCH_TIME: Duration = Duration::from_millis(1);
const MAX_BATCH: usize = 4096;
/// A slow contender stops taking turns once its samples have taken this long for each round.
const ROUND_TIME: Duration = Duration::from_millis(10);
/// A transfer that takes this long is its own warm-up, and counts as a sample.
const NO_WARM_UP: Duration = Duration::from_secs(2);
/// The samples of work that starts a process.
const PROCESS_ROUNDS: usize = 3;
const LAUNCH_LANES: usize = 7;

pub struct Setup {
    /// As `URCHIN_BACKEND` names it. Without one, the best that is present.
    pub backend: Option<&'static str>,
    pub peers: Vec<Peer>,
    /// The samples of each contender.
    pub rounds: usize,
    pub first_fill: FirstFillCommand,
}

pub struct Bench {
    urchin: Workspace,
    peers: Vec<Workspace>,
    backend: &'static str,
    setup: Setup,
}

/// One contender's part in a row.
struct Entry<'a> {
    name: String,
    role: Role,
    work: &'a Work,
    space: &'a Workspace,
    worker: Worker<'a>,
}

#[derive(Clone, Copy)]
enum Worker<'a> {
    Adapter(Option<&'a Peer>),
    Driver,
    EveryCore,
}

/// A job that has been run once and verified.
struct Runner<'a> {
    job: Job<'a>,
    batch: usize,
    samples: Vec<Duration>,
}

impl Bench {
    pub fn open(setup: Setup) -> Result<Self> {
        let urchin = Workspace::new(adapter::open(None, setup.backend, "")?)?;
        let (backend, name) = (backend_name(urchin.device.backend()?), urchin.device.name()?);
        let open = |peer| Workspace::new(adapter::open(Some(peer), Some(backend), &name)?);
        let peers = setup.peers.iter().map(open).collect::<Result<_>>()?;
        Ok(Self { urchin, peers, backend, setup })
    }

    /// The device's class and the size of its memory.
    pub fn device(&self) -> Result<(Class, usize)> {
        let device = &self.urchin.device;
        let class = match device.info(UR_DEVICE_INFO_TYPE)? {
            _ if self.backend == "host" => Class::Host,
            UR_DEVICE_TYPE_CPU => Class::Cpu,
            _ => Class::Gpu,
        };
        Ok((class, device.info(UR_DEVICE_INFO_GLOBAL_MEM_SIZE)?))
    }

    /// A report with no rows yet.
    pub fn report(&self, max_size: Option<usize>) -> Result<Report> {
        Ok(Report {
            device: self.urchin.device.name()?,
            backend: self.backend.to_owned(),
            driver_version: self.urchin.device.text(UR_DEVICE_INFO_DRIVER_VERSION)?,
            cores: std::thread::available_parallelism()?.get(),
            max_size,
            rows: Vec::new(),
            met_unseen: 0,
        })
    }

    pub fn measure(&self, row: &Row) -> RowResult {
        let entries = self.entries(row);
        // Placing may move memory, so all is placed before any job holds an address. What fails
        // here fails again below, and is reported there.
        for entry in &entries {
            let _ = entry.work.shape().map(|shape| entry.space.place(&shape));
        }
        let mut most = MAX_BATCH;
        let mut runners = Vec::new();
        for entry in &entries {
            let runner = self.start(entry, most);
            if let (Role::Urchin, Ok(Some(runner))) = (entry.role, &runner) {
                most = runner.batch;
            }
            runners.push(runner);
        }
        self.take_turns(&row.work, &mut runners);

        let measurements = entries.into_iter().zip(runners).map(|(entry, runner)| {
            let outcome = match runner {
                Ok(Some(runner)) => Outcome::Timed(Timing::of(runner.samples, runner.batch)),
                Ok(None) => Outcome::Unsupported,
                Err(error) => match error.downcast_ref::<urchin_client::Error>() {
                    Some(error) if error.is_unsupported() => Outcome::Unsupported,
                    _ => Outcome::Failed(format!("{error:#}")),
                },
            };
            Measurement { name: entry.name, role: entry.role, outcome }
        });
        RowResult::judge(row, measurements.collect())
    }

    fn entries<'a>(&'a self, row: &'a Row) -> Vec<Entry<'a>> {
        let own = |name: &str, role, work, worker| Entry {
            name: name.to_owned(),
            role,
            work,
            space: &self.urchin,
            worker,
        };
        let mut entries = vec![
            own("Urchin", Role::Urchin, &row.work, Worker::Adapter(None)),
            own(
                if self.backend == "host" { "libc" } else { "driver" },
                Role::Driver,
                &row.work,
                Worker::Driver,
            ),
        ];
        let peers = self.setup.peers.iter().zip(&self.peers).filter(|_| row.has_peers);
        entries.extend(peers.map(|(peer, space)| Entry {
            space,
            ..own(&peer.name, Role::Peer, &row.work, Worker::Adapter(Some(peer)))
        }));
        entries.extend(row.yardstick.iter().map(|yardstick| {
            let worker = match yardstick.by {
                Doer::Urchin => Worker::Adapter(None),
                Doer::Driver => Worker::Driver,
                Doer::EveryCore => Worker::EveryCore,
            };
            own(yardstick.name, Role::Yardstick, &yardstick.work, worker)
        }));
        entries
    }

    /// Where a driver's queue and kernel lie is worth 2% of a launch, so several take turns.
    fn prepare<'a>(&'a self, entry: &Entry<'a>) -> Result<Option<Job<'a>>> {
        if !matches!(entry.work, Work::Launch(..)) {
            return self.prepare_one(entry);
        }
        let lanes = (0..LAUNCH_LANES).map(|_| self.prepare_one(entry));
        let Some(mut lanes) = lanes.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
        lanes.iter_mut().try_for_each(|lane| lane(1).map(drop))?;
        Ok(Some(Box::new(move |count| {
            lanes.rotate_left(1);
            lanes[0](count)
        })))
    }

    fn prepare_one<'a>(&'a self, entry: &Entry<'a>) -> Result<Option<Job<'a>>> {
        let peer = match entry.worker {
            Worker::Adapter(peer) => peer,
            Worker::Driver => return driver::prepare(entry.space, entry.work),
            Worker::EveryCore => return driver::on_every_core(entry.space, entry.work),
        };
        match process::prepare(entry.work, peer, self.backend, self.setup.first_fill)? {
            Some(job) => Ok(Some(job)),
            None => adapter::prepare(entry.space, entry.work),
        }
    }

    /// Warms a job up on poisoned memory, verifies its bytes, and finds the size of its batches.
    fn start<'a>(&'a self, entry: &Entry<'a>, most: usize) -> Result<Option<Runner<'a>>> {
        let Some(mut job) = self.prepare(entry)? else { return Ok(None) };
        // These programs warm up and check themselves. Only the kernel cache needs a run to fill it.
        if matches!(entry.work, Work::KernelSpeed(_, argument, _) if *argument != "cached") {
            return Ok(Some(Runner { job, batch: 1, samples: Vec::new() }));
        }
        let shape = entry.work.shape().filter(|_| !matches!(entry.work, Work::Recording(_)));
        shape.iter().try_for_each(|shape| entry.space.poison(shape))?;
        let first = job(1)?;
        shape.iter().try_for_each(|shape| entry.space.verify(shape))?;
        if shape.is_some() && first > NO_WARM_UP {
            return Ok(Some(Runner { job, batch: 1, samples: vec![first] }));
        }

        // The others repeat as often as Urchin, unless that would take them far longer.
        let long_enough = if entry.role == Role::Urchin { BATCH_TIME } else { ROUND_TIME / 2 };
        let mut batch = 1;
        while entry.work.is_batched() && batch < most && job(batch)?.min(job(batch)?) < long_enough
        {
            batch *= 2;
        }
        Ok(Some(Runner { job, batch, samples: Vec::new() }))
    }

    fn take_turns(&self, work: &Work, runners: &mut [Result<Option<Runner<'_>>>]) {
        let (rounds, limit) = match work {
            Work::FirstFill { .. } | Work::Stencil(_) | Work::KernelSpeed(..) => {
                (PROCESS_ROUNDS.min(self.setup.rounds), Duration::MAX)
            }
            Work::Recording(_) => (self.setup.rounds, 4 * ROUND_TIME * self.setup.rounds as u32),
            _ => (self.setup.rounds, ROUND_TIME * self.setup.rounds as u32),
        };
        let mut order: Vec<usize> = (0..runners.len()).collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..rounds {
            // Who went before decides what the caches hold and which threads still spin.
            random.shuffle(&mut order);
            for &index in &order {
                let Ok(Some(runner)) = &mut runners[index] else { continue };
                if runner.samples.iter().sum::<Duration>() < limit {
                    match (runner.job)(runner.batch) {
                        Ok(time) => runner.samples.push(time),
                        Err(error) => runners[index] = Err(error),
                    }
                }
            }
        }
    }
}
