//! A stand-in for `vouchfx run`, for lacuna's tests: it sends a suite's `http.rest` steps to a
//! server on this machine, and writes vouchfx's events. It starts no environment.
//!
//! `http_runner PORT SUITE EVENTS [IGNORED]`. It overlooks the expectation named last, as a runner
//! that predates it would. Like vouchfx, it exits 0 unless a step is FAIL.

#![expect(clippy::disallowed_methods, reason = "it stands in for a runner")]

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::ExitCode;
use std::time::{Duration, Instant, SystemTime};

use lacuna_suite::duration_ms;
use lacuna_suite::template::braced_names;
use lacuna_yaml::{self as yaml, Node};
use serde_json::{Value, json};

struct Run {
    port: u16,
    ignored: Option<String>,
    variables: HashMap<String, String>,
    id: String,
    lines: Vec<String>,
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let suite = yaml::root(&std::fs::read_to_string(&arguments[1]).unwrap()).unwrap();
    let variables = suite.get("variables").into_iter().flat_map(Node::entries);
    let mut run = Run {
        port: arguments[0].parse().unwrap(),
        ignored: arguments.get(3).cloned(),
        variables: variables.map(|(name, _, it)| (name.into(), text(it, &[]).into())).collect(),
        id: format!("{:032x}", SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos()),
        lines: Vec::new(),
    };
    let scenario = json!({"scenarioId": text(&suite, &["metadata", "name"])});
    run.emit("scenario-started", scenario.clone());
    let verdicts: Vec<_> = suite.list("steps").iter().map(|step| run.step(step)).collect();
    run.emit("scenario-completed", scenario);
    std::fs::write(&arguments[2], run.lines.join("\n")).unwrap();
    u8::from(verdicts.contains(&"FAIL")).into()
}

fn text<'a>(node: &'a Node, path: &[&str]) -> &'a str {
    node.at(path).and_then(Node::as_str).unwrap_or_default()
}

/// `$.a.b` only.
fn select(body: &str, path: &str) -> Option<String> {
    let json: Value = serde_json::from_str(body).ok()?;
    let value = json.pointer(&path[1..].replace('.', "/"))?;
    Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

impl Run {
    fn emit(&mut self, event_type: &str, mut event: Value) {
        event["type"] = event_type.into();
        event["runId"] = self.id.as_str().into();
        event["ts"] = "2026-06-01T00:00:00+00:00".into();
        self.lines.push(event.to_string());
    }

    fn step(&mut self, step: &Node) -> &'static str {
        let (id, started) = (text(step, &["id"]), Instant::now());
        let timeout =
            Duration::from_millis(duration_ms(text(step, &["timeout"])).unwrap_or(30_000));
        let mut verdict = self.attempt(step);
        for attempt in (1..).take_while(|_| text(step, &["verifyMode"]) == "RETRY") {
            self.emit(
                "step-attempt",
                json!({"stepId": id, "attempt": attempt, "outcome": verdict}),
            );
            if verdict == "PASS" {
                break;
            } else if started.elapsed() >= timeout {
                verdict = "INCONCLUSIVE";
                break;
            }
            std::thread::sleep(Duration::from_millis(200));
            verdict = self.attempt(step);
        }
        let took = started.elapsed().as_millis() as u64;
        self.emit("step-completed", json!({"stepId": id, "verdict": verdict, "durationMs": took}));
        verdict
    }

    fn attempt(&mut self, step: &Node) -> &'static str {
        let Ok((status, body)) = self.send(step) else { return "ENV_ERROR" };
        for (name, _, path) in step.get("capture").into_iter().flat_map(Node::entries) {
            self.variables.extend(select(&body, text(path, &[])).map(|value| (name.into(), value)));
        }
        let expected =
            |key| step.at(&["expect", key]).filter(|_| self.ignored.as_deref() != Some(key));
        let filled = |node: &Node| self.fill(text(node, &[]));
        let is_met = expected("status").map_or(status.starts_with('2'), |it| filled(it) == status)
            && expected("bodyContains").is_none_or(|part| body.contains(&filled(part)))
            && expected("json").into_iter().flat_map(Node::entries).all(|(path, _, value)| {
                select(&body, path)
                    .is_some_and(|found| value.get("exists").is_some() || found == filled(value))
            });
        if is_met { "PASS" } else { "FAIL" }
    }

    fn send(&self, step: &Node) -> std::io::Result<(String, String)> {
        let body =
            step.get("body").map(|body| self.fill_all(json!(body)).to_string()).unwrap_or_default();
        let (method, path) = (text(step, &["method"]), self.fill(text(step, &["path"])));
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        write!(stream, "{method} {path} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
        let mut reply = String::new();
        stream.read_to_string(&mut reply)?;
        let (head, body) = reply.split_once("\r\n\r\n").ok_or(std::io::ErrorKind::InvalidData)?;
        Ok((head.split(' ').nth(1).unwrap_or_default().to_owned(), body.to_owned()))
    }

    fn fill_all(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.fill(&text).into(),
            Value::Object(members) => {
                members.into_iter().map(|(key, it)| (key, self.fill_all(it))).collect()
            }
            other => other,
        }
    }

    /// In one pass.
    fn fill(&self, text: &str) -> String {
        let (mut filled, mut done) = (String::new(), 0);
        for (at, name) in braced_names(text) {
            filled = filled + &text[done..at] + self.variables.get(name).map_or("", |it| it);
            done = at + name.len() + 2;
        }
        filled + &text[done..]
    }
}
