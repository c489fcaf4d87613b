//! The device under test, with the helpers that most cases need.

use std::cell::OnceCell;

use urchin_client::abi::*;
use urchin_client::{
    Adapter, Allocation, Buffer, Context, Device, Gate, Graph, GraphOptions, Handle, Kind, Object,
    Program, Queue, backend_name,
};

use crate::choice::Model;
use crate::choice::{Choice, Subject};
use crate::outcome::{Outcome, Stop, same_bytes, supported};
use crate::script::noise;

pub(crate) struct Rig {
    pub program: OnceCell<Outcome<Program>>,
    pub queue: Queue,
    pub context: Context,
    pub device: Device,
    pub backend: ur_backend_t,
}

impl Rig {
    pub fn open(choice: &Choice) -> anyhow::Result<Self> {
        Ok(Self::on(choice.device()?)?)
    }

    /// The same device, in a context that has not been used.
    pub fn with_new_context(&self) -> Outcome<Self> {
        Ok(Self::on(self.device.clone())?)
    }

    fn on(device: Device) -> urchin_client::Result<Self> {
        let context = device.context()?;
        let queue = context.queue(&device, 0)?;
        Ok(Self { program: OnceCell::new(), queue, context, backend: device.backend()?, device })
    }

    pub fn subject(&self) -> anyhow::Result<Subject> {
        Ok(Subject {
            device: self.device.name()?,
            backend: backend_name(self.backend).to_owned(),
            spirv_platform: self.device.is_on_spirv_platform()?,
            driver: self.device.text(UR_DEVICE_INFO_DRIVER_VERSION)?,
            release: self.device.api().release().name.to_owned(),
            devices: self.device.platform()?.devices()?.iter().map(Model::of).collect(),
        })
    }

    pub fn adapter(&self) -> Adapter {
        self.device.adapter()
    }

    pub fn is_gpu(&self) -> Outcome<bool> {
        Ok(self.device.info::<ur_device_type_t>(UR_DEVICE_INFO_TYPE)? == UR_DEVICE_TYPE_GPU)
    }

    /// Takes over the new handle that `call` writes.
    pub fn create<H: Handle>(
        &self,
        call: impl FnOnce(*mut H) -> urchin_client::Result,
    ) -> Outcome<Object<H>> {
        Ok(trusting!(Object::create(self.adapter(), call))?)
    }

    /// A new queue. With no flags it is in order.
    pub fn new_queue(&self, flags: ur_queue_flags_t) -> Outcome<Queue> {
        let offered: u32 = self.device.info(UR_DEVICE_INFO_QUEUE_PROPERTIES)?;
        let out_of_order = flags & UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        supported(offered & out_of_order == out_of_order, "out-of-order queues")?;
        Ok(self.context.queue(&self.device, flags)?)
    }

    /// Ends the case as unsupported unless this query answers true.
    pub fn needs(&self, query: ur_device_info_t, feature: &str) -> Outcome {
        supported(self.device.flag(query).unwrap_or(false), feature)
    }

    pub fn graph(&self, options: GraphOptions) -> Outcome<Graph> {
        self.needs(UR_DEVICE_INFO_COMMAND_BUFFER_SUPPORT_EXP, "command buffers")?;
        Ok(self.context.graph(&self.device, options)?)
    }

    /// Blocks a queue with a host task. If the adapter has no host tasks, the case is not run.
    pub fn gate(&self, queue: &Queue) -> Outcome<Gate> {
        queue.gate().map_err(|error| match error.is_unsupported() {
            true => Stop::NotRun("the adapter has no host tasks to hold a queue up".to_owned()),
            false => error.into(),
        })
    }

    /// Uninitialized memory, aligned so that an offset into it tells the alignment.
    pub fn allocate(&self, kind: Kind, size: usize) -> Outcome<Allocation> {
        supported(self.device.has_memory(kind)?, &format!("{kind} memory"))?;
        Ok(self.context.allocate_with(&self.device, kind, size, 128, None)?)
    }

    /// Memory that holds `bytes`.
    pub fn holding(&self, kind: Kind, bytes: &[u8]) -> Outcome<Allocation> {
        let memory = self.allocate(kind, bytes.len())?;
        match kind {
            Kind::Device | Kind::Shared => self.queue.write(&memory, 0, bytes)?,
            // SAFETY: it is new host memory of this length.
            _ => unsafe { memory.start().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) },
        }
        Ok(memory)
    }

    /// Reads host-accessible memory directly, so that a faulty copy in the adapter cannot hide
    /// wrong bytes.
    pub fn contents(&self, memory: &Allocation) -> Outcome<Vec<u8>> {
        Ok(match memory.kind() {
            Kind::Device | Kind::Shared => self.queue.read(memory, 0, memory.size())?,
            // SAFETY: it is host memory of this size, and cases look only when no work may write.
            _ => unsafe { std::slice::from_raw_parts(memory.start(), memory.size()).to_vec() },
        })
    }

    pub fn holds(&self, what: &str, memory: &Allocation, expected: &[u8]) -> Outcome {
        same_bytes(what, &self.contents(memory)?, expected)
    }

    pub fn buffer_of(&self, bytes: &[u8]) -> Outcome<Buffer> {
        let buffer = self.context.buffer(bytes.len())?;
        self.queue.write_buffer(&buffer, 0, bytes)?;
        self.queue.finish()?;
        Ok(buffer)
    }

    pub fn buffer_holds(&self, what: &str, buffer: &Buffer, expected: &[u8]) -> Outcome {
        same_bytes(what, &self.queue.read_buffer(buffer, 0, expected.len())?, expected)
    }

    /// Whether the context still carries bytes to the device and back.
    pub fn check_health(&self) -> Outcome {
        let bytes = noise(0, 64);
        self.queue.finish()?;
        self.buffer_holds("a buffer", &self.buffer_of(&bytes)?, &bytes)
    }
}

/// Opens a gate, and fails the case if the gate had already timed out.
pub fn open(gate: &Gate) -> Outcome {
    require!(gate.open(), "a call waited for work that its caller was holding up");
    Ok(())
}
