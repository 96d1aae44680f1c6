//! Words as bounded integers; `system/words` has the translation.

use super::{Transform, Transformed};
use crate::collections::Map;
use crate::mc::Proofs;
use crate::system::{Integers, System, Trace};
use crate::term::Term;

pub struct WordsAsIntegers<'a> {
    given: &'a System,
    /// The part of it that was translated.
    slice: System,
    /// By variable of the translation: the given one that it stands for.
    origins: Map<Term, Term>,
    /// Whether the words were only added, scaled and compared.
    pub is_linear: bool,
}

impl<'a> WordsAsIntegers<'a> {
    /// `None` if `given` has no words, or does something to them that integers cannot follow.
    pub fn apply(given: &'a System) -> Option<Transformed<Self>> {
        let slice = given.has_words().then(|| given.sliced())?;
        let Integers { system, is_linear } = slice.words_as_integers()?;
        let origins = system.variables().zip(slice.variables()).collect();
        Some(Transformed {
            system,
            transform: WordsAsIntegers { given, slice, origins, is_linear },
        })
    }
}

impl Transform for WordsAsIntegers<'_> {
    fn trace_back(&self, trace: Trace) -> Trace {
        trace.with_integers_as_words(&self.slice).widened(&self.slice, self.given)
    }

    fn proofs_back(&self, proofs: &mut Proofs) {
        proofs.follow_origins(&self.origins);
        proofs.signed_widths = Some(self.slice.signed_widths());
    }
}
