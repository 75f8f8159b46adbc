//! Running an analysis once, or again on every change.

use std::mem::ManuallyDrop;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use lacuna_check::Report;
use lacuna_db::{Database, Warning};
use lacuna_host::{
    Error, Flags, Handle, Lifetime, MainLoop, OsSystem, Progress, Project, Trigger, Workspace,
    current_dir,
};

use crate::exit::Exit;
use crate::terminal::{self, Reader};
use crate::{logging, progress};

/// A command that turns a workspace into something to show.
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

pub(super) fn run<W: Workspace, V: View>(
    trigger: Option<Trigger>,
    open: impl FnOnce(Database, Lifetime, &Progress) -> Result<W, Error>,
    snapshot: impl Fn(&W) -> Result<V::Snapshot, Error>,
    mut view: V,
) -> Result<Exit, Error> {
    if let Some(trigger) = trigger {
        return watch(trigger, open, snapshot, view);
    }
    let workspace = load(open)?;
    let snapshot = snapshot(&workspace)?;
    logging::warn(&workspace.warnings(), workspace.cwd());
    view.show(&snapshot, None)?;
    Ok(view.exit(&ManuallyDrop::new(snapshot)))
}

/// Opens a workspace for one use. It is never freed: the process is about to end, and freeing a
/// large history piece by piece takes a while.
pub(super) fn load<W>(
    open: impl FnOnce(Database, Lifetime, &Progress) -> Result<W, Error>,
) -> Result<ManuallyDrop<W>, Error> {
    let db = Database::new(Arc::new(OsSystem));
    progress::showing(|progress| open(db, Lifetime::OneShot, progress)).map(ManuallyDrop::new)
}

/// Opens the project that the flags and the config describe.
pub(super) fn project(
    flags: Flags,
) -> impl FnOnce(Database, Lifetime, &Progress) -> Result<Project, Error> {
    |db, lifetime, progress| Project::discover(db, flags, lifetime, progress)
}

/// The project that `check` sees, with its warnings shown.
pub(super) fn checked(flags: Flags) -> Result<(ManuallyDrop<Project>, Arc<Report>), Error> {
    let project = load(project(flags))?;
    let report = project.check()?;
    logging::warn(&project.warnings(), project.cwd());
    Ok((project, report))
}

/// Opens a workspace to be watched, in a loop that Ctrl-C stops.
pub(super) fn start<W: Workspace>(
    trigger: Trigger,
    open: impl FnOnce(Database, Lifetime, &Progress) -> Result<W, Error>,
) -> Result<MainLoop<W>, Error> {
    static RUNNING: OnceLock<Handle> = OnceLock::new();
    // Nothing has been written while the first load is under way, so that can just be left.
    terminal::on_interrupt(|| {
        RUNNING.get().map_or_else(|| std::process::exit(Exit::Analysed as i32), Handle::stop)
    })?;
    let main_loop = progress::showing(|progress| {
        MainLoop::start(trigger, |db| open(db, Lifetime::LongLived, progress))
    })?;
    RUNNING.get_or_init(|| main_loop.handle());
    Ok(main_loop)
}

fn watch<W: Workspace, V: View>(
    trigger: Trigger,
    open: impl FnOnce(Database, Lifetime, &Progress) -> Result<W, Error>,
    snapshot: impl Fn(&W) -> Result<V::Snapshot, Error>,
    mut view: V,
) -> Result<Exit, Error> {
    let main_loop = start(trigger, open)?;
    let cwd = current_dir()?;
    let state = |workspace: &W| State {
        snapshot: snapshot(workspace),
        rejected_edit: workspace.rejected_edit().cloned(),
        warnings: workspace.warnings(),
    };
    let (mut warned, mut reported) = (logging::Warned::default(), Vec::new());
    let (mut is_first, mut outcome) = (true, Ok(Exit::Analysed));
    main_loop.run(state, |state, took| {
        warned.update(&state.warnings, &cwd);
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
