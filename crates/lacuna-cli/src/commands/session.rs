//! Running an analysis once, or again on every change.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use lacuna_db::{Database, Warning};
use lacuna_host::{Error, Handle, Inputs, Lifetime, MainLoop, OsSystem, Project, Trigger};

use crate::exit::Exit;
use crate::terminal::Reader;
use crate::{logging, progress};

/// A command that turns a project into something to show.
pub(super) trait View {
    type Snapshot: PartialEq;

    /// Shows a snapshot. `took` is set while watching.
    fn show(&mut self, snapshot: &Self::Snapshot, took: Option<Duration>) -> Result<Reader, Error>;

    fn exit(&self, snapshot: &Self::Snapshot) -> Exit;
}

#[derive(PartialEq)]
struct State<S> {
    snapshot: Result<S, Error>,
    rejected_edit: Option<Error>,
    warnings: Vec<Warning>,
}

pub(super) fn run<V: View>(
    inputs: Inputs,
    trigger: Option<Trigger>,
    snapshot: impl Fn(&Project) -> Result<V::Snapshot, Error>,
    view: V,
) -> Result<Exit, Error> {
    match trigger {
        None => once(inputs, snapshot, view),
        Some(trigger) => watch(inputs, trigger, snapshot, view),
    }
}

fn once<V: View>(
    inputs: Inputs,
    snapshot: impl Fn(&Project) -> Result<V::Snapshot, Error>,
    mut view: V,
) -> Result<Exit, Error> {
    let db = Database::new(Arc::new(OsSystem));
    let project =
        progress::showing(|progress| Project::open(db, inputs, Lifetime::OneShot, progress))?;
    let snapshot = snapshot(&project)?;
    logging::warn(&project.warnings(), &project.inputs().cwd);
    view.show(&snapshot, None)?;
    let exit = view.exit(&snapshot);
    // The process is about to end, and freeing a large history piece by piece takes a while.
    std::mem::forget((project, snapshot));
    Ok(exit)
}

fn watch<V: View>(
    inputs: Inputs,
    trigger: Trigger,
    snapshot: impl Fn(&Project) -> Result<V::Snapshot, Error>,
    mut view: V,
) -> Result<Exit, Error> {
    static RUNNING: OnceLock<Handle> = OnceLock::new();
    // Nothing has been written while the first load is under way, so that can just be left.
    ctrlc::set_handler(|| {
        RUNNING.get().map_or_else(|| std::process::exit(Exit::Analysed as i32), Handle::stop)
    })
    .map_err(|error| Error::Environment(format!("cannot handle Ctrl-C: {error}")))?;
    let cwd = inputs.cwd.clone();
    let main_loop = progress::showing(|progress| MainLoop::start(inputs, trigger, progress))?;
    RUNNING.get_or_init(|| main_loop.handle());

    let state = |project: &Project| State {
        snapshot: snapshot(project),
        rejected_edit: project.rejected_edit().cloned(),
        warnings: project.warnings(),
    };
    let (mut warned, mut reported) = (BTreeSet::new(), Vec::new());
    let (mut is_first, mut outcome) = (true, Ok(Exit::Analysed));
    main_loop.run(state, |state, took| {
        logging::warn(state.warnings.iter().filter(|warning| !warned.contains(*warning)), &cwd);
        warned = state.warnings.iter().cloned().collect();
        let mut errors: Vec<_> = state
            .rejected_edit
            .iter()
            .map(|error| format!("{error}; the last good one stays in force"))
            .collect();
        match state.snapshot.as_ref().map(|snapshot| view.show(snapshot, Some(took))) {
            Ok(Ok(Reader::Present)) => {}
            Ok(Ok(Reader::Gone)) => return ControlFlow::Break(()),
            // An output that fails from the start is a mistake in the command.
            Ok(Err(error)) if is_first => {
                outcome = Err(error);
                return ControlFlow::Break(());
            }
            Ok(Err(error)) => errors.push(error.to_string()),
            Err(error) => errors.push(format!("{error}; waiting for a change")),
        }
        errors
            .iter()
            .filter(|error| !reported.contains(*error))
            .for_each(|error| tracing::error!("{error}"));
        (reported, is_first) = (errors, false);
        ControlFlow::Continue(())
    });
    outcome
}
