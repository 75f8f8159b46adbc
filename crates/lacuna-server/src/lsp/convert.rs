//! Between lacuna's paths and positions and the protocol's.

use camino::{Utf8Path, Utf8PathBuf};
use gen_lsp_types::{self as lsp, Uri};
use lacuna_db::{Db, File, LineIndex, Position};
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// What the protocol's columns count.
#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    /// The editor's first choice. UTF-16 is what an editor that offers none must speak.
    pub(super) fn negotiate(offered: &Value) -> Self {
        let known = |name: &Value| {
            [Self::Utf8, Self::Utf16, Self::Utf32]
                .into_iter()
                .find(|encoding| name == encoding.name())
        };
        offered.as_array().into_iter().flatten().find_map(known).unwrap_or(Self::Utf16)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    fn width(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}

pub(super) struct Lines<'a> {
    index: LineIndex<'a>,
    encoding: Encoding,
}

impl<'a> Lines<'a> {
    pub(super) fn new(db: &'a dyn Db, file: Option<File>, encoding: Encoding) -> Self {
        let text =
            file.and_then(|file| file.content(db).as_ref().ok()).map_or("", |source| &source.text);
        Self { index: LineIndex::new(text), encoding }
    }

    pub(super) fn line(&self, number: u32) -> &'a str {
        self.index.line(number).unwrap_or_default()
    }

    pub(super) fn outgoing(&self, Position { line, column }: Position) -> lsp::Position {
        let before = self.line(line).chars().take(column.saturating_sub(1) as usize);
        lsp::Position {
            line: line.saturating_sub(1),
            character: before.map(|character| self.encoding.width(character)).sum(),
        }
    }

    pub(super) fn incoming(&self, position: lsp::Position) -> Position {
        let (line, mut units) = (position.line.saturating_add(1), 0);
        let before = self.line(line).chars().take_while(|&character| {
            units += self.encoding.width(character);
            units <= position.character
        });
        Position { line, column: before.count() as u32 + 1 }
    }

    pub(super) fn range(&self, start: Position, end: Position) -> lsp::Range {
        lsp::Range { start: self.outgoing(start), end: self.outgoing(end) }
    }

    pub(super) fn rest_of_line(&self, start: Position) -> lsp::Range {
        let column = self.line(start.line).trim_end().chars().count() as u32 + 1;
        self.range(start, Position { column: column.max(start.column), ..start })
    }
}

/// `None` unless it is a local file.
pub(super) fn path_of(uri: &str) -> Option<Utf8PathBuf> {
    let path = ["file://localhost/", "file:///", "file:/"]
        .iter()
        .find_map(|prefix| uri.strip_prefix(prefix))?;
    let path = percent_decode_str(path).decode_utf8().ok().filter(|path| !path.starts_with('/'))?;
    Some(if cfg!(windows) { path.into_owned().into() } else { format!("/{path}").into() })
}

pub(super) fn uri_of(path: &Utf8Path) -> Uri {
    let path = if cfg!(windows) {
        format!("/{}", path.as_str().replace('\\', "/"))
    } else {
        path.to_string()
    };
    Uri(format!("file://{}", lacuna_render::check::uri_path(&path)))
}
