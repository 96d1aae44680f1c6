//! The one table of tuning constants. None of them can change a verdict, only whether and when one
//! is found. Work is counted in the units of [`crate::Budget`], a few nanoseconds each.

use std::ops::RangeInclusive;

/// One row of the table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setting {
    /// What `--set` calls it.
    pub name: &'static str,
    /// Its value unless it is set.
    pub default: u64,
    /// The values that it may have.
    pub range: RangeInclusive<u64>,
    /// What it decides.
    pub meaning: &'static str,
}

/// Why a setting is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingError {
    /// The table has no such row.
    #[error("there is no option `{0}`")]
    Unknown(String),
    /// The option, and the values that it may have.
    #[error("`{0}` must be from {start} to {end}", start = .1.start(), end = .1.end())]
    OutOfRange(&'static str, RangeInclusive<u64>),
}

macro_rules! table {
    ($($name:ident = $default:literal in $range:expr, $meaning:literal;)*) => {
        /// A value for each row of [`Tuning::TABLE`].
        #[derive(Clone, Debug)]
        pub struct Tuning {
            $(pub(crate) $name: u64,)*
        }

        impl Default for Tuning {
            fn default() -> Self {
                Tuning { $($name: $default,)* }
            }
        }

        impl Tuning {
            /// Every option. Rows may come and go between releases.
            pub const TABLE: &[Setting] = &[$(Setting {
                name: stringify!($name),
                default: $default,
                range: $range,
                meaning: $meaning,
            },)*];

            /// Changes the option `name`.
            pub fn set(&mut self, name: &str, value: u64) -> Result<(), SettingError> {
                match name {
                    $(stringify!($name) if ($range).contains(&value) => self.$name = value,
                    stringify!($name) => {
                        return Err(SettingError::OutOfRange(stringify!($name), $range));
                    })*
                    _ => return Err(SettingError::Unknown(name.to_owned())),
                }
                Ok(())
            }
        }
    };
}

/// The range of any amount of work: up to about an hour.
const WORK: RangeInclusive<u64> = 1_000..=1_000_000_000_000;

table! {
    shortest_turn = 100_000 in WORK, "The work of a thread's first turns";
    longest_turn = 4_000_000 in WORK, "The most work in one turn";
    most_running = 16 in 1..=1_000, "Analyses, or groups of properties, under way at once";
    analysis_quantum = 50_000_000 in WORK, "The work for which an analysis holds back the next";
    group_quantum = 2_000_000 in WORK, "The work for which a group of properties holds back the next";
    split_work = 100_000_000 in WORK, "The work after which a group's properties are also tried alone";
    bundle_size = 16 in 1..=10_000, "Independent groups that share one opening";
    bundle_steps = 6 in 0..=100, "The most steps of a bundle's opening";
    late_start = 5_000_000 in WORK, "The work of the general engines before the special ones start";
    opening_work = 400_000 in WORK, "The work of BMC and induction before any engine's thread starts";
    opening_steps = 3 in 0..=100, "The most steps of BMC and induction before any engine's thread starts";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_taken_only_within_its_range() {
        let mut tuning = Tuning::default();
        for Setting { name, default, range, .. } in Tuning::TABLE {
            assert_eq!(tuning.set(name, *default), Ok(()));
            assert_eq!(
                tuning.set(name, range.end() + 1),
                Err(SettingError::OutOfRange(name, range.clone()))
            );
        }
        assert_eq!((tuning.set("opening_steps", 7), tuning.opening_steps), (Ok(()), 7));
        assert!(tuning.set("opening", 7).is_err());
    }
}
