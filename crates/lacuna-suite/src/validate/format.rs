//! What a text must look like, and the files that it may name.

use serde_json_path::JsonPath;

use super::place::Place;
use super::{Checker, Code, Site, Stage};
use crate::catalogue::Format;
use crate::refusals::{is_duration, reserved_prefix};
use crate::template::{is_name_character, is_placeholder_name};
use crate::{path_from, ports};
use lacuna_yaml::is_digits;

impl<'a> Checker<'a> {
    pub(super) fn format(&mut self, place: &Place<'_, 'a>, format: Format, text: &'a str) {
        if let Some((stage, rule)) = broken_rule(format, text) {
            let message = || format!("{} must {rule}", place.label());
            self.out.report(Code::InvalidValue, place, message).stage(stage);
            return;
        }
        match format {
            Format::Secret => _ = self.secret_references(place, text),
            Format::PeerCertificate => self.require_mtls_listener(place),
            Format::LocalFile => self.local_file(place, text),
            // Anything else may be a folder.
            Format::Project if text.ends_with("proj") => _ = self.existing_file(place, text),
            _ => {}
        }
    }

    pub(super) fn key_format(&mut self, member: &Place<'_, 'a>, format: Format, key: &str) {
        if let Some((stage, rule)) = broken_rule(format, key) {
            let message = || format!("the key {} must {rule}", member.label());
            self.out.report(Code::InvalidValue, member, message).at_key(member).stage(stage);
        }
    }

    fn local_file(&mut self, place: &Place<'_, 'a>, name: &str) {
        let Some(Site { db, file }) = self.site else { return };
        if path_from(db, file, name).starts_with(path_from(db, file, ".")) {
            self.existing_file(place, name);
        } else {
            let message = || format!("{} must be inside the suite's folder", place.label());
            self.out.report(Code::InvalidValue, place, message).stage(Stage::Pipeline);
        }
    }

    /// The message leaves the path out: a key pasted in its place would be shown.
    pub(super) fn existing_file(&mut self, place: &Place<'_, 'a>, name: &str) -> bool {
        let Some(Site { db, file }) = self.site else { return false };
        let exists = db.is_file(&path_from(db, file, name));
        if !exists {
            let message = || format!("{} names a file that does not exist", place.label());
            let hint = || "the path starts from the suite's folder".to_owned();
            self.out.report(Code::MissingFile, place, message).about(name).hint(hint);
        }
        exists
    }
}

/// The rule that `text` breaks, to follow "must".
fn broken_rule(format: Format, text: &str) -> Option<(Stage, &'static str)> {
    use Stage::*;
    let is_name_with = |extra: char| {
        text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && text.chars().all(|c| is_name_character(c) || c == extra)
    };
    let is_reference = |opening| {
        let inside = text.strip_prefix(opening).and_then(|rest| rest.strip_suffix('}'));
        inside.is_some_and(|inside: &str| !inside.is_empty() && !inside.contains('}'))
    };
    Some(match format {
        Format::StepId if !is_name_with('-') => {
            (Schema, "start with a letter or '_', and have only letters, digits, '_' and '-'")
        }
        Format::EnvName if !is_name_with('.') => {
            (Schema, "start with a letter or '_', and have only letters, digits, '_' and '.'")
        }
        Format::Duration if !is_duration(text) => {
            (Parse, "be a whole number, bare or followed by ms, s or m")
        }
        Format::VariableName if reserved_prefix(text).is_some() => {
            (Parse, "not start with a prefix that the runner reserves")
        }
        Format::JsonPath if !text.starts_with('$') => (Schema, "be a JSONPath, starting with '$'"),
        Format::JsonPath if !is_json_path(text) => (Pipeline, "be a valid JSONPath"),
        Format::UrlPath if !text.starts_with('/') || text.starts_with("//") => {
            (Pipeline, "start with exactly one '/'")
        }
        Format::UrlPath if text.contains(|c: char| c == '\\' || c.is_control()) => {
            (Pipeline, "have no backslash or control character")
        }
        Format::PathSegment if !is_path_segment(text) => (Pipeline, "be one segment of a URL path"),
        Format::Undotted if text.contains('.') => (Pipeline, "be a top-level name, without dots"),
        Format::PeerCertificate if !is_sha256(text) => (Schema, "be 64 hexadecimal digits"),
        Format::PortOrName
            if is_digits(text.trim_start_matches('-')) && ports::parse(text).is_none() =>
        {
            (Schema, "be a name, or a port from 1 to 65535")
        }
        Format::Secret if !is_reference("${secret:") => {
            (Schema, "be exactly one reference, such as ${secret:env/NAME}")
        }
        Format::EnvSecret if !is_reference("${secret:env/") => {
            (Schema, "be exactly one reference of the form ${secret:env/NAME}")
        }
        Format::ContainerPath if !text.starts_with('/') => (Schema, "be an absolute path"),
        _ => return None,
    })
}

pub(super) fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_path_segment(text: &str) -> bool {
    // A secret reference has a slash of its own.
    let literal = text.split("${secret:").enumerate().map(|(index, part)| match index {
        0 => part,
        _ => part.split_once('}').map_or(part, |(_, after)| after),
    });
    let breaks_out = |c: char| "/\\?#".contains(c) || c.is_whitespace() || c.is_control();
    !matches!(text, "." | "..") && !literal.into_iter().any(|part| part.contains(breaks_out))
}

fn is_json_path(text: &str) -> bool {
    // The parser recurses and backtracks, so its time doubles with each level.
    const MAX_NESTING: usize = 8;
    let mut depth = 0_usize;
    let too_deep = |byte| {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING
    };
    text.strip_prefix("$.").is_some_and(|names| names.split('.').all(is_placeholder_name))
        || (text.len() <= 1024 && !text.bytes().any(too_deep) && JsonPath::parse(text).is_ok())
}
