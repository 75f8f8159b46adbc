//! A fixture's stubs and cassettes: all that a replay knows of the world outside.

use std::time::Duration;

use lacuna_db::Db;
use lacuna_story::{CassettePath, Episode, Fixture, Map, Value, data_file, host_cassette};

use crate::budget::Budget;
use crate::expr::equal;
use crate::{AnsweredBy, Result, Stop, clock, pattern, unknown};

/// What comparing a request with one entry takes from the budget, and compiling its pattern.
const ENTRY_UNITS: usize = 4;
const PATTERN_UNITS: usize = 500;

/// What a handler gives back.
pub(crate) struct Answer {
    pub(crate) data: Value,
    pub(crate) error: Option<String>,
}

pub(crate) struct Recorded {
    pub(crate) answer: Answer,
    pub(crate) by: AnsweredBy,
    pub(crate) delay: Duration,
}

pub(crate) struct Request<'a> {
    pub(crate) method: &'a str,
    pub(crate) url: &'a str,
    pub(crate) body: &'a str,
    pub(crate) headers: &'a Value,
}

pub(crate) struct Recordings {
    stubs: Value,
    /// Each with whether it has been used up.
    episodes: Vec<(Episode, bool)>,
    http: Option<Tape>,
    inspect: Option<Tape>,
    /// For searching them, which a script's loop can do without end.
    budget: Budget,
}

impl Recordings {
    pub(crate) fn load(db: &dyn Db, fixture: &Fixture) -> Result<Self> {
        let unreadable = |path: &CassettePath, error: &dyn std::fmt::Display| {
            Stop::not_run(format!("cannot load the cassette {}: {error}", path.written))
        };
        let tape = |path: &CassettePath, list| match data_file(db, db.file(&path.absolute)) {
            Ok(root) => Ok(Tape::new(root, list)),
            Err(error) => Err(unreadable(path, error)),
        };
        let episodes = |path: &CassettePath| match host_cassette(db, db.file(&path.absolute)) {
            Ok(cassette) => Ok(cassette.episodes.iter().map(|one| (one.clone(), false)).collect()),
            Err(error) => Err(unreadable(path, error)),
        };
        Ok(Self {
            stubs: fixture.other.get("host_handlers").cloned().unwrap_or_default(),
            episodes: fixture.host_cassette.as_ref().map_or(Ok(Vec::new()), episodes)?,
            http: fixture.http_cassette.as_ref().map(|path| tape(path, "exchanges")).transpose()?,
            inspect: (fixture.inspect_cassette.as_ref().map(|path| tape(path, "interactions")))
                .transpose()?,
            budget: Budget::default(),
        })
    }

    /// The stub or episode for a call. A handler also answers for the names under its own, and
    /// is told the rest as `op`.
    pub(crate) fn answer(&mut self, name: &str, arguments: &Map) -> Result<Option<Recorded>> {
        self.budget.spend(self.episodes.len())?;
        let prefixes = name.rmatch_indices('.').map(|(dot, _)| (&name[..dot], &name[dot + 1..]));
        for (handler, operation) in std::iter::once((name, "")).chain(prefixes) {
            let argument = |key: &str| match arguments.get(key) {
                None if key == "op" && !operation.is_empty() => Some(operation.into()),
                given => given.cloned(),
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

    fn play(
        &mut self,
        handler: &str,
        argument: impl Fn(&str) -> Option<Value>,
    ) -> Result<Recorded> {
        let unused = self.episodes.iter_mut().filter(|(one, used)| !used && one.handler == handler);
        'episodes: for (episode, used) in unused {
            for (key, wanted) in &episode.conditions {
                match argument(key) {
                    Some(given) if equal(&given, wanted)? => {}
                    None if !matches!(key.as_str(), "call" | "op") => {
                        return Err(Stop::unsupported(format_args!(
                            "matching episodes on `{key}`"
                        )));
                    }
                    _ => continue 'episodes,
                }
            }
            *used = !episode.reusable;
            let answer = answer(episode.data.clone(), &episode.error, &episode.infra_error);
            return Ok(Recorded { answer, by: AnsweredBy::Cassette, delay: Duration::ZERO });
        }
        Err(Stop::not_run(format!("the cassette has no episode left for this call of {handler}")))
    }

    /// The recorded `response`.
    pub(crate) fn exchange(&mut self, request: &Request) -> Result<Option<Value>> {
        let missing = || Stop::not_run("it uses the network, with no `starlark_http_cassette`");
        let tape = self.http.as_mut().ok_or_else(missing)?;
        let match_on = tape.root.get("match_on").and_then(Value::as_list).unwrap_or_default();
        let mut match_on: Vec<_> = match_on.iter().map(Value::to_string).collect();
        if match_on.is_empty() {
            match_on = vec!["method".to_owned(), "url".to_owned()];
        }
        let found = tape.take(&self.budget, |exchange| {
            if let Some(recorded) = exchange.get("request") {
                let same = |field: &String| request.has_same(field, recorded);
                return match_on.iter().try_fold(true, |all, field| Ok(all && same(field)?));
            }
            let wanted = exchange.get("match").unwrap_or(&Value::Null);
            let url_pattern = text_at(wanted, "url_pattern");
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

    pub(crate) fn interaction(&mut self, operation: &str, target: &str) -> Result<Option<Value>> {
        let missing =
            || Stop::not_run("it uses files or probes, with no `starlark_inspect_cassette`");
        let tape = self.inspect.as_mut().ok_or_else(missing)?;
        tape.take(&self.budget, |one| {
            Ok(text_at(one, "op") == operation && text_at(one, "target") == target)
        })
    }
}

impl Request<'_> {
    /// What the recording leaves empty matches anything.
    fn has_same(&self, field: &str, recorded: &Value) -> Result<bool> {
        let text = text_at(recorded, field);
        match field {
            "method" => Ok(text.is_empty() || text.eq_ignore_ascii_case(self.method)),
            "url" => Ok(text.is_empty() || text == self.url),
            "body" => Ok(text.is_empty() || text == self.body),
            "headers" => {
                let mut headers = recorded.get(field).and_then(Value::as_map).into_iter().flatten();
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
    fn new(root: &Value, list: &str) -> Self {
        let unused = root.get(list).and_then(Value::as_list).unwrap_or_default().to_vec();
        Self { root: root.clone(), unused }
    }

    fn take(
        &mut self,
        budget: &Budget,
        matches: impl Fn(&Value) -> Result<bool>,
    ) -> Result<Option<Value>> {
        let repeats = self.root.get("allow_playback_repeats") == Some(&Value::Bool(true));
        for (at, entry) in self.unused.iter().enumerate() {
            budget.spend(ENTRY_UNITS)?;
            if matches(entry)? {
                let reusable = repeats || text_at(entry, "replay") == "any";
                return Ok(Some(if reusable { entry.clone() } else { self.unused.remove(at) }));
            }
        }
        Ok(None)
    }
}

fn from_stub(stub: &Value, argument: impl Fn(&str) -> Option<Value>) -> Result<Recorded> {
    if !text_at(stub, "request_clarification").is_empty() {
        return Err(Stop::unsupported("`request_clarification`"));
    }
    let mut envelope = stub;
    for (table, key) in [("by_op", "op"), ("by_call", "call")] {
        if let (Some(table), Some(key)) = (stub.get(table), argument(key)) {
            unknown::refuse(&key)?;
            envelope = table.get(&key.to_string()).unwrap_or(envelope);
        }
    }
    let data = envelope.get("data").cloned().unwrap_or_default();
    let answer = answer(data, &text_at(envelope, "error"), &text_at(envelope, "infra_error"));
    Ok(Recorded { answer, by: AnsweredBy::Stub, delay: clock::duration(&text_at(stub, "delay"))? })
}

fn answer(data: Value, error: &str, infra_error: &str) -> Answer {
    if !infra_error.is_empty() {
        return Answer { data: Value::Null, error: Some(infra_error.to_owned()) };
    }
    Answer { data, error: (!error.is_empty()).then(|| error.to_owned()) }
}

pub(crate) fn unanswered(handler: &str) -> Stop {
    Stop::not_run(format!("{handler} has no stub in `host_handlers` and no episode in a cassette"))
}

/// A field as text, and empty if it is absent.
pub(crate) fn text_at(map: &Value, key: &str) -> String {
    map.get(key).filter(|value| !value.is_null()).map(Value::to_string).unwrap_or_default()
}
