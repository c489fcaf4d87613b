//! Uses of a command buffer that must be refused. It has to stay as it was.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Argument, Command, Extras, Graph, GraphOptions, Launch, Result, Transfer};

use super::{Refusals, Scene};
use crate::Demand::{Spec, Urchin};
use crate::Outcome;
use crate::cases::updates::{Updatable, Update};
use crate::kernels::words;

const NOT_NOW: ur_result_t = UR_RESULT_ERROR_INVALID_OPERATION;
const BAD_LIST: ur_result_t = UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_SYNC_POINT_WAIT_LIST_EXP;
const BAD_VALUE: ur_result_t = UR_RESULT_ERROR_INVALID_VALUE;

impl Scene<'_> {
    /// A valid command that changes memory, so the case can tell if it ran.
    pub fn harm(&self) -> Command<'static> {
        Command::Usm(Transfer::Fill { dst: self.dst.start(), pattern: &[1], size: 8 })
    }

    /// Makes a bad call with a graph of one fill, which then still has to work.
    pub fn with_graph(
        &self,
        is_finalized: bool,
        call: impl Fn(&Graph) -> Result,
    ) -> Outcome<Result> {
        let (rig, memory) = (self.rig, self.rig.counting()?);
        let graph = rig.graph(GraphOptions::default())?;
        trusting!(graph.append(
            &Transfer::Fill { dst: memory.start(), pattern: &[0], size: memory.size() },
            &[]
        ))?;
        let finalize_if = |condition: bool| if condition { graph.finalize() } else { Ok(()) };
        finalize_if(is_finalized)?;
        let result = call(&graph);
        if result.is_err() {
            rig.holds("the memory before a replay", &memory, &words(|index| index))?;
            finalize_if(!is_finalized)?;
            rig.queue.replay(&graph, &[])?;
            rig.holds("the memory after a replay", &memory, &words(|_| 0))?;
        }
        Ok(result)
    }

    /// Makes a bad update, after which the launch has to be what it was.
    fn with_update(&self, call: impl Fn(&Updatable) -> Outcome<Result>) -> Outcome<Result> {
        let (rig, data) = (self.rig, self.rig.counting()?);
        let graph = Updatable::adding(rig, 1, Argument::Pointer(data.start()), &[])?;
        let result = call(&graph)?;
        if result.is_err() {
            graph.run(rig)?;
            rig.holds("the kernel's output", &data, &words(|index| index + 1))?;
        }
        Ok(result)
    }
}

#[rustfmt::skip]
pub fn add(list: &mut Refusals) {
    list.add("graph/unknown-sync-point", Spec, UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_SYNC_POINT_EXP, |s| {
        s.with_graph(false, |graph| trusting!(graph.record(&s.harm(), &[77])).map(drop))
    });
    list.add("graph/null-sync-points", Spec, BAD_LIST, |s| {
        s.with_graph(false, |graph| trusting!(graph.record_raw(&s.harm(), 1, null(), null_mut(), null_mut())))
    });
    list.add("graph/sync-points-without-length", Spec, BAD_LIST, |s| {
        s.with_graph(false, |graph| trusting!(graph.record_raw(&s.harm(), 0, &0, null_mut(), null_mut())))
    });
    list.add("graph/handle-without-update", Urchin, NOT_NOW, |s| {
        s.with_graph(false, |graph| trusting!(graph.record_raw(&s.harm(), 0, null(), null_mut(), &mut null_mut())))
    });
    list.add("graph/append-after-finalize", Urchin, NOT_NOW, |s| {
        s.with_graph(true, |graph| trusting!(graph.record(&s.harm(), &[])).map(drop))
    });
    list.add("graph/finalize-twice", Spec, NOT_NOW, |s| s.with_graph(true, Graph::finalize));
    list.add("graph/replay-before-finalize", Urchin, NOT_NOW, |s| {
        s.with_graph(false, |graph| s.rig.queue.replay(graph, &[]).map(drop))
    });
    list.add("graph/wrong-kind", Urchin, UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_EXP, |s| {
        Ok(ur!(s.rig, urCommandBufferFinalizeExp(s.rig.queue.raw().cast())))
    });
    list.add("graph/own-alternative", Spec, BAD_VALUE, |s| {
        let (kernel, arguments) = (s.rig.kernel(c"conform_add")?, [Argument::Pointer(s.dst.start()), Argument::Value(&[1; 4])]);
        let extras = Extras { alternatives: &[kernel.raw()], ..Extras::default() };
        s.record(&Command::Launch(Launch::new(&kernel, &arguments, &[8]), extras))
    });
    list.add("graph/update/not-updatable", Spec, NOT_NOW, |s| s.with_update(|other| {
        s.with_graph(true, |graph| ur!(s.rig, urCommandBufferUpdateKernelLaunchExp(graph.raw(), 1, &other.nothing)))
    }));
    list.add("graph/update/none", Spec, UR_RESULT_ERROR_INVALID_SIZE, |s| s.with_update(|graph| {
        Ok(ur!(s.rig, urCommandBufferUpdateKernelLaunchExp(graph.graph.raw(), 0, &graph.nothing)))
    }));
    list.add("graph/update/foreign-command", Spec, UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP, |s| {
        s.with_update(|first| s.with_update(|second| Ok(first.update(second.nothing))))
    });
    list.add("graph/update/no-alternative", Spec, BAD_VALUE, |s| s.with_update(|graph| {
        let kernel = s.rig.kernel(c"conform_multiply")?;
        Ok(graph.update(Update { hNewKernel: kernel.raw(), ..graph.nothing }))
    }));
    list.add("graph/update/four-dimensions", Spec, UR_RESULT_ERROR_INVALID_WORK_DIMENSION, |s| {
        s.with_update(|graph| Ok(graph.update(Update { newWorkDim: 4, ..graph.nothing })))
    });
    list.add("graph/update/dimensions-without-range", Spec, BAD_VALUE, |s| {
        s.with_update(|graph| Ok(graph.update(Update { newWorkDim: 2, ..graph.nothing })))
    });
    list.add("graph/update/half-right", Urchin, UR_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, |s| s.with_update(|graph| {
        let value = Argument::Value(&[9; 4]);
        Ok(graph.update_with(graph.nothing, &[(1, value), (2, value)]))
    }));
}
