//! Runs Starlark scripts on the `starlark` crate, and counts what they execute.
//!
//! A script is first rewritten to call hooks. They count statements and conditions, check sizes
//! before an allocation, and give the answer of starlark-go, which kitsoki uses, where it differs.

mod context;
mod convert;
mod hooks;
mod instrument;
mod modules;
mod session;
mod sidecar;
mod sites;
mod syntax;
#[cfg(test)]
mod tests;

use std::sync::{LazyLock, mpsc};

use camino::{Utf8Path, Utf8PathBuf};
use lacuna_db::{Db, File};
use lacuna_story::{Map, STARLARK_RUN, Value, data_file};
use starlark::ErrorKind;
use starlark::environment::{FrozenModule, Globals, GlobalsBuilder, LibraryExtension, Module};
use starlark::eval::Evaluator;
use starlark::syntax::AstModule;

pub use sites::{Site, Sites, sites};

use self::instrument::Program;
use self::session::Session;
use self::sidecar::Sidecar;
use crate::disk::Disk;
use crate::recordings::{Answer, Recordings};
use crate::{AnsweredBy, Hits, Result, Stop, unknown};

/// Calls and turns of a loop, the hooks' included.
const MAX_STEPS: u64 = if cfg!(test) { 100_000 } else { 10_000_000 };
const MAX_CALL_DEPTH: usize = 200;

/// One call of a script.
pub(crate) struct ScriptCall<'a> {
    /// Absolute.
    pub(crate) path: &'a Utf8Path,
    pub(crate) function: &'a str,
    pub(crate) inputs: &'a Map,
    pub(crate) capabilities: &'a Value,
    pub(crate) world: &'a Map,
}

/// Gives the answer, the hits if the script started, and the steps that it took.
pub(crate) fn run(
    db: &dyn Db,
    call: &ScriptCall,
    recordings: &mut Recordings,
    disk: &mut Disk,
) -> Result<(Answer, Option<Hits>, u64)> {
    let sidecar = Utf8PathBuf::from(format!("{}.yaml", call.path));
    if !db.is_file(call.path) || !db.is_file(&sidecar) {
        return Ok((Answer { is_broken: true, ..failure("") }, None, 0));
    }
    let program = program(db, db.file(call.path)).as_ref().map_err(Stop::not_run)?;
    let sidecar = data_file(db, db.file(&sidecar)).as_ref().map(Sidecar);
    let sidecar = sidecar.map_err(|error| Stop::not_run(format!("its sidecar: {error}")))?;
    call.inputs.values().try_for_each(unknown::refuse)?;
    if let Err(message) = sidecar.check_inputs(call.inputs) {
        return Ok((failure(&message), None, 0));
    }
    // The database cannot leave this thread, so the script sends its disk requests back here.
    let ((ask, requests), (reply, replies)) = (mpsc::channel(), mpsc::channel());
    let workdir = call.world.get("workdir").and_then(Value::as_str).unwrap_or_default();
    let serve = move || requests.iter().for_each(|it| _ = reply.send(disk.answer(workdir, it)));
    let work = || {
        let session = Session::new(program, call, recordings, (ask, replies));
        let (outcome, steps) = execute(&session, program, call);
        (outcome.map_err(|error| session.explain(&error)), steps, session.into_hits())
    };
    let (outcome, steps, hits) = syntax::beside_large_stack(work, serve).map_err(Stop::not_run)?;
    let answer = match outcome.map(|data| (sidecar.check_outputs(&data), data)) {
        Ok((Ok(()), data)) => Answer::new(AnsweredBy::Script, data, None),
        Ok((Err(message), _)) | Err(Ok(message)) => failure(&message),
        Err(Err(stop)) => return Err(stop),
    };
    Ok((answer, Some(hits), steps))
}

/// kitsoki puts more words of its own before the message.
fn failure(message: &str) -> Answer {
    let message = format!("{STARLARK_RUN}: {}{message}", unknown::TEXT);
    Answer::new(AnsweredBy::Script, Value::Null, Some(message))
}

#[salsa::tracked]
fn program(db: &dyn Db, file: File) -> Result<Program, String> {
    let source = file.content(db).as_ref().map_err(ToString::to_string)?;
    syntax::on_large_stack(|| instrument::instrument(&source.text))?
}

/// What the script returned, and the steps it took.
fn execute(
    session: &Session,
    program: &Program,
    call: &ScriptCall,
) -> (starlark::Result<Value>, u64) {
    Module::with_temp_heap(|module| {
        module.import_public_symbols(&PRELUDE);
        let mut eval = Evaluator::new(&module);
        eval.extra = Some(session);
        let returned =
            load(&mut eval, program).and_then(|()| call_function(&mut eval, program, call));
        (returned, eval.get_total_tick_count())
    })
}

fn load(eval: &mut Evaluator, program: &Program) -> starlark::Result<()> {
    // The collector recurses as deep as values nest, and would hide garbage from the limit.
    eval.disable_gc();
    eval.set_max_tick_count(MAX_STEPS)?;
    eval.set_max_callstack_size(MAX_CALL_DEPTH)?;
    let tree = AstModule::parse("script", program.source.clone(), &syntax::dialect())?;
    eval.eval_module(tree, &GLOBALS).map(drop)
}

fn call_function(
    eval: &mut Evaluator,
    program: &Program,
    call: &ScriptCall,
) -> starlark::Result<Value> {
    let (session, module) = (Session::of(eval), eval.module());
    let function = module.get(call.function).ok_or_else(|| anyhow::anyhow!("no such function"))?;
    let printed_globals = || -> anyhow::Result<Vec<String>> {
        let globals = program.globals.iter().filter_map(|name| module.get(name));
        globals.map(|global| session.weigh(global).map(|_| global.to_repr())).collect()
    };
    let before = printed_globals()?;
    let context = context::context(eval, call)?;
    let returned = eval.eval_function(function, &[context], &[]);
    // starlark-go freezes them, which here would recurse without a bound. It would have stopped
    // at the change, so this holds for a call that fails later too.
    if printed_globals()? != before {
        return Err(session.halt(Stop::unsupported("changing a global's contents")).into());
    }
    let returned = returned?;
    session.weigh(returned)?;
    Ok(convert::from_starlark(returned)?)
}

/// Whether an error would be one in starlark-go too, and so fails the call and not the replay.
fn is_script_error(error: &starlark::Error, message: &str) -> bool {
    // A method, a conversion, a way to pass arguments or room for an integer may be missing from
    // this crate alone.
    let is_ours_alone = [
        "Operation `.",
        "has no attribute",
        "Type of parameter",
        "format",
        " ticks",
        "too big",
        "overflow",
        "Error unpacking",
    ];
    match error.kind() {
        ErrorKind::Fail(_) => true,
        ErrorKind::Value(_) | ErrorKind::Native(_) | ErrorKind::Other(_) => {
            !is_ours_alone.iter().any(|sign| message.contains(sign))
        }
        _ => false,
    }
}

static GLOBALS: LazyLock<Globals> =
    LazyLock::new(|| GlobalsBuilder::standard().with(hooks::register).build());

static PRELUDE: LazyLock<FrozenModule> = LazyLock::new(|| {
    let globals = GlobalsBuilder::extended_by(&[LibraryExtension::StructType])
        .with(hooks::register)
        .with(modules::register)
        .with(context::register)
        .with_namespace("standard", |namespace| {
            GLOBALS.iter().for_each(|(name, value)| namespace.set(name, value));
        })
        .build();
    let source = include_str!("script/prelude.star").to_owned();
    Module::with_temp_heap(|module| {
        let tree = AstModule::parse("prelude", source, &syntax::dialect())?;
        Evaluator::new(&module).eval_module(tree, &globals)?;
        starlark::Result::Ok(module.freeze()?)
    })
    .expect("the prelude is valid")
});
