//! Each thread's stack of current contexts.

use std::cell::Cell;

use urchin_sim_engine::{Error, Result, require, violation};
use urchin_sim_gpu::{Out, context, status};

/// It has no destructor, so it still works while its thread is exiting.
#[derive(Clone, Copy)]
struct Stack {
    handles: [usize; 16],
    depth: usize,
}

thread_local! {
    static STACK: Cell<Stack> = const { Cell::new(Stack { handles: [0; 16], depth: 0 }) };
}

fn top() -> Option<usize> {
    let stack = STACK.get();
    stack.handles[..stack.depth].last().copied()
}

fn drop_top() {
    let stack = STACK.get();
    STACK.set(Stack { depth: stack.depth.saturating_sub(1), ..stack });
}

pub fn current() -> Result<usize> {
    top().ok_or_else(|| violation!(status::INVALID_CONTEXT, "no context is current"))
}

pub fn get_current(context: Out<usize>) -> Result {
    context.set(top().unwrap_or(0))
}

/// Replaces the top of the stack, or with null pops it.
pub fn set_current(context: usize) -> Result {
    if context != 0 {
        context::get(context)?;
    }
    drop_top();
    if context == 0 { Ok(()) } else { push(context) }
}

pub fn push(context: usize) -> Result {
    context::get(context)?;
    let mut stack = STACK.get();
    let has_room = stack.depth < stack.handles.len();
    require!(has_room, Error::InvalidValue, "contexts are pushed and not popped");
    stack.handles[stack.depth] = context;
    stack.depth += 1;
    STACK.set(stack);
    Ok(())
}

pub fn pop(popped: Out<usize>) -> Result {
    popped.set_if_asked(current()?).map(|()| drop_top())
}

pub fn create(created: Out<usize>, _flags: u32, device: i32) -> Result {
    created.set_with(|| context::create(device).and_then(|handle| push(handle).map(|()| handle)))
}

pub fn destroy(context: usize) -> Result {
    if top() == Some(context) {
        drop_top();
    }
    context::destroy(context)
}

pub fn enable_peer(peer: usize, flags: u32) -> Result {
    context::enable_peer(context::get(peer)?.device, flags)
}

pub fn disable_peer(peer: usize) -> Result {
    context::disable_peer(context::get(peer)?.device)
}
