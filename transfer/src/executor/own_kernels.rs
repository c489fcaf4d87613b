//! Whether Urchin's kernels can be had on a device, which only the first attempt tells.

use std::sync::{Arc, OnceLock};

use urchin_abi::{UR_RESULT_ERROR_INVALID_BINARY, UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE};

use urchin_hal::backend::{Context, Device};

pub(super) struct OwnKernels {
    context: Arc<dyn Context>,
    device: Arc<dyn Device>,
    verdict: OnceLock<bool>,
}

impl OwnKernels {
    pub fn new(context: Arc<dyn Context>, device: Arc<dyn Device>) -> Self {
        Self { context, device, verdict: OnceLock::new() }
    }

    #[inline]
    pub fn are_ready(&self) -> bool {
        self.verdict.get() == Some(&true) || self.load()
    }

    /// A compiler that refuses them is not asked again. A lack of memory may pass.
    #[cold]
    fn load(&self) -> bool {
        if let Some(verdict) = self.verdict.get() {
            return *verdict;
        }
        let Err(error) = self.context.load_own_kernels(&*self.device) else {
            return *self.verdict.get_or_init(|| true);
        };
        log::warn!("fills and copies go without kernels: {error}");
        let refusals = [UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE, UR_RESULT_ERROR_INVALID_BINARY];
        refusals.contains(&error.code()) && *self.verdict.get_or_init(|| false)
    }
}
