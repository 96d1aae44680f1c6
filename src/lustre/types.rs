//! The types of values. Subranges and refinements are not here: they become conditions.

use super::arena::{Arena, Id};
use crate::collections::Map;
use crate::term::Format;

/// The widest machine integer that a program may declare.
pub const MAX_WIDTH: u32 = 4096;

/// A type in a [`Types`] table. Equal types have equal handles.
pub type TypeId = Id<Entry>;

/// The outermost constructor of a type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int,
    Real,
    Float(Format),
    Word { signed: bool, width: u32 },
    Enum { name: String, values: Vec<String> },
    Abstract(String),
    Record { name: String, fields: Vec<(String, TypeId)> },
    Tuple(Vec<TypeId>),
    Array(TypeId, usize),
}

/// A type and its measures.
pub struct Entry {
    ty: Type,
    scalars: usize,
    depth: usize,
    has_floats: bool,
}

/// The types of one program.
pub struct Types {
    entries: Arena<Entry>,
    known: Map<Type, TypeId>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Types { entries: Arena::default(), known: Map::default() };
        for ty in [Type::Bool, Type::Int, Type::Real] {
            types.intern(ty);
        }
        types
    }
}

impl Types {
    pub const BOOL: TypeId = Id::new(0);
    pub const INT: TypeId = Id::new(1);
    pub const REAL: TypeId = Id::new(2);

    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&known) = self.known.get(&ty) {
            return known;
        }
        let (parts, copies) = match &ty {
            Type::Record { fields, .. } => (fields.iter().map(|field| field.1).collect(), 1),
            Type::Tuple(parts) => (parts.clone(), 1),
            Type::Array(element, length) => (vec![*element], *length),
            _ => (Vec::new(), 0),
        };
        let depth = parts.iter().map(|&part| self.depth(part) + 1).max().unwrap_or(0);
        let each = parts.iter().fold(0_usize, |sum, &part| sum.saturating_add(self.scalars(part)));
        let scalars = if is_compound(&ty) { each.saturating_mul(copies) } else { 1 };
        let has_floats =
            matches!(ty, Type::Float(_)) || parts.iter().any(|&part| self.has_floats(part));
        let id = self.entries.add(Entry { ty: ty.clone(), scalars, depth, has_floats });
        self.known.insert(ty, id);
        id
    }

    pub fn get(&self, ty: TypeId) -> &Type {
        &self.entries[ty].ty
    }

    /// How many scalars make up a value.
    pub fn scalars(&self, ty: TypeId) -> usize {
        self.entries[ty].scalars
    }

    /// How deeply records, tuples and arrays are nested.
    pub fn depth(&self, ty: TypeId) -> usize {
        self.entries[ty].depth
    }

    /// Whether any scalar of a value is a float.
    pub fn has_floats(&self, ty: TypeId) -> bool {
        self.entries[ty].has_floats
    }

    /// The number of fields, components or elements; `None` for a scalar.
    pub fn arity(&self, ty: TypeId) -> Option<usize> {
        match self.get(ty) {
            Type::Record { fields, .. } => Some(fields.len()),
            Type::Tuple(parts) => Some(parts.len()),
            Type::Array(_, length) => Some(*length),
            _ => None,
        }
    }

    /// The type of one field, component or element. A scalar is its own only part.
    pub fn part(&self, ty: TypeId, position: usize) -> TypeId {
        match self.get(ty) {
            Type::Record { fields, .. } => fields[position].1,
            Type::Tuple(parts) => parts[position],
            Type::Array(element, _) => *element,
            _ => ty,
        }
    }

    /// The types of all fields, components or elements.
    pub fn parts(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        (0..self.arity(ty).unwrap_or(0)).map(move |position| self.part(ty, position))
    }

    /// What follows a name to select one part: `.field` or `[position]`.
    pub fn selector(&self, ty: TypeId, position: usize) -> String {
        match self.get(ty) {
            Type::Record { fields, .. } => format!(".{}", fields[position].0),
            _ => format!("[{position}]"),
        }
    }

    /// The type of each scalar of a value, in order.
    pub fn leaves(&self, ty: TypeId) -> Vec<TypeId> {
        match self.arity(ty) {
            None => vec![ty],
            Some(_) => self.parts(ty).flat_map(|part| self.leaves(part)).collect(),
        }
    }

    /// The type as Lustre writes it.
    pub fn show(&self, ty: TypeId) -> String {
        match self.get(ty) {
            Type::Bool => "bool".into(),
            Type::Int => "int".into(),
            Type::Real => "real".into(),
            &Type::Float(format) => super::float::format_name(format).into(),
            Type::Word { signed, width } => word_name(*signed, *width),
            Type::Enum { name, .. } | Type::Abstract(name) | Type::Record { name, .. } => {
                name.clone()
            }
            Type::Tuple(parts) => {
                let parts: Vec<String> = parts.iter().map(|&part| self.show(part)).collect();
                format!("[{}]", parts.join(", "))
            }
            Type::Array(element, length) => format!("{}^{length}", self.show(*element)),
        }
    }
}

/// How Lustre writes a machine integer's type.
pub fn word_name(signed: bool, width: u32) -> String {
    match (signed, width) {
        (true, 8 | 16 | 32 | 64) => format!("int{width}"),
        (false, 8 | 16 | 32 | 64) => format!("uint{width}"),
        (true, _) => format!("sint<{width}>"),
        (false, _) => format!("uint<{width}>"),
    }
}

fn is_compound(ty: &Type) -> bool {
    matches!(ty, Type::Record { .. } | Type::Tuple(_) | Type::Array(..))
}
