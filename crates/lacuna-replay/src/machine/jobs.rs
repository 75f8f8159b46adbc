//! Background calls and timeouts, which end when a turn's `advance_clock` passes their time.

use std::time::Duration;

use lacuna_story::{Map, Value, duration, map, resolve_target};

use super::calls::Queued;
use super::effects::Emitted;
use super::events::dispatch_of;
use super::position::Position;
use super::transitions::Cause;
use super::{Machine, NO_SLOTS};
use crate::recordings::Answer;
use crate::{AnsweredBy, Result, Stop, expr, unknown};

#[derive(Default)]
pub(super) struct Schedule<'a> {
    now: Duration,
    /// Those that have not ended, oldest first.
    jobs: Vec<Job<'a>>,
    started: usize,
    /// When it falls due, if the story is still there.
    timeout: Option<(Duration, Position<'a>)>,
    /// The jobs that ended or asked something in this turn: number, handler and status.
    pub(super) changes: Vec<(usize, String, &'static str)>,
    /// The severity of each notification.
    pub(super) inbox: Vec<&'static str>,
}

struct Job<'a> {
    number: usize,
    call: Queued<'a>,
    origin: Position<'a>,
    answer: Answer,
    /// `None` while it waits for a clarification.
    due: Option<Duration>,
}

/// Stands for a random one.
fn job_id(number: usize) -> Value {
    format!("01LACUNA{number:018}").into()
}

impl<'a> Machine<'a> {
    pub(super) fn start_job(&mut self, call: Queued<'a>) -> Result<()> {
        let (answer, number) = (self.answer(&call)?, self.schedule.started);
        let key = call.effect.bind.iter().find(|(_, source)| source.as_str() == Some("job_id"));
        let key = key.map(|(key, _)| key.as_str()).filter(|key| *key != "last_job_id");
        for key in key.into_iter().chain(["last_job_id"]) {
            self.write(key, job_id(number))?;
        }
        let (namespace, state) = (call.handler.as_str().into(), self.position.to_string().into());
        self.events
            .note("scheduler.submitted", || map([("namespace", namespace), ("state", state)]));
        self.events.of_jobs.push(dispatch_of(&call.handler, &call.arguments));
        self.schedule.started += 1;
        self.schedule.inbox.push("info");
        let asks_now = answer.asks && answer.delay.is_zero();
        let due = Some(self.schedule.now.saturating_add(answer.delay));
        let job = Job { number, call, origin: self.position.clone(), answer, due };
        if asks_now {
            self.park(job)
        } else {
            self.schedule.jobs.push(job)
        }
        Ok(())
    }

    fn park(&mut self, mut job: Job<'a>) {
        (job.answer.asks, job.due) = (false, None);
        self.schedule.changes.push((job.number, job.call.handler.clone(), "awaiting_input"));
        self.schedule.inbox.push("action_required");
        self.schedule.jobs.push(job);
    }

    pub(super) fn answer_clarification(&mut self, arguments: &Map) -> Answer {
        let (id, Schedule { jobs, now, .. }) = (arguments.get("job_id"), &mut self.schedule);
        let mut waiting = jobs.iter_mut().filter(|job| job.due.is_none());
        match waiting.find(|job| id == Some(&job_id(job.number))) {
            Some(job) if arguments.contains_key("answer") => {
                job.due = Some(*now);
                let data = map([("job_id", job_id(job.number)), ("answered", Value::Bool(true))]);
                Answer::new(AnsweredBy::Kitsoki, data.into(), None)
            }
            _ => Answer::new(AnsweredBy::Kitsoki, Value::Null, Some(unknown::TEXT.to_owned())),
        }
    }

    pub(super) fn arm_timeout(&mut self) -> Result<()> {
        let timeout = self.position.leaf(self.story).and_then(|leaf| leaf.other.get("timeout"));
        let after =
            timeout.filter(|it| self.is_full && !it.is_null()).map(|it| it.text_at("after"));
        let after = after.map(|after| duration(&after)).transpose().map_err(Stop::failed)?;
        let due = after.map(|after| self.schedule.now.saturating_add(after));
        self.schedule.timeout = due.map(|due| (due, self.position.clone()));
        Ok(())
    }

    pub(super) fn advance_clock(&mut self, step: &str) -> Result<()> {
        let step = duration(step).map_err(Stop::failed)?;
        self.schedule.now = self.schedule.now.saturating_add(step);
        while self.is_full && !step.is_zero() {
            let Schedule { now, jobs, timeout, .. } = &mut self.schedule;
            self.budget.spend(jobs.len())?;
            // `None` is the timeout, which so comes before a job that is due with it.
            let of_jobs =
                jobs.iter().enumerate().filter_map(|(at, job)| Some((job.due?, Some(at))));
            let waiting = timeout.iter().filter(|(_, at)| *at == self.position);
            let next = of_jobs.chain(waiting.map(|(due, _)| (*due, None))).min();
            match next.filter(|(due, _)| due <= now).map(|(_, job)| job.map(|at| jobs.remove(at))) {
                Some(Some(job)) if job.answer.asks => self.park(job),
                Some(Some(job)) if job.answer.error.is_some() => self.finish(job, "failed")?,
                Some(Some(job)) => self.finish(job, "done")?,
                Some(None) => self.time_out()?,
                None => break,
            }
            self.rebuild();
        }
        Ok(())
    }

    fn time_out(&mut self) -> Result<()> {
        let leaf = self.position.leaf(self.story);
        let timeout = leaf.and_then(|leaf| leaf.other.get("timeout")).unwrap_or(&Value::Null);
        let id = Some(self.read("last_job_id")).filter(|_| timeout.is_true_at("cancel_job"));
        let at = self.schedule.jobs.iter().position(|job| id == Some(&job_id(job.number)));
        let cancelled = at.map(|at| self.schedule.jobs.remove(at));
        self.enter_target(&timeout.text_at("target"), "__timeout__")?;
        self.arm_timeout()?;
        cancelled.map_or(Ok(()), |job| self.finish(job, "cancelled"))
    }

    fn finish(&mut self, job: Job<'a>, status: &'static str) -> Result<()> {
        self.schedule.changes.retain(|(number, ..)| *number != job.number);
        self.schedule.changes.push((job.number, job.call.handler.clone(), status));
        self.schedule.inbox.push(match status {
            "done" => "success",
            "failed" => "error",
            _ => "warn",
        });
        if job.origin != self.position {
            return Ok(());
        }
        let shown = [
            ("last_job_id", Some(job_id(job.number))),
            ("last_job_status", Some(status.into())),
            (
                "last_job_result",
                result_of(&job).or_else(|| self.world.get("last_job_result").cloned()),
            ),
        ];
        let hidden = shown.map(|(key, value)| (key, value.clone(), self.replace(key, value)));
        let effects = &job.call.effect.on_complete;
        let completed = self.attempt(|machine| {
            let mut emitted = Emitted::default();
            machine.apply_all(effects, NO_SLOTS, &mut emitted)?;
            machine.follow(emitted, Cause::Emitted, 0)
        })?;
        if completed && !self.dispatch_queue(0)? {
            for effect in effects.iter().filter(|effect| !effect.target.is_empty()) {
                if expr::holds(self.scope(NO_SLOTS), &effect.when)? {
                    self.trace.effects.push(effect.key);
                    self.enter_target(&effect.target, "on_complete")?;
                    break;
                }
            }
        }
        for (key, shown, before) in hidden {
            if self.world.get(key) == shown.as_ref() {
                self.replace(key, before);
            }
        }
        Ok(())
    }

    fn enter_target(&mut self, target: &str, why: &str) -> Result<()> {
        let state = self.state(&resolve_target(&self.position.to_string(), target));
        self.jump(state.map_err(|stop| Stop::not_run(stop.reason))?, why)?;
        self.dispatch_queue(0).map(drop)
    }
}

/// kitsoki makes up a failed submission for an agent that gave none.
fn result_of(Job { call, answer, .. }: &Job) -> Option<Value> {
    if !call.handler.starts_with("host.agent.") || answer.data.get("submitted").is_some() {
        return Some(answer.data.clone()).filter(|data| !data.is_null());
    }
    let summary = Value::from(unknown::TEXT);
    let findings = [summary.clone()].into_iter().collect();
    let mut submitted =
        map([("status", "failed".into()), ("summary", summary), ("findings", findings)]);
    let item = call.arguments.get("context").and_then(|it| it.get("args")?.get("item"));
    let implements = call.arguments.get("agent").and_then(Value::as_str) == Some("implementer");
    for key in ["model", "profile", "story", "trace_path"] {
        let lead = if implements && matches!(key, "story" | "trace_path") {
            "implementation_"
        } else {
            ""
        };
        let value = item.and_then(|item| item.get(&format!("{lead}{key}")));
        submitted.extend(value.map(|value| (key.to_owned(), value.clone())));
    }
    let mut result = answer.data.as_map().cloned().unwrap_or_default();
    result.insert("submitted".to_owned(), submitted.into());
    Some(result.into())
}
