//! Keeps the recursive passes within their stack and their budget.
//!
//! A pass first runs on the caller's stack, with a small allowance. Only if that runs out is it
//! started again on a thread with a very large stack, so ordinary models start no thread.

use std::cell::Cell;

use crate::budget::{Budget, Stop};
use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// What a pass may use of its caller's stack.
const BORROWED_STACK: usize = 384 << 10;
/// Stack sizes to ask for, in turn. Only the part that is used takes memory.
const OWN_STACKS: [usize; 3] = [2 << 30, 512 << 20, 64 << 20];
/// Room left for calls that do not consult the guard.
const MARGIN: usize = 4 << 20;
/// The work of visiting one expression.
const STEP_WORK: u64 = 16;

/// Why a pass gave up.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The input is wrong.
    Refused(Box<Diagnostic>),
    /// The input may be right, but an array's size is not a known number.
    SymbolicSize(Span),
    /// The budget ended, or the method does not apply.
    Stopped(Stop),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Failure::Stopped(stop)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Failure::Refused(Box::new(diagnostic))
    }
}

/// The result of a pass.
pub type Fallible<T> = Result<T, Failure>;

/// Refuses the input at `span`.
pub fn refuse<T>(span: Span, message: impl Into<String>) -> Fallible<T> {
    Err(Diagnostic::error(span, message).into())
}

/// The limits of one run of a pass.
pub struct Guard<'a> {
    /// The budget, for work that is not recursion.
    pub budget: &'a Budget,
    base: usize,
    room: usize,
    ran_out: Cell<bool>,
}

#[inline(always)]
fn stack_address() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl<'a> Guard<'a> {
    fn new(budget: &'a Budget, room: usize) -> Self {
        Guard { budget, base: stack_address(), room, ran_out: Cell::new(false) }
    }

    /// Runs `pass`, twice if it needs a larger stack.
    pub fn run<T: Send>(
        budget: &Budget,
        pass: impl Fn(&Guard) -> Fallible<T> + Sync,
    ) -> Fallible<T> {
        let guard = Guard::new(budget, BORROWED_STACK);
        let shallow = pass(&guard);
        if !guard.ran_out.get() {
            return shallow;
        }
        let pass = &pass;
        let on_own_stack = |size: usize| {
            std::thread::scope(|scope| {
                let task = move || pass(&Guard::new(budget, size - MARGIN));
                let thread = std::thread::Builder::new().stack_size(size);
                let joined = thread.spawn_scoped(scope, task).ok()?.join();
                Some(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        };
        OWN_STACKS.into_iter().find_map(on_own_stack).unwrap_or(shallow)
    }

    /// Every recursive function calls this, with the place that it is working on.
    #[inline]
    pub fn descend(&self, span: Span) -> Fallible<()> {
        if self.base.abs_diff(stack_address()) > self.room {
            self.ran_out.set(true);
            return refuse(span, "expressions, calls and equations are nested too deeply here");
        }
        Ok(self.budget.spend(STEP_WORK)?)
    }
}
