//! A fixture's stubs and cassettes: all that a replay knows of the world outside.

use std::fmt::Display;
use std::time::Duration;

use camino::Utf8Path;
use lacuna_db::Db;
use lacuna_story::{
    CassettePath, Episode, Fixture, Map, Value, data_file, duration, host_cassette,
};
use regex::Regex;

use crate::budget::Budget;
use crate::expr::equal;
use crate::{AnsweredBy, Result, Stop, pattern, unknown};

/// What comparing a request with one entry takes from the budget, and compiling its pattern.
const ENTRY_UNITS: usize = 4;
const PATTERN_UNITS: usize = 500;

/// What a handler gives back.
pub(crate) struct Answer {
    pub(crate) by: AnsweredBy,
    pub(crate) data: Value,
    pub(crate) error: Option<String>,
    /// The error is an `infra_error`, after which nothing is bound.
    pub(crate) is_broken: bool,
    pub(crate) delay: Duration,
    /// It comes only once a clarification is answered.
    pub(crate) asks: bool,
}

impl Answer {
    pub(crate) fn new(by: AnsweredBy, data: Value, error: Option<String>) -> Self {
        Self { by, data, error, is_broken: false, delay: Duration::ZERO, asks: false }
    }

    pub(crate) fn broken(by: AnsweredBy, message: String) -> Self {
        Self { is_broken: true, ..Self::new(by, Value::Null, Some(message)) }
    }

    fn recorded(by: AnsweredBy, envelope: &Value, delay: &str) -> Result<Self> {
        let message = |key| Some(envelope.text_at(key)).filter(|message| !message.is_empty());
        let answer = match message("infra_error") {
            Some(message) => Self::broken(by, message),
            None => {
                Self::new(by, envelope.get("data").cloned().unwrap_or_default(), message("error"))
            }
        };
        Ok(Self { delay: duration(delay).map_err(Stop::failed)?, ..answer })
    }
}

pub(crate) struct Request<'a> {
    pub(crate) method: &'a str,
    pub(crate) url: &'a str,
    pub(crate) body: &'a str,
    pub(crate) headers: &'a Value,
}

#[derive(Default)]
pub(crate) struct Recordings {
    stubs: Value,
    /// `host_bindings` puts kitsoki's real handlers behind the stubs.
    has_real_handlers: bool,
    /// Each with whether it has been played.
    episodes: Vec<(Episode, bool)>,
    phase_from: Option<Regex>,
    phase: String,
    http: Option<Tape>,
    inspect: Option<Tape>,
    /// For searching them, which a script's loop can do without end.
    budget: Budget,
}

/// A handler also answers for the names under its own, and is told the rest as `op`.
pub(crate) fn handlers_of(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let prefixes = name.rmatch_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..]));
    std::iter::once((name, "")).chain(prefixes)
}

impl Recordings {
    pub(crate) fn load(db: &dyn Db, fixture: &Fixture, is_used: bool) -> Result<Self> {
        if fixture.host_cassette.is_some() && !fixture.other.map_at("host_handlers").is_empty() {
            return Err(Stop::failed("`host_handlers` and `host_cassette` exclude each other"));
        } else if !is_used {
            return Ok(Self::default());
        }
        let unreadable = |path: &CassettePath, error: &dyn Display| {
            Stop::failed(format!("cannot load the cassette {}: {error}", path.written))
        };
        let tape = |path: &Option<CassettePath>, list| {
            let Some(path) = path else { return Result::<_>::Ok(None) };
            let root = data_file(db, db.file(&path.absolute)).as_ref();
            let root = root.map_err(|error| unreadable(path, error))?.clone();
            Ok(Some(Tape { unused: root.list_at(list).to_vec(), root }))
        };
        let cassette = fixture.host_cassette.as_ref().map(|path| {
            host_cassette(db, db.file(&path.absolute)).as_ref().map_err(|it| unreadable(path, it))
        });
        let cassette = cassette.transpose()?;
        let phase_from = cassette.map(|it| it.phase_from.as_str()).filter(|it| !it.is_empty());
        Ok(Self {
            stubs: fixture.other.get("host_handlers").cloned().unwrap_or_default(),
            has_real_handlers: !fixture.other.map_at("host_bindings").is_empty(),
            episodes: cassette
                .iter()
                .flat_map(|it| &it.episodes)
                .map(|it| (it.clone(), false))
                .collect(),
            phase_from: phase_from.map(pattern::compile).transpose()?,
            http: tape(&fixture.http_cassette, "exchanges")?,
            inspect: tape(&fixture.inspect_cassette, "interactions")?,
            ..Self::default()
        })
    }

    /// `state` is the one in which a turn begins.
    pub(crate) fn note_phase(&mut self, state: &dyn Display) {
        if !self.episodes.is_empty() {
            let state = state.to_string();
            let group = self.phase_from.as_ref().and_then(|it| it.captures(&state)?.get(1));
            let first = state.split('.').next().unwrap_or_default();
            self.phase = group.map_or(first, |group| group.as_str()).to_owned();
        }
    }

    /// The stub or episode for a call.
    pub(crate) fn answer(&mut self, name: &str, arguments: &Map) -> Result<Option<Answer>> {
        self.budget.spend(self.episodes.len())?;
        for (handler, operation) in handlers_of(name) {
            let argument = |key: &str| match arguments.get(key) {
                None if key == "op" && !operation.is_empty() => operation.into(),
                given => given.cloned().unwrap_or_default(),
            };
            if let Some(stub) = self.stubs.get(handler) {
                return from_stub(stub, argument).map(Some);
            }
            if self.episodes.iter().any(|(episode, _)| episode.handler == handler) {
                return self.play(handler, argument).map(Some);
            }
        }
        Ok(None)
    }

    fn play(&mut self, handler: &str, argument: impl Fn(&str) -> Value) -> Result<Answer> {
        let given = |key: &str| match key {
            "phase" => self.phase.as_str().into(),
            "schema_name" => {
                let schema = argument("schema");
                schema.as_str().and_then(|it| Utf8Path::new(it).file_name()).unwrap_or("").into()
            }
            _ => argument(key),
        };
        let left = self.episodes.iter_mut().filter(|(one, played)| one.reusable || !played);
        for (episode, played) in left.filter(|(one, _)| [handler, ""].contains(&&*one.handler)) {
            let found: Value = episode.conditions.keys().map(|key| given(key)).collect();
            if equal(&found, &episode.conditions.values().cloned().collect())? {
                *played = true;
                return Answer::recorded(AnsweredBy::Cassette, &episode.response, &episode.delay);
            }
        }
        self.unanswered(handler).map(|it| Answer { error: Some(unknown::TEXT.to_owned()), ..it })
    }

    pub(crate) fn unanswered(&self, handler: &str) -> Result<Answer> {
        if self.has_real_handlers {
            return Err(Stop::not_run(format!(
                "`host_bindings` leaves {handler} to the real handler"
            )));
        }
        Ok(Answer::broken(
            AnsweredBy::Kitsoki,
            format!("host: no handler registered for {handler:?}"),
        ))
    }

    pub(crate) fn is_played_out(&self) -> bool {
        self.episodes.iter().all(|(_, played)| *played)
    }

    /// The recorded `response`.
    pub(crate) fn exchange(&mut self, request: &Request) -> Result<Option<Value>> {
        let missing = || Stop::not_run("it uses the network, with no `starlark_http_cassette`");
        let tape = self.http.as_mut().ok_or_else(missing)?;
        let mut match_on: Vec<_> =
            tape.root.list_at("match_on").iter().map(Value::to_string).collect();
        if match_on.is_empty() {
            match_on = vec!["method".to_owned(), "url".to_owned()];
        }
        let found = tape.take(&self.budget, |exchange| {
            if let Some(recorded) = exchange.get("request") {
                let same = |field: &String| request.has_same(field, recorded);
                return match_on.iter().try_fold(true, |all, field| Ok(all && same(field)?));
            }
            let wanted = exchange.get("match").unwrap_or(&Value::Null);
            let url_pattern = wanted.text_at("url_pattern");
            let fits_pattern = || -> Result<bool> {
                self.budget.spend(PATTERN_UNITS)?;
                Ok(pattern::compile(&url_pattern)?.is_match(request.url))
            };
            Ok(request.has_same("method", wanted)?
                && request.has_same("url", wanted)?
                && (url_pattern.is_empty() || fits_pattern()?))
        })?;
        Ok(found.map(|exchange| exchange.get("response").cloned().unwrap_or_default()))
    }

    /// `None` if there is no inspect cassette.
    pub(crate) fn interaction(&mut self, verb: &str, target: &str) -> Option<Result<Value>> {
        let matches =
            |one: &Value| Ok(one.text_at("op") == verb && one.text_at("target") == target);
        let found = self.inspect.as_mut()?.take(&self.budget, matches);
        Some(found.and_then(|found| found.ok_or_else(|| Stop::failed("it is not recorded"))))
    }
}

impl Request<'_> {
    /// What the recording leaves empty matches anything.
    fn has_same(&self, field: &str, recorded: &Value) -> Result<bool> {
        let text = recorded.text_at(field);
        match field {
            "method" => Ok(text.is_empty() || text.eq_ignore_ascii_case(self.method)),
            "url" => Ok(text.is_empty() || text == self.url),
            "body" => Ok(text.is_empty() || text == self.body),
            "headers" => {
                let mut headers = recorded.map_at(field).iter();
                Ok(headers.all(|(name, value)| self.headers.get(name) == Some(value)))
            }
            _ => Err(Stop::unsupported(format_args!("matching requests on `{field}`"))),
        }
    }
}

/// A Starlark cassette.
struct Tape {
    root: Value,
    unused: Vec<Value>,
}

impl Tape {
    fn take(
        &mut self,
        budget: &Budget,
        matches: impl Fn(&Value) -> Result<bool>,
    ) -> Result<Option<Value>> {
        let repeats = self.root.is_true_at("allow_playback_repeats");
        for (at, entry) in self.unused.iter().enumerate() {
            budget.spend(ENTRY_UNITS)?;
            if matches(entry)? {
                let reusable = repeats || entry.text_at("replay") == "any";
                return Ok(Some(if reusable { entry.clone() } else { self.unused.remove(at) }));
            }
        }
        Ok(None)
    }
}

fn from_stub(stub: &Value, argument: impl Fn(&str) -> Value) -> Result<Answer> {
    let mut envelope = stub;
    for (table, key) in [("by_op", argument("op")), ("by_call", argument("call"))] {
        if let (Some(table), Some(name)) = (stub.get(table), key.as_str()) {
            unknown::refuse(&key)?;
            envelope = table.get(name).unwrap_or(envelope);
        }
    }
    let answer = Answer::recorded(AnsweredBy::Stub, envelope, &stub.text_at("delay"))?;
    Ok(Answer { asks: !stub.text_at("request_clarification").is_empty(), ..answer })
}
