//! NuRV's commands for monitors.
//!
//! A monitor is built when it is first needed. `-x`, `-e` and `-k` choose among NuRV's engines;
//! here the model decides that, and the verdicts are the same.

use std::path::Path;

use super::session::{Loaded, Session};
use super::words::{Flags, conjuncts};
use super::{Interruption, Outcome};
use crate::analysis::LoadError;
use crate::analysis::monitoring::{Generation, Row, Settings, UNDECIDED, Watch, listed};
use crate::budget::{Budget, Stop};
use crate::cli::files::Files;
use crate::cli::{Console, input, monitor};
use crate::report::verdicts::{self, Lines, Style};
use crate::rv::emit::Language;
use crate::rv::{Level, Method, Reset, Verdict};
use crate::smv::{Claim, Logic, Observable, Temporal};
use crate::source::decode;

#[derive(Default)]
pub struct Built {
    observed: Option<Vec<Observable>>,
    /// The monitor that `heartbeat` drives.
    online: Option<Running>,
}

struct Running {
    watch: Watch,
    steps: u64,
}

fn stopped(stop: Stop) -> Interruption {
    Interruption::Input(LoadError::Stopped(stop))
}

impl Loaded {
    /// The index and formula of the property that the flags name, or give with `-p`.
    fn chosen(
        &mut self,
        flags: &Flags,
        formula: Option<&str>,
        budget: &Budget,
    ) -> Outcome<(usize, Temporal)> {
        let index = match (self.named(flags)?, formula) {
            (Some(index), None) => index,
            (None, Some(text)) => self.add(text, None, Logic::Ltl, budget)?,
            _ => return Err("choose one property, with `-n` or `-P`".into()),
        };
        match &self.assumption.model.specifications[index].claim {
            Claim::Temporal(temporal) => Ok((index, temporal.clone())),
            _ => Err(format!("property {index} is not in LTL").into()),
        }
    }

    fn observables<'a>(
        &mut self,
        texts: impl IntoIterator<Item = &'a str>,
        budget: &Budget,
    ) -> Outcome<Vec<Observable>> {
        let read = |text| self.assumption.observable(("observable", text), budget);
        texts.into_iter().map(read).collect::<Result<_, _>>().map_err(Interruption::Input)
    }

    /// What `-c` or `-C` lists.
    fn observed(
        &mut self,
        files: &Files,
        flags: &Flags,
        budget: &Budget,
    ) -> Outcome<Option<Vec<Observable>>> {
        match (flags.get('c'), flags.get('C')) {
            (None, None) => Ok(None),
            (Some(text), None) => self.observables(conjuncts(text), budget).map(Some),
            (None, Some(path)) => {
                files.protect(path);
                let text = decode(input::read(Path::new(path))?);
                self.observables(listed(&text).map(|line| line.0), budget).map(Some)
            }
            _ => Err("give either `-c` or `-C`".into()),
        }
    }

    fn watch(
        &self,
        property: &Temporal,
        console: &mut Console,
        budget: &Budget,
    ) -> Outcome<Running> {
        let mut watch =
            self.assumption.watch(property, Method::Automatic, budget).map_err(stopped)?;
        if watch.is_vacuous(budget).map_err(stopped)? {
            console.note(verdicts::VACUOUS);
        }
        Ok(Running { watch, steps: 0 })
    }

    fn step(
        &self,
        Running { watch, steps }: &mut Running,
        mut row: Row,
        console: &mut Console,
        budget: &Budget,
    ) -> Outcome<Verdict> {
        let verdict =
            watch.step(&self.assumption.model.base.terms, &mut row, budget).map_err(stopped)?;
        *steps += 1;
        if verdict.is_none() {
            console.note(&verdicts::doubtful(*steps, None, UNDECIDED));
        }
        Ok(verdict.unwrap_or(Verdict::Unknown))
    }
}

impl Session<'_> {
    pub fn build_monitor(&mut self, flags: &Flags) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        let (index, _) = loaded.chosen(flags, flags.get('p'), budget)?;
        let observed = loaded.observed(&console.files, flags, budget)?;
        loaded.monitors.insert(index, Built { observed, online: None });
        Ok(())
    }

    pub fn verify_property(&mut self, flags: &Flags) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        let (trace, steps) =
            loaded.steps(flags.operands.first().ok_or("expected the number of a trace")?)?;
        let (_, property) = loaded.chosen(flags, flags.get('p'), budget)?;
        let mut monitor = loaded.watch(&property, console, budget)?;
        let mut lines = Lines::new(Style::Nurv);
        for row in &loaded.traces[trace][steps] {
            let reset =
                if flags.has('r') && row.reset == Reset::None { Reset::Soft } else { row.reset };
            lines.push(loaded.step(&mut monitor, Row { reset, ..row.clone() }, console, budget)?);
        }
        let mut saved = Ok(());
        lines.drain(|text| match flags.get('o') {
            Some(path) => saved = console.save(Path::new(path), text),
            None => console.print(text),
        });
        saved.map_err(|_| Interruption::Reported)
    }

    pub fn heartbeat(&mut self, flags: &Flags) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        let (index, property) = loaded.chosen(flags, None, budget)?;
        let mut row = match (flags.get('c'), flags.get('s')) {
            (Some(text), None) => loaded.assumption.observation(("observation", text), budget)?,
            (None, Some(state)) if state.contains('.') && !state.contains(':') => {
                let (trace, steps) = loaded.steps(state)?;
                loaded.traces[trace][steps.start].clone()
            }
            (None, None) => Row::default(),
            _ => return Err("give either `-c EXPRESSION` or `-s TRACE.STATE`".into()),
        };
        row.reset = if flags.has('R') {
            Reset::Hard
        } else if flags.has('r') {
            Reset::Soft
        } else {
            row.reset
        };
        let mut monitor = match loaded.monitors.entry(index).or_default().online.take() {
            Some(monitor) => monitor,
            None => loaded.watch(&property, console, budget)?,
        };
        let verdict = loaded.step(&mut monitor, row, console, budget);
        loaded.monitors.entry(index).or_default().online = Some(monitor);
        console.print(&format!("{}\n", verdicts::nurv_word(verdict?)));
        Ok(())
    }

    pub fn generate_monitor(&mut self, flags: &Flags) -> Outcome {
        let (loaded, budget, console) = self.parts()?;
        let (index, property) = loaded.chosen(flags, None, budget)?;
        let output = Path::new(flags.get('o').ok_or("name the files with `-o`")?);
        let wanted = flags.get('L').unwrap_or("c").replace("++", "pp");
        let Some(&language) =
            Language::ALL.iter().find(|own| own.name().eq_ignore_ascii_case(&wanted))
        else {
            let known: Vec<&str> = Language::ALL.iter().map(|own| own.name()).collect();
            return Err(format!(
                "the language `{wanted}` is not supported; choose among {}",
                known.join(", ")
            )
            .into());
        };
        let level = flags.get('l').unwrap_or("3").parse().ok().and_then(Level::from_number);
        let built = loaded.monitors.get(&index).and_then(|built| built.observed.clone());
        let is_model = matches!(language, Language::Smv | Language::Lustre | Language::Dot);
        let generation = Generation {
            language,
            level: level.ok_or("the level must be 1, 2, 3 or 4")?,
            is_ternary: flags.has('p'),
            observed: loaded.observed(&console.files, flags, budget)?.or(built),
            encoded: flags
                .get('v')
                .map(|text| loaded.observables(conjuncts(text), budget))
                .transpose()?,
            method: Method::Automatic,
            stem: &monitor::stem(output, language),
            name: flags.get('m').filter(|_| is_model).or(flags.get('f')),
            package: flags.get('m'),
        };
        let assumption = &mut loaded.assumption;
        let specification = assumption.model.specifications[index].clone();
        // NuRV's symbolic monitors are for what no table can hold. Here that is a step function.
        let files =
            match flags.has('S').then(|| assumption.specified(&specification, budget)).flatten() {
                Some(only) => {
                    assumption.generate_any(&[only], Settings::default(), generation, budget)
                }
                None => assumption.generate((&property, &specification.text), generation, budget),
            };
        let files = files?;
        console.show(&assumption.take_warnings());
        monitor::save(output, language, &files, console).map_err(|_| Interruption::Reported)
    }
}
