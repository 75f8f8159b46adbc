//! The statements and conditions of a script that coverage counts.

use rustc_hash::FxHashMap;
use starlark::syntax::{AstModule, Dialect};
use starlark_syntax::codemap::{CodeMap, Pos, Span};
use starlark_syntax::syntax::ast::{AstStmt, Stmt};
use starlark_syntax::syntax::module::AstModuleFields;

use super::syntax;

/// Both in the order of the source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sites {
    /// The first statement on each line, other than `def`, `load` and `elif`.
    pub statements: Vec<Site>,
    /// The condition of each `if` and `elif`.
    pub conditions: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// `assign`, `expr`, `return`, `if`, `for` or `branch`.
    pub kind: &'static str,
    /// The innermost `def`.
    pub function: Option<String>,
}

/// Parses a script without running it. The error starts with a line and column, if it has them.
pub fn sites(text: &str) -> Result<Sites, String> {
    // starlark-go parses control flow at the top level, and refuses it only when it runs.
    let dialect = Dialect { enable_top_level_stmt: true, ..syntax::dialect() };
    syntax::on_large_stack(|| Ok(SiteIndex::new(&syntax::parse(text, &dialect)?).sites))?
}

/// The sites, and which belongs to the statement at each offset.
#[derive(Default)]
pub(super) struct SiteIndex {
    pub(super) sites: Sites,
    pub(super) statement_at: FxHashMap<Pos, usize>,
    pub(super) condition_at: FxHashMap<Pos, usize>,
}

impl SiteIndex {
    pub(super) fn new(tree: &AstModule) -> Self {
        let mut index = Self::default();
        index.visit(tree.codemap(), tree.statement(), None);
        index
    }

    fn visit(&mut self, map: &CodeMap, statement: &AstStmt, function: Option<&str>) {
        let start = statement.span.begin();
        let site = |at: Pos, kind| {
            let at = map.resolve_span(Span::new(at, at)).begin;
            let function = function.map(str::to_owned);
            Site { line: at.line as u32 + 1, column: at.column as u32 + 1, kind, function }
        };
        let kind = match &statement.node {
            Stmt::Def(def) => return self.visit(map, &def.body, Some(&def.name.ident)),
            Stmt::Statements(_) | Stmt::Load(_) => None,
            Stmt::Assign(_) | Stmt::AssignModify(..) => Some("assign"),
            Stmt::Expression(_) => Some("expr"),
            Stmt::Return(_) => Some("return"),
            Stmt::For(_) => Some("for"),
            Stmt::Break | Stmt::Continue | Stmt::Pass => Some("branch"),
            Stmt::If(..) | Stmt::IfElse(..) => {
                // The condition's own span leaves out a parenthesis around it.
                let text = map.source_span(statement.span);
                let is_elif = text.starts_with("elif");
                let condition = text[if is_elif { 4 } else { 2 }..]
                    .trim_start_matches(|char: char| char.is_whitespace() || char == '\\');
                self.condition_at.insert(start, self.sites.conditions.len());
                self.sites
                    .conditions
                    .push(site(start + (text.len() - condition.len()) as u32, "if"));
                (!is_elif).then_some("if")
            }
        };
        let last_line = self.sites.statements.last().map(|last| last.line);
        if let Some(kind) = kind
            && last_line != Some(map.find_line(start) as u32 + 1)
        {
            self.statement_at.insert(start, self.sites.statements.len());
            self.sites.statements.push(site(start, kind));
        }
        statement.visit_stmt(|child| self.visit(map, child, function));
    }
}
