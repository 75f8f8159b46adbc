//! Prints a script again with calls to the hooks in it, and every expression in parentheses.

use starlark_syntax::codemap::CodeMap;
use starlark_syntax::syntax::ast::{
    Argument, AssignOp, AssignTarget, AstArgument, AstAssignTarget, AstExpr, AstLiteral,
    AstParameter, AstStmt, BinOp, Clause, Expr, ForClause, Parameter, Stmt,
};
use starlark_syntax::syntax::module::AstModuleFields;

use super::sites::{SiteIndex, Sites};
use super::syntax;

/// Starts the name of every hook.
const RESERVED: &str = "lacuna__";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Program {
    pub(super) source: String,
    pub(super) sites: Sites,
    /// The names bound at the top level.
    pub(super) globals: Vec<String>,
}

pub(super) fn instrument(text: &str) -> Result<Program, String> {
    if text.contains(RESERVED) {
        return Err(format!("names that start with `{RESERVED}` are reserved"));
    }
    let tree = syntax::parse(text, &syntax::dialect())?;
    let mut globals = Vec::new();
    collect_globals(tree.statement(), &mut globals)?;
    globals.sort();
    if let Some(pair) = globals.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(format!("the global `{}` is bound twice", pair[0]));
    }
    let printer = Printer { map: tree.codemap(), index: SiteIndex::new(&tree) };
    let mut source = String::new();
    printer.statement(tree.statement(), 0, &mut source);
    Ok(Program { source, sites: printer.index.sites, globals })
}

fn collect_globals(statement: &AstStmt, names: &mut Vec<String>) -> Result<(), String> {
    let target = match &statement.node {
        Stmt::Statements(all) => return all.iter().try_for_each(|one| collect_globals(one, names)),
        Stmt::Load(_) => return Err("`load` is not supported".to_owned()),
        Stmt::Assign(assign) => &assign.lhs,
        Stmt::AssignModify(target, ..) => target,
        Stmt::Def(def) => {
            names.push(def.name.ident.clone());
            return Ok(());
        }
        _ => return Ok(()),
    };
    target.visit_lvalue(|name| names.push(name.ident.clone()));
    Ok(())
}

struct Printer<'a> {
    map: &'a CodeMap,
    index: SiteIndex,
}

impl Printer<'_> {
    fn statement(&self, statement: &AstStmt, depth: usize, out: &mut String) {
        if let Stmt::Statements(all) = &statement.node {
            return all.iter().for_each(|one| self.statement(one, depth, out));
        }
        let start = statement.span.begin();
        let mut line = |text: &str| out.extend([&" ".repeat(depth), text, "\n"]);
        if let Some(site) = self.index.statement_at.get(&start) {
            line(&format!("lacuna__statement({site})"));
        }
        let test = |condition| {
            let site = self.index.condition_at[&start];
            format!("if lacuna__condition({site}, {}):", self.expr(condition))
        };
        match &statement.node {
            Stmt::Statements(_) | Stmt::Load(_) => {}
            Stmt::Break => line("break"),
            Stmt::Continue => line("continue"),
            Stmt::Pass => line("pass"),
            Stmt::Return(value) => line(&format!("return {}", self.or_none(value.as_ref()))),
            Stmt::Expression(value) => line(&self.expr(value)),
            Stmt::Assign(assign) => {
                line(&format!("{} = {}", self.target(&assign.lhs), self.expr(&assign.rhs)));
            }
            Stmt::AssignModify(target, operator, value) => {
                line(&self.modification(target, *operator, value));
            }
            Stmt::If(condition, body) => {
                line(&test(condition));
                self.statement(body, depth + 1, out);
            }
            Stmt::IfElse(condition, bodies) => {
                line(&test(condition));
                self.statement(&bodies.0, depth + 1, out);
                out.extend([&" ".repeat(depth), "else:\n"]);
                self.statement(&bodies.1, depth + 1, out);
            }
            Stmt::For(each) => {
                line(&format!("for {} in {}:", self.target(&each.var), self.expr(&each.over)));
                self.statement(&each.body, depth + 1, out);
            }
            Stmt::Def(def) => {
                line(&format!("def {}({}):", def.name.ident, self.parameters(&def.params)));
                line(&format!(" lacuna__enter({})", start.get()));
                self.statement(&def.body, depth + 1, out);
            }
        }
    }

    fn modification(
        &self,
        target: &AstAssignTarget,
        operator: AssignOp,
        value: &AstExpr,
    ) -> String {
        let value = self.expr(value);
        let hook = match operator {
            AssignOp::Multiply => "lacuna__multiply",
            AssignOp::Percent => "lacuna__percent",
            AssignOp::LeftShift => "lacuna__shift",
            AssignOp::BitOr => {
                return format!("{} |= lacuna__weighed({value})", self.target(target));
            }
            _ => return format!("{}{operator}lacuna__made({value})", self.target(target)),
        };
        let AssignTarget::Index(parts) = &target.node else {
            return format!("{0} = {hook}({0}, {value})", self.target(target));
        };
        // Each part of the target is evaluated once.
        let (whole, key) = (self.expr(&parts.0), self.expr(&parts.1));
        let place = "lacuna__whole[lacuna__weighed(lacuna__key)]";
        format!("lacuna__whole = {whole}; lacuna__key = {key}; {place} = {hook}({place}, {value})")
    }

    fn target(&self, target: &AstAssignTarget) -> String {
        match &target.node {
            AssignTarget::Identifier(name) => name.ident.clone(),
            AssignTarget::Tuple(parts) => format!("[{}]", list(parts, |part| self.target(part))),
            AssignTarget::Dot(whole, name) => format!("{}.{}", self.expr(whole), name.node),
            AssignTarget::Index(parts) => {
                format!("{}[lacuna__weighed({})]", self.expr(&parts.0), self.expr(&parts.1))
            }
        }
    }

    fn expr(&self, expr: &AstExpr) -> String {
        let print = |expr: &AstExpr| self.expr(expr);
        match &expr.node {
            Expr::Identifier(name) => name.ident.clone(),
            Expr::Literal(literal) => format!("({})", self.literal(literal)),
            Expr::List(items) => format!("[{}]", list(items, print)),
            Expr::Tuple(items) => format!("lacuna__tuple(({}))", list(items, print)),
            Expr::Dict(entries) => format!("{{{}}}", list(entries, |entry| self.entry(entry))),
            Expr::Dot(whole, name) => {
                format!("lacuna__attribute({}, '{}')", print(whole), name.node)
            }
            Expr::Call(callee, arguments) => self.call(callee, &arguments.args),
            Expr::Index(parts) => {
                format!("lacuna__index({}, {})", print(&parts.0), print(&parts.1))
            }
            Expr::Slice(whole, from, to, step) => {
                let bounds = list(&[from, to, step], |bound| self.or_none(bound.as_deref()));
                format!("lacuna__slice({}, {bounds})", print(whole))
            }
            Expr::Lambda(lambda) => {
                let (parameters, id) = (self.parameters(&lambda.params), expr.span.begin().get());
                format!("(lambda {parameters}: lacuna__enter({id}) or {})", print(&lambda.body))
            }
            Expr::Not(operand) => format!("(not {})", print(operand)),
            Expr::Minus(operand) => format!("(-{})", print(operand)),
            Expr::Plus(operand) => format!("(+{})", print(operand)),
            Expr::BitNot(operand) => format!("(~{})", print(operand)),
            Expr::Op(left, operator, right) => self.operation(left, *operator, right),
            Expr::If(parts) => {
                format!("({} if {} else {})", print(&parts.1), print(&parts.0), print(&parts.2))
            }
            Expr::ListComprehension(item, first, rest) => {
                format!("[lacuna__made({}){}]", print(item), self.clauses(first, rest))
            }
            Expr::DictComprehension(entry, first, rest) => {
                format!("{{{}{}}}", self.entry(entry), self.clauses(first, rest))
            }
            Expr::Index2(_) | Expr::FString(_) => "lacuna__unknown_syntax".to_owned(),
        }
    }

    fn literal(&self, literal: &AstLiteral) -> &str {
        match literal {
            AstLiteral::Int(int) => self.map.source_span(int.span),
            AstLiteral::Float(float) => self.map.source_span(float.span),
            AstLiteral::String(text) => self.map.source_span(text.span),
            AstLiteral::Bytes(_) | AstLiteral::Ellipsis => "lacuna__unknown_syntax",
        }
    }

    fn operation(&self, left: &AstExpr, operator: BinOp, right: &AstExpr) -> String {
        let has_literal = [left, right].iter().any(|side| matches!(side.node, Expr::Literal(_)));
        let (left, right) = (self.expr(left), self.expr(right));
        match operator {
            BinOp::Multiply => format!("lacuna__multiply({left}, {right})"),
            BinOp::Percent => format!("lacuna__percent({left}, {right})"),
            BinOp::LeftShift => format!("lacuna__shift({left}, {right})"),
            BinOp::Add => format!("lacuna__made({left} + {right})"),
            BinOp::BitOr => format!("lacuna__weighed({left} | {right})"),
            BinOp::In | BinOp::NotIn => format!("({left}{operator}lacuna__searched({right}))"),
            BinOp::Or | BinOp::And => format!("({left}{operator}{right})"),
            _ if has_literal => format!("({left}{operator}{right})"),
            _ => format!("({left}{operator}lacuna__weighed({right}))"),
        }
    }

    fn call(&self, callee: &AstExpr, arguments: &[AstArgument]) -> String {
        let arguments = list(arguments, |argument| match &argument.node {
            Argument::Positional(value) => self.expr(value),
            Argument::Named(name, value) => format!("{} = {}", name.node, self.expr(value)),
            Argument::Args(value) => format!("*{}", self.expr(value)),
            Argument::KwArgs(value) => format!("**{}", self.expr(value)),
        });
        match &callee.node {
            Expr::Dot(whole, name) => {
                let (whole, name) = (self.expr(whole), &name.node);
                format!("lacuna__made(lacuna__method({whole}, '{name}', {arguments}))")
            }
            _ => format!("lacuna__made({}({arguments}))", self.expr(callee)),
        }
    }

    fn parameters(&self, parameters: &[AstParameter]) -> String {
        let printed = parameters.iter().map(|parameter| match &parameter.node {
            Parameter::Normal(name, _, None) => name.ident.clone(),
            Parameter::Normal(name, _, Some(default)) => {
                format!("{} = {}", name.ident, self.expr(default))
            }
            Parameter::Args(name, _) => format!("*{}", name.ident),
            Parameter::KwArgs(name, _) => format!("**{}", name.ident),
            Parameter::NoArgs => "*".to_owned(),
            Parameter::Slash => "/".to_owned(),
        });
        printed.collect::<Vec<_>>().join(", ")
    }

    fn clauses(&self, first: &ForClause, rest: &[Clause]) -> String {
        let each = |each: &ForClause| {
            format!(" for {} in {}", self.target(&each.var), self.expr(&each.over))
        };
        let rest = rest.iter().map(|clause| match clause {
            Clause::For(clause) => each(clause),
            Clause::If(condition) => format!(" if {}", self.expr(condition)),
        });
        std::iter::once(each(first)).chain(rest).collect()
    }

    fn entry(&self, (key, value): &(AstExpr, AstExpr)) -> String {
        format!("lacuna__entry({}): {}", self.expr(key), self.expr(value))
    }

    fn or_none(&self, expr: Option<&AstExpr>) -> String {
        expr.map_or_else(|| "None".to_owned(), |expr| self.expr(expr))
    }
}

/// Each item with a comma after it.
fn list<T>(items: &[T], print: impl Fn(&T) -> String) -> String {
    items.iter().map(|item| print(item) + ", ").collect()
}
