//! `ctx`, a script's only way out. Everything behind it is answered from the fixture.
#![expect(unsafe_code, reason = "`ProvidesStaticType` is an unsafe trait, derived here")]

use std::fmt;

use allocative::Allocative;
use anyhow::{Result, anyhow};
use lacuna_story::{Map, Value as Data, glob, map};
use starlark::any::ProvidesStaticType;
use starlark::environment::{GlobalsBuilder, Methods, MethodsBuilder};
use starlark::eval::Evaluator;
use starlark::values::{
    Heap, NoSerialize, StarlarkPagablePanic, StarlarkValue, Value, starlark_value,
};
use starlark::{starlark_module, starlark_simple_value};

use super::convert::{dict, from_starlark, to_starlark};
use super::session::Session;
use super::{PRELUDE, ScriptCall};
use crate::recordings::Request;
use crate::{Stop, StopKind, json, unknown};

/// What compiling a glob counts for, among the data that a script handles.
const GLOB_BYTES: usize = 4096;

pub(super) fn context<'v>(
    eval: &mut Evaluator<'v, '_, '_>,
    call: &ScriptCall,
) -> starlark::Result<Value<'v>> {
    let heap = eval.heap();
    let names = call.capabilities.as_map().into_iter().flatten();
    let names = names.filter(|(_, grant)| grant.as_bool() != Some(false));
    let granted = names.filter_map(|(name, _)| match name.as_str() {
        name @ ("http" | "fs" | "host") => Some(name),
        "world" | "stdlib" => None,
        // The rest each grant some probes.
        _ => Some("probe"),
    });
    let arguments = [dict(heap, call.inputs), heap.alloc(granted.collect::<Vec<_>>())];
    let build = heap.access_owned_frozen_value(&PRELUDE.get("lacuna__context")?);
    eval.eval_function(build, &arguments, &[])
}

#[starlark_module]
pub(super) fn register(builder: &mut GlobalsBuilder) {
    fn world_get<'v>(key: &str, eval: &mut Evaluator<'v, '_, '_>) -> anyhow::Result<Value<'v>> {
        let data = Session::of(eval).call.world.get(key).cloned().unwrap_or_default();
        admit(eval, &data)
    }

    fn http_get<'v>(
        url: &str,
        headers: Option<Value<'v>>,
        auth: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Response> {
        // Credentials are never recorded, so they play no part in a match.
        let _ = auth;
        exchange(Session::of(eval), "GET", url, None, headers)
    }

    fn http_post<'v>(
        url: &str,
        body: Option<Value<'v>>,
        headers: Option<Value<'v>>,
        auth: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Response> {
        let _ = auth;
        exchange(Session::of(eval), "POST", url, body, headers)
    }

    fn fs_read(path: &str, eval: &mut Evaluator) -> anyhow::Result<String> {
        file_access(Session::of(eval), "read", path, "")
    }

    fn fs_exists(path: &str, eval: &mut Evaluator) -> anyhow::Result<bool> {
        Ok(file_access(Session::of(eval), "exists", path, "")?.trim() == "true")
    }

    fn fs_glob(pattern: &str, eval: &mut Evaluator) -> anyhow::Result<Vec<String>> {
        let out = file_access(Session::of(eval), "glob", pattern, "")?;
        Ok(out.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect())
    }

    fn fs_write(path: &str, content: &str, eval: &mut Evaluator) -> anyhow::Result<String> {
        file_access(Session::of(eval), "write", path, content)
    }

    fn probe<'v>(
        name: &str,
        args: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        // A cassette records a probe by its name alone.
        let _ = args;
        let session = Session::of(eval);
        let recorded = session.recordings.borrow_mut().interaction("probe", name);
        let unrecorded = || Err(Stop::not_run("it probes, with no `starlark_inspect_cassette`"));
        let recorded = raised(session, name, recorded.unwrap_or_else(unrecorded))?;
        let exit = recorded.get("exit").cloned().unwrap_or(Data::Int(0));
        admit(eval, &map([("exit", exit), ("out", recorded.text_at("out").into())]).into())
    }

    fn host_call<'v>(
        name: &str,
        args: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        let session = Session::of(eval);
        let verbs = session.call.capabilities.get("host").map_or(&[][..], |it| listed(it, "verbs"));
        anyhow::ensure!(verbs.contains(&name.into()), "{name} is not granted");
        let arguments = data_of(args)?.as_map().cloned().unwrap_or_default();
        let mut recordings = session.recordings.borrow_mut();
        let found = recordings.answer(name, &arguments).transpose();
        let answer = raised(session, name, found.unwrap_or_else(|| recordings.unanswered(name)))?;
        match answer.error {
            Some(error) => Err(anyhow!(error)),
            None if answer.data.is_null() => admit(eval, &Map::new().into()),
            None => admit(eval, &answer.data),
        }
    }
}

fn admit<'v>(eval: &Evaluator<'v, '_, '_>, data: &Data) -> Result<Value<'v>> {
    let session = Session::of(eval);
    unknown::refuse(data).map_err(|stop| session.halt(stop))?;
    let value = to_starlark(eval.heap(), data);
    session.weigh(value).map(|_| value)
}

fn data_of(value: Option<Value>) -> Result<Data> {
    value.map_or(Ok(Data::Null), from_starlark)
}

/// A failure is the script's own error, and any other stop ends the replay.
fn raised<T>(session: &Session, subject: &str, outcome: Result<T, Stop>) -> Result<T> {
    outcome.map_err(|stop| match stop.kind {
        StopKind::Failed => anyhow!("{subject}: {}", stop.reason),
        StopKind::NotRun => session.halt(stop),
    })
}

/// One text stands for a list of one.
fn listed<'a>(grant: &'a Data, key: &str) -> &'a [Data] {
    let one = grant.get(key).filter(|it| it.as_str().is_some());
    one.map_or_else(|| grant.list_at(key), std::slice::from_ref)
}

/// From the inspect cassette if there is one, and else from the disk.
fn file_access(session: &Session, verb: &str, target: &str, content: &str) -> Result<String> {
    let grant = session.call.capabilities.get("fs").unwrap_or(&Data::Null);
    let patterns = listed(grant, if verb == "write" { verb } else { "read" });
    session.afford((1 + patterns.len()) * GLOB_BYTES)?;
    let path = glob::tidy(target.trim().into());
    let covers = |pattern: &Data| {
        let pattern = glob::tidy(pattern.to_string().trim().into()).into_string();
        ["*", "**", path.as_str()].contains(&pattern.as_str())
            || pattern.strip_suffix("/**").is_some_and(|folder| path.starts_with(folder))
            || glob::matcher(&pattern).is_ok_and(|matcher| matcher.is_match(&path))
    };
    let is_granted = *grant == Data::Bool(true) || patterns.iter().any(covers);
    anyhow::ensure!(is_granted, "{target} is not granted");

    let recorded = session.recordings.borrow_mut().interaction(verb, target);
    let Some(recorded) = recorded else {
        let (ask, replies) = &session.disk;
        ask.send([verb, target, content].map(str::to_owned))?;
        let out = raised(session, target, replies.recv()?)?;
        return session.afford(out.len()).map(|()| out);
    };
    let out = raised(session, target, recorded)?.text_at("out");
    anyhow::ensure!(verb != "write" || out == content, "{target} differs from the cassette");
    Ok(if verb == "write" { target.to_owned() } else { out })
}

fn exchange(
    session: &Session,
    method: &str,
    url: &str,
    body: Option<Value>,
    headers: Option<Value>,
) -> Result<Response> {
    let grant = session.call.capabilities.get("http").unwrap_or(&Data::Null);
    let methods = grant.as_list().unwrap_or_else(|| listed(grant, "methods"));
    let host = url.split('/').nth(2).and_then(|it| it.rsplit('@').next()?.split(':').next());
    let is_host = |wanted: &Data| match wanted.to_string().strip_prefix('*') {
        Some(end) => host.is_some_and(|host| host.ends_with(end)),
        None => host.is_some_and(|host| wanted.to_string().eq_ignore_ascii_case(host)),
    };
    let (hosts, is_method) =
        (listed(grant, "hosts"), |it: &Data| it.to_string().eq_ignore_ascii_case(method));
    let is_granted = (methods.is_empty() || methods.iter().any(is_method))
        && (hosts.is_empty() || hosts.iter().any(is_host));
    anyhow::ensure!(is_granted, "{method} {url} is not granted");
    let body = match data_of(body)? {
        Data::Null => String::new(),
        Data::String(text) => text.to_string(),
        data => json::encode(&data).map_err(|stop| session.halt(stop))?,
    };
    let request = Request { method, url, body: &body, headers: &data_of(headers)? };
    let found = session.recordings.borrow_mut().exchange(&request);
    let found = found.map_err(|stop| session.halt(stop))?;
    let response = found.ok_or_else(|| anyhow!("no recording for {method} {url}"))?;
    let status = response.get("status").and_then(Data::as_int);
    let status = status.ok_or_else(|| session.halt(Stop::not_run("a response has no `status`")))?;
    let body = response.text_at("body");
    session.afford(body.len())?;
    let headers = response.map_at("headers").clone();
    Ok(Response { status, headers, body })
}

#[derive(Debug, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative)]
struct Response {
    status: i64,
    #[allocative(skip)]
    headers: Map,
    body: String,
}

starlark_simple_value!(Response);
starlark::methods_static!(RESPONSE_METHODS = response_methods);

impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<response {}>", self.status)
    }
}

#[starlark_value(type = "response")]
impl<'v> StarlarkValue<'v> for Response {
    fn get_methods() -> Option<&'static Methods> {
        Some(RESPONSE_METHODS.methods())
    }

    fn to_bool(&self) -> bool {
        (200..300).contains(&self.status)
    }

    fn get_attr(&self, name: &str, heap: Heap<'v>) -> Option<Value<'v>> {
        match name {
            "status" => Some(heap.alloc(self.status)),
            "headers" => Some(dict(heap, &self.headers)),
            _ => None,
        }
    }
}

#[starlark_module]
fn response_methods(builder: &mut MethodsBuilder) {
    fn text(this: &Response) -> anyhow::Result<String> {
        Ok(this.body.clone())
    }

    fn json<'v>(this: &Response, eval: &mut Evaluator<'v, '_, '_>) -> anyhow::Result<Value<'v>> {
        admit(eval, &json::decode(&this.body).map_err(|error| anyhow!(error))?)
    }
}
