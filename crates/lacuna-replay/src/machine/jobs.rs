//! Background calls, which end when a turn's `advance_clock` passes their stub's `delay`.

use std::time::Duration;

use lacuna_story::{Effect, Map, Turn, Value};

use super::Machine;
use super::calls::Queued;
use super::effects::Emitted;
use crate::recordings::{Answer, text_at};
use crate::{Result, Stop, clock, unknown};

pub(super) struct Job<'a> {
    effect: &'a Effect,
    owner: &'a str,
    answer: Answer,
    ends: Duration,
}

impl<'a> Machine<'a> {
    pub(super) fn start_job(
        &mut self,
        call: &Queued<'a>,
        answer: Answer,
        delay: Duration,
    ) -> Result<()> {
        let id = Value::from(unknown::TEXT);
        let binds = self.binds(call, &Map::from([("job_id".to_owned(), id.clone())]).into())?;
        self.world.extend(binds);
        self.world.insert("last_job_id".to_owned(), id);
        let ends = self.now.saturating_add(delay);
        self.jobs.push(Job { effect: call.effect, owner: call.owner, answer, ends });
        Ok(())
    }

    pub(super) fn advance_clock(&mut self, turn: &Turn) -> Result<()> {
        let Some(step) = turn.other.get("advance_clock").filter(|step| !step.is_null()) else {
            return match self.jobs.iter().any(|job| job.ends <= self.now) {
                true => Err(Stop::not_run("a job with no `delay` races the next turn")),
                false => Ok(()),
            };
        };
        self.now = self.now.saturating_add(clock::duration(&step.to_string())?);
        self.refuse_timeouts()?;
        while let Some(at) = self.jobs.iter().position(|job| job.ends <= self.now) {
            let job = self.jobs.remove(at);
            if self.jobs.iter().any(|other| other.ends <= self.now) {
                return Err(Stop::not_run("two jobs end at once, in no set order"));
            }
            self.finish(job)?;
        }
        self.refuse_timeouts()
    }

    fn finish(&mut self, job: Job<'a>) -> Result<()> {
        let status = if job.answer.error.is_some() { "failed" } else { "done" };
        self.world.insert("last_job_status".to_owned(), status.into());
        if !job.answer.data.is_null() {
            self.world.insert("last_job_result".to_owned(), job.answer.data);
        }
        let mut emitted = Emitted::default();
        self.apply_all(&job.effect.on_complete, job.owner, &Map::new(), &mut emitted)?;
        if !emitted.intents.is_empty() || emitted.target.is_some() && !self.queue.is_empty() {
            return Err(Stop::unsupported(
                "`on_complete` with `emit_intent`, or a call and a `target`",
            ));
        }
        if let Some(target) = emitted.target {
            self.jump(job.owner, &target)?;
        }
        self.settle(false)
    }

    fn refuse_timeouts(&self) -> Result<()> {
        for (path, state) in self.position.states(self.story) {
            if let Some(timeout) = state.other.get("timeout")
                && clock::duration(&text_at(timeout, "after"))? <= self.now
            {
                return Err(Stop::unsupported(format_args!("the `timeout` of `{path}`")));
            }
        }
        Ok(())
    }
}
