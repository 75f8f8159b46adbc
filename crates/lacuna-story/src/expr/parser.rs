//! From tokens to a tree, by precedence climbing.

use super::lexer::{Token, tokens};
use super::{Fault, Result, unreadable};
use crate::Value;

/// Bounds the tree's height, and with it every recursion over the tree.
const MAX_DEPTH: usize = 128;
const COMPARISON: u8 = 3;
/// The last four work only in views.
#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "len", "trim", "upper", "lower", "split", "join", "hasPrefix", "hasSuffix", "now", "int",
    "float", "string", "abs", "round", "type", "get", "keys", "min", "max",
    "available", "blocked", "blocked_reason", "intent_status",
];

pub enum Expr<'a> {
    Literal(Value),
    Name(&'a str),
    List(Vec<Self>),
    /// A value and the lookups after it. A `?.` that meets nil skips the rest.
    Path(Box<Self>, Vec<Step<'a>>),
    Unary(&'a str, Box<Self>),
    /// Operators applied from the left. Flat, so that a long `a || b || …` is not deep.
    Binary(Box<Self>, Vec<(Operator<'a>, Self)>),
    /// Without its second part, it gives the condition.
    Conditional(Box<(Self, Option<Self>, Self)>),
    Call(&'a str, Vec<Self>),
}

pub enum Step<'a> {
    /// The `?` of `?.`.
    StopAtNil,
    Field(&'a str),
    Index(Expr<'a>),
    Slice(Option<Expr<'a>>, Option<Expr<'a>>),
}

#[derive(Clone, Copy)]
pub struct Operator<'a> {
    pub name: &'a str,
    /// As in `not in`.
    pub negated: bool,
    /// The second `<` of `a < b < c`, which compares `b`.
    pub chained: bool,
}

pub(super) fn parse(source: &str) -> Result<Expr<'_>> {
    let mut parser = Parser { tokens: tokens(source)?, at: 0, depth: 0 };
    let tree = parser.expression()?;
    if parser.at < parser.tokens.len() { Err(parser.unexpected()) } else { Ok(tree) }
}

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "or" | "||" => 1,
        "and" | "&&" => 2,
        "==" | "!=" | "<" | ">" | "<=" | ">=" => COMPARISON,
        "in" | "matches" | "contains" | "startsWith" | "endsWith" => COMPARISON,
        ".." => 4,
        "+" | "-" => 5,
        "*" | "/" | "%" => 7,
        "**" | "^" => 9,
        "??" => 10,
        _ => return None,
    })
}

fn prefix_precedence(operator: &str) -> Option<u8> {
    match operator {
        "!" | "not" => Some(6),
        "-" | "+" => Some(8),
        _ => None,
    }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn expression(&mut self) -> Result<Expr<'a>> {
        let depth = self.descend()?;
        let tree = self.conditional()?;
        self.depth = depth;
        Ok(tree)
    }

    fn conditional(&mut self) -> Result<Expr<'a>> {
        let mut tree = self.binary(0)?;
        while self.eat("|") {
            self.descend()?;
            let name = self.word()?;
            if self.peek() != "(" {
                return Err(unreadable(format_args!("the filter `{name}` works only in views")));
            }
            tree = self.call(name, vec![tree])?;
        }
        if !self.eat("?") {
            return Ok(tree);
        }
        let then = self.expression_unless(":")?;
        self.expect(":")?;
        Ok(Expr::Conditional(Box::new((tree, then, self.expression()?))))
    }

    fn binary(&mut self, weakest: u8) -> Result<Expr<'a>> {
        let first = self.unary()?;
        let mut rest: Vec<(Operator, Expr)> = Vec::new();
        loop {
            let negated = self.peek() == "not";
            let name = self.text_at(self.at + usize::from(negated));
            let Some(level) = precedence(name).filter(|&level| level >= weakest) else { break };
            if negated && level != COMPARISON {
                return Err(self.unexpected());
            }
            self.at += 1 + usize::from(negated);
            let orders = |name| matches!(name, "<" | ">" | "<=" | ">=");
            let chained = orders(name) && rest.last().is_some_and(|(last, _)| orders(last.name));
            let right = self.operand(if matches!(name, "**" | "^") { level } else { level + 1 })?;
            rest.push((Operator { name, negated, chained }, right));
        }
        Ok(if rest.is_empty() { first } else { Expr::Binary(Box::new(first), rest) })
    }

    fn operand(&mut self, weakest: u8) -> Result<Expr<'a>> {
        let depth = self.descend()?;
        let tree = self.binary(weakest)?;
        self.depth = depth;
        Ok(tree)
    }

    fn unary(&mut self) -> Result<Expr<'a>> {
        let operator = self.peek();
        if let Some(level) = prefix_precedence(operator) {
            self.at += 1;
            return Ok(Expr::Unary(operator, Box::new(self.operand(level)?)));
        }
        let base = self.atom()?;
        let steps = self.steps()?;
        Ok(if steps.is_empty() { base } else { Expr::Path(Box::new(base), steps) })
    }

    fn atom(&mut self) -> Result<Expr<'a>> {
        let token = self.tokens.get(self.at).cloned().ok_or_else(|| self.unexpected())?;
        self.at += 1;
        Ok(match token {
            Token::Literal(value) => Expr::Literal(value),
            Token::Word("nil") => Expr::Literal(Value::Null),
            Token::Word(word @ ("true" | "false")) => Expr::Literal(Value::Bool(word == "true")),
            Token::Word("let") => return Err(unreadable("kitsoki allows no `let`")),
            Token::Word("if") => self.if_else()?,
            Token::Word(name) if self.peek() == "(" => self.call(name, Vec::new())?,
            Token::Word(name) => Expr::Name(name),
            Token::Symbol("(") => self.closed_by(")")?,
            Token::Symbol("[") => Expr::List(self.items("]")?),
            Token::Symbol("{") => return Err(unreadable("kitsoki allows no map literal")),
            Token::Symbol(".") => {
                // `.name` is short for `item.name`, so its dot is read again as a step.
                self.at -= usize::from(matches!(self.tokens.get(self.at), Some(Token::Word(_))));
                Expr::Name("item")
            }
            Token::Symbol(symbol) => return Err(unreadable(format_args!("unexpected `{symbol}`"))),
        })
    }

    fn if_else(&mut self) -> Result<Expr<'a>> {
        let condition = self.closed_by("{")?;
        let then = self.closed_by("}")?;
        self.expect("else")?;
        let otherwise = if self.eat("{") { self.closed_by("}")? } else { self.expression()? };
        Ok(Expr::Conditional(Box::new((condition, Some(then), otherwise))))
    }

    fn steps(&mut self) -> Result<Vec<Step<'a>>> {
        let mut steps = Vec::new();
        loop {
            let optional = self.eat("?.");
            steps.extend(optional.then_some(Step::StopAtNil));
            if self.eat("[") {
                steps.push(self.subscript()?);
            } else if optional || self.eat(".") {
                steps.push(Step::Field(self.word()?));
            } else {
                return Ok(steps);
            }
        }
    }

    fn subscript(&mut self) -> Result<Step<'a>> {
        let step = match self.expression_unless(":")? {
            Some(index) if self.peek() != ":" => Step::Index(index),
            from => {
                self.expect(":")?;
                Step::Slice(from, self.expression_unless("]")?)
            }
        };
        self.expect("]").map(|()| step)
    }

    fn call(&mut self, name: &'a str, mut arguments: Vec<Expr<'a>>) -> Result<Expr<'a>> {
        if !FUNCTIONS.contains(&name) {
            return Err(unreadable(format_args!("kitsoki allows no function `{name}`")));
        }
        self.expect("(")?;
        arguments.extend(self.items(")")?);
        Ok(Expr::Call(name, arguments))
    }

    fn items(&mut self, end: &str) -> Result<Vec<Expr<'a>>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(self.expression()?);
            if self.peek() != end {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    fn closed_by(&mut self, end: &str) -> Result<Expr<'a>> {
        let tree = self.expression()?;
        self.expect(end).map(|()| tree)
    }

    fn expression_unless(&mut self, next: &str) -> Result<Option<Expr<'a>>> {
        (self.peek() != next).then(|| self.expression()).transpose()
    }

    /// Gives the depth to go back to.
    fn descend(&mut self) -> Result<usize> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::unsupported(format!("the expression nests over {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        Ok(self.depth - 1)
    }

    fn word(&mut self) -> Result<&'a str> {
        let Some(&Token::Word(word)) = self.tokens.get(self.at) else {
            return Err(self.unexpected());
        };
        self.at += 1;
        Ok(word)
    }

    /// Empty for a literal, and at the end.
    fn text_at(&self, at: usize) -> &'a str {
        match self.tokens.get(at) {
            Some(Token::Word(text)) => text,
            Some(Token::Symbol(text)) => text,
            _ => "",
        }
    }

    fn peek(&self) -> &'a str {
        self.text_at(self.at)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Fault {
        match self.tokens.get(self.at) {
            None => unreadable("it ends too soon"),
            Some(Token::Literal(_)) => unreadable("unexpected literal"),
            Some(_) => unreadable(format_args!("unexpected `{}`", self.peek())),
        }
    }
}
