//! Types as reports need them, apart from the program's table of types.

use crate::lustre::{Type, TypeId, Types};

/// The structure of a stream's base type.
#[derive(Clone, Debug)]
pub enum Shape {
    Bool,
    Int,
    Real,
    Word {
        signed: bool,
        width: u32,
    },
    Enum {
        name: String,
        values: Vec<String>,
    },
    Abstract(String),
    /// A record's fields, or a tuple's components under their numbers.
    Fields(Vec<(String, Shape)>),
    Array(Box<Shape>, usize),
}

impl Shape {
    pub(super) fn new(types: &Types, ty: TypeId) -> Shape {
        let parts = types.parts(ty).map(|part| Shape::new(types, part));
        match types.get(ty) {
            Type::Bool => Shape::Bool,
            Type::Int => Shape::Int,
            Type::Real | Type::Float(_) => Shape::Real,
            &Type::Word { signed, width } => Shape::Word { signed, width },
            Type::Enum { name, values } => {
                Shape::Enum { name: name.clone(), values: values.clone() }
            }
            Type::Abstract(name) => Shape::Abstract(name.clone()),
            Type::Record { fields, .. } => {
                Shape::Fields(fields.iter().map(|f| f.0.clone()).zip(parts).collect())
            }
            Type::Tuple(_) => {
                Shape::Fields((0..).map(|at: usize| at.to_string()).zip(parts).collect())
            }
            &Type::Array(element, size) => Shape::Array(Box::new(Shape::new(types, element)), size),
        }
    }
}
