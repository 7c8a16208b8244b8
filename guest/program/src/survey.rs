//! One walk over the program's values (not its types), for the facts that the later steps need.

use std::collections::HashMap;

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_syntax::scope::ScopeFlags;

use crate::calls::function_name;

#[derive(Default)]
pub struct Survey<'a> {
    /// Whether anything declares or assigns a `codemode` of its own.
    pub shadows_codemode: bool,
    pub probes: Vec<String>,
    pub dynamic_imports: Vec<Span>,
    pub returns_at_top_level: bool,
    pub awaits_at_top_level: bool,
    uses: HashMap<&'a str, Uses>,
    function_depth: usize,
}

struct Uses {
    first: u32,
    last: u32,
    at_top_level: bool,
}

impl<'a> Survey<'a> {
    pub fn of(tree: &Program<'a>) -> Self {
        let mut survey = Self::default();
        survey.visit_program(tree);
        survey
    }

    pub fn uses_outside(&self, name: &str, span: Span) -> bool {
        self.uses.get(name).is_some_and(|uses| uses.first < span.start || uses.last >= span.end)
    }

    pub fn uses_at_top_level(&self, name: &str) -> bool {
        self.uses.get(name).is_some_and(|uses| uses.at_top_level)
    }

    fn probe(&mut self, tested: &Expression) {
        self.probes.extend(function_name(tested));
    }
}

impl<'a> VisitJs<'a> for Survey<'a> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        let at = it.span.start;
        let uses = self.uses.entry(it.name.as_str()).or_insert(Uses { first: at, last: at, at_top_level: false });
        uses.last = at;
        uses.at_top_level |= self.function_depth == 0;
    }

    fn visit_binding_identifier(&mut self, it: &BindingIdentifier<'a>) {
        self.shadows_codemode |= it.name == "codemode";
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        self.shadows_codemode |= it.get_identifier_name() == Some("codemode");
        walk_js::walk_simple_assignment_target(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.function_depth += 1;
        walk_js::walk_function(self, it, flags);
        self.function_depth -= 1;
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.function_depth += 1;
        walk_js::walk_arrow_function_expression(self, it);
        self.function_depth -= 1;
    }

    fn visit_return_statement(&mut self, it: &ReturnStatement<'a>) {
        self.returns_at_top_level |= self.function_depth == 0;
        walk_js::walk_return_statement(self, it);
    }

    fn visit_export_named_declaration(&mut self, _: &ExportNamedDeclaration<'a>) {}

    fn visit_if_statement(&mut self, it: &IfStatement<'a>) {
        self.probe(&it.test);
        walk_js::walk_if_statement(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if it.optional {
            self.probe(&it.callee);
        }
        walk_js::walk_call_expression(self, it);
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        match it {
            Expression::AwaitExpression(_) => self.awaits_at_top_level |= self.function_depth == 0,
            Expression::UnaryExpression(unary) => self.probe(&unary.argument),
            Expression::ConditionalExpression(choice) => self.probe(&choice.test),
            Expression::LogicalExpression(logical) => self.probe(&logical.left),
            Expression::BinaryExpression(binary) if binary.operator.is_equality() => self.probe(&binary.left),
            Expression::ImportExpression(import) => self.dynamic_imports.push(import.span),
            _ => {}
        }
        walk_js::walk_expression(self, it);
    }
}
