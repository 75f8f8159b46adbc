//! `ctx`, a script's only way out. Everything behind it is answered from the fixture.
#![expect(unsafe_code, reason = "`ProvidesStaticType` is an unsafe trait, derived here")]

use std::fmt;

use allocative::Allocative;
use anyhow::{Result, anyhow};
use lacuna_story::{Map, Value as Data};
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
use crate::recordings::{Request, text_at};
use crate::{Stop, json, pattern, unknown};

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
        Ok(text_at(&inspect(Session::of(eval), "read", path)?, "out"))
    }

    fn fs_exists(path: &str, eval: &mut Evaluator) -> anyhow::Result<bool> {
        Ok(text_at(&inspect(Session::of(eval), "exists", path)?, "out").trim() == "true")
    }

    fn fs_glob(pattern: &str, eval: &mut Evaluator) -> anyhow::Result<Vec<String>> {
        let out = text_at(&inspect(Session::of(eval), "glob", pattern)?, "out");
        Ok(out.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect())
    }

    fn fs_write(path: &str, content: &str, eval: &mut Evaluator) -> anyhow::Result<String> {
        let recorded = text_at(&inspect(Session::of(eval), "write", path)?, "out");
        anyhow::ensure!(recorded == content, "what is written to {path} differs from the cassette");
        Ok(path.to_owned())
    }

    fn probe<'v>(
        name: &str,
        args: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        // A cassette records a probe by its name alone.
        let _ = args;
        let recorded = inspect(Session::of(eval), "probe", name)?;
        let exit = recorded.get("exit").cloned().unwrap_or(Data::Int(0));
        let fields = [("exit".into(), exit), ("out".into(), text_at(&recorded, "out").into())];
        admit(eval, &Map::from(fields).into())
    }

    fn host_call<'v>(
        name: &str,
        args: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Value<'v>> {
        let session = Session::of(eval);
        require_grant(session, "host", "verbs", name)?;
        let arguments = data_of(args)?.as_map().cloned().unwrap_or_default();
        let found = session.recordings.borrow_mut().answer(name, &arguments);
        let found =
            found.and_then(|found| found.ok_or_else(|| crate::recordings::unanswered(name)));
        let answer = found.map_err(|stop| session.halt(stop))?.answer;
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

/// Where a capability lists what it allows, `wanted` must be in the list.
fn require_grant(session: &Session, capability: &str, list: &str, wanted: &str) -> Result<()> {
    let grant = session.call.capabilities.get(capability).unwrap_or(&Data::Null);
    let allowed = match grant.get(list).and_then(Data::as_list) {
        Some(globs) => {
            session.afford(globs.len() * GLOB_BYTES)?;
            globs.iter().any(|glob| pattern::glob_matches(&glob.to_string(), wanted))
        }
        None => capability != "fs" || grant.as_map().is_none() || grant.get(list).is_some(),
    };
    let reason = || format!("`capabilities.{capability}.{list}` does not list `{wanted}`");
    if allowed { Ok(()) } else { Err(session.halt(Stop::not_run(reason()))) }
}

fn inspect(session: &Session, operation: &str, target: &str) -> Result<Data> {
    if operation != "probe" {
        require_grant(session, "fs", if operation == "write" { "write" } else { "read" }, target)?;
    }
    let found = session.recordings.borrow_mut().interaction(operation, target);
    found.map_err(|stop| session.halt(stop))?.ok_or_else(|| anyhow!("no recording for {target}"))
}

fn exchange(
    session: &Session,
    method: &str,
    url: &str,
    body: Option<Value>,
    headers: Option<Value>,
) -> Result<Response> {
    require_grant(session, "http", "methods", method)?;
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
    let body = text_at(&response, "body");
    session.afford(body.len())?;
    let headers = response.get("headers").and_then(Data::as_map).cloned().unwrap_or_default();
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
