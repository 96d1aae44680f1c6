//! Property tests of numbers and constructors.
