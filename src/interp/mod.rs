//! Model-based projection, quantifier elimination and Craig interpolation.

mod colour;
mod cover;
mod eliminate;
mod farkas;
mod instantiate;
mod interpolate;
mod project;
mod quantifiers;
mod simplify;
#[cfg(test)]
mod tests;

pub use eliminate::{dependents, eliminate};
pub use farkas::weights as farkas_weights;
pub use instantiate::{Universal, instances};
pub use interpolate::sequence_interpolants;
pub use project::{Binding, Instance, project, project_with_indices, substitute_witness};
pub use quantifiers::Quantifiers;
pub use simplify::{minimal_core, simplify};
