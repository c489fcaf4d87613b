//! Updates the launches of a finalized command buffer. Replays that were already submitted keep
//! their old arguments.

use std::sync::Arc;

use parking_lot::MutexGuard;
use urchin_abi::*;
use urchin_hal::backend::LaunchShape;
use urchin_hal::{Error, Result, bail, ensure};

use super::{CommandBuffer, State};
use crate::core::buffer::Use;
use crate::core::event::Event;
use crate::core::handle::{Handle, Header, handle};
use crate::core::program::{Bindings, Kernel, Launch, RecordedLaunch};

/// The handle of a recorded command. It lives as long as its command buffer, and has no reference
/// count.
#[repr(C)]
pub struct RecordedCommand {
    header: Header,
    owner: usize,
    index: usize,
}
handle!(
    RecordedCommand,
    ur_exp_command_buffer_command_handle_t_,
    "command",
    UR_RESULT_ERROR_INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP
);

impl RecordedCommand {
    pub(super) fn new(owner: &CommandBuffer, index: usize) -> Arc<Self> {
        Arc::new(Self { header: Header::new::<Self>(), owner: owner.raw() as usize, index })
    }

    fn owner(&self) -> &CommandBuffer {
        // SAFETY: a command's handle is valid only while its command buffer lives.
        unsafe { &*(self.owner as *const CommandBuffer) }
    }

    /// Gives the command a new event. The old one stays with the replay that it stands for.
    pub fn renew_signal(&self) -> Result<Arc<Event>> {
        let buffer = self.owner();
        let mut state = buffer.updatable()?;
        let Some(signal) = &mut state.nodes[self.index].signal else {
            bail!(UR_RESULT_ERROR_INVALID_OPERATION, "the command was recorded without an event");
        };
        *signal = Event::recorded(Arc::clone(&buffer.context), signal.command);
        Ok(Arc::clone(signal))
    }

    pub fn replace_waits(&self, new: Vec<Arc<Event>>) -> Result<()> {
        let mut state = self.owner().updatable()?;
        let waits = &mut state.nodes[self.index].waits;
        ensure!(
            waits.len() == new.len(),
            UR_RESULT_ERROR_INVALID_EVENT_WAIT_LIST,
            "the command was recorded with {} events to wait for, not {}",
            waits.len(),
            new.len()
        );
        *waits = new;
        Ok(())
    }
}

/// A launch as the application gave it, from which it can be recorded again.
#[derive(Clone)]
pub struct LaunchRecipe {
    pub kernel: Arc<Kernel>,
    /// The kernels that the launch may be updated to, including the original. Each keeps the
    /// arguments that it had when it was last replaced.
    pub choices: Vec<(Arc<Kernel>, Option<Bindings>)>,
    pub shape: LaunchShape,
    pub bindings: Bindings,
}

impl LaunchRecipe {
    pub fn switch_to(&mut self, kernel: &Arc<Kernel>) -> Result<()> {
        let place =
            |kernel| self.choices.iter().position(|(choice, _)| Arc::ptr_eq(choice, kernel));
        let (Some(old), Some(new)) = (place(&self.kernel), place(kernel)) else {
            bail!(
                UR_RESULT_ERROR_INVALID_VALUE,
                "kernel {} was not given as an alternative when the launch was recorded",
                kernel.first.info.name
            );
        };
        let bindings = self.choices[new].1.take().unwrap_or_else(|| kernel.bindings.lock().clone());
        self.choices[old].1 = Some(std::mem::replace(&mut self.bindings, bindings));
        self.kernel = Arc::clone(kernel);
        Ok(())
    }

    pub fn record(&mut self, buffer: &CommandBuffer) -> Result<(Arc<RecordedLaunch>, Vec<Use>)> {
        let CommandBuffer { context, device, .. } = buffer;
        let kernel = self.kernel.for_launch(context, device)?;
        let uses = self.bindings.resolve(context, device)?;
        // The recipe keeps the group size that the caller gave, not the one that Urchin chooses.
        let mut shape = self.shape;
        Ok((
            Launch::new(kernel, device, &mut shape, &self.bindings.arguments)?
                .record(&buffer.executor, self.bindings.objects()?)?,
            uses,
        ))
    }
}

impl CommandBuffer {
    fn updatable(&self) -> Result<MutexGuard<'_, State>> {
        ensure!(
            self.options.is_updatable,
            UR_RESULT_ERROR_INVALID_OPERATION,
            "the command buffer was not created updatable"
        );
        self.finalized()
    }

    /// `edit` changes the recipe of the n-th of `commands`. If any change is refused, none is made.
    pub fn update(
        &self,
        commands: &[Arc<RecordedCommand>],
        mut edit: impl FnMut(usize, &mut LaunchRecipe) -> Result<()>,
    ) -> Result<()> {
        let mut state = self.updatable()?;
        let mut changes = std::collections::BTreeMap::<usize, (Box<LaunchRecipe>, _)>::new();
        for (position, command) in commands.iter().enumerate() {
            let invalid =
                |cause| Error::new(RecordedCommand::INVALID, format!("the command {cause}"));
            if command.owner != self.raw() as usize {
                return Err(invalid("belongs to another command buffer"));
            }
            let earlier = changes.remove(&command.index).map(|(recipe, _)| recipe);
            let recipe = earlier.or_else(|| state.nodes[command.index].recipe.clone());
            let mut recipe = recipe.ok_or_else(|| invalid("is no kernel launch"))?;
            edit(position, &mut recipe)?;
            let recorded = recipe.record(self)?;
            changes.insert(command.index, (recipe, recorded));
        }

        let is_at_rest = state.last_run.as_ref().is_none_or(|run| run.is_over());
        let in_place = state.executable.as_mut().and_then(Arc::get_mut).filter(|_| is_at_rest);
        let is_patched = in_place.is_some_and(|executable| {
            changes.iter().all(|(&index, (_, (launch, _)))| executable.patch(index, launch))
        });
        let mut touches_buffers = false;
        for (index, (recipe, (launch, uses))) in changes {
            let node = &mut state.nodes[index];
            touches_buffers |= !(node.uses.is_empty() && uses.is_empty());
            (node.command, node.uses, node.recipe) = (launch, uses, Some(recipe));
        }
        if touches_buffers {
            state.sum_up_uses();
        }
        if !is_patched {
            self.context.reaper.release(state.executable.take());
            self.executable(&mut state)?;
        }
        Ok(())
    }
}
