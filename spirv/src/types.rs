//! Types, with OpenCL's sizes and alignments.

use spirv::{FPEncoding, Op, StorageClass};

use crate::error::{bail, ensure, error};
use crate::instruction::{Id, Instruction};
use crate::unit::Unit;
use crate::{Result, limits};

const MAX_LANES: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    /// Of 1 to 64 bits. LLVM narrows integers to any width.
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
}

impl Scalar {
    pub const U32: Self = Self::Int(32);
    pub const U64: Self = Self::Int(64);

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(bits) => bits,
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double | Self::Pointer { .. } => 64,
        }
    }

    pub fn size(self) -> u64 {
        self.bits().div_ceil(8).next_power_of_two().into()
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn sign_extend(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }

    /// The stored bits of a floating-point type's significand.
    pub fn fraction_bits(self) -> Option<u32> {
        match self {
            Self::Half => Some(10),
            Self::BFloat => Some(7),
            Self::Float => Some(23),
            Self::Double => Some(52),
            _ => None,
        }
    }

    pub fn is_real(self) -> bool {
        self.fraction_bits().is_some()
    }

    /// The bits of a floating-point type's infinity.
    pub fn infinity(self) -> u64 {
        let fraction = self.fraction_bits().unwrap_or(0);
        self.mask() >> 1 >> fraction << fraction
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u32),
    Array {
        element: Id,
        length: u64,
    },
    /// Its members are in the [`Unit`] that declares it, under this id.
    Struct(Id),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub size: u64,
    pub alignment: u64,
    depth: u32,
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self { kind: Kind::Scalar(scalar), size: scalar.size(), alignment: scalar.size(), depth: 0 }
    }
}

impl Type {
    pub const VOID: Self = Self { kind: Kind::Void, size: 0, alignment: 1, depth: 0 };

    pub fn vector(scalar: Scalar, lanes: u32) -> Self {
        let size = scalar.size() * u64::from(lanes.next_power_of_two());
        Self { kind: Kind::Vector(scalar, lanes), size, alignment: size, depth: 1 }
    }

    /// The type of a scalar, or of a vector's lanes.
    pub fn scalar(self) -> Result<Scalar> {
        match self.kind {
            Kind::Scalar(scalar) | Kind::Vector(scalar, _) => Ok(scalar),
            _ => bail!(Invalid, "a scalar or a vector is needed"),
        }
    }

    pub fn lanes(self) -> u32 {
        if let Kind::Vector(_, lanes) = self.kind { lanes } else { 1 }
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind, Kind::Vector(..))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array { .. } | Kind::Struct(_))
    }

    pub fn pointer(self) -> Result<(StorageClass, Id)> {
        match self.kind {
            Kind::Scalar(Scalar::Pointer { class, pointee }) => Ok((class, pointee)),
            _ => bail!(Invalid, "a pointer is needed"),
        }
    }
}

impl Unit {
    pub fn declare_type(&mut self, op: Op, instruction: Instruction<'_>) -> Result<Type> {
        let word = |index| instruction.word(index);
        let pointer = |class, pointee| match StorageClass::from_u32(class) {
            Some(class) => Ok(Scalar::Pointer { class, pointee }.into()),
            None => Err(error!(Unsupported, "storage class {class} is not supported")),
        };
        let declared = match op {
            Op::TypeVoid => Type::VOID,
            Op::TypeBool => Scalar::Bool.into(),
            Op::TypeInt => match word(1)? {
                bits @ 1..=64 => Scalar::Int(bits).into(),
                bits => bail!(Unsupported, "OpTypeInt of {bits} bits is not supported"),
            },
            Op::TypeFloat => match (word(1)?, instruction.optional(2).map(FPEncoding::from_u32)) {
                (16, None) => Scalar::Half.into(),
                (16, Some(Some(FPEncoding::BFloat16KHR))) => Scalar::BFloat.into(),
                (32, None) => Scalar::Float.into(),
                (64, None) => Scalar::Double.into(),
                (bits, _) => bail!(Unsupported, "this OpTypeFloat of {bits} bits is not supported"),
            },
            Op::TypeVector => match (self.ty(word(1)?)?.kind, word(2)?) {
                (Kind::Scalar(scalar), lanes @ 1..=MAX_LANES) => Type::vector(scalar, lanes),
                (_, lanes) => bail!(Unsupported, "OpTypeVector of {lanes} lanes is not supported"),
            },
            Op::TypePointer => pointer(word(1)?, word(2)?)?,
            Op::TypeForwardPointer => pointer(word(1)?, 0)?,
            // A group's copy is finished when it returns, so an event holds nothing.
            Op::TypeEvent => pointer(StorageClass::Function as u32, 0)?,
            Op::TypeArray => {
                let (element, length) = (self.ty(word(1)?)?, self.number(word(2)?)?);
                Type {
                    kind: Kind::Array { element: word(1)?, length },
                    size: element.size.saturating_mul(length),
                    alignment: element.alignment,
                    depth: element.depth + 1,
                }
            }
            Op::TypeStruct => self.declare_struct(word(0)?, instruction.rest(1))?,
            _ => return Err(instruction.unsupported()),
        };
        let (bytes, depth) = (limits::OBJECT_BYTES, limits::NESTING);
        ensure!(declared.size <= bytes, TooLarge, "a type has more than {bytes} bytes");
        ensure!(declared.depth <= depth, TooLarge, "types nest more than {depth} deep");
        Ok(declared)
    }

    fn declare_struct(&mut self, id: Id, member_types: &[Id]) -> Result<Type> {
        let is_packed = self.decorations(id).is_packed;
        let mut whole = Type { kind: Kind::Struct(id), ..Type::VOID };
        let mut members = Vec::with_capacity(member_types.len());
        for &member_type in member_types {
            let member = self.ty(member_type)?;
            let alignment = if is_packed { 1 } else { member.alignment };
            let offset = whole.size.next_multiple_of(alignment);
            members.push((member_type, offset));
            whole.size = offset + member.size;
            whole.alignment = whole.alignment.max(alignment);
            whole.depth = whole.depth.max(member.depth + 1);
        }
        self.members.insert(id, members);
        Ok(Type { size: whole.size.next_multiple_of(whole.alignment), ..whole })
    }

    /// The type and the offset of a composite's part. An array's index may be out of bounds, as it
    /// may in an access chain.
    pub fn part(&self, whole: Type, index: i64) -> Result<(Type, i64)> {
        let element = match whole.kind {
            Kind::Vector(scalar, _) => scalar.into(),
            Kind::Array { element, .. } => self.ty(element)?,
            Kind::Struct(id) => {
                let member = self.members.get(&id).and_then(|all| all.get(index as usize));
                let Some(&(member, offset)) = member else {
                    bail!(Invalid, "struct %{id} has no member {index}");
                };
                return Ok((self.ty(member)?, offset as i64));
            }
            _ => bail!(Invalid, "an index goes into what is not a composite"),
        };
        Ok((element, index.wrapping_mul(element.size as i64)))
    }

    /// The same for a path of indices, each within its bounds.
    pub fn nested_part(&self, mut whole: Type, indices: &[u32]) -> Result<(Type, u64)> {
        let mut total = 0;
        for &index in indices {
            let (part, offset) = self.part(whole, index.into())?;
            let end = part.size.checked_add_signed(offset).filter(|_| offset >= 0);
            ensure!(
                end.is_some_and(|end| end <= whole.size),
                Invalid,
                "index {index} is too large"
            );
            (whole, total) = (part, total + offset as u64);
        }
        Ok((whole, total))
    }

    pub fn pointee(&self, pointer: Type) -> Result<Type> {
        self.ty(pointer.pointer()?.1)
    }
}
