//! A small HTTP server on this machine, and a shop that runs on it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::{Case, Ran};

#[derive(Clone)]
pub(crate) struct Request {
    /// The request line and the headers.
    pub(crate) head: String,
    pub(crate) body: String,
}

pub(crate) struct Server {
    pub(crate) port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// A whole HTTP reply. `status` may be followed by header lines.
pub(crate) fn reply(status: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

impl Server {
    /// `answer` also gets how many requests came before.
    pub(crate) fn start(
        answer: impl Fn(&Request, usize) -> String + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let (requests, answer) = (server.requests.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (requests, answer) = (requests.clone(), answer.clone());
                std::thread::spawn(move || {
                    let request = read(&stream);
                    let before = {
                        let mut requests = requests.lock().unwrap();
                        requests.push(request.clone());
                        requests.len() - 1
                    };
                    _ = stream.write_all(answer(&request, before).as_bytes());
                });
            }
        });
        server
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Takes an order of a whole quantity from 1 to `most`.
    pub(crate) fn shop(most: i64) -> Self {
        Self::start(move |request, _| {
            let quantity =
                serde_json::from_str::<Value>(&request.body).unwrap_or_default()["quantity"]
                    .as_i64();
            match (request.head.split(' ').nth(1).unwrap(), quantity) {
                ("/orders", Some(quantity)) if (1..=most).contains(&quantity) => {
                    reply("201 Created", json!({"id": "A1", "total": 5 * quantity}))
                }
                ("/orders", _) => reply("422 No", json!({"error": "quantity is out of range"})),
                ("/orders/A1" | "/health", _) => reply("200 OK", json!({"state": "ok"})),
                _ => reply("404 No", ""),
            }
        })
    }

    /// The command of `examples/http_runner.rs` against this server.
    pub(crate) fn runner(&self) -> String {
        let path =
            Path::new(env!("CARGO_BIN_EXE_lacuna")).with_file_name("examples").join("http_runner");
        let path = path.with_extension(std::env::consts::EXE_EXTENSION);
        assert!(
            path.exists(),
            "`cargo test` builds the runner, and `cargo test --test cli` does not"
        );
        format!("'{}' {} {{suite}} {{events}}", path.display(), self.port)
    }

    /// Runs `suites/NAME.e2e.yaml` as CI would, and keeps its events in `history`.
    pub(crate) fn run_into_history(&self, case: &Case, name: &str) -> Ran {
        let history = case.path("history");
        std::fs::create_dir_all(&history).unwrap();
        let events = history.join(format!("{:03}.jsonl", history.read_dir().unwrap().count()));
        let mut command = std::process::Command::new(self.runner().split('\'').nth(1).unwrap());
        command
            .arg(self.port.to_string())
            .arg(case.path(&format!("suites/{name}.e2e.yaml")))
            .arg(events);
        command.output().unwrap().into()
    }
}

fn read(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap_or(0) > 2 {}
    let lower = head.to_lowercase();
    let length = lower.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    _ = reader.take(length.unwrap_or(0)).read_to_string(&mut body);
    Request { head, body }
}

/// A suite for the shop. `steps` are the insides of flow mappings.
pub(crate) fn shop_suite(name: &str, tags: &str, steps: &[&str]) -> String {
    let step = |step| format!("  - {{type: http.rest, target: api, {step}}}\n");
    format!(
        "metadata: {{name: {name}, tags: [{tags}]}}\n\
         environment: {{services: {{api: {{image: 'shop:1'}}}}}}\nsteps:\n{}",
        steps.iter().map(step).collect::<String>()
    )
}

pub(crate) const ORDER: &str = "id: order, method: POST, path: /orders, body: {quantity: 2}, \
    expect: {status: 201, json: {$.total: 10}}";
