//! A monitor in C as the source folder of an FMI 2.0 unit for co-simulation.

use std::hash::BuildHasher;

use super::Files;
use super::programs::fill;
use crate::budget::Stop;
use crate::term::Sort;

/// The name of the monitor's own files within the unit.
pub const STEM: &str = "monitor";
/// The verdict and the reset have the value references before this one.
const FIRST_INPUT: usize = 2;

/// A member of the monitor's struct of inputs.
pub struct Port {
    /// The user's name for it.
    pub variable: String,
    pub member: String,
    pub sort: Sort,
}

/// Wraps `sources`, the C files of a table or else of a step function.
pub fn files(name: &str, sources: Files, ports: &[Port], is_table: bool) -> Result<Files, Stop> {
    let (mut variables, mut assignments) = (Vec::new(), Vec::new());
    for (Port { variable, member, sort }, reference) in ports.iter().zip(FIRST_INPUT..) {
        let value = format!("unit->values[{reference}]");
        let (element, value) = match sort {
            Sort::Bool => (r#"<Boolean start="false"/>"#, format!("{value} != 0")),
            Sort::Real => (r#"<Real start="0"/>"#, value),
            Sort::Int => (r#"<Integer start="0"/>"#, format!("(int){value}")),
            Sort::BitVec(..=32) => (r#"<Integer start="0"/>"#, format!("(unsigned)(int){value}")),
            _ => return Err(Stop::Incomplete("FMI 2.0 has no type for an input of over 32 bits")),
        };
        let variable = quick_xml::escape::escape(variable);
        variables.push(format!(
            r#"    <ScalarVariable name="{variable}" valueReference="{reference}" causality="input" variability="discrete">{element}</ScalarVariable>"#
        ));
        assignments.push(format!("    input.{member} = {value};"));
    }
    let values = [
        ("NAME", name.to_owned()),
        ("VERSION", env!("CARGO_PKG_VERSION").to_owned()),
        // It only has to tell one monitor's description from another's.
        ("GUID", format!("{{{:016x}}}", rustc_hash::FxBuildHasher.hash_one(&sources))),
        ("REFERENCES", (FIRST_INPUT + ports.len()).to_string()),
        ("VARIABLES", variables.join("\n")),
        ("ASSIGNMENTS", assignments.join("\n")),
    ];
    let conditions = [("@if-table@", is_table), ("@if-step@", !is_table)];
    let templates = [
        ("/modelDescription.xml", include_str!("templates/fmu_description.txt")),
        ("/Makefile", include_str!("templates/fmu_makefile.txt")),
        ("/sources/fmu.c", include_str!("templates/fmu_c.txt")),
    ];
    let own = templates.map(|(path, template)| (path, fill(template, &conditions, &values)));
    let place = |(suffix, text)| {
        (if suffix == ".c" { "/sources/monitor.c" } else { "/sources/monitor.h" }, text)
    };
    Ok(own.into_iter().chain(sources.into_iter().map(place)).collect())
}
