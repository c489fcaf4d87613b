use crate::error::bail;
use crate::{Kernel, Module, Options, Result};

/// A variable in a program's [`Data`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub name: String,
    /// The name by which the host reads and writes it, where the module gives one.
    pub host_name: Option<String>,
    pub offset: usize,
    pub size: usize,
}

/// The one block of device memory that holds the globals which a program's kernels share.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// 0 if there is nothing to allocate.
    pub size: usize,
    pub alignment: usize,
    pub globals: Vec<Global>,
}

impl Data {
    /// The start of the block when it lies at `address`. The rest is zero.
    pub fn initial_bytes(&self, _address: u64) -> Vec<u8> {
        Vec::new()
    }

    /// Looks among the host's names first, then the symbols.
    pub fn global(&self, name: &str) -> Option<&Global> {
        let by_host = self.globals.iter().find(|global| global.host_name.as_deref() == Some(name));
        by_host.or_else(|| self.globals.iter().find(|global| global.name == name))
    }
}

/// Linked modules. Threads may translate its kernels at once.
#[derive(Debug)]
pub struct Program {
    data: Data,
}

impl Program {
    pub fn link(_modules: &[Module]) -> Result<Self> {
        Ok(Self { data: Data::default() })
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        std::iter::empty()
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    pub fn translate(&self, name: &str, _options: &Options) -> Result<Kernel> {
        bail!(NoSuchKernel, "the program has no kernel {name:?}")
    }
}
