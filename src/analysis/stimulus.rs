//! Reads the values that drive a simulation: CSV, Kind 2's JSON, or a saved trace.
//!
//! Every format is brought to one shape, a JSON object for each step, and values get their types
//! only when the node is known. The rows of a table take that shape one at a time.

use serde_json::{Map as Object, Value as Json};

use super::monitoring::separated;
use crate::lustre::{self, Type, TypeId, Types, Value};
use crate::segments::{self, Segment};
use crate::term::Rational;

/// The version of saved traces.
pub const TRACE_VERSION: u64 = 1;
/// The version of those in segments, and of their JSON in reports.
pub const LONG_TRACE_VERSION: u64 = 2;
/// The header of a table, and with it the separator, is sought in so many rows.
const OPENING_ROWS: usize = 1000;

/// A trace file, not yet matched with a program.
#[derive(Default)]
pub struct Stimulus {
    /// The node that a saved trace is a run of.
    pub node: Option<String>,
    /// The nodes for which contracts stood in, perhaps the main node itself.
    pub abstracted: Vec<String>,
    /// The property that a saved trace is about.
    pub property: Option<String>,
    pub steps: Steps,
    /// Empty unless the run is long. Then these are the run, and refer to the `steps`.
    pub segments: Vec<Segment>,
    pub choices: Object<String, Json>,
    pub functions: Vec<Json>,
}

/// The inputs of all steps.
pub enum Steps {
    Objects(Vec<Step>),
    /// A header, and a row for each step.
    Rows(Row, Vec<Row>),
    /// A row for each input, with its name and then a cell for each step.
    Columns(Vec<Row>),
}

impl Default for Steps {
    fn default() -> Self {
        Steps::Objects(Vec::new())
    }
}

impl Steps {
    pub fn count(&self) -> usize {
        match self {
            Steps::Objects(steps) => steps.len(),
            Steps::Rows(_, rows) => rows.len(),
            Steps::Columns(rows) => rows.iter().map(|row| row.cells.len() - 1).max().unwrap_or(0),
        }
    }

    /// Whether a table has a column or a row for `name` or a part of it, even an empty one.
    pub fn names(&self, name: &str) -> bool {
        let is_own = |cell: &String| variable_of(cell) == name;
        match self {
            Steps::Objects(_) => false,
            Steps::Rows(header, _) => header.cells.iter().any(is_own),
            Steps::Columns(rows) => rows.iter().any(|row| is_own(&row.cells[0])),
        }
    }

    /// The step at this position, which is below the count.
    pub fn get(&self, at: usize) -> Result<Step, String> {
        match self {
            Steps::Objects(steps) => Ok(steps[at].clone()),
            Steps::Rows(header, rows) => {
                let Row { line, cells } = &rows[at];
                if cells.len() > header.cells.len() {
                    return Err(format!(
                        "line {line}: there are more cells than the header has names"
                    ));
                }
                step(format!("line {line}"), header.cells.iter().zip(cells))
            }
            Steps::Columns(rows) => {
                let cells =
                    rows.iter().filter_map(|row| Some((&row.cells[0], row.cells.get(at + 1)?)));
                step(format!("step {at}"), cells)
            }
        }
    }
}

/// The inputs of one step.
#[derive(Clone)]
pub struct Step {
    /// Where it is in the file, for messages.
    pub place: String,
    pub values: Object<String, Json>,
}

impl Stimulus {
    pub fn from_json(text: &str) -> Result<Stimulus, String> {
        let mut saved = match serde_json::from_str(text).map_err(|error| error.to_string())? {
            Json::Object(saved) => saved,
            steps => return Ok(Stimulus { steps: json_steps(steps)?, ..Stimulus::default() }),
        };
        let mut member = |name: &str| saved.remove(name).unwrap_or_default();
        let is_long = match member("version").as_u64() {
            Some(TRACE_VERSION) => false,
            Some(LONG_TRACE_VERSION) => true,
            Some(other) => {
                return Err(format!(
                    "this trace has version {other}, not {TRACE_VERSION} or {LONG_TRACE_VERSION}"
                ));
            }
            None => {
                return Err("expected an array of steps, or a saved trace with a `version`".into());
            }
        };
        let malformed = |error: serde_json::Error| format!("this saved trace is damaged: {error}");
        let list = |json: Json| if json.is_null() { Json::Array(Vec::new()) } else { json };
        let steps = json_steps(member("inputs"))?;
        let segments: Vec<Segment> =
            serde_json::from_value(list(member("segments"))).map_err(malformed)?;
        let fault = match is_long {
            true => segments::fault(&segments, steps.count()),
            false => (!segments.is_empty()).then_some("only version 2 has segments"),
        };
        if let Some(fault) = fault {
            return Err(format!("this saved trace is damaged: {fault}"));
        }
        Ok(Stimulus {
            property: member("property").as_str().map(str::to_owned),
            segments,
            node: serde_json::from_value(member("node")).map_err(malformed)?,
            abstracted: serde_json::from_value(list(member("abstracted"))).map_err(malformed)?,
            steps,
            choices: serde_json::from_value::<Option<_>>(member("choices"))
                .map_err(malformed)?
                .unwrap_or_default(),
            functions: serde_json::from_value(list(member("functions"))).map_err(malformed)?,
        })
    }

    /// Reads a table with a column for each of `inputs`, or, as Kind 2 has it, a row for each.
    pub fn from_csv(text: &str, inputs: &[&str]) -> Result<Stimulus, String> {
        let names_input = |cell: &String| {
            let variable = variable_of(cell);
            inputs.iter().any(|input| input.eq_ignore_ascii_case(variable) || input == cell)
        };
        let count = |row: &Row| row.cells.iter().filter(|cell| names_input(cell)).count();
        let headers = text
            .lines()
            .take(OPENING_ROWS)
            .filter_map(|line| separated::header(line, |cell| names_input(&cell.to_owned())));
        let header =
            headers.max_by_key(|header| (!header.is_comment, header.names, header.cells.len()));
        // Kind 2's table has a name and its values in each row, which with spaces reads as prose.
        let has_commas = text.lines().any(|line| !line.starts_with('#') && line.contains(','));
        let spaced = if has_commas { b',' } else { b' ' };
        let separator = header.as_ref().map_or(spaced, |header| header.separator);
        let mut table: Vec<Row> = rows(text, separator).collect::<Result<_, _>>()?;
        if let Some(header) =
            header.filter(|header| header.is_comment && table.iter().all(|row| count(row) == 0))
        {
            table.insert(0, Row { line: 1, cells: header.cells });
        }
        let most = table.iter().map(count).max().unwrap_or(0);
        if most == 0 && !inputs.is_empty() {
            return Err(format!(
                "no row names an input; expected the header `{}`",
                inputs.join(",")
            ));
        }
        table.drain(..table.iter().position(|row| count(row) == most).unwrap_or(0));
        let is_value =
            |cell: &String| number(cell).is_some() || matches!(&cell[..], "true" | "false");
        let by_rows = most == 1
            && names_input(&table[0].cells[0])
            && match &table[1..] {
                [] => table[0].cells.len() > 1,
                rest => {
                    rest.iter().any(|row| count(row) > 0) || table[0].cells.iter().any(is_value)
                }
            };
        let steps = if by_rows || table.is_empty() {
            Steps::Columns(table)
        } else {
            let header = table.remove(0);
            table.retain(|row| row.cells != header.cells);
            Steps::Rows(header, table)
        };
        Ok(Stimulus { steps, ..Stimulus::default() })
    }
}

/// The variable that a column such as `r.x[0]` is a part of.
pub fn variable_of(column: &str) -> &str {
    column.split_once(['.', '[']).map_or(column, |(variable, _)| variable)
}

fn json_steps(steps: Json) -> Result<Steps, String> {
    let Json::Array(steps) = steps else { return Err("expected an array of steps".into()) };
    let step = |(number, step)| match step {
        Json::Object(values) => Ok(Step { place: format!("step {number}"), values }),
        _ => Err(format!("step {number}: expected an object with a member for each input")),
    };
    steps.into_iter().enumerate().map(step).collect::<Result<_, _>>().map(Steps::Objects)
}

/// A row of a table. It has at least one cell.
pub struct Row {
    line: u64,
    cells: Vec<String>,
}

/// The rows that are neither empty nor comments, without empty cells at their ends.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, String>> {
    let row = move |record: csv::StringRecord| {
        let mut cells = Vec::with_capacity(record.len());
        cells.extend(
            separated::trimmed(&record, separator).map(|cell| with_decimal_point(cell, separator)),
        );
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        Some(Row { line: record.position().map_or(0, csv::Position::line), cells })
    };
    let records = separated::reader(text.as_bytes(), separator).into_records();
    records.filter_map(move |record| record.map(row).map_err(|error| error.to_string()).transpose())
}

/// Where semicolons separate cells, spreadsheets write `0,5` for `0.5`.
pub fn with_decimal_point(cell: &str, separator: u8) -> String {
    let pointed = (separator == b';').then(|| cell.replacen(',', ".", 1));
    pointed.filter(|pointed| number(pointed).is_some()).unwrap_or_else(|| cell.to_owned())
}

fn step<'a>(
    place: String,
    cells: impl Iterator<Item = (&'a String, &'a String)>,
) -> Result<Step, String> {
    let mut values = Object::new();
    for (name, cell) in cells.filter(|(name, _)| !name.is_empty()) {
        if values.insert(name.clone(), cell.clone().into()).is_some() {
            return Err(format!("`{name}` is given twice"));
        }
    }
    Ok(Step { place, values })
}

impl Step {
    /// Whether it has a value for just this `name`, or for a part of it.
    pub fn mentions(&self, name: &str) -> bool {
        let is_selector = |rest: &str| rest.is_empty() || rest.starts_with(['.', '[']);
        self.values.keys().any(|key| key.strip_prefix(name).is_some_and(is_selector))
    }

    /// The value of the input `name`, given whole or by its parts, such as `r.x` and `a[0]`.
    pub fn input(&self, types: &Types, name: &str, ty: TypeId) -> Result<Value, String> {
        let mut alike = self.values.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name));
        let only_alike = || alike.next().filter(|_| alike.next().is_none()).map(|entry| entry.1);
        if let Some(json) = self.values.get(name).or_else(only_alike) {
            return value(types, ty, json)
                .map_err(|cause| format!("{}: `{name}`: {cause}", self.place));
        }
        let Some(count) = types.arity(ty) else {
            return Err(format!("{}: there is no value for `{name}`", self.place));
        };
        let part = |at| {
            self.input(types, &format!("{name}{}", types.selector(ty, at)), types.part(ty, at))
        };
        Ok(Value::Compound((0..count).map(part).collect::<Result<_, _>>()?))
    }
}

/// A truth value, as people write them.
pub fn truth(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_true = is_among(["1", "true", "t", "yes", "y"]);
    (is_true || is_among(["0", "false", "f", "no", "n"])).then_some(is_true)
}

/// A signed numeral or a quotient of two.
pub fn number(text: &str) -> Option<Rational> {
    let signed = |text: &str| match text.trim().strip_prefix(['-', '\u{2212}']) {
        Some(rest) => lustre::number(rest).map(|number| -number),
        None => lustre::number(text.trim().strip_prefix('+').unwrap_or(text.trim())),
    };
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    Some(&signed(numerator)? / &signed(denominator).filter(|number| !number.is_zero())?)
}

/// The value of type `ty` that `json` gives.
pub fn value(types: &Types, ty: TypeId, json: &Json) -> Result<Value, String> {
    let wrong = || format!("expected a value of type `{}`, found {json}", types.show(ty));
    if let Some(count) = types.arity(ty) {
        let parsed = json.as_str().and_then(|text| serde_json::from_str::<Json>(text).ok());
        let part = |at: usize| {
            let found = match (parsed.as_ref().unwrap_or(json), types.get(ty)) {
                (Json::Object(given), _) if given.len() != count => None,
                (Json::Object(given), Type::Record { fields, .. }) => given.get(&fields[at].0),
                (Json::Object(given), _) => given.get(&at.to_string()),
                (Json::Array(given), Type::Tuple(_) | Type::Array(..)) if given.len() == count => {
                    given.get(at)
                }
                _ => None,
            };
            value(types, types.part(ty, at), found.ok_or_else(wrong)?)
        };
        return Ok(Value::Compound((0..count).map(part).collect::<Result<_, _>>()?));
    }
    let text = match (json.as_str(), json.get("num").zip(json.get("den"))) {
        (Some(text), _) => text.trim().to_owned(),
        // Kind 2 writes the reals of its tests so.
        (_, Some((numerator, denominator))) => format!("{numerator}/{denominator}"),
        _ => json.to_string(),
    };
    let found = match types.get(ty) {
        Type::Bool => truth(&text).map(Value::Bool),
        Type::Enum { values, .. } => {
            let alike: Vec<usize> =
                (0..values.len()).filter(|&at| values[at].eq_ignore_ascii_case(&text)).collect();
            let exact = values.iter().position(|value| *value == text);
            exact.or(alike.first().copied().filter(|_| alike.len() == 1)).map(Value::integer)
        }
        &Type::Float(format) => lustre::special_float(format, &text).or_else(|| {
            let exact = number(&text)?;
            // The ordinal of -0 is -1.
            let is_minus_zero = exact.is_zero() && text.starts_with(['-', '\u{2212}']);
            Some(if is_minus_zero {
                Value::Number(Rational::MINUS_ONE)
            } else {
                lustre::nearest_float(format, &exact)
            })
        }),
        _ => number(&text).map(Value::Number),
    };
    found.filter(|value| value.belongs_to(types, ty)).ok_or_else(wrong)
}
