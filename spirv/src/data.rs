//! Places a program's global variables.
//!
//! Kernels are compiled apart, so whatever they must share lies in one block outside any binary.
//! A small constant is written into each kernel's source instead, where the compiler can fold it.

use std::collections::{HashMap, HashSet};

use spirv::StorageClass;

use crate::constants::{Budget, Constant};
use crate::error::{bail, ensure};
use crate::symbols::{Symbol, Symbols};
use crate::unit::Variable;
use crate::{Result, limits};

/// Larger constants cost more compile time than folding them wins.
const EMBEDDED_BYTES: u64 = 16 << 10;

/// A variable in a program's [`Data`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// Empty if the variable has no linkage.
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
    /// Each address in it is an offset into the block.
    image: Vec<u8>,
    /// Where `image` holds addresses.
    relocations: Vec<usize>,
}

impl Data {
    /// The start of the block when it lies at `address`. The rest is zero.
    pub fn initial_bytes(&self, address: u64) -> Vec<u8> {
        let mut bytes = self.image.clone();
        for &at in &self.relocations {
            if let Some(word) = bytes[at..].first_chunk_mut() {
                *word = u64::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
            }
        }
        bytes
    }

    /// Looks among the host's names first, then the symbols.
    pub fn global(&self, name: &str) -> Option<&Global> {
        let by_host = self.globals.iter().find(|global| global.host_name.as_deref() == Some(name));
        by_host
            .or_else(|| self.globals.iter().find(|global| global.name == name && !name.is_empty()))
    }
}

/// A variable's first value.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    /// Up to the last scalar that is not zero.
    pub bytes: Vec<u8>,
    /// Where an address lies, of what, and the offset from it.
    addresses: Vec<(usize, Symbol, i64)>,
}

#[derive(Debug)]
pub(crate) enum Place {
    Embedded(Contents),
    /// At this offset in the [`Data`].
    Shared(u64),
}

/// The place of each definition that is not in local memory, or why it has none.
pub(crate) type Places = HashMap<Symbol, Result<Place>>;

/// What is left of the limits on initializers.
struct Allowance {
    parts: Budget,
    bytes: u64,
}

pub(crate) fn lay_out(symbols: &Symbols) -> Result<(Data, Places)> {
    let mut places = Places::new();
    let mut definitions = Vec::new();
    let mut allowance = Allowance { parts: Budget::default(), bytes: limits::INITIALIZED_BYTES };
    for (position, unit) in symbols.units.iter().enumerate() {
        for &id in &unit.variable_ids {
            let (symbol, variable) = (Symbol { unit: position, id }, unit.variable(id)?);
            let is_elsewhere =
                [StorageClass::Workgroup, StorageClass::Input].contains(&variable.class);
            if is_elsewhere || symbols.resolve(symbol) != Ok(symbol) {
                continue;
            }
            match contents(symbols, symbol, variable, &mut allowance) {
                Ok(contents) => definitions.push((symbol, variable, contents)),
                Err(error) => _ = places.insert(symbol, Err(error)),
            }
        }
    }
    let addresses = definitions.iter().flat_map(|(_, _, contents)| &contents.addresses);
    let targets: HashSet<Symbol> = addresses.map(|&(_, target, _)| target).collect();
    // Variables that are all zero go last, outside the image.
    definitions.sort_by_key(|(_, _, contents)| contents.bytes.is_empty());

    let mut data = Data { alignment: 1, ..Data::default() };
    let mut addresses = Vec::new();
    for (symbol, variable, contents) in definitions {
        let can_embed = contents.addresses.is_empty() && !targets.contains(&symbol);
        if can_embed && is_private_constant(symbols, symbol, variable) {
            places.insert(symbol, Ok(Place::Embedded(contents)));
            continue;
        }
        let offset = data.append(symbols, symbol, variable, &contents.bytes)?;
        places.insert(symbol, Ok(Place::Shared(offset as u64)));
        addresses
            .extend(contents.addresses.iter().map(|&(at, to, by)| (offset + at, to, by, symbol)));
    }
    for (at, target, offset, holder) in addresses {
        match places.get(&target) {
            Some(&Ok(Place::Shared(start))) => {
                let address = start.wrapping_add_signed(offset).to_le_bytes();
                data.image[at..][..address.len()].copy_from_slice(&address);
                data.relocations.push(at);
            }
            Some(Err(error)) => _ = places.insert(holder, Err(error.clone())),
            _ => bail!(Invalid, "a global's initializer has the address of no global"),
        }
    }
    Ok((data, places))
}

impl Data {
    fn append(
        &mut self,
        symbols: &Symbols,
        symbol: Symbol,
        variable: Variable,
        bytes: &[u8],
    ) -> Result<usize> {
        let (size, alignment) = (variable.ty.size as usize, variable.alignment as usize);
        let offset = self.size.next_multiple_of(alignment);
        self.size = offset + size.max(1);
        self.alignment = self.alignment.max(alignment);
        let most = if bytes.is_empty() { limits::OBJECT_BYTES } else { limits::INITIALIZED_BYTES };
        ensure!(self.size as u64 <= most, TooLarge, "the globals have more than {most} bytes");
        if !bytes.is_empty() {
            self.image.resize(offset, 0);
            self.image.extend(bytes);
        }
        let host_name = &symbols.units[symbol.unit].decorations(symbol.id).host_name;
        let name = symbols.name(symbol).unwrap_or_default().to_owned();
        self.globals.push(Global {
            name,
            host_name: host_name.as_deref().map(Into::into),
            offset,
            size,
        });
        Ok(offset)
    }
}

/// Whether a variable is small, never changes, and cannot be asked for by the host.
fn is_private_constant(symbols: &Symbols, symbol: Symbol, variable: Variable) -> bool {
    let decorations = symbols.units[symbol.unit].decorations(symbol.id);
    let is_constant = variable.class == StorageClass::UniformConstant
        || decorations.is_constant && decorations.linkage.is_none();
    is_constant && decorations.host_name.is_none() && variable.ty.size <= EMBEDDED_BYTES
}

fn contents(
    symbols: &Symbols,
    symbol: Symbol,
    variable: Variable,
    allowance: &mut Allowance,
) -> Result<Contents> {
    let unit = &symbols.units[symbol.unit];
    let is_shared = [StorageClass::UniformConstant, StorageClass::CrossWorkgroup];
    ensure!(
        is_shared.contains(&variable.class) || unit.decorations(symbol.id).is_constant,
        Unsupported,
        "a global OpVariable of class {:?} is not supported",
        variable.class
    );
    let mut contents = Contents::default();
    let Some(initializer) = variable.initializer else { return Ok(contents) };
    let Allowance { parts, bytes: room } = allowance;
    unit.visit_scalars((initializer, variable.ty), 0, parts, &mut |at, scalar, value| {
        let (at, size) = (at as usize, scalar.size() as usize);
        let growth = (at + size).saturating_sub(contents.bytes.len());
        let most = limits::INITIALIZED_BYTES;
        ensure!(growth as u64 <= *room, TooLarge, "the initializers have more than {most} bytes");
        *room -= growth as u64;
        contents.bytes.resize(contents.bytes.len() + growth, 0);
        match *value {
            Constant::Bits(bits) => {
                contents.bytes[at..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            }
            Constant::Address { variable, offset } if scalar.bits() == 64 => {
                let target = symbols.resolve(Symbol { id: variable, ..symbol })?;
                contents.addresses.push((at, target, offset));
            }
            _ => bail!(Unsupported, "part of an address in an initializer is not supported"),
        }
        Ok(())
    })?;
    Ok(contents)
}
