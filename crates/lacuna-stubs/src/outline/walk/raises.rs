//! Gathers each raise's message, and makes a site of a candidate.

use std::ops::Range;

use lacuna_syntax::Pattern;
use lacuna_syntax::nodes::is_name_character;

use super::Walk;
use crate::dialect::Dialect;
use crate::dialect::role::{Context, Sign};
use crate::intent::Notes;
use crate::outline::{Raise, Site, What, excerpt};
use crate::wording::{Message, NAMES_A_STUB, Wording};

/// No more is searched, since a file may have a raise on every line.
const REACH: usize = 2000;

static ASSIGNED: Pattern = Pattern::new(r"^(?:\w+[ \t]+){0,2}(\w+)[ \t]*(?::[\w \t]*)?=[^=]");

impl Walk<'_> {
    /// What the statement before a raise puts in a variable for it.
    pub(super) fn message_before(&self, raise: Range<usize>) -> Message {
        let mut message = Message::default();
        let mut before = self.open.iter().rev().take(3).map(|open| open.previous.clone());
        if let Some(statement) = before.find(|it| !it.is_empty() && it.end <= raise.start)
            && feeds(&self.source[statement.clone()], self.head(raise))
        {
            let first = self.literals.partition_point(|it| it.start < statement.start);
            let own = self.literals[first..].iter().take_while(|it| it.end <= statement.end);
            own.for_each(|it| message.push(self.source, it.clone()));
        }
        message
    }

    pub(super) fn close_raise(
        &mut self,
        dialect: &Dialect,
        span: Range<usize>,
        marker: &'static str,
        sign: Sign,
        at: Context,
    ) {
        let mut message = self.messages.pop().unwrap_or_default();
        let text = self.head(span.clone());
        if let Some(opener) = dialect.heredoc
            && let Some(body) = heredoc(opener, self.source, text, span.end)
        {
            message.push(self.source, body);
        }
        let Some(wording) = wording(&message, sign) else { return };
        let scope = self.scope().clone();
        self.surroundings.raise(scope.at, Notes::of_raise(text));
        let raise = Raise {
            wording,
            intent: None,
            guarded: at.conditional || scope.after_branch,
            in_test: at.in_test,
            is_abstract: scope.is_abstract,
            method: scope.method.filter(|_| sign != Sign::Todo),
        };
        self.mark_idle(scope.method);
        let place = self.place(&scope);
        self.outline
            .sites
            .push(Site { place, ..Site::new(span, What::Raise(raise), scope.label, marker) });
    }

    /// Recovery from a syntax error may leave a raise in pieces, which must not hide it.
    pub(super) fn find_loose_raises(&mut self, dialect: &Dialect) {
        self.understood.sort_by_key(|span| span.start);
        let (mut understood, mut understood_to) = (self.understood.iter().peekable(), 0);
        for (start, text) in dialect.loose_raise.find(self.source) {
            while let Some(span) = understood.next_if(|span| span.start <= start) {
                understood_to = span.end.max(understood_to);
            }
            let mut message = Message::default();
            let quote = text.find(['"', '\'', '`']).unwrap_or(text.len());
            message.push(text, quote..text.len());
            let sign = match &text[..quote] {
                head if head.starts_with("todo") => Sign::Todo,
                head if NAMES_A_STUB.is_in(head) => Sign::Type,
                _ => Sign::Phrase,
            };
            if let Some(wording) = wording(&message, sign).filter(|_| start >= understood_to) {
                let (intent, guarded, in_test, is_abstract) = Default::default();
                let what = What::Raise(Raise {
                    wording,
                    intent,
                    guarded,
                    in_test,
                    is_abstract,
                    method: None,
                });
                let marker = excerpt(text.split(['(', ',']).next().unwrap_or(text));
                let site =
                    Site::new(start..start + text.len(), what, "unparsed code".into(), marker);
                self.outline.sites.push(site);
            }
        }
    }
}

/// `None` if the raise is no candidate.
fn wording(message: &Message, sign: Sign) -> Option<Wording> {
    match sign {
        Sign::Todo => Some(Wording::Unfinished),
        Sign::Phrase if !message.has_stub_phrase() => None,
        Sign::Phrase | Sign::Type => Some(message.wording()),
    }
}

/// Whether `statement` sets a variable that `raise` uses, as in `text = "…"; raise Error(text)`.
fn feeds(statement: &str, raise: &str) -> bool {
    let mut words = raise.split(|it| !is_name_character(it));
    statement.len() <= REACH
        && ASSIGNED.find(statement).next().is_some_and(|(_, name)| words.any(|it| it == name))
}

/// The body of a heredoc that `raise`, which ends at `end`, opens.
fn heredoc(opener: &Pattern, source: &str, raise: &str, end: usize) -> Option<Range<usize>> {
    let (_, terminator) = opener.find(raise).next()?;
    let mut lines = source[end..source.floor_char_boundary(end + REACH)].split_inclusive('\n');
    let start = end + lines.next()?.len();
    let length: usize = lines.take_while(|it| it.trim() != terminator).map(str::len).sum();
    Some(start..start + length)
}
