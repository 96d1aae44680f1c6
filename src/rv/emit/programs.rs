//! Monitors in programming languages, made by filling in templates.
//!
//! In a template, `@NAME@` is replaced by a text. A line that starts with `@if-short@` is kept
//! only if the input fits one machine integer, and one with `@if-soft@` only at level 3.

use super::table::{Stage, Table, digits_per_word};
use super::{Files, Language, Listing, identifier, included, scalar};
use crate::budget::Stop;

/// Java's string constants hold 65,535 bytes, so a table is written in pieces of so many entries.
const JAVA_PIECE: usize = 4000;

fn templates(language: Language) -> &'static [(&'static str, &'static str)] {
    match language {
        Language::C => &[
            (".c", include_str!("templates/c.txt")),
            (".h", include_str!("templates/c_header.txt")),
        ],
        Language::Cpp => &[
            (".cpp", include_str!("templates/cpp.txt")),
            (".h", include_str!("templates/cpp_header.txt")),
        ],
        Language::Java => &[(".java", include_str!("templates/java.txt"))],
        Language::Lisp => &[(".lisp", include_str!("templates/lisp.txt"))],
        Language::Python => &[(".py", include_str!("templates/python.txt"))],
        Language::Llvm => &[(".ll", include_str!("templates/llvm.txt"))],
        Language::Prolog => &[(".pl", include_str!("templates/prolog.txt"))],
        _ => &[(".rs", include_str!("templates/rust.txt"))],
    }
}

/// `numbers` as the inside of an array; in Java as the strings that it is parsed from; and in Prolog
/// as the facts of the predicate `name`.
fn array(name: &str, numbers: &[usize], language: Language) -> String {
    use std::fmt::Write;
    let listed = |line: &[usize], mark: &str| {
        line.iter().map(|number| format!("{mark}{number}")).collect::<Vec<_>>().join(", ")
    };
    if language == Language::Llvm {
        let lines = numbers.chunks(16).map(|line| format!("  {}", listed(line, "i32 ")));
        return lines.collect::<Vec<_>>().join(",\n");
    } else if language == Language::Prolog {
        let fact = |(at, line)| format!("'{name}'({at}, items({})).", listed(line, ""));
        return numbers.chunks(16).enumerate().map(fact).collect::<Vec<_>>().join("\n");
    }
    let mut text = String::new();
    let (indent, after) = match language {
        Language::Java => ("        ", " "),
        Language::Lisp => ("    ", " "),
        _ => ("    ", ", "),
    };
    for (at, line) in numbers.chunks(16).enumerate() {
        text += indent;
        text.extend((language == Language::Java).then_some('"'));
        for number in line {
            // Writing to a string cannot fail.
            _ = write!(text, "{number}{after}");
        }
        text.truncate(text.len() - usize::from(language != Language::Java));
        if language == Language::Java {
            let written = 16 * (at + 1);
            text += if written >= numbers.len() {
                "\""
            } else if written % JAVA_PIECE == 0 {
                "\","
            } else {
                "\" +"
            };
        }
        text.push('\n');
    }
    text.pop();
    text
}

/// The statement for the stage with this number.
fn look_up(listing: &Listing, number: usize, stage: Stage, language: Language) -> String {
    let Stage { first, size, .. } = stage;
    let radix = listing.automaton.radix;
    let (word, within) = (first / digits_per_word(radix), first % digits_per_word(radix));
    let power = |exponent: usize| num_bigint::BigUint::from(radix).pow(exponent as u32);
    let (unit, whole) = (power(within), power(first));
    match language {
        Language::C | Language::Cpp => {
            format!("    at = TABLE[at + (unsigned long)states[{word}] / {unit}UL % {size}UL];")
        }
        Language::Java => {
            format!("        at = TABLE[at + (int) (states[{word}] / {unit}L % {size}L)];")
        }
        Language::Lisp => {
            format!("      (setf at (aref table (+ at (mod (floor state {whole}) {size}))))")
        }
        Language::Llvm => format!(
            "  %at{} = call i32 @rv.look_up(i32 %at{number}, i32* %states, i32 {word}, i32 {unit}, i32 {size})",
            number + 1
        ),
        Language::Prolog => format!(
            "    Offset{number} is At{number} + State // {whole} mod {size},\n    \
             '{0}_item'('{0}_table', Offset{number}, At{1}),",
            listing.name,
            number + 1
        ),
        Language::Python => format!("        at = _TABLE[at + state // {whole} % {size}]"),
        _ => format!("        at = TABLE[at + digits(states[{word}], {unit}, {size})] as usize;"),
    }
}

pub fn files(listing: &Listing, language: Language) -> Result<Files, Stop> {
    let (automaton, table) = (listing.automaton, Table::new(listing.automaton)?);
    let (radix, per_word) = (automaton.radix, digits_per_word(automaton.radix));
    let words = listing.digits.len().div_ceil(per_word).max(1);
    let largest = table.entries.iter().copied().max().unwrap_or(0);
    let entry_type = match (language, largest) {
        (Language::Rust, ..0x100) => "u8",
        (Language::Rust, ..0x1_0000) => "u16",
        (Language::Rust, _) => "u32",
        (_, ..0x100) => "uint_least8_t",
        (_, ..0x1_0000) => "uint_least16_t",
        _ => "uint_least32_t",
    };
    let mark = match language {
        Language::Lisp => ";;;",
        Language::Python => "#",
        Language::Llvm => ";",
        Language::Prolog => "%",
        _ => "//",
    };
    let verdicts: Vec<usize> = automaton.verdicts.iter().map(|&verdict| verdict as usize).collect();
    let stages: Vec<String> = table
        .stages
        .iter()
        .zip(0..)
        .map(|(&stage, n)| look_up(listing, n, stage, language))
        .collect();
    let (declarations, definitions) = (language == Language::C)
        .then(|| scalar::interface(listing, words))
        .flatten()
        .unwrap_or_default();
    let package: Vec<String> =
        listing.package.split(['.', ':']).filter(|p| !p.is_empty()).map(identifier).collect();
    let has_header = matches!(language, Language::C | Language::Cpp);
    let values = [
        ("PREAMBLE", listing.preamble(mark, &|position| Some(format!("digit {position}")))),
        ("NAME", listing.name.to_owned()),
        ("STEM", if has_header { included(listing.stem)? } else { String::new() }),
        ("PACKAGE", package.join(if language == Language::Cpp { "_" } else { "." })),
        ("LOCATIONS", verdicts.len().to_string()),
        ("VERDICTS", array(&format!("{}_verdicts", listing.name), &verdicts, language)),
        ("ENTRY", entry_type.to_owned()),
        ("ENTRIES", table.entries.len().to_string()),
        ("TABLE", array(&format!("{}_table", listing.name), &table.entries, language)),
        ("ROW", table.stages[0].size.to_string()),
        ("STAGES", stages.join("\n")),
        ("STAGE_COUNT", stages.len().to_string()),
        ("SOFT_ROWS", automaton.soft_steps.len().to_string()),
        ("AT", "@".to_owned()),
        ("WORDS", words.to_string()),
        ("PER_WORD", per_word.to_string()),
        ("BASE", (radix as u64).pow(per_word as u32).to_string()),
        ("SCALAR_DECLARATIONS", declarations),
        ("SCALAR_DEFINITIONS", definitions),
    ];
    let conditions = [
        ("@if-one-word@", words == 1),
        ("@if-short@", words <= 2),
        ("@if-soft@", !automaton.soft_steps.is_empty()),
    ];
    let filled = templates(language)
        .iter()
        .map(|(extension, text)| (*extension, fill(text, &conditions, &values)));
    Ok(filled.collect())
}

pub fn fill(template: &str, conditions: &[(&str, bool)], values: &[(&str, String)]) -> String {
    let mut text = String::new();
    for line in template.lines() {
        let guarded =
            conditions.iter().find_map(|(mark, holds)| Some((line.strip_prefix(mark)?, *holds)));
        let (line, true) = guarded.unwrap_or((line, true)) else { continue };
        for (at, part) in line.split('@').enumerate() {
            let value = values.iter().find(|value| at % 2 == 1 && value.0 == part);
            text += value.map_or(part, |value| &value.1);
        }
        text.push('\n');
    }
    text.truncate(text.trim_end().len() + 1);
    text
}
