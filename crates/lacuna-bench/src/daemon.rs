//! Whether waiting clients slow the daemon's updates.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::Tools;
use crate::cold::{self, Cold};
use crate::incremental::{Restored, Stopped, WATCHED_WRITES, edited, timed};

pub(crate) const PARKED: usize = 200;

/// The times from saving a suite to a poll's whole answer: alone, and beside other clients.
pub(crate) fn polls(tools: &Tools, base: &Cold, suite: &Path) -> Result<[Vec<f64>; 2]> {
    let suite = Restored::new(suite)?;
    let mut daemon =
        Stopped(cold::lacuna(tools, &base.workload, &["serve"]).stdout(Stdio::piped()).spawn()?);
    let line = BufReader::new(daemon.0.stdout.take().context("no stdout")?)
        .lines()
        .next()
        .context("no address")??;
    let address: Value = serde_json::from_str(&line)?;
    let host = address["url"].as_str().context("no url")?.trim_start_matches("http://");
    let token = address["token"].as_str().context("no token")?;
    let poll = |since: &str| -> Result<TcpStream> {
        let mut stream = TcpStream::connect(host)?;
        let headers =
            format!("Host: {host}\r\nAuthorization: Bearer {token}\r\nConnection: close\r\n");
        stream.write_all(
            format!("GET /v1/findings?since={since}&wait=60 HTTP/1.1\r\n{headers}\r\n").as_bytes(),
        )?;
        Ok(stream)
    };

    let mut revision = revision_in(&answer(poll("")?)?)?;
    let mut samples = [Vec::new(), Vec::new()];
    for number in 0..2 * WATCHED_WRITES {
        let is_crowded = number % 2 == 1;
        // None of them ever reads, and the last has sent half a request.
        let mut others = (0..PARKED)
            .filter(|_| is_crowded)
            .map(|_| poll(&revision))
            .collect::<Result<Vec<_>>>()?;
        if is_crowded {
            others.push_mut(TcpStream::connect(host)?).write_all(b"GET /v1/find")?;
        }
        let (own, mut text) = (poll(&revision)?, String::new());
        std::thread::sleep(Duration::from_millis(100));
        samples[usize::from(is_crowded)].push(timed(|| {
            suite.append(&edited("", number))?;
            text = answer(own)?;
            Ok(())
        })?);
        revision = revision_in(&text)?;
    }
    Ok(samples)
}

fn answer(mut stream: TcpStream) -> Result<String> {
    let mut text = String::new();
    stream.read_to_string(&mut text)?;
    Ok(text)
}

fn revision_in(answer: &str) -> Result<String> {
    let body: Value = serde_json::from_str(answer.split_once("\r\n\r\n").context("no body")?.1)?;
    Ok(body["revision"].as_str().context("no revision")?.to_owned())
}
