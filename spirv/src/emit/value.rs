//! Values as C++ expressions, and how each type is spelled, read and written.

use std::fmt;

use crate::symbols::Symbol;
use crate::types::{Kind, Scalar, Type};

/// The widest access of a GPU. A value's C++ type is aligned no further.
pub const VALUE_ALIGNMENT: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub enum Known {
    Number(u64),
    Address(Symbol, i64),
}

/// A vector's or an aggregate's text is a variable's name. A scalar's is a primary expression.
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    pub text: String,
    pub known: Option<Known>,
}

/// A scalar, or one lane of a vector.
#[derive(Clone, Debug)]
pub struct Lane {
    pub scalar: Scalar,
    pub text: String,
}

impl Value {
    pub fn new(ty: Type, text: String) -> Self {
        Self { ty, text, known: None }
    }

    pub fn number(&self) -> Option<u64> {
        if let Some(Known::Number(number)) = self.known { Some(number) } else { None }
    }

    /// A scalar stands for every lane.
    pub fn lane(&self, index: u32) -> crate::Result<Lane> {
        let text = match self.ty.kind {
            Kind::Vector(_, lanes) => format!("{self}.e[{}]", index.min(lanes - 1)),
            _ => self.text.clone(),
        };
        Ok(Lane { scalar: self.ty.scalar()?, text })
    }

    pub fn lanes(&self) -> crate::Result<Vec<Lane>> {
        (0..self.ty.lanes()).map(|index| self.lane(index)).collect()
    }
}

impl Lane {
    pub fn new(scalar: Scalar, text: impl Into<String>) -> Self {
        Self { scalar, text: text.into() }
    }

    /// As a `u32` or a `u64`, so that C++ never promotes it to a signed type.
    pub fn unsigned(&self) -> String {
        match self.scalar {
            Scalar::Int(32 | 64) => self.text.clone(),
            scalar => format!("({}){self}", scalar.wide(false)),
        }
    }

    /// As an `i32` or an `i64`.
    pub fn signed(&self) -> String {
        let (wide, bits) = (self.scalar.wide(true), self.scalar.bits());
        match bits {
            8 | 16 => format!("(i32)(i{bits}){self}"),
            32 | 64 => format!("({wide}){self}"),
            _ => {
                let spare = self.scalar.wide_bits() - bits;
                format!("(({wide})({} << {spare}) >> {spare})", self.unsigned())
            }
        }
    }

    pub fn integer(&self, is_signed: bool) -> String {
        if is_signed { self.signed() } else { self.unsigned() }
    }

    /// As a `float` or a `double`.
    pub fn real(&self) -> String {
        match self.scalar {
            Scalar::Half => format!("spv_from_half({self})"),
            Scalar::BFloat => format!("spv_from_bfloat({self})"),
            _ => self.text.clone(),
        }
    }

    /// Its bits, as a `u32` or a `u64`.
    pub fn bits(&self) -> String {
        match self.scalar {
            Scalar::Float | Scalar::Double => format!("spv_bits({self})"),
            _ => self.unsigned(),
        }
    }
}

impl Scalar {
    pub fn name(self) -> &'static str {
        match (self, self.size()) {
            (Self::Bool, _) => "bool",
            (Self::Float, _) => "float",
            (Self::Double, _) => "double",
            (Self::Pointer { .. }, _) => "ptr",
            (_, size) => word_name(size),
        }
    }

    pub fn wide_bits(self) -> u32 {
        if self.bits() <= 32 { 32 } else { 64 }
    }

    /// The type that arithmetic on its bits is done in.
    pub fn wide(self, is_signed: bool) -> &'static str {
        [["u32", "i32"], ["u64", "i64"]][usize::from(self.bits() > 32)][usize::from(is_signed)]
    }

    /// The type that [`Lane::real`] gives.
    pub fn real_name(self) -> &'static str {
        if self == Self::Double { "double" } else { "float" }
    }

    /// Rounds or truncates a number to this type.
    pub fn narrow(self, number: &str) -> String {
        match self {
            Self::Half => format!("spv_to_half({number})"),
            Self::BFloat => format!("spv_to_bfloat({number})"),
            Self::Int(8 | 16 | 32 | 64) => format!("({})({number})", self.name()),
            Self::Int(_) => format!("({})(({number}) & {:#x}ull)", self.name(), self.mask()),
            _ => format!("({})({number})", self.name()),
        }
    }

    /// The inverse of [`Lane::bits`].
    pub fn with_bits(self, bits: &str) -> String {
        match self {
            Self::Float | Self::Double => format!("spv_real(({})({bits}))", self.wide(false)),
            Self::Half | Self::BFloat => format!("(u16)({bits})"),
            Self::Bool => format!("(bool)(({bits}) & 1)"),
            Self::Pointer { .. } => format!("(ptr)(u64)({bits})"),
            Self::Int(_) => self.narrow(bits),
        }
    }

    pub fn literal(self, bits: u64) -> String {
        let (float, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match self {
            Self::Bool => (bits != 0).to_string(),
            Self::Int(32) => format!("{bits}u"),
            Self::Int(64) => format!("{bits}ull"),
            // Rust prints the digits that read back as the same number.
            Self::Float if float.is_normal() || float == 0.0 => format!("({float:e}f)"),
            Self::Double if double.is_normal() || double == 0.0 => format!("({double:e})"),
            _ => format!("({})", self.with_bits(&format!("{bits:#x}ull"))),
        }
    }
}

pub fn word_name(size: u64) -> &'static str {
    match size {
        1 => "u8",
        2 => "u16",
        4 => "u32",
        _ => "u64",
    }
}

/// The alignment at `offset` from an address of the given alignment.
pub fn aligned_at(alignment: u64, offset: u64) -> u64 {
    1 << (alignment | offset).trailing_zeros().min(63)
}

/// A C++ type of `size` bytes, which is copied in the widest words that `alignment` allows.
pub fn block_name(size: u64, alignment: u64) -> String {
    let alignment = aligned_at(alignment, size).min(VALUE_ALIGNMENT);
    let word = alignment.min(8);
    format!("spv_array<{}, {}, {alignment}>", word_name(word), (size / word).max(1))
}

impl Type {
    pub fn name(self) -> String {
        match self.kind {
            Kind::Void => "void".into(),
            Kind::Scalar(scalar) => scalar.name().into(),
            Kind::Vector(scalar, lanes) => {
                let (lanes, alignment) = (lanes.next_power_of_two(), self.value_alignment());
                format!("spv_array<{}, {lanes}, {alignment}>", scalar.name())
            }
            Kind::Array { .. } | Kind::Struct(_) => block_name(self.size, self.alignment),
        }
    }

    pub fn value_alignment(self) -> u64 {
        self.alignment.min(VALUE_ALIGNMENT)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
