//! Findings as diagnostics, sent for the files in which they changed.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use gen_lsp_types::{
    Code, Diagnostic, DiagnosticSeverity, MessageType, PublishDiagnosticsParams, ShowMessageParams,
};
use lacuna_check::Entry;
use lacuna_db::{Severity, paths, text};
use lacuna_host::{Error, Project, Workspace};
use lsp_server::Notification;

use super::Client;
use super::convert::{Encoding, Lines};

#[derive(Clone, Default, PartialEq)]
pub(super) struct Snapshot {
    files: BTreeMap<Utf8PathBuf, Vec<Diagnostic>>,
    problem: Option<Error>,
}

impl Snapshot {
    pub(super) fn of(project: &Result<Project, Error>, encoding: Encoding) -> Self {
        let checked = project
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|project| Ok((project, project.check()?)));
        let (project, report) = match checked {
            Ok(checked) => checked,
            Err(error) => return Self { problem: Some(error), ..Self::default() },
        };
        let mut by_path: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
        report
            .entries
            .iter()
            .for_each(|entry| by_path.entry(&entry.finding.path).or_default().push(entry));
        let files = by_path.into_iter().map(|(path, entries)| {
            let lines = Lines::new(project.db(), entries[0].finding.file, encoding);
            (
                paths::resolve(&project.inputs().root, path),
                entries.iter().map(|entry| diagnostic(&lines, entry)).collect(),
            )
        });
        Self { files: files.collect(), problem: project.rejected_edit().cloned() }
    }
}

pub(super) fn diagnostic(
    lines: &Lines<'_>,
    Entry { finding, severity, baselined }: &Entry,
) -> Diagnostic {
    Diagnostic {
        range: lines.rest_of_line(finding.position),
        severity: Some(match severity {
            _ if *baselined => DiagnosticSeverity::Hint,
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        code: Some(Code::String(finding.kind.name.to_owned())),
        code_description: None,
        source: Some("lacuna".to_owned()),
        message: text::printable(&format!("{} {}", finding.message, finding.remedy))
            .into_owned()
            .into(),
        tags: None,
        related_information: None,
        data: Some(serde_json::json!({"id": finding.id})),
    }
}

pub(super) struct Publisher {
    client: Client,
    sent: Snapshot,
}

impl Publisher {
    pub(super) fn new(client: Client) -> Self {
        Self { client, sent: Snapshot::default() }
    }

    pub(super) fn publish(&mut self, snapshot: &Snapshot) {
        let changed = snapshot
            .files
            .iter()
            .filter(|&(path, diagnostics)| self.sent.files.get(path) != Some(diagnostics));
        let vanished = self.sent.files.keys().filter(|path| !snapshot.files.contains_key(*path));
        for (path, diagnostics) in changed
            .map(|(path, diagnostics)| (path, diagnostics.clone()))
            .chain(vanished.map(|path| (path, Vec::new())))
        {
            let params =
                PublishDiagnosticsParams { uri: self.client.uri(path), version: None, diagnostics };
            self.client
                .send(Notification::new("textDocument/publishDiagnostics".to_owned(), params));
        }
        if let Some(problem) =
            snapshot.problem.as_ref().filter(|_| snapshot.problem != self.sent.problem)
        {
            let message = format!("lacuna: {}", text::printable(&problem.to_string()));
            self.client.send(Notification::new(
                "window/showMessage".to_owned(),
                ShowMessageParams { kind: MessageType::Error, message },
            ));
        }
        self.sent = snapshot.clone();
    }
}
