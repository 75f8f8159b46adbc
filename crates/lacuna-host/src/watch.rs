//! The main loop: one thread owns the project, applies changes to it and publishes snapshots.

mod follower;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use crossbeam_channel::{Receiver, Sender, never, select, unbounded};
use lacuna_db::{Database, System};

use self::follower::{Follower, Notice};
use crate::{Error, Inputs, Lifetime, OsSystem, Progress, Project};

/// A save is several events. They are one change if this close together...
const QUIET: Duration = Duration::from_millis(8);
/// ...but a steady stream of them must not put off the report.
const LONGEST_WAIT: Duration = Duration::from_millis(100);
const IDLE: Duration = Duration::from_millis(500);
const FALLBACK_POLL: Duration = Duration::from_millis(500);

/// What makes the loop look at the disk.
#[derive(Clone, Copy, Debug)]
pub enum Trigger {
    Events,
    /// For mounts that send no events.
    Poll(Duration),
}

pub struct MainLoop {
    project: Project,
    follower: Option<Arc<Follower>>,
    notices: Receiver<Notice>,
    poll: Option<Duration>,
    handle: Handle,
    stop: Receiver<()>,
}

/// Reaches the loop from any thread.
#[derive(Clone)]
pub struct Handle(Sender<()>);

impl Handle {
    pub fn stop(&self) {
        _ = self.0.send(());
    }
}

#[derive(Default)]
struct Batch {
    paths: BTreeSet<Utf8PathBuf>,
    rescan: bool,
}

impl MainLoop {
    /// Each directory is watched before it is read, so nothing written during the load is missed.
    pub fn start(inputs: Inputs, trigger: Trigger, progress: &Progress) -> Result<Self, Error> {
        let (follower, notices, poll) = match trigger {
            Trigger::Poll(interval) => (None, never(), Some(interval)),
            Trigger::Events => match Follower::start() {
                Ok((follower, notices)) => (Some(Arc::new(follower)), notices, None),
                Err(error) => (None, never(), Some(fall_back_to_polling(&error))),
            },
        };
        let system =
            follower.clone().map_or(Arc::new(OsSystem) as Arc<dyn System>, |follower| follower);
        let project = Project::open(Database::new(system), inputs, Lifetime::LongLived, progress)?;
        let (sender, stop) = unbounded();
        Ok(Self { project, follower, notices, poll, handle: Handle(sender), stop })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Publishes the first snapshot, and then each that differs, with the time it took to make.
    pub fn run<S: PartialEq>(
        mut self,
        snapshot: impl Fn(&Project) -> S,
        mut publish: impl FnMut(&S, Duration) -> ControlFlow<()>,
    ) {
        let mut published = None;
        let mut started = Instant::now();
        loop {
            let current = snapshot(&self.project);
            if published.as_ref() != Some(&current) {
                if publish(&current, started.elapsed()).is_break() {
                    return;
                }
                published = Some(current);
            }
            let Some(batch) = self.next_batch() else { return };
            started = Instant::now();
            if batch.rescan {
                self.project.rescan();
            } else {
                self.project.refresh(&Vec::from_iter(batch.paths));
            }
        }
    }

    /// Waits for something to do. `None` means stop.
    fn next_batch(&mut self) -> Option<Batch> {
        let mut batch = Batch::default();
        let (mut deadline, mut wait) = (None, self.poll.unwrap_or(IDLE));
        loop {
            select! {
                recv(self.stop) -> _ => return None,
                recv(self.notices) -> notice => {
                    self.note(notice.ok()?, &mut batch);
                    let deadline = *deadline.get_or_insert_with(|| Instant::now() + LONGEST_WAIT);
                    wait = QUIET.min(deadline.saturating_duration_since(Instant::now()));
                    if wait.is_zero() {
                        return Some(batch);
                    }
                }
                default(wait) => {
                    if deadline.is_some() {
                        return Some(batch);
                    }
                    if self.project.wants_sealing() {
                        self.project.seal();
                    }
                    if self.poll.is_some() {
                        return Some(Batch { rescan: true, ..batch });
                    }
                }
            }
        }
    }

    fn note(&mut self, notice: Notice, batch: &mut Batch) {
        let Some(follower) = &self.follower else { return };
        match notice {
            Notice::Changed(real) => batch.paths.extend(follower.changed(&real)),
            Notice::Lost => {
                tracing::info!("file events were lost, so looking at everything again");
                follower.forget_all();
                batch.rescan = true;
            }
            Notice::Failed(error) => {
                self.poll.get_or_insert_with(|| fall_back_to_polling(&error));
                batch.rescan = true;
            }
        }
    }
}

fn fall_back_to_polling(error: &notify::Error) -> Duration {
    let cause = error.to_string();
    tracing::warn!(
        "file events are not available ({}), so polling instead",
        lacuna_db::text::printable(&cause)
    );
    FALLBACK_POLL
}
