//! USM pools. All draw on their context's one cache, so a pool is a name for its allocations.

use std::sync::{Arc, Weak};

use urchin_abi::*;

use super::context::Context;
use super::handle::{Header, handle};

#[repr(C)]
pub struct UsmPool {
    header: Header,
    /// Weak, since the context's heap holds the pool of each allocation.
    pub context: Weak<Context>,
    pub zeroes_memory: bool,
}
handle!(UsmPool, ur_usm_pool_handle_t_, "USM pool", UR_RESULT_ERROR_INVALID_VALUE);

impl UsmPool {
    pub fn new(context: &Arc<Context>, zeroes_memory: bool) -> Arc<Self> {
        let (header, context) = (Header::new::<Self>(), Arc::downgrade(context));
        Arc::new(Self { header, context, zeroes_memory })
    }
}
