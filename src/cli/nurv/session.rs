//! The state of NuRV's shell, and its commands for models, properties and traces.

use std::path::Path;

use super::checks::Style;
use super::monitors::Built;
use super::words::Flags;
use super::{Interruption, Outcome};
use crate::analysis::monitoring::{Assumption, Row, TraceOptions};
use crate::budget::Budget;
use crate::cli::feed::Feed;
use crate::cli::{Console, input, smv};
use crate::collections::Map;
use crate::random::Random;
use crate::report::{nurv, text};
use crate::smv::{Logic, Specification};

const HELP: &str = "\
set, unset            input_file, input_order_file, verbose_level
go, go_msat           read the model; also read_model [-i FILE], and reset to forget it
add_property          -l|-i|-c|-s|-q -p FORMULA [-n NAME]
show_property         [-n INDEX | -P NAME]
read_trace            [-i] FILE, in XML or CSV
show_traces           [TRACE]
build_monitor         -n INDEX | -P NAME | -p FORMULA  [-c OBSERVABLES | -C FILE] [-x] [-k BOUND]
verify_property       -n INDEX | -P NAME | -p FORMULA  [-r] [-o FILE] [-x] [-e N] TRACE[.FROM[:[TO]]]
heartbeat             -n INDEX | -P NAME  [-c EXPRESSION | -s TRACE.STATE] [-r | -R] [-x]
generate_monitor      -n INDEX | -P NAME  -o FILE [-l LEVEL] [-L LANGUAGE] [-p] [-c OBSERVABLES | -C FILE]
                      [-v VARIABLES] [-f FUNCTION] [-m MODULE] [-x] [-S]
check_ltlspec         [-n INDEX | -P NAME | -p FORMULA]; also check_invar, check_ctlspec,
                      check_pslspec, check_compute, and check_ltlspec_bmc [-k BOUND]
check_fsm             look for a state without a successor; also print_reachable_states
pick_state            [-r] [-v] [-c CONDITION]
simulate              [-r] [-p | -v] [-k STEPS] [-c CONDITION]
write_boolean_model   [-o FILE]
echo, source, help, quit, and !COMMAND under -allow-shell
";

pub struct Session<'a> {
    pub console: &'a mut Console,
    pub budget: Budget,
    pub input_file: Option<String>,
    pub order_file: Option<String>,
    pub allows_shell: bool,
    /// How many scripts are being run.
    pub depth: usize,
    pub style: Style,
    pub loaded: Option<Loaded>,
}

/// A model, with what has been made from it. Its specifications are the list of properties.
pub struct Loaded {
    pub assumption: Assumption,
    pub traces: Vec<Vec<Row>>,
    /// By property.
    pub monitors: Map<usize, Built>,
    /// The trace that `simulate` goes on with.
    pub simulation: Option<usize>,
    pub random: Random,
    pub statuses: Map<usize, &'static str>,
    has_order: bool,
}

impl Loaded {
    /// The property that the flags name by `-n` or `-P`, if they do.
    pub fn named(&self, flags: &Flags) -> Outcome<Option<usize>> {
        let all = &self.assumption.model.specifications;
        let (wanted, found) = match (flags.get('n'), flags.get('P')) {
            (None, None) => return Ok(None),
            (Some(index), None) => (index, index.parse().ok().filter(|&index| index < all.len())),
            (None, Some(name)) => {
                (name, all.iter().position(|own| own.name.as_deref() == Some(name)))
            }
            _ => return Err("give either `-n` or `-P`".into()),
        };
        Ok(Some(found.ok_or_else(|| format!("there is no property `{wanted}`"))?))
    }

    /// Adds a property, and returns its index.
    pub fn add(
        &mut self,
        text: &str,
        name: Option<&str>,
        logic: Logic,
        budget: &Budget,
    ) -> Outcome<usize> {
        let all = &self.assumption.model.specifications;
        if let Some(name) =
            name.filter(|&name| all.iter().any(|own| own.name.as_deref() == Some(name)))
        {
            return Err(format!("there is a property `{name}` already").into());
        }
        let read = self.assumption.specification(("formula", text), logic, budget);
        let specification = read?;
        let all = &mut self.assumption.model.specifications;
        all.push(Specification {
            name: name.map(str::to_owned),
            text: text.trim().to_owned(),
            ..specification
        });
        Ok(all.len() - 1)
    }

    /// The steps that `TRACE`, `TRACE.STATE` or `TRACE.FROM:TO` names. Negative states count from the end.
    pub fn steps(&self, text: &str) -> Outcome<(usize, std::ops::Range<usize>)> {
        let (number, range) = text.split_once('.').unwrap_or((text, "1:"));
        let at = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let at = at
            .filter(|&at| at < self.traces.len())
            .ok_or_else(|| format!("there is no trace `{number}`"))?;
        let length = self.traces[at].len();
        let state = |text: &str| match text.parse::<isize>().ok()? {
            back @ ..0 => length.checked_add_signed(back),
            number => (number as usize).checked_sub(1).filter(|&state| state < length),
        };
        let (from, to) = range.split_once(':').unwrap_or((range, ""));
        match (state(from), if to.is_empty() { state("-1") } else { state(to) }) {
            (Some(from), Some(to)) if from <= to => Ok((at, from..to + 1)),
            _ => {
                Err(format!("trace {number} has {length} states, which `{range}` does not fit")
                    .into())
            }
        }
    }
}

impl<'a> Session<'a> {
    pub fn new(budget: Budget, console: &'a mut Console) -> Self {
        let (input_file, order_file, loaded) = (None, None, None);
        Session {
            console,
            budget,
            input_file,
            order_file,
            allows_shell: false,
            depth: 0,
            style: Style::default(),
            loaded,
        }
    }

    /// The model, the budget and the console, all at once.
    pub fn parts(&mut self) -> Outcome<(&mut Loaded, &Budget, &mut Console)> {
        let loaded = self.loaded.as_mut().ok_or("no model has been read; use `go`")?;
        Ok((loaded, &self.budget, self.console))
    }

    pub fn show_warnings(&mut self) {
        for warning in self.loaded.iter_mut().flat_map(|loaded| loaded.assumption.take_warnings()) {
            self.console.note(&text::message(&warning));
        }
    }

    pub fn execute(&mut self, command: &str, words: &[String]) -> Outcome {
        let flags = |known: &str, operands: usize| Flags::parse(words, known, operands);
        match command {
            "quit" | "exit" => return Err(Interruption::Quit),
            "help" => self.console.print(HELP),
            "echo" => self
                .console
                .print(&(words.iter().map(|word| format!("{word} ")).collect::<String>() + "\n")),
            "source" => self.source(flags("", 1)?.operands.first().ok_or("expected a file")?)?,
            "set" | "unset" => self.set(words, command == "set")?,
            "reset" => self.loaded = None,
            "read_model" => {
                let file = flags("i:", 0)?.get('i').map(str::to_owned);
                (self.input_file, self.loaded) = (file.or(self.input_file.take()), None);
                self.read_model()?;
            }
            // The model is prepared in one go, and for every engine.
            "go"
            | "go_msat"
            | "go_bmc"
            | "bmc_setup"
            | "flatten_hierarchy"
            | "build_model"
            | "build_flat_model"
            | "build_boolean_model"
            | "encode_variables" => {
                let file =
                    flags(if command == "encode_variables" { "i:" } else { "f" }, 0)?.get('i');
                self.order_file = file.map(str::to_owned).or(self.order_file.take());
                self.read_model()?;
                self.read_order()?;
            }
            "add_property" => self.add_property(&flags("licsqp:n:", 0)?)?,
            "show_property" => self.show_property(&flags("n:P:", 0)?)?,
            "read_trace" => self.read_trace(&flags("i:", 1)?)?,
            "show_traces" => self.show_traces(&flags("va", 1)?)?,
            "check_invar" => self.check(&flags("n:P:p:", 0)?, Logic::None)?,
            "check_ltlspec" => self.check(&flags("n:P:p:", 0)?, Logic::Ltl)?,
            "check_ctlspec" | "check_spec" => self.check(&flags("n:P:p:", 0)?, Logic::Ctl)?,
            "check_pslspec" => self.check(&flags("n:P:p:", 0)?, Logic::Psl)?,
            "check_compute" => self.check(&flags("n:P:p:", 0)?, Logic::Compute)?,
            "check_ltlspec_bmc" => self.check_bounded(&flags("n:P:p:k:", 0)?)?,
            "check_fsm" => flags("", 0).map(|_| self.check_fsm())??,
            "print_reachable_states" => flags("", 0).map(|_| self.print_reachable_states())??,
            "pick_state" => self.pick_state(&flags("rvc:", 0)?)?,
            "simulate" => self.simulate(&flags("rpvk:c:", 1)?)?,
            "write_boolean_model" => self.write_boolean_model(&flags("o:", 0)?)?,
            "build_monitor" => self.build_monitor(&flags("n:P:p:c:C:xk:", 0)?)?,
            "verify_property" => self.verify_property(&flags("n:P:p:ro:xe:k:", 1)?)?,
            "heartbeat" => self.heartbeat(&flags("n:P:c:s:rRxe:", 0)?)?,
            "generate_monitor" => self.generate_monitor(&flags("n:P:l:L:pv:f:m:xSo:c:C:", 0)?)?,
            "monitor_server" => {
                return Err("`monitor_server` is not supported; send `heartbeat` commands to standard input".into());
            }
            _ => {
                return Err(format!(
                    "the command `{}` is not supported; try `help`",
                    command.escape_debug()
                )
                .into());
            }
        }
        Ok(())
    }

    fn set(&mut self, words: &[String], is_set: bool) -> Outcome {
        let value = words.get(1).filter(|_| is_set).cloned();
        match words.first().map(String::as_str) {
            None => {
                for (name, value) in
                    [("input_file", &self.input_file), ("input_order_file", &self.order_file)]
                {
                    self.console
                        .print(&format!("{name}\t\"{}\"\n", value.as_deref().unwrap_or("NULL")));
                }
            }
            Some("input_file") => self.input_file = value,
            Some("input_order_file") => self.order_file = value,
            Some("verbose_level" | "on_failure_script_quits" | "pp_list" | "dynamic_reorder") => {}
            Some(other) => {
                self.console.note(&format!("warning: the variable `{other}` has no effect\n"))
            }
        }
        Ok(())
    }

    fn read_model(&mut self) -> Outcome {
        if self.loaded.is_none() {
            let path =
                self.input_file.as_ref().ok_or("no model is named; use `set input_file FILE`")?;
            let assumption = smv::load(Path::new(path), &[], &self.budget)?;
            self.console.files.protect_sources(&assumption.model.sources);
            self.loaded = Some(Loaded {
                assumption,
                traces: Vec::new(),
                monitors: Map::default(),
                statuses: Map::default(),
                simulation: None,
                random: Random::new(1),
                has_order: false,
            });
        }
        Ok(())
    }

    fn read_order(&mut self) -> Outcome {
        if let (Some(path), Some(loaded)) = (&self.order_file, &mut self.loaded)
            && !loaded.has_order
        {
            loaded.assumption.read_order(path, input::read(Path::new(path))?);
            self.console.files.protect(path);
            loaded.has_order = true;
        }
        Ok(())
    }

    fn add_property(&mut self, flags: &Flags) -> Outcome {
        let (loaded, budget, _) = self.parts()?;
        let logics = [
            ('i', Logic::None),
            ('l', Logic::Ltl),
            ('c', Logic::Ctl),
            ('s', Logic::Psl),
            ('q', Logic::Compute),
        ];
        let mut given = logics.into_iter().filter(|&(letter, _)| flags.has(letter));
        let (Some((_, logic)), None) = (given.next(), given.next()) else {
            return Err(
                "give either `-l` for LTL or `-i` for an invariant, or one of `-c`, `-s` and `-q`"
                    .into(),
            );
        };
        let text = flags.get('p').ok_or("give the formula with `-p`")?;
        loaded.add(text, flags.get('n'), logic, budget).map(drop)
    }

    fn show_property(&mut self, flags: &Flags) -> Outcome {
        let (loaded, _, console) = self.parts()?;
        let (wanted, all) =
            (loaded.named(flags)?, loaded.assumption.model.specifications.iter().enumerate());
        console.print(nurv::PROPERTY_LIST);
        for (index, specification) in
            all.filter(|entry| wanted.is_none_or(|wanted| wanted == entry.0))
        {
            console.print(&nurv::property(
                index,
                specification,
                loaded.statuses.get(&index).unwrap_or(&"Unchecked"),
            ));
        }
        Ok(())
    }

    fn read_trace(&mut self, flags: &Flags) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        let path = flags.get('i').or(flags.operands.first().copied()).ok_or("expected a file")?;
        console.files.protect(path);
        let feed = Feed::open(Path::new(path))?;
        let (warnings, mut rows) = (std::cell::RefCell::new(String::new()), Vec::new());
        let warn = |warning| *warnings.borrow_mut() += &text::message(&warning);
        let options = TraceOptions { name: path, ignored: &[], time: None, warn: &warn, budget };
        let read = loaded.assumption.read_trace(&mut || feed.next(budget), &options, |_, row| {
            rows.push(row.clone());
            Ok(())
        });
        console.note(&warnings.borrow());
        read?;
        if rows.iter().any(|row| row.constraint.is_some()) {
            return Err("a stored trace cannot have `@constraint`; use `heartbeat -c`".into());
        }
        for row in rows.iter_mut().filter(|row| !row.outside.is_empty()) {
            row.constraint = Some(("FALSE".to_owned(), crate::term::Term::FALSE));
        }
        loaded.traces.push(rows);
        console.note(&format!("Trace is stored at {} index\n", loaded.traces.len()));
        Ok(())
    }

    fn show_traces(&mut self, flags: &Flags) -> Outcome {
        let (loaded, _, console) = self.parts()?;
        let count = loaded.traces.len();
        let wanted: Vec<String> = match flags.operands.first() {
            Some(given) => vec![given.to_string()],
            None => (if flags.has('a') { 1 } else { count }..=count)
                .map(|number| number.to_string())
                .collect(),
        };
        for text in wanted {
            let (at, steps) = loaded.steps(&text)?;
            console.print(&nurv::trace(
                &loaded.assumption.model,
                at + 1,
                &loaded.traces[at],
                steps,
            ));
        }
        Ok(())
    }
}
