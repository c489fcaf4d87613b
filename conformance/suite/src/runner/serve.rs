//! The child process: it opens the adapter, and runs what the runner sends.

use std::io;
use std::os::fd::AsFd;
use std::sync::OnceLock;

use anyhow::Context;

use super::Settings;
use super::worker::{Channel, Reply, Request};
use crate::case::{Body, Case};
use crate::outcome::Stop;
use crate::rig::Rig;
use crate::{Outcome, all_cases, script};

pub(super) static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub fn serve() -> anyhow::Result<()> {
    // SAFETY: it only asks for a signal, so that a hung worker does not outlive its runner.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    let mut channel = Channel::new(io::stdin().as_fd().try_clone_to_owned()?.into());
    let settings = channel.receive()?.context("the runner has gone")?;
    let Settings { choice, seeds, .. } = SETTINGS.get_or_init(|| settings);
    let opened = Rig::open(choice).and_then(|rig| Ok((rig.subject()?, rig)));
    channel
        .send(&opened.as_ref().map(|(subject, _)| subject).map_err(|error| format!("{error:#}")))?;
    let (rig, cases) = (opened?.1, all_cases(*seeds));
    // If the adapter fails the health check at the start, the check is not repeated after each
    // case.
    let checks_health = rig.check_health().is_ok();
    while let Some(request) = channel.receive()? {
        let (outcome, may_harm) = carry_out(&rig, &cases, &request);
        let health = if checks_health && !may_harm { rig.check_health() } else { Ok(()) };
        let is_healthy = health.is_ok();
        let outcome = match (outcome, health) {
            (failure @ Err(Stop::Failed { .. }), _) | (failure, Ok(())) => failure,
            (_, Err(stop)) => {
                Err(Stop::failed("poison", format!("the context no longer works: {stop}")))
            }
        };
        channel.send(&Reply { outcome, is_healthy })?;
    }
    Ok(())
}

/// Also tells whether to leave out the check of health, as after a case that ruins the context.
fn carry_out(rig: &Rig, cases: &[Case], request: &Request) -> (Outcome, bool) {
    match request {
        Request::Script(script) => (script::run(rig, script), false),
        // A check of health would finish the work that the next errand expects in flight.
        Request::Errand(errand) => (errand.run(rig), true),
        Request::Case(name) => match cases.iter().find(|case| case.name == *name) {
            Some(Case { body: Body::Code(code), is_destructive, .. }) => {
                (code(rig), *is_destructive)
            }
            _ => (Err(Stop::NotRun("the worker has no such case".to_owned())), false),
        },
    }
}
