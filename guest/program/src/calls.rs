//! Finds the calls that may be checked before anything runs.
//!
//! A call counts only if it is sure to be reached and its failure is sure to end the program. Everything in doubt is
//! left out: it fails, or not, when it is reached.

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_syntax::scope::ScopeFlags;
use serde_json::{Map, Value};

use crate::shape::Body;

/// Stands in an argument object for a value that only running the program would tell.
pub const UNKNOWN: &str = "\0unknown";

pub struct CertainCall {
    /// What follows `codemode.`.
    pub name: String,
    pub arguments: Value,
    pub offset: usize,
}

pub fn certain<'a>(tree: &Program<'a>, entry: Option<Body<'_, 'a>>) -> Vec<CertainCall> {
    let mut finder = Finder::default();
    let (last, rest) = tree.body.split_last().unzip();
    rest.into_iter().flatten().for_each(|statement| finder.visit_statement(statement));
    // The last statement may be the `return main()` that leads to the entry.
    let entry = entry.filter(|_| !finder.may_have_left);
    last.into_iter().for_each(|statement| finder.visit_statement(statement));
    finder.may_have_left = false;
    match entry {
        Some(Body::Block(block)) => finder.visit_statements(&block.statements),
        Some(Body::Value(value)) => finder.awaited(value),
        None => {}
    }
    finder.found
}

/// `a.b` for `codemode.a.b`.
pub fn function_name(callee: &Expression) -> Option<String> {
    let member = callee.get_member_expr()?;
    let name = member.static_property_name()?;
    if member.object().is_specific_id("codemode") {
        return Some(name.to_owned());
    }
    let owner = member.object().get_member_expr().filter(|owner| owner.object().is_specific_id("codemode"))?;
    Some(format!("{}.{name}", owner.static_property_name()?))
}

#[derive(Default)]
struct Finder {
    found: Vec<CertainCall>,
    /// Whether a `return`, `throw` or the like could have been taken by now.
    may_have_left: bool,
    in_doubt: usize,
}

impl Finder {
    /// Visits a value whose rejection the surrounding function passes on.
    fn awaited(&mut self, value: &Expression) {
        self.visit_expression(value);
        let Expression::CallExpression(call) = value.get_inner_expression() else { return };
        if self.may_have_left || self.in_doubt > 0 {
            return;
        }
        if call.callee.is_specific_member_access("Promise", "all")
            && let Some(Argument::ArrayExpression(list)) = call.arguments.first()
        {
            let items = list.elements.iter().filter_map(ArrayExpressionElement::as_expression);
            return items.for_each(|item| self.record(item));
        }
        self.record(value);
    }

    fn record(&mut self, value: &Expression) {
        let Expression::CallExpression(call) = value.get_inner_expression() else { return };
        let Some(name) = function_name(&call.callee) else { return };
        if name.ends_with(".call") || name.ends_with(".apply") || name.ends_with(".bind") {
            return;
        }
        let arguments = match call.arguments.first() {
            None => Value::Object(Map::new()),
            Some(first) => first.as_expression().and_then(literal).unwrap_or(UNKNOWN.into()),
        };
        self.found.push(CertainCall { name, arguments, offset: call.span.start as usize });
    }

    fn doubtfully(&mut self, visit: impl FnOnce(&mut Self)) {
        self.in_doubt += 1;
        visit(self);
        self.in_doubt -= 1;
    }
}

impl<'a> VisitJs<'a> for Finder {
    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}

    fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}

    fn visit_statement(&mut self, it: &Statement<'a>) {
        match it {
            Statement::ReturnStatement(statement) => {
                statement.argument.iter().for_each(|value| self.awaited(value));
                self.may_have_left = true;
            }
            Statement::ThrowStatement(_) => self.may_have_left = true,
            Statement::ExpressionStatement(_) | Statement::VariableDeclaration(_) | Statement::BlockStatement(_) => {
                walk_js::walk_statement(self, it);
            }
            _ => self.doubtfully(|finder| walk_js::walk_statement(finder, it)),
        }
    }

    fn visit_assignment_pattern(&mut self, _: &AssignmentPattern<'a>) {}

    fn visit_expression(&mut self, it: &Expression<'a>) {
        match it {
            Expression::AwaitExpression(awaited) => self.awaited(&awaited.argument),
            Expression::AssignmentExpression(assignment) if !assignment.operator.is_logical() => {
                self.visit_expression(&assignment.right);
            }
            Expression::LogicalExpression(logical) => self.visit_expression(&logical.left),
            Expression::ConditionalExpression(choice) => self.visit_expression(&choice.test),
            Expression::AssignmentExpression(_) | Expression::ChainExpression(_) | Expression::ClassExpression(_) => {}
            _ => walk_js::walk_expression(self, it),
        }
    }
}

/// The JSON for a literal, with [`UNKNOWN`] for the parts that are not.
fn literal(value: &Expression) -> Option<Value> {
    let or_unknown = |value: Option<&Expression>| value.and_then(literal).unwrap_or(UNKNOWN.into());
    Some(match value.get_inner_expression() {
        Expression::NullLiteral(_) => Value::Null,
        Expression::BooleanLiteral(it) => it.value.into(),
        Expression::NumericLiteral(it) if it.value.fract() == 0.0 && it.value < 9e15 => (it.value as u64).into(),
        Expression::NumericLiteral(it) => serde_json::Number::from_f64(it.value)?.into(),
        Expression::StringLiteral(it) if !it.lone_surrogates => it.value.as_str().into(),
        Expression::ArrayExpression(list) if !list.elements.iter().any(ArrayExpressionElement::is_spread) => {
            list.elements.iter().map(|item| or_unknown(item.as_expression())).collect()
        }
        Expression::ObjectExpression(object) => {
            let entry = |property: &ObjectPropertyKind| {
                let property = property.as_property()?;
                let key = property.key.static_name().filter(|key| key != "toJSON" && key != "__proto__")?;
                Some((key.into_owned(), or_unknown(Some(&property.value))))
            };
            Value::Object(object.properties.iter().map(entry).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
