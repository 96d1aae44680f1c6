//! The C function that takes the variables themselves, and works out the digits.

use super::fmu::Port;
use super::table::digits_per_word;
use super::{Bit, Listing, distinct, field_name};
use crate::collections::Map;
use crate::term::{Op, Rational, Sort, Term, TermStore};

/// A longer expression is not printed, and then there is no such function.
const LONGEST_EXPRESSION: usize = 4000;

fn number(value: &Rational, is_real: bool) -> Option<String> {
    let (above, below) =
        (value.numerator().to_i64()?.checked_neg()?, value.denominator().to_i64()?);
    Some(match below {
        1 if is_real => format!("{}.0", -above),
        1 => format!("{}LL", -above),
        _ => format!("({}.0 / {below}.0)", -above),
    })
}

/// `root` in C, unless it needs more than linear arithmetic.
fn expression(terms: &TermStore, root: Term, fields: &Map<Term, String>) -> Option<String> {
    let mut texts: Map<Term, String> = Map::default();
    let shown = |texts: &Map<Term, String>, term: Term| {
        format!("{}{}", if term.is_negated() { "!" } else { "" }, texts[&term.positive()])
    };
    for node in terms.subterms([root]) {
        let args: Vec<String> = terms.args(node).iter().map(|&arg| shown(&texts, arg)).collect();
        let is_real = terms.sort(node) == Sort::Real;
        let text = match (terms.op(node), &args[..], terms.numbers(node)) {
            (Op::True, ..) => "1".to_owned(),
            (Op::Variable(_), ..) => format!("input->{}", fields.get(&node)?),
            (Op::And, ..) => format!("({})", args.join(" && ")),
            (Op::Xor, [a, b], _) => format!("((!{a}) != (!{b}))"),
            (Op::Ite, [condition, a, b], _) => format!("({condition} ? {a} : {b})"),
            (Op::Constant | Op::Sum, _, [factors @ .., constant]) => {
                let product =
                    |(factor, arg)| Some(format!("{} * {arg} + ", number(factor, is_real)?));
                let products: Option<String> = factors.iter().zip(&args).map(product).collect();
                format!("({}{})", products?, number(constant, is_real)?)
            }
            (Op::Compare(relation), [a], [bound]) => {
                let sign = super::sign(relation);
                format!(
                    "({a} {sign} {})",
                    number(bound, terms.sort(terms.args(node)[0]) == Sort::Real)?
                )
            }
            _ => return None,
        };
        texts.insert(node, Some(text).filter(|text| text.len() <= LONGEST_EXPRESSION)?);
    }
    Some(shown(&texts, root))
}

/// The variables that the observed digits mention, and their members in the struct of inputs.
pub fn ports(listing: &Listing) -> Vec<(Term, Port)> {
    let observed = listing.digits.iter().filter(|digit| digit.is_observed);
    let used = listing.terms.variables_of(observed.map(|digit| digit.term));
    let variables = listing.variables.iter().filter(|(_, term)| used.contains(term));
    let members = distinct(variables.clone().map(|(name, _)| field_name(name)));
    let port = |((name, term), member): (&(String, Term), String)| {
        (*term, Port { variable: name.clone(), member, sort: listing.terms.sort(*term) })
    };
    variables.zip(members).map(port).collect()
}

/// The declarations for the header, and the definition.
pub fn interface(listing: &Listing, words: usize) -> Option<(String, String)> {
    let Listing { name, terms, digits, .. } = *listing;
    let observed = || digits.iter().enumerate().filter(|entry| entry.1.is_observed);
    let ports = ports(listing);
    let fields: Map<Term, String> =
        ports.iter().map(|(term, port)| (*term, port.member.clone())).collect();
    let (radix, mut body) = (listing.automaton.radix, String::new());
    for (_, Port { member, .. }) in ports.iter().filter(|(_, port)| port.sort == Sort::Real) {
        // Every comparison with NaN is false, so a negated one would pass.
        body += &format!(
            "    if ((!mask || mask->{member}) && !(input->{member} >= -DBL_MAX && input->{member} <= DBL_MAX)) return RV_INVALID_ARG;\n"
        );
    }
    for (position, digit) in observed() {
        let own = terms.variables_of([digit.term]);
        let seen: Vec<String> =
            own.iter().filter_map(|v| Some(format!("mask->{}", fields.get(v)?))).collect();
        let seen = if seen.is_empty() { "1".to_owned() } else { seen.join(" && ") };
        let mut value = expression(terms, digit.term, &fields)?;
        body += &format!("    if (!mask || ({seen})) {{\n");
        if let Some(Bit { position: bit, low, high }) = digit.bit {
            body += &format!(
                "        if ({value} < {low}LL || {value} > {high}LL) return RV_INVALID_ARG;\n"
            );
            value = format!("(({value} - ({low}LL)) >> {bit} & 1)");
        }
        let (word, within) = (position / digits_per_word(radix), position % digits_per_word(radix));
        let unit = radix.pow(within as u32);
        let otherwise = if radix == 2 { 0 } else { 2 * unit };
        body += &format!("        states[{word}] += {value} ? {unit}L : {otherwise}L;\n    }}");
        body += if radix == 2 { " else {\n        return RV_INVALID_ARG;\n    }\n" } else { "\n" };
    }
    let (mut values, mut masks) = (String::new(), String::new());
    for (_, Port { member: field, sort, .. }) in &ports {
        let ty = match sort {
            Sort::Bool => "int",
            Sort::Real => "double",
            _ => "long long",
        };
        values += &format!("    {ty} {field};\n");
        masks += &format!("    int {field};\n");
    }
    let signature = format!(
        "RV_value {name}_scalar({name}_input_t *input, {name}_mask_t *mask, RV_reset reset, int *current_loc)"
    );
    let declarations = format!(
        "typedef struct {{\n{values}}} {name}_input_t;\n\n\
         // A variable is observed if its member is not zero.\n\
         typedef struct {{\n{masks}}} {name}_mask_t;\n\n\
         // The same, from the variables' values. With a null mask, all are observed.\n{signature};\n"
    );
    let definition = format!(
        "{signature}\n{{\n    long states[{words}] = {{0}};\n    if (!input) return RV_INVALID_ARG;\n\
         {body}    return {name}_ex(states, {words}, reset, current_loc);\n}}\n"
    );
    (!ports.is_empty()).then_some((declarations, definition))
}
