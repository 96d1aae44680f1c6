//! The one scheduler: whatever runs side by side takes turns, by counted work.
//!
//! Each *activity* has a thread, so that it can be suspended in the middle of a query, but only
//! `jobs` of them run at once. An activity may lead a [`Team`], whose members divide its share of
//! the work; so analyses, groups of properties and engines form one tree. A turn goes to the
//! activity that has had the least work for its share (stride scheduling: Waldspurger and Weihl,
//! 1995). A [`Plan`] feeds a team from an agenda of any length.
//!
//! Invariant: with one job, threads act only in their turns, and turns end by counted work. The
//! order of all events then depends on no clock.

mod first;
mod plan;
mod team;
#[cfg(test)]
mod tests;
mod turns;

pub use first::first_of;
pub use plan::{Agenda, Pace, Plan, Tell, run};
pub use team::{Bell, Handle, Team};
pub use turns::Seat;
