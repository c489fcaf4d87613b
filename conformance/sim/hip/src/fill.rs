//! Memsets, which the CPU does where the memory is pinned.

use urchin_sim_engine::memory::{self, Kind};
use urchin_sim_engine::{Op, Result, violation};
use urchin_sim_gpu::transfer::Memset;
use urchin_sim_gpu::{Address, In, stream};

use crate::version::since;
use crate::virtual_memory::expect_one_mapping;

/// `hipMemsetParams`.
#[repr(C)]
pub struct Node {
    address: Address,
    element_size: u32,
    height: usize,
    pitch: usize,
    value: u32,
    width: usize,
}

/// ROCm 6.0 and 6.1 alone fill pinned memory with a kernel.
fn is_done_by_cpu(memset: &Memset) -> bool {
    let kind = memory::find(memset.address).map(|allocation| allocation.kind);
    matches!(kind, Some(Kind::Host)) && (!since(6, 0) || since(6, 2))
}

fn op(mut memset: Memset) -> Result<Op> {
    if is_done_by_cpu(&memset) && memset.height > 1 && memset.pitch > memset.rect().width {
        memset.height = violation!(1, "a pitched memset of pinned memory fills one row only");
    }
    expect_one_mapping(&memset.rect())?;
    memset.op()
}

fn submit(memset: Memset, stream: usize) -> Result {
    let stream = stream::for_work(stream)?;
    stream.submit(op(memset)?)?;
    if is_done_by_cpu(&memset) { stream.finish() } else { Ok(()) }
}

pub fn linear<T: Into<u32>>(address: Address, value: T, count: usize, stream: usize) -> Result {
    submit(Memset::linear(address, value, count), stream)
}

pub fn rows<T: Into<u32>>(
    address: Address,
    pitch: usize,
    value: T,
    width: usize,
    height: usize,
    stream: usize,
) -> Result {
    submit(Memset::rows(address, pitch, value, [width, height]), stream)
}

pub fn node(node: In<Node>) -> Result<Op> {
    let Node { address, element_size, height, pitch, value, width } = *node.get()?;
    op(Memset { address, pitch, value, element_size: element_size as usize, width, height })
}
