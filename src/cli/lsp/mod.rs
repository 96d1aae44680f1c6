//! `lustrate lsp`: the language server, on standard input and output.
//!
//! This thread reads messages and answers requests. One other thread (`checker`) reads and checks
//! the documents, and every edit cancels what it is doing. They share the `workspace`.
//!
//! Invariant: nothing that is published or answered is about an earlier text than the present one.

mod checker;
mod completion;
mod navigation;
mod places;
mod verdicts;
mod workspace;

use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use clap::Args;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as note, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{
    CompletionOptions, HoverProviderCapability, InitializeResult, MessageType, OneOf,
    RenameOptions, ServerCapabilities, ServerInfo, ShowMessageParams, TextDocumentSyncKind,
};
use serde::Serialize;
use serde_json::Value as Json;

use super::{Console, Exit, console};
use crate::analysis::LoadOptions;
use crate::budget::Budget;
use crate::lustre::{Dialect, RuntimeChecks};
use crate::tuning::Tuning;
use workspace::Workspace;

/// The stack of the thread that checks, which is as large as a main thread's.
const CHECKER_STACK: usize = 8 << 20;

#[derive(Args)]
pub struct Arguments {
    /// Give up on a document's open properties after this long; 0 for never
    #[arg(long, value_name = "SECONDS", value_parser = console::seconds, default_value = "10")]
    timeout: Duration,
    /// Run at most this many engines at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Whose meaning to use [default: kind2, unless the syntax is JKind's alone]
    #[arg(long)]
    dialect: Option<Dialect>,
    /// Also look for included files in this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
    /// Also analyse each called node on its own
    #[arg(long)]
    modular: bool,
    /// Replace called nodes by their contracts, unless those prove too weak
    #[arg(long)]
    compositional: bool,
    /// Check that machine arithmetic and conversions never wrap
    #[arg(long)]
    check_overflow: bool,
    /// Check that no divisor is zero
    #[arg(long)]
    check_division: bool,
    /// Check that every index is within its array
    #[arg(long)]
    check_bounds: bool,
    /// Some clients pass this. There is no other transport
    #[arg(long = "stdio", hide = true)]
    _stdio: bool,
}

impl Arguments {
    fn load_options(&self) -> LoadOptions {
        LoadOptions {
            dialect: self.dialect,
            modular: self.modular,
            compositional: self.compositional,
            runtime_checks: RuntimeChecks {
                overflow: self.check_overflow,
                division: self.check_division,
                bounds: self.check_bounds,
                domain: false,
            },
            ..LoadOptions::default()
        }
    }
}

/// What both threads use.
struct Server<'a> {
    arguments: &'a Arguments,
    tuning: Tuning,
    workspace: Mutex<Workspace>,
    /// Rung when the workspace has work for the checker.
    bell: Condvar,
    /// Whether the client asks for inlay hints again when it is told to.
    refreshes_hints: AtomicBool,
    /// How many requests have gone to the client.
    requests: AtomicI32,
}

/// Why a request has no result.
struct Refusal {
    code: ErrorCode,
    text: String,
}

impl Refusal {
    fn new(text: impl Into<String>) -> Refusal {
        Refusal { code: ErrorCode::RequestFailed, text: text.into() }
    }
}

type Answer<T> = Result<T, Refusal>;

/// Where the conversation stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    New,
    Running,
    ShutDown,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Exit {
    let server = &Server {
        arguments,
        tuning: console.tuning.clone(),
        workspace: Mutex::default(),
        bell: Condvar::new(),
        refreshes_hints: false.into(),
        requests: 0.into(),
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("checker".into()).stack_size(CHECKER_STACK);
        if let Err(error) = thread.spawn_scoped(scope, || checker::run(server)) {
            console.note(&format!("error: cannot start a thread: {error}\n"));
            return Exit::Failed;
        }
        let phase = server.converse();
        server.workspace().close();
        server.bell.notify_one();
        // The protocol lays down these codes.
        if phase == Phase::ShutDown { Exit::Holds } else { Exit::Failed }
    })
}

/// A client that has gone also closes standard input, which ends the server.
fn send(message: impl Into<Message>) {
    drop(message.into().write(&mut std::io::stdout().lock()));
}

fn notify(method: &str, parameters: impl Serialize) {
    send(Notification::new(method.to_owned(), parameters));
}

fn capabilities() -> ServerCapabilities {
    let renaming = RenameOptions {
        prepare_provider: Some(true),
        work_done_progress_options: Default::default(),
    };
    let completion =
        CompletionOptions { trigger_characters: Some(vec![".".into()]), ..Default::default() };
    ServerCapabilities {
        // A whole text costs less to send than to parse.
        text_document_sync: Some(TextDocumentSyncKind::FULL.into()),
        hover_provider: Some(HoverProviderCapability::Simple(true)),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(renaming)),
        document_symbol_provider: Some(OneOf::Left(true)),
        completion_provider: Some(completion),
        inlay_hint_provider: Some(OneOf::Left(true)),
        ..ServerCapabilities::default()
    }
}

/// Reads the `parameters` of a request of type `R` for `handler`.
fn handle<R: request::Request>(
    parameters: Json,
    handler: impl FnOnce(R::Params) -> Answer<R::Result>,
) -> Answer<Json> {
    let invalid = |error: serde_json::Error| Refusal {
        code: ErrorCode::InvalidParams,
        text: error.to_string(),
    };
    let result = handler(serde_json::from_value(parameters).map_err(invalid)?)?;
    serde_json::to_value(result).map_err(|error| Refusal::new(error.to_string()))
}

impl Server<'_> {
    fn workspace(&self) -> MutexGuard<'_, Workspace> {
        self.workspace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn budget(&self, time: Duration) -> Budget {
        let budget = if time.is_zero() { Budget::unlimited() } else { Budget::with_timeout(time) };
        budget.tuned(self.tuning.clone())
    }

    /// Serves the client until it says `exit` or goes away.
    fn converse(&self) -> Phase {
        let mut phase = Phase::New;
        let mut input = std::io::stdin().lock();
        loop {
            match Message::read(&mut input) {
                Ok(Some(Message::Request(request))) => send(self.respond(request, &mut phase)),
                Ok(Some(Message::Notification(own))) if own.method == note::Exit::METHOD => break,
                Ok(Some(Message::Notification(own))) if phase == Phase::Running => self.hear(own),
                Ok(Some(_)) => {}
                // Half of a surrogate pair in a document makes its message such a one.
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    let message =
                        "lustrate cannot read a message, so its results may be out of date";
                    let warning =
                        ShowMessageParams { typ: MessageType::WARNING, message: message.into() };
                    notify(note::ShowMessage::METHOD, warning);
                }
                Ok(None) | Err(_) => break,
            }
        }
        phase
    }

    fn respond(&self, Request { id, method, params }: Request, phase: &mut Phase) -> Response {
        let refuse = |code, text: &str| Err(Refusal { code, text: text.to_owned() });
        let answer = match (*phase, &method[..]) {
            (Phase::New, request::Initialize::METHOD) => {
                *phase = Phase::Running;
                let refreshes = &params["capabilities"]["workspace"]["inlayHint"]["refreshSupport"];
                self.refreshes_hints.store(*refreshes == true, Ordering::Relaxed);
                let version = Some(env!("CARGO_PKG_VERSION").into());
                let server_info = Some(ServerInfo { name: "lustrate".into(), version });
                Ok(serde_json::json!(InitializeResult {
                    capabilities: capabilities(),
                    server_info
                }))
            }
            (Phase::New, _) => refuse(ErrorCode::ServerNotInitialized, "`initialize` comes first"),
            (Phase::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server is shut down"),
            (Phase::Running, request::Shutdown::METHOD) => {
                *phase = Phase::ShutDown;
                Ok(Json::Null)
            }
            (Phase::Running, _) => catch_unwind(AssertUnwindSafe(|| self.answer(&method, params)))
                .unwrap_or_else(|_| refuse(ErrorCode::InternalError, "internal error")),
        };
        match answer {
            Ok(result) => Response::new_ok(id, result),
            Err(Refusal { code, text }) => Response::new_err(id, code as i32, text),
        }
    }

    fn answer(&self, method: &str, given: Json) -> Answer<Json> {
        use request::*;
        match method {
            HoverRequest::METHOD => handle::<HoverRequest>(given, |own| self.hover(own)),
            GotoDefinition::METHOD => handle::<GotoDefinition>(given, |own| self.definition(own)),
            References::METHOD => handle::<References>(given, |own| self.references(own)),
            Rename::METHOD => handle::<Rename>(given, |own| self.rename(own)),
            PrepareRenameRequest::METHOD => {
                handle::<PrepareRenameRequest>(given, |own| self.prepare_rename(own))
            }
            DocumentSymbolRequest::METHOD => {
                handle::<DocumentSymbolRequest>(given, |own| self.symbols(own))
            }
            Completion::METHOD => handle::<Completion>(given, |own| self.completion(own)),
            InlayHintRequest::METHOD => handle::<InlayHintRequest>(given, |own| self.hints(own)),
            _ => Err(Refusal {
                code: ErrorCode::MethodNotFound,
                text: format!("no `{method}` here"),
            }),
        }
    }

    fn hear(&self, Notification { method, params }: Notification) {
        fn read<N: note::Notification>(method: &str, parameters: &mut Json) -> Option<N::Params> {
            (method == N::METHOD).then(|| serde_json::from_value(parameters.take()).ok())?
        }
        let mut params = params;
        let mut workspace = self.workspace();
        if let Some(opened) = read::<note::DidOpenTextDocument>(&method, &mut params) {
            let document = opened.text_document;
            workspace.set_text(document.uri, document.version, &document.text);
        } else if let Some(mut changed) = read::<note::DidChangeTextDocument>(&method, &mut params)
        {
            let document = changed.text_document;
            let whole = changed.content_changes.pop().filter(|change| change.range.is_none());
            whole.iter().for_each(|own| {
                workspace.set_text(document.uri.clone(), document.version, &own.text)
            });
        } else if let Some(closed) = read::<note::DidCloseTextDocument>(&method, &mut params) {
            workspace.remove(&closed.text_document.uri);
            verdicts::withdraw(closed.text_document.uri);
        } else if method == note::DidChangeWatchedFiles::METHOD {
            workspace.reread_includers();
        }
        self.bell.notify_one();
    }

    /// Tells a client that cares that the inlay hints have changed.
    fn refresh_hints(&self) {
        if self.refreshes_hints.load(Ordering::Relaxed) {
            let id = self.requests.fetch_add(1, Ordering::Relaxed).into();
            send(Request::new(id, request::InlayHintRefreshRequest::METHOD.to_owned(), ()));
        }
    }
}
