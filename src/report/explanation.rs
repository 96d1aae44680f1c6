//! Realizability, cores and cut sets, for people.

use super::text::{counted, execution, printable};
use crate::analysis::{ContractCheck, Cores, Cuts, Element, Group, Party, Property};
use crate::mc::cores::{Need, Shortfall};
use crate::mc::realize::Realizability;

fn label(element: &Element) -> String {
    format!("{:<10} {}", element.category.name(), printable(&element.name))
}

fn lines<'a>(elements: impl IntoIterator<Item = &'a Element>) -> String {
    let line = |e: &Element| format!("    {}  [{}, {}]\n", label(e), e.node, e.position);
    elements.into_iter().map(line).collect()
}

fn listed(elements: &[Element], set: &[usize]) -> String {
    lines(set.iter().map(|&element| &elements[element]))
}

fn duty(party: Party) -> &'static str {
    if party == Party::Component { "guarantee" } else { "assumption" }
}

/// What more there is to say of a verdict, in a few words.
pub fn method(check: &ContractCheck) -> String {
    let (duty, groups) = (duty(check.party), &check.groups);
    match (&check.verdict, check.satisfiable) {
        (Realizability::Unknown(stop), _) => stop.to_string(),
        (Realizability::InternalError(cause), _) => format!("internal error: {cause}"),
        (_, Some(true)) => "satisfiable".to_owned(),
        (_, Some(false)) => "not even satisfiable".to_owned(),
        _ => {
            let duties = groups.iter().map(|group| group.duties.len()).sum();
            format!("{} in {}", counted(duties, duty), counted(groups.len(), "group"))
        }
    }
}

/// One party's verdict, and why.
pub fn contract(check: &ContractCheck, traces: bool) -> String {
    let ContractCheck { node, position, party, verdict, groups, .. } = check;
    let (duty, how) = (duty(*party), method(check));
    let mut text = format!(
        "{:<12} {} of {node}  [{position}; {how}; {:.3} s]\n",
        verdict.name(),
        party.name(),
        check.time.as_secs_f64()
    );
    for failing in groups.iter().filter(|group| group.verdict != Realizability::Realizable) {
        if groups.len() > 1 {
            let outputs = match &failing.outputs[..] {
                [] => "no output".to_owned(),
                outputs => outputs.join(", "),
            };
            let duties = counted(failing.duties.len(), duty);
            text += &format!("  {}: the group of {duties} on {outputs}\n", failing.verdict.name());
        }
        text += &deadlock(failing, traces);
    }
    if let Some(viable) = &check.viable {
        text += &format!("  viable states:\n    {}\n", viable.replace('\n', "\n    "));
    }
    text
}

fn deadlock(group: &Group, traces: bool) -> String {
    match &group.deadlock {
        None => String::new(),
        Some(Err(shortfall)) => format!("  no deadlock is shown: {shortfall}\n"),
        Some(Ok(deadlock)) => format!(
            "  in conflict at step {}:\n{}  broken by the best choice there:\n{}{}",
            deadlock.trace.steps - 1,
            lines(&deadlock.conflict),
            lines(&deadlock.violated),
            if traces { format!("\n{}", execution(&deadlock.trace)) } else { String::new() },
        ),
    }
}

fn subject(node: &str, positions: &[usize], properties: &[Property]) -> String {
    match positions {
        &[only] => printable(&properties[only].name),
        _ => format!("the {} properties of {node}", positions.len()),
    }
}

fn ending(count: String, subject: String, shortfall: &Option<Shortfall>, seconds: f64) -> String {
    let gap = shortfall.as_ref().map_or(String::new(), |why| format!("incomplete: {why}; "));
    format!("{count} for {subject}  [{gap}{seconds:.3} s]\n")
}

/// The newest core, and if asked the elements that it lacks.
pub fn core(found: &Cores, properties: &[Property], complement: bool) -> String {
    let Some(core) = found.cores.last() else { return String::new() };
    let mut text = format!(
        "core {} of {}: {} of {}, {}\n{}",
        found.cores.len(),
        subject(&found.node, &found.properties, properties),
        core.elements.len(),
        counted(found.elements.len(), "element"),
        if core.is_minimal { "minimal" } else { "not shown to be minimal" },
        listed(&found.elements, &core.elements),
    );
    if complement {
        text += &format!("  not in it:\n{}", listed(&found.elements, &found.complement(core)));
    }
    text
}

/// The end of a search for cores, with the elements of each of these `needs`.
pub fn cores(found: &Cores, properties: &[Property], needs: &[Need]) -> String {
    let mut text = String::new();
    for &need in needs {
        let set = found.with_need(need);
        if !set.is_empty() || need != Need::Undetermined {
            let count = counted(set.len(), "element");
            text += &format!("{}: {count}\n{}", need.name(), listed(&found.elements, &set));
        }
    }
    let subject = subject(&found.node, &found.properties, properties);
    text + &ending(
        counted(found.cores.len(), "core"),
        subject,
        &found.shortfall,
        found.time.as_secs_f64(),
    )
}

/// What the traceability table says of one element.
fn relation(found: &Cores, element: usize) -> &'static str {
    let is_used = || found.cores.iter().any(|core| core.elements.binary_search(&element).is_ok());
    match found.needs[element] {
        Need::Undetermined if is_used() => "core",
        Need::Undetermined => "?",
        Need::Irrelevant => "-",
        need => need.name(),
    }
}

/// For each analysis, a table of its elements against its properties.
pub fn traceability(all: &[Cores], properties: &[Property]) -> String {
    let mut text = String::new();
    for class in all.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.elements, &b.elements)) {
        text += &format!("traceability of {}\n", class[0].node);
        for (found, number) in class.iter().zip(1..) {
            let name = subject(&found.node, &found.properties, properties);
            text += &format!("  P{number} is {name}\n");
        }
        let head = (1..=class.len()).map(|number| format!("{:>6}", format!("P{number}")));
        text += &format!("{}\n", head.collect::<String>());
        for (at, element) in class[0].elements.iter().enumerate() {
            text.extend(class.iter().map(|found| format!("{:>6}", relation(found, at))));
            text += &lines([element])[2..];
        }
    }
    text
}

/// The newest cut set, and if asked its counterexample and the elements that it lacks.
pub fn cut(found: &Cuts, properties: &[Property], traces: bool, complement: bool) -> String {
    let Some(cut) = found.cuts.last() else { return String::new() };
    let size = match cut.elements.len() {
        0 => "empty, for it fails in the program as it is".to_owned(),
        size => format!("{size} of {}", counted(found.elements.len(), "element")),
    };
    let (name, number) = (printable(&properties[cut.property].name), found.cuts.len());
    let mut text = format!("cut set {number} of {name}: {size}\n");
    text += &listed(&found.elements, &cut.elements);
    if complement {
        text += &format!("  not in it:\n{}", listed(&found.elements, &found.complement(cut)));
    }
    if traces {
        text += &format!("\n{}", execution(&cut.trace));
    }
    text
}

/// The end of a search for cut sets of at most `max_size` elements.
pub fn cuts(found: &Cuts, properties: &[Property], max_size: Option<usize>) -> String {
    let limit =
        max_size.map_or(String::new(), |most| format!(" of at most {}", counted(most, "element")));
    let subject = subject(&found.node, &found.properties, properties);
    ending(
        counted(found.cuts.len(), "cut set") + &limit,
        subject,
        &found.shortfall,
        found.time.as_secs_f64(),
    )
}
