//! The checks of a launch, and the copy of its arguments.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use urchin_sim_engine::{Command, Error, Launch, Op, Result, Signal, kernels, require};

use crate::module::{self, Function};
use crate::{In, context, device, status, stream, vendor};

const MAX_PARAMETER_BYTES: usize = 4096;
const INVALID: Error = Error::InvalidValue;

/// An array with a pointer to each argument.
pub type Arguments = In<In<u8>>;

#[derive(Clone, Copy)]
pub struct Request {
    pub function: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub local_memory: u32,
    pub arguments: Arguments,
    pub cooperative: bool,
    pub cluster: Option<[u32; 3]>,
}

/// A launch that passed, and the module whose code it runs.
pub struct Checked {
    pub launch: Launch,
    pub module: usize,
}

impl Request {
    pub fn new(
        function: usize,
        grid: [u32; 3],
        block: [u32; 3],
        local_memory: u32,
        arguments: Arguments,
    ) -> Self {
        Self { function, grid, block, local_memory, arguments, cooperative: false, cluster: None }
    }

    /// The packed form of arguments is not simulated.
    pub fn without(self, extra: usize) -> Result<Self> {
        require!(extra == 0, INVALID, "`extra` is given");
        Ok(self)
    }

    pub fn check(&self) -> Result<Checked> {
        let (context, function) = (context::current()?, module::function(self.function)?);
        context.expect_own(function.context, "function")?;
        self.check_shape(&function)?;
        let signature = &function.signature;
        let bytes = signature.parameter_bytes();
        require!(bytes <= MAX_PARAMETER_BYTES, INVALID, "{bytes} bytes of arguments");
        let pointers = self.arguments.first(signature.parameters.len())?;
        let values = pointers.iter().zip(&signature.parameters);
        let values = values.map(|(value, (_, size))| value.first(*size).map(<[u8]>::to_vec));
        let launch = Launch {
            name: signature.name.clone(),
            grid: self.grid,
            block: self.block,
            offset: [0; 3],
            local_memory: self.local_memory as usize,
            arguments: values.collect::<Result<_>>()?,
            cooperative: self.cooperative,
            cluster: self.cluster,
            constants: Default::default(),
        };
        if kernels::find(&launch.name).is_some() {
            launch.pointers().try_for_each(|pointer| context.expect_reach(pointer))?;
        }
        Ok(Checked { launch, module: function.module })
    }

    fn check_shape(&self, function: &Function) -> Result {
        let Self { grid, block, local_memory, .. } = *self;
        let signature = &function.signature;
        let fits = |axis: usize| {
            (1..=device::MAX_GRID[axis]).contains(&grid[axis])
                && (1..=device::MAX_GROUP[axis]).contains(&block[axis])
                && u64::from(grid[axis]) * u64::from(block[axis]) <= vendor().max_global_size
        };
        require!((0..3).all(fits), INVALID, "a grid of {grid:?} blocks of {block:?}");
        let threads = block.iter().product::<u32>();
        let is_allowed = threads <= signature.max_group_size
            && signature.required_group.is_none_or(|required| required == block);
        require!(is_allowed, INVALID, "{} takes no blocks of {block:?}", signature.name);
        let most = function.max_dynamic_local_memory.load(Relaxed);
        require!(local_memory as usize <= most, INVALID, "{local_memory} shared bytes of {most}");
        if self.cooperative {
            let each = function.groups_per_compute_unit(threads, local_memory as usize);
            let groups: u128 = grid.map(u128::from).iter().product();
            let resident = groups <= u128::from(each * vendor().compute_units);
            require!(resident, status::COOPERATIVE_TOO_LARGE, "{groups} cooperative blocks");
        }
        if let Some(cluster) = self.cluster {
            let most = if function.allows_large_clusters.load(Relaxed) { 16 } else { 8 };
            let divides = (0..3).all(|axis| grid[axis].is_multiple_of(cluster[axis]));
            require!(divides, INVALID, "clusters of {cluster:?} in a grid of {grid:?}");
            // Only the driver knows this limit, so exceeding it is an error but not a broken rule.
            if cluster.map(u128::from).iter().product::<u128>() > most {
                return Err(Error::Code(912));
            }
        }
        Ok(())
    }

    pub fn submit(&self, handle: usize) -> Result {
        let (stream, Checked { launch, module }) = (stream::for_work(handle)?, self.check()?);
        let end = Signal::default();
        module::note_use(module, handle, &end)?;
        stream.submit(Command { signal: Some(end), ..Op::Launch(Arc::new(launch)).into() })
    }
}

#[expect(clippy::too_many_arguments, reason = "the vendors' signature")]
pub fn launch(
    function: usize,
    x: u32,
    y: u32,
    z: u32,
    i: u32,
    j: u32,
    k: u32,
    local_memory: u32,
    stream: usize,
    arguments: Arguments,
    extra: usize,
) -> Result {
    let request = Request::new(function, [x, y, z], [i, j, k], local_memory, arguments);
    request.without(extra)?.submit(stream)
}

#[expect(clippy::too_many_arguments, reason = "the vendors' signature")]
pub fn launch_cooperative(
    function: usize,
    x: u32,
    y: u32,
    z: u32,
    i: u32,
    j: u32,
    k: u32,
    local_memory: u32,
    stream: usize,
    arguments: Arguments,
) -> Result {
    let request = Request::new(function, [x, y, z], [i, j, k], local_memory, arguments);
    Request { cooperative: true, ..request }.submit(stream)
}
