//! `lustrate cores` and `lustrate cuts`, which both remove elements of a program.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::Value as Json;

use super::{Common, Explained, Session, gravest, run_loaded};
use crate::analysis::certificate::{Claimed, Justifier, Request, Sought};
use crate::analysis::removable::SmvModel;
use crate::analysis::{
    CheckOptions, CoreOptions, Cores, CutOptions, Finding, LoadError, LoadOptions, Message, Model,
    Progress, Property,
};
use crate::budget::Budget;
use crate::cli::check::{self, Detail};
use crate::cli::files::Files;
use crate::cli::{Console, Exit, input, smv, verify};
use crate::lustre::CheckKind;
use crate::lustre::outline::Category;
use crate::lustre::weaken::Selection;
use crate::mc::cores::{Extent, Need, Shortfall};
use crate::report::html::Page;
use crate::report::{explanation, explanation_json, json, text};

/// Elements that may be removed.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    Equations,
    Calls,
    Assertions,
    Assumptions,
    Guarantees,
    /// The assumptions and guarantees that are marked `weakly`
    Weak,
    /// The equations that a `--%IVC` lists
    Listed,
    /// The first five
    All,
}

// The flags of `cores` and `cuts`.
#[derive(Args)]
struct Removing {
    #[command(flatten)]
    common: Common,
    /// The elements that may be removed; a list with commas [default: those marked, or else all]
    #[arg(long, value_delimiter = ',', value_name = "KINDS")]
    elements: Vec<Kind>,
    /// Only the elements of the main node and of its contract
    #[arg(long)]
    main_only: bool,
    /// Explain only the property with this name; may be repeated
    #[arg(long, value_name = "NAME")]
    property: Vec<String>,
    /// Also analyse each called node on its own
    #[arg(long)]
    modular: bool,
    /// Replace called nodes by their contracts, unless those prove too weak
    #[arg(long)]
    compositional: bool,
    /// Skip the properties, guarantees and types of called nodes
    #[arg(long)]
    no_subproperties: bool,
    /// Also list the elements that each set lacks
    #[arg(long)]
    complement: bool,
    /// Write the evidence for each set into this folder, for `lustrate verify`
    #[arg(long, value_name = "DIR")]
    certificate: Option<PathBuf>,
}

#[derive(Args)]
pub struct FindCores {
    #[command(flatten)]
    removing: Removing,
    /// Give what one proof uses, which may not be minimal
    #[arg(long, conflicts_with_all = ["smallest", "all"])]
    quick: bool,
    /// Give a core with as few elements as any; with --all, give smaller ones first
    #[arg(long)]
    smallest: bool,
    /// Give all minimal cores, and sort the elements into must, may and irrelevant
    #[arg(long)]
    all: bool,
    /// Also list the elements that every core has
    #[arg(long)]
    must: bool,
    /// Explain each property on its own, and print a table of elements against properties
    #[arg(long)]
    per_property: bool,
    /// Write the program reduced to each core into this folder
    #[arg(long, value_name = "DIR")]
    reduce: Option<PathBuf>,
}

#[derive(Args)]
pub struct FindCuts {
    #[command(flatten)]
    removing: Removing,
    /// Give all minimal cut sets, smaller ones first
    #[arg(long)]
    all: bool,
    /// Give all of them that have at most this many elements
    #[arg(long, value_name = "N")]
    max_size: Option<usize>,
    /// Seek sets that break any property of a node, and not sets for each
    #[arg(long)]
    together: bool,
    /// How much of each trace to show
    #[arg(long, value_name = "DETAIL", default_value = "main")]
    traces: Detail,
}

fn exit_for(shortfall: &Option<Shortfall>) -> Exit {
    match shortfall {
        None => Exit::Holds,
        Some(Shortfall::Stopped(_)) => Exit::Undecided,
        Some(Shortfall::Internal(_)) => Exit::Failed,
    }
}

impl Removing {
    fn load(&self, budget: &Budget) -> Result<Explained, LoadError> {
        let Removing { common: Common { reading, .. }, modular, compositional, .. } = self;
        let Some(language) = input::language(&reading.file) else {
            let options = LoadOptions {
                modular: *modular,
                compositional: *compositional,
                ..reading.options()
            };
            return input::load(&reading.file, &reading.include_dir, &options, budget)
                .map(Explained::Lustre);
        };
        if language.name != crate::smv::Model::LANGUAGE.name {
            return Err(LoadError::unplaced(format!(
                "{} models have no elements to remove",
                language.name
            )));
        }
        let flags = [
            ("--main", !reading.main.is_empty()),
            ("--main-only", self.main_only),
            ("--modular", *modular),
            ("--compositional", *compositional),
            ("--no-subproperties", self.no_subproperties),
        ];
        if let Some((flag, _)) = flags.into_iter().find(|&(_, is_given)| is_given) {
            return Err(LoadError::unplaced(format!("`{flag}` does not apply to SMV models")));
        }
        let model = smv::load(&reading.file, &reading.include_dir, budget)?.model;
        Ok(Explained::Smv(Box::leak(Box::new(SmvModel::new(model)))))
    }

    fn request(&self, model: Explained, sought: Sought) -> Request {
        let has = |kind| self.elements.contains(&kind);
        let kinds =
            [Kind::Equations, Kind::Calls, Kind::Assertions, Kind::Assumptions, Kind::Guarantees];
        let named = kinds.into_iter().zip(Category::ALL);
        let categories = named.filter(|&(kind, _)| has(kind) || has(Kind::All));
        let categories = categories.map(|(_, &category)| category).collect();
        let main_only = self.main_only;
        let selection = match (&self.elements[..], model.lustre()) {
            ([], Some(model)) => {
                Selection { main_only, ..model.usual_selection(sought == Sought::Cuts) }
            }
            ([], None) => Selection { categories: Category::ALL.to_vec(), ..Selection::default() },
            _ => Selection {
                categories,
                weak: has(Kind::Weak),
                listed: has(Kind::Listed),
                main_only,
            },
        };
        Request { sought, selection }
    }

    fn check_options(&self, traces: Detail) -> CheckOptions {
        let jobs = self.common.jobs.or_else(|| std::thread::available_parallelism().ok());
        CheckOptions {
            jobs: jobs.map_or(1, usize::from),
            subproperties: !self.no_subproperties,
            non_vacuity: false,
            trace_callees: traces == Detail::All,
            ..CheckOptions::default()
        }
    }

    /// The budget of the search. A certificate needs the other half of the time.
    fn searching(&self, budget: &Budget) -> Budget {
        budget.share(1 + usize::from(self.certificate.is_some()))
    }

    /// Writes the certificate of what was `found`, if one is wanted, and says how that went.
    fn certify<'a>(
        &self,
        justifier: Justifier,
        found: impl Iterator<Item = Claimed<'a>>,
        session: &mut Session,
    ) -> Exit {
        let Some(folder) = &self.certificate else { return Exit::Holds };
        let (certificate, is_whole) = justifier.certificate(found);
        if !verify::save_text(folder, Some(certificate.to_json()), session.console) {
            return Exit::Failed;
        }
        if !is_whole {
            session.warn(Message::warning("the certificate lacks the evidence for some sets"));
            return Exit::Undecided;
        }
        Exit::Holds
    }

    /// Decides the properties to be explained, in half of the time.
    fn check(
        &self,
        (model, options): (Explained, &CheckOptions),
        budget: &Budget,
        session: &mut Session,
    ) -> Result<Vec<Property>, LoadError> {
        let is_wanted = |p: &Property| self.property.is_empty() || self.property.contains(&p.name);
        let mut properties = model.check(options, &budget.share(2), &mut |finding| match finding {
            Finding::Decided(property) if !is_wanted(property) => {}
            Finding::Decided(_) => session.tell(|| text::finding(finding, false)),
            Finding::NoRun { node, steps } => {
                session.warn(Message::warning(text::no_run(node, steps)))
            }
            _ => session.console.note(&text::finding(finding, false)),
        });
        properties.retain(is_wanted);
        if let Some(name) = self.property.iter().find(|&n| properties.iter().all(|p| p.name != *n))
        {
            return Err(LoadError::unplaced(format!("there is no property `{name}`")));
        }
        if properties.is_empty() {
            session.warn(Message::warning("there is no property to explain"));
        }
        for property in &properties {
            if property.kind == CheckKind::Liveness || property.kind.seeks_witness() {
                let kind = property.kind.name();
                session
                    .warn(about(property, &format!("is not explained: it is a {kind} property")));
            }
        }
        Ok(properties)
    }
}

fn about(property: &Property, remark: &str) -> Message {
    let message = Message::warning(format!("`{}` {remark}", text::printable(&property.name)));
    Message { position: Some(property.position.clone()), ..message }
}

fn listing(properties: &[Property]) -> Json {
    properties.iter().map(|property| json::property(property, false)).collect()
}

pub fn cores(arguments: &'static FindCores, console: &mut Console) -> Exit {
    let FindCores { removing, quick, smallest, all, must, per_property, .. } = arguments;
    let extent = match (quick, smallest, all) {
        (true, ..) => Extent::Quick,
        (_, true, true) => Extent::AllBySize,
        (_, true, false) => Extent::Smallest,
        (_, false, true) => Extent::All,
        (_, false, false) => Extent::Minimal,
    };
    let needs: &[Need] = match (all, must) {
        (true, _) => &[Need::Must, Need::May, Need::Irrelevant, Need::Undetermined],
        (_, true) => &[Need::Must],
        _ => &[],
    };
    run_loaded(
        &removing.common,
        |budget| removing.load(budget),
        ["properties", "cores"],
        console,
        |model, budget, session| {
            if arguments.reduce.is_some() && model.lustre().is_none() {
                return Err(LoadError::unplaced("`--reduce` does not apply to SMV models"));
            }
            let request = removing.request(model, Sought::Cores);
            let options = CoreOptions {
                selection: Some(request.selection.clone()),
                extent,
                must: *must,
                per_property: *per_property,
                check: removing.check_options(Detail::None),
            };
            let properties = removing.check((model, &options.check), budget, session)?;
            for vacuous in model
                .lustre()
                .into_iter()
                .flat_map(|own| own.vacuous(&properties, &options.check, &budget.share(8)))
            {
                let remark = "holds vacuously: the left side of its `=>` or `or` always decides it";
                session.warn(about(&properties[vacuous], remark));
            }
            let found = model.cores(
                &properties,
                &options,
                &removing.searching(budget),
                &mut |progress| {
                    session.tell(|| match progress {
                        Progress::Found(found) => {
                            explanation::core(found, &properties, removing.complement)
                        }
                        Progress::Finished(found) => explanation::cores(found, &properties, needs),
                    })
                },
            )?;
            if *per_property {
                session.tell(|| explanation::traceability(&found, &properties));
            }
            let justifier = model.justifier(request, &properties, &options.check, budget);
            let certified = removing.certify(justifier, found.iter().map(Claimed::from), session);
            let page = Page { properties: &properties, cores: &found, ..Page::default() };
            let mut exits = vec![
                check::exit_code(&properties),
                certified,
                session.publish_with(Some(model.sources()), page),
            ];
            exits.extend(found.iter().map(|found| exit_for(&found.shortfall)));
            if let Some((folder, model)) = arguments.reduce.as_ref().zip(model.lustre())
                && let Err(error) = write_reduced(folder, model, &found, &session.console.files)
            {
                session
                    .console
                    .note(&format!("error: cannot write into {}: {error}\n", folder.display()));
                exits.push(Exit::Failed);
            }
            let cores = found.iter().map(explanation_json::cores).collect();
            Ok((gravest(exits), [listing(&properties), cores]))
        },
    )
}

/// Writes the files of each reduced program into `folder/coreN`, as they lie to one another.
fn write_reduced(
    folder: &Path,
    model: &Model,
    all: &[Cores],
    output: &Files,
) -> std::io::Result<()> {
    let cores = all.iter().flat_map(|found| found.cores.iter().map(move |core| (found, core)));
    for ((found, core), number) in cores.zip(1..) {
        let files = model.reduced(found, core);
        let place = |name: &str| match name {
            "-" => std::env::current_dir().map(|here| here.join("main.lus")),
            _ => Path::new(name).canonicalize(),
        };
        let paths: Vec<PathBuf> =
            files.iter().map(|(name, _)| place(name)).collect::<Result<_, _>>()?;
        let holds_all = |top: &&Path| paths.iter().all(|path| path.starts_with(top));
        let top = paths[0].ancestors().skip(1).find(holds_all).unwrap_or(Path::new(""));
        for (path, (_, text)) in paths.iter().zip(&files) {
            let within = path.strip_prefix(top).ok().filter(|within| within.is_relative());
            let within =
                within.ok_or_else(|| std::io::Error::other("the files share no folder"))?;
            let target = folder.join(format!("core{number}")).join(within);
            target.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            output.write(&target, text)?;
        }
    }
    Ok(())
}

pub fn cuts(arguments: &'static FindCuts, console: &mut Console) -> Exit {
    let FindCuts { removing, all, max_size, together, .. } = arguments;
    let traces = arguments.traces != Detail::None;
    run_loaded(
        &removing.common,
        |budget| removing.load(budget),
        ["properties", "cuts"],
        console,
        |model, budget, session| {
            let request = removing.request(model, Sought::Cuts);
            let options = CutOptions {
                selection: Some(request.selection.clone()),
                all: *all || max_size.is_some(),
                max_size: *max_size,
                together: *together,
                check: removing.check_options(arguments.traces),
            };
            let properties = removing.check((model, &options.check), budget, session)?;
            let found = model.cuts(
                &properties,
                &options,
                &removing.searching(budget),
                &mut |progress| {
                    session.tell(|| match progress {
                        Progress::Found(found) => {
                            explanation::cut(found, &properties, traces, removing.complement)
                        }
                        Progress::Finished(found) => {
                            explanation::cuts(found, &properties, *max_size)
                        }
                    })
                },
            )?;
            let exits = found.iter().map(|found| exit_for(&found.shortfall));
            let justifier = model.justifier(request, &properties, &options.check, budget);
            let certified = removing.certify(justifier, found.iter().map(Claimed::from), session);
            let page = Page { properties: &properties, cuts: &found, ..Page::default() };
            let exit = gravest(exits.chain([
                check::exit_code(&properties),
                certified,
                session.publish_with(Some(model.sources()), page),
            ]));
            let cuts = found.iter().map(|found| explanation_json::cuts(found, traces)).collect();
            Ok((exit, [listing(&properties), cuts]))
        },
    )
}
