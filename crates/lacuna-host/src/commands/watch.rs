//! The main loop: one thread owns the workspace, applies changes to it and publishes snapshots.

mod follower;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use crossbeam_channel::{Receiver, Sender, never, select, unbounded};
use lacuna_db::{Database, System};

use self::follower::{Follower, Notice};
use crate::{Error, OsSystem, Workspace};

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

pub struct MainLoop<W> {
    workspace: W,
    follower: Option<Arc<Follower>>,
    notices: Receiver<Notice>,
    poll: Option<Duration>,
    last_rescan: Instant,
    handle: Handle,
    stop: Receiver<()>,
    jobs: (Sender<Job<W>>, Receiver<Job<W>>),
}

/// Reaches the loop from any thread.
#[derive(Clone)]
pub struct Handle(Sender<()>);

impl Handle {
    pub fn stop(&self) {
        _ = self.0.send(());
    }
}

type Job<W> = Box<dyn FnOnce(&mut W) + Send>;

/// Runs closures on the loop's thread, in order, each on the state that was last published.
pub struct Jobs<W>(Sender<Job<W>>);

impl<W> Jobs<W> {
    /// If the loop has stopped, the job is dropped.
    pub fn submit(&self, job: impl FnOnce(&mut W) + Send + 'static) {
        _ = self.0.send(Box::new(job));
    }
}

struct Batch<W> {
    job: Option<Job<W>>,
    paths: BTreeSet<Utf8PathBuf>,
    rescan: bool,
}

impl<W: Workspace> MainLoop<W> {
    /// Each directory is watched before it is read, so nothing written during the load is missed.
    pub fn start(
        trigger: Trigger,
        open: impl FnOnce(Database) -> Result<W, Error>,
    ) -> Result<Self, Error> {
        let (follower, notices, poll) = match trigger {
            Trigger::Poll(interval) => (None, never(), Some(interval)),
            Trigger::Events => match Follower::start() {
                Ok((follower, notices)) => (Some(Arc::new(follower)), notices, None),
                Err(error) => (None, never(), Some(fall_back_to_polling(&error))),
            },
        };
        let system =
            follower.clone().map_or(Arc::new(OsSystem) as Arc<dyn System>, |follower| follower);
        let workspace = open(Database::new(system))?;
        let (sender, stop) = unbounded();
        Ok(Self {
            workspace,
            follower,
            notices,
            poll,
            last_rescan: Instant::now(),
            handle: Handle(sender),
            stop,
            jobs: unbounded(),
        })
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    pub fn jobs(&self) -> Jobs<W> {
        Jobs(self.jobs.0.clone())
    }

    pub fn workspace(&self) -> &W {
        &self.workspace
    }

    /// Publishes the first snapshot, and then each that differs, with the time it took to make.
    pub fn run<S: PartialEq>(
        mut self,
        snapshot: impl Fn(&W) -> S,
        mut publish: impl FnMut(&S, Duration) -> ControlFlow<()>,
    ) {
        let mut published = None;
        let mut started = Instant::now();
        loop {
            let current = snapshot(&self.workspace);
            if published.as_ref() != Some(&current) {
                if publish(&current, started.elapsed()).is_break() {
                    return;
                }
                published = Some(current);
            }
            let Some(batch) = self.next_batch() else { return };
            started = Instant::now();
            // One request that meets a bug should not end the process. The panic has been printed.
            batch
                .job
                .into_iter()
                .for_each(|job| _ = catch_unwind(AssertUnwindSafe(|| job(&mut self.workspace))));
            // By the clock too, so that a stream of jobs cannot put polling off.
            if batch.rescan
                || self.poll.is_some_and(|interval| self.last_rescan.elapsed() > interval)
            {
                self.workspace.rescan();
                self.last_rescan = Instant::now();
            } else if !batch.paths.is_empty() {
                self.workspace.refresh(&Vec::from_iter(batch.paths));
            }
        }
    }

    /// Waits for something to do. `None` means stop.
    fn next_batch(&mut self) -> Option<Batch<W>> {
        let mut batch = Batch { job: None, paths: BTreeSet::new(), rescan: false };
        let (mut deadline, mut wait) = (None, self.poll.unwrap_or(IDLE));
        loop {
            select! {
                recv(self.stop) -> _ => return None,
                recv(self.jobs.1) -> job => return Some(Batch { job: job.ok(), ..batch }),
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
                    self.workspace.idle();
                    if self.poll.is_some() {
                        return Some(Batch { rescan: true, ..batch });
                    }
                }
            }
        }
    }

    fn note(&mut self, notice: Notice, batch: &mut Batch<W>) {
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
