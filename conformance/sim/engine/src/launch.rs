//! Kernel launches. Urchin's own kernels and the suite's run; all but Urchin's are logged for tests to inspect.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Error, Result, kernels};

/// A kernel with this in its name faults, as if it had accessed memory out of bounds.
const FAULTING_NAME: &str = "urchin_sim_fault";
const LOG_LENGTH: usize = 1024;

/// How many launches have been logged, and the latest of them.
static LOG: Mutex<(u64, VecDeque<Arc<Launch>>)> = Mutex::new((0, VecDeque::new()));

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub name: String,
    /// In groups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Where the driver itself takes a global offset.
    pub offset: [u32; 3],
    /// The bytes that the launch asks for, beside what the kernel declares.
    pub local_memory: usize,
    /// Each argument's bytes. A local-memory argument has none.
    pub arguments: Vec<Vec<u8>>,
    pub cooperative: bool,
    pub cluster: Option<[u32; 3]>,
    /// The specialization constants that its program was built with, by their ids.
    pub constants: BTreeMap<u32, Vec<u8>>,
}

impl Launch {
    /// Every argument that could be an address.
    pub fn pointers(&self) -> impl Iterator<Item = usize> {
        let words = self.arguments.iter().filter_map(|bytes| bytes[..].try_into().ok());
        words.map(usize::from_ne_bytes)
    }

    /// # Safety
    /// The pageable memory that it names is valid.
    pub(crate) unsafe fn run(self: &Arc<Self>, random: &mut fastrand::Rng) -> Result {
        if let Some(kernel) = kernels::find(&self.name) {
            // SAFETY: passed on from the caller.
            return unsafe { kernel.run(self, random) };
        }
        let (count, latest) = &mut *LOG.lock();
        *count += 1;
        if latest.len() == LOG_LENGTH {
            latest.pop_front();
        }
        latest.push_back(self.clone());
        if self.name.contains(FAULTING_NAME) {
            return Err(Error::IllegalAddress);
        }
        // SAFETY: passed on from the caller.
        unsafe { crate::suite::play(self) }
    }

    pub(crate) fn to_json(&self) -> String {
        let Self { name, grid, block, offset, local_memory, arguments, cooperative, .. } = self;
        let cluster = self.cluster.map_or("null".to_owned(), |cluster| format!("{cluster:?}"));
        format!(
            "{{\"name\": {name:?}, \"grid\": {grid:?}, \"block\": {block:?}, \
             \"offset\": {offset:?}, \"local_memory\": {local_memory}, \
             \"cooperative\": {cooperative}, \"cluster\": {cluster}, \"arguments\": {arguments:?}}}"
        )
    }
}

pub(crate) fn count() -> u64 {
    LOG.lock().0
}

/// The launch that ran at this position, from 0, unless the log has dropped it.
pub(crate) fn logged(position: u64) -> Option<Arc<Launch>> {
    let (count, latest) = &*LOG.lock();
    let index = position.checked_sub(count - latest.len() as u64)?;
    latest.get(index as usize).cloned()
}
