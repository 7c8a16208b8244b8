//! Decides what a program's result is: an entry function's, or its own last value.
//!
//! In order: a default export; a function that stands alone as a statement; a function that the program declares and
//! never calls, if it does nothing else; the last expression.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use crate::{Problem, edits::Edits, survey::Survey, typescript::is_type_only};

pub const RETURN: &str = ";return ";
const BIND_ENTRY: &str = ";var __entry = ";
const RETURN_ENTRY: &str = "return __entry";

/// The code of a function.
#[derive(Clone, Copy)]
pub enum Body<'t, 'a> {
    Block(&'t FunctionBody<'a>),
    Value(&'t Expression<'a>),
}

pub struct Shape<'t, 'a> {
    /// A statement to add after the last.
    pub ending: String,
    /// The function that is called once the top level has run.
    pub entry: Option<Body<'t, 'a>>,
}

struct Declared<'t, 'a> {
    name: &'a str,
    span: Span,
    takes_arguments: bool,
    is_async: bool,
    body: Body<'t, 'a>,
}

pub fn recognise<'t, 'a>(tree: &'t Program<'a>, survey: &Survey, edits: &mut Edits) -> Result<Shape<'t, 'a>, Problem> {
    let statements = tree.body.as_slice();
    let declared: Vec<_> = statements.iter().flat_map(declared_functions).collect();
    let resolve = |value: &'t Expression<'a>| match value.get_inner_expression() {
        Expression::Identifier(id) => declared.iter().find(|function| id.name == function.name).map(|it| it.body),
        value => body_of(value),
    };

    let exported: Vec<_> = statements.iter().filter(|statement| default_export(statement).is_some()).collect();
    let alone: Vec<_> = statements.iter().filter(|statement| stands_alone(statement)).collect();
    let marked = [exported, alone].concat();
    if let Some(second) = marked.get(1) {
        let message = "The text has several programs. Send one function, and give any helpers names";
        return Err(Problem::new(message, second.span().start));
    }
    if let Some(&statement) = marked.first() {
        let value = default_export(statement).unwrap_or(statement.span());
        let head = Span::new(statement.span().start, value.start);
        if let Some(function) = declared.iter().find(|function| function.span == value) {
            edits.erase(head);
            return Ok(Shape { ending: format!("return {}", function.name), entry: Some(function.body) });
        }
        edits.replace(head, BIND_ENTRY);
        edits.close(statement.span().end, ";");
        let entry = match statement {
            Statement::ExpressionStatement(statement) => body_of(&statement.expression),
            Statement::FunctionDeclaration(function) => block_of(function),
            Statement::ExportDefaultDeclaration(export) => match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(function) => block_of(function),
                other => other.as_expression().and_then(resolve),
            },
            _ => None,
        };
        return Ok(Shape { ending: RETURN_ENTRY.into(), entry });
    }

    if !survey.returns_at_top_level && statements.iter().all(only_declares_or_logs) {
        let by_name = |name| declared.iter().find(|it| it.name == name && !survey.uses_at_top_level(name));
        let unused = || declared.iter().rfind(|it| !it.takes_arguments && !survey.uses_outside(it.name, it.span));
        let unused_run = || by_name("run").filter(|it| !it.takes_arguments || !survey.uses_outside(it.name, it.span));
        // Where a declaration already does the work, a function that nothing calls is one that was left out on purpose.
        let is_at_work = survey.awaits_at_top_level
            || survey.uses_at_top_level("codemode")
            || declared.iter().any(|it| it.is_async && survey.uses_at_top_level(it.name));
        if let Some(function) = by_name("main")
            .or_else(unused_run)
            .or_else(unused)
            .filter(|_| !is_at_work && !survey.uses_at_top_level("main"))
        {
            return Ok(Shape { ending: format!("return {}", function.name), entry: Some(function.body) });
        }
    }

    let entry = last_value(statements, edits).and_then(|value| {
        let value = match value.get_inner_expression() {
            Expression::AwaitExpression(awaited) => awaited.argument.get_inner_expression(),
            value => value,
        };
        match value {
            Expression::CallExpression(call) => resolve(&call.callee),
            value => resolve(value),
        }
    });
    Ok(Shape { ending: String::new(), entry })
}

/// Makes the statements return their last value. Gives that expression, unless it is in a branch.
fn last_value<'t, 'a>(statements: &'t [Statement<'a>], edits: &mut Edits) -> Option<&'t Expression<'a>> {
    let is_hoisted = |statement: &Statement| {
        let exports = matches!(statement, Statement::ExportNamedDeclaration(_));
        exports || matches!(statement, Statement::FunctionDeclaration(_) | Statement::EmptyStatement(_))
    };
    match statements.iter().rfind(|statement| !is_hoisted(statement) && !is_type_only(statement))? {
        Statement::ReturnStatement(statement) => return statement.argument.as_ref(),
        Statement::ExpressionStatement(statement) if !starts_timer(&statement.expression) => {
            edits.insert(statement.span.start, RETURN);
            return Some(&statement.expression);
        }
        Statement::BlockStatement(block) if is_object(block) => {
            edits.insert(block.span.start, RETURN);
            edits.replace(Span::sized(block.span.end - 1, 1), "};");
        }
        Statement::BlockStatement(block) => drop(last_value(&block.body, edits)),
        Statement::TryStatement(statement) => {
            last_value(&statement.block.body, edits);
            statement.handler.as_ref().and_then(|handler| last_value(&handler.body.body, edits));
        }
        Statement::IfStatement(statement) => {
            let branches = [Some(&statement.consequent), statement.alternate.as_ref()].into_iter().flatten();
            for branch in branches.filter(|it| matches!(it, Statement::BlockStatement(_) | Statement::IfStatement(_))) {
                match branch {
                    Statement::BlockStatement(block) => last_value(&block.body, edits),
                    _ => last_value(std::slice::from_ref(branch), edits),
                };
            }
        }
        _ => {}
    }
    None
}

/// `{ total }`, `{ a, b }` and `{ count: n }` parse as blocks, but nobody means them so.
fn is_object(block: &BlockStatement) -> bool {
    let only_names = |value: &Expression| match value {
        Expression::SequenceExpression(list) => list.expressions.iter().all(Expression::is_identifier_reference),
        value => value.is_identifier_reference(),
    };
    let has_no_semicolon = |statement: &ExpressionStatement| statement.span.end == statement.expression.span().end;
    match block.body.as_slice() {
        [Statement::ExpressionStatement(it)] => only_names(&it.expression) && has_no_semicolon(it),
        [Statement::LabeledStatement(labelled)] => match &labelled.body {
            Statement::ExpressionStatement(it) => has_no_semicolon(it),
            Statement::BlockStatement(inner) => is_object(inner),
            _ => false,
        },
        _ => false,
    }
}

fn starts_timer(value: &Expression) -> bool {
    matches!(value, Expression::CallExpression(call) if matches!(call.callee_name(), Some("setTimeout" | "setInterval")))
}

/// The span of what `export default` or `module.exports =` exports.
fn default_export(statement: &Statement) -> Option<Span> {
    match statement {
        Statement::ExportDefaultDeclaration(export) if !is_type_only(statement) => Some(export.declaration.span()),
        Statement::ExpressionStatement(statement) => {
            let Expression::AssignmentExpression(assignment) = &statement.expression else { return None };
            let target = assignment.left.as_member_expression()?;
            target.is_specific_member_access("module", "exports").then(|| assignment.right.span())
        }
        _ => None,
    }
}

fn stands_alone(statement: &Statement) -> bool {
    match statement {
        Statement::ExpressionStatement(statement) => body_of(&statement.expression).is_some(),
        statement => is_nameless_function(statement),
    }
}

pub fn is_nameless_function(statement: &Statement) -> bool {
    matches!(statement, Statement::FunctionDeclaration(function) if function.id.is_none())
}

fn only_declares_or_logs(statement: &Statement) -> bool {
    let Statement::ExpressionStatement(statement) = statement else {
        let is_empty = matches!(statement, Statement::EmptyStatement(_));
        return is_empty || statement.is_declaration() || statement.is_module_declaration();
    };
    let Expression::CallExpression(call) = &statement.expression else { return false };
    let only_text = call.arguments.iter().all(|argument| matches!(argument, Argument::StringLiteral(_)));
    only_text && call.callee.as_member_expression().is_some_and(|member| member.object().is_specific_id("console"))
}

fn block_of<'t, 'a>(function: &'t Function<'a>) -> Option<Body<'t, 'a>> {
    function.body.as_deref().map(Body::Block)
}

fn body_of<'t, 'a>(value: &'t Expression<'a>) -> Option<Body<'t, 'a>> {
    match value.get_inner_expression() {
        Expression::FunctionExpression(function) => block_of(function),
        Expression::ArrowFunctionExpression(arrow) => match &arrow.body {
            ArrowFunctionBody::FunctionBody(block) => Some(Body::Block(block)),
            value => value.as_expression().map(Body::Value),
        },
        _ => None,
    }
}

fn declared_functions<'t, 'a>(statement: &'t Statement<'a>) -> Vec<Declared<'t, 'a>> {
    let takes_arguments = |params: &FormalParameters| {
        params.items.iter().any(|it| it.pattern.get_identifier_name().is_none_or(|name| name != "codemode"))
    };
    let function = |it: &'t Function<'a>| {
        let (name, takes_arguments) = (it.id.as_ref()?.name.as_str(), takes_arguments(&it.params));
        Some(Declared { name, span: it.span, takes_arguments, is_async: it.r#async, body: block_of(it)? })
    };
    let variable = |it: &'t VariableDeclarator<'a>| {
        let (takes_arguments, is_async) = match it.init.as_ref()?.get_inner_expression() {
            Expression::FunctionExpression(function) => (takes_arguments(&function.params), function.r#async),
            Expression::ArrowFunctionExpression(arrow) => (takes_arguments(&arrow.params), arrow.r#async),
            _ => return None,
        };
        let name = it.id.get_identifier_name()?.as_str();
        Some(Declared { name, span: it.span, takes_arguments, is_async, body: body_of(it.init.as_ref()?)? })
    };
    let declaration = match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(it) => return function(it).into_iter().collect(),
            _ => None,
        },
        statement => statement.as_declaration(),
    };
    match declaration {
        Some(Declaration::FunctionDeclaration(it)) => function(it).into_iter().collect(),
        Some(Declaration::VariableDeclaration(list)) => list.declarations.iter().filter_map(variable).collect(),
        _ => Vec::new(),
    }
}
