//! The machine's types, as which a whole program's `real` and `int` can be read.

use super::float::format_name;
use super::types::Type;
use crate::term::Format;

/// A type of IEEE 754 floating-point numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatType {
    /// C's `float`.
    Float32,
    /// C's `double`.
    Float64,
}

impl FloatType {
    /// Every type.
    pub const ALL: &[FloatType] = &[FloatType::Float32, FloatType::Float64];

    /// The name in Lustre and on the command line.
    pub fn name(self) -> &'static str {
        format_name(self.format())
    }

    pub(crate) fn format(self) -> Format {
        match self {
            FloatType::Float32 => Format::SINGLE,
            FloatType::Float64 => Format::DOUBLE,
        }
    }
}

/// A type of machine integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordType {
    name: &'static str,
    signed: bool,
    width: u32,
}

impl WordType {
    /// Every type, from `int8` to `uint64`.
    pub const ALL: &[WordType] = &[
        WordType { name: "int8", signed: true, width: 8 },
        WordType { name: "int16", signed: true, width: 16 },
        WordType { name: "int32", signed: true, width: 32 },
        WordType { name: "int64", signed: true, width: 64 },
        WordType { name: "uint8", signed: false, width: 8 },
        WordType { name: "uint16", signed: false, width: 16 },
        WordType { name: "uint32", signed: false, width: 32 },
        WordType { name: "uint64", signed: false, width: 64 },
    ];

    /// The name in Lustre and on the command line.
    pub fn name(self) -> &'static str {
        self.name
    }

    pub(crate) fn ty(self) -> Type {
        Type::Word { signed: self.signed, width: self.width }
    }
}
