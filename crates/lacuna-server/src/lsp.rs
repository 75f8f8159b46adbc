//! `lacuna lsp`: this thread reads the editor's messages, and the main loop does what they ask.

mod convert;
mod diagnostics;
mod requests;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use camino::Utf8PathBuf;
use gen_lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    TextDocumentContentChangeEvent, Uri,
};
use lacuna_db::{Database, System};
use lacuna_host::{
    Error, Flags, Jobs, Lifetime, MainLoop, OverlaySystem, Progress, Project, Trigger, Workspace,
    absolute,
};
use lsp_server::{Connection, ErrorCode, Message, Notification, Response};
use serde_json::{Value, json};

use self::convert::{Encoding, path_of};
use self::diagnostics::{Publisher, Snapshot};
use crate::failure;

/// What both threads know of the editor.
#[derive(Clone)]
struct Client {
    encoding: Encoding,
    /// The open files, as the editor spells them.
    uris: Arc<Mutex<HashMap<Utf8PathBuf, Uri>>>,
    sender: crossbeam_channel::Sender<Message>,
}

/// Speaks on stdio until the editor leaves. Says whether it asked to shut down first.
pub fn serve_lsp(mut flags: Flags, trigger: Trigger) -> Result<bool, Error> {
    let (connection, threads) = Connection::stdio();
    let (id, params) =
        connection.initialize_start().map_err(failure("the editor did not initialise"))?;
    let root = ["/workspaceFolders/0/uri", "/rootUri"]
        .into_iter()
        .find_map(|pointer| path_of(params.pointer(pointer)?.as_str()?));
    flags.cwd = root.unwrap_or(flags.cwd);
    let encoding = Encoding::negotiate(&params["capabilities"]["general"]["positionEncodings"]);

    let mut overlay = None;
    let started = MainLoop::start(trigger, |disk| {
        let system: Arc<dyn System> =
            overlay.insert(Arc::new(OverlaySystem::new(disk.system().clone()))).clone();
        Project::discover(Database::new(system), flags, Lifetime::LongLived, &Progress::default())
    });
    let outcome = match started
        .map(|main_loop| (main_loop, overlay.expect("set when the project was opened")))
    {
        Ok((main_loop, overlay)) => {
            connection
                .initialize_finish(id, capabilities(encoding))
                .map_err(failure("the editor did not initialise"))?;
            let client =
                Client { encoding, uris: Arc::default(), sender: connection.sender.clone() };
            Ok(converse(&connection, main_loop, &overlay, &client))
        }
        Err(error) => {
            _ = connection.sender.send(
                Response::new_err(id, ErrorCode::RequestFailed as i32, error.to_string()).into(),
            );
            // The reader thread ends only when the editor does, which it does on this error.
            connection.receiver.iter().for_each(drop);
            Err(error)
        }
    };
    drop(connection);
    _ = threads.join();
    outcome
}

fn capabilities(encoding: Encoding) -> Value {
    json!({
        "serverInfo": {"name": "lacuna", "version": lacuna_db::VERSION},
        "capabilities": {
            "positionEncoding": encoding.name(),
            // Whole texts: a suite is small, and no edit can then be misapplied.
            "textDocumentSync": {"openClose": true, "change": 1},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "completionProvider": {"triggerCharacters": ["{", "."]},
            "definitionProvider": true,
            "hoverProvider": true,
        },
    })
}

fn converse(
    connection: &Connection,
    main_loop: MainLoop<Project>,
    overlay: &Arc<OverlaySystem>,
    client: &Client,
) -> bool {
    let (jobs, handle) = (main_loop.jobs(), main_loop.handle());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut publisher = Publisher::new(client.clone());
            main_loop.run(
                |project| Snapshot::of(project, client.encoding),
                |snapshot, _| {
                    publisher.publish(snapshot);
                    ControlFlow::Continue(())
                },
            );
        });
        let mut is_shut_down = false;
        for message in &connection.receiver {
            match message {
                Message::Request(request) if is_shut_down => {
                    client.send(Response::new_err(
                        request.id,
                        ErrorCode::InvalidRequest as i32,
                        "shut down".into(),
                    ));
                }
                Message::Request(request) => {
                    is_shut_down = request.method == "shutdown";
                    let client = client.clone();
                    jobs.submit(move |project| requests::answer(project, &client, request));
                }
                Message::Notification(notification) if notification.method == "exit" => break,
                Message::Notification(notification) => {
                    synchronise(&jobs, overlay, client, notification)
                }
                Message::Response(_) => {}
            }
        }
        // Behind the requests that are still waiting.
        jobs.submit(move |_| handle.stop());
        is_shut_down
    })
}

/// Keeps the overlay in step with the editor's buffers.
fn synchronise(
    jobs: &Jobs<Project>,
    overlay: &Arc<OverlaySystem>,
    client: &Client,
    notification: Notification,
) {
    let Some((uri, text)) = buffer(notification) else { return };
    let Some(path) = path_of(&uri.0).and_then(|path| absolute(&path, "").ok()) else { return };
    let (overlay, uris) = (overlay.clone(), client.uris.clone());
    jobs.submit(move |project| {
        match text {
            Some(text) if project.inputs().follows_unsaved(&path) => {
                overlay.set(&path, Some(&text));
                uris.lock().unwrap().insert(path.clone(), uri);
            }
            _ => overlay.clear(&path),
        }
        project.refresh(&[path]);
    });
}

/// The buffer that a notification is about, with its text unless it was closed.
fn buffer(Notification { method, params }: Notification) -> Option<(Uri, Option<String>)> {
    match method.as_str() {
        "textDocument/didOpen" => {
            let document =
                serde_json::from_value::<DidOpenTextDocumentParams>(params).ok()?.text_document;
            Some((document.uri, Some(document.text)))
        }
        "textDocument/didChange" => {
            let mut params: DidChangeTextDocumentParams = serde_json::from_value(params).ok()?;
            let TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(change) =
                params.content_changes.pop()?
            else {
                tracing::warn!(
                    "the editor sent a partial change, though whole texts were asked for"
                );
                return None;
            };
            Some((params.text_document.text_document_identifier.uri, Some(change.text)))
        }
        "textDocument/didClose" => Some((
            serde_json::from_value::<DidCloseTextDocumentParams>(params).ok()?.text_document.uri,
            None,
        )),
        _ => None,
    }
}

impl Client {
    /// An editor that has gone is noticed by the reading side.
    fn send(&self, message: impl Into<Message>) {
        _ = self.sender.send(message.into());
    }

    fn uri(&self, path: &camino::Utf8Path) -> Uri {
        self.uris.lock().unwrap().get(path).cloned().unwrap_or_else(|| convert::uri_of(path))
    }
}
