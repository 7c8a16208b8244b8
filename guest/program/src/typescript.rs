//! Erases TypeScript's syntax in place, so that what remains is JavaScript at known positions.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use crate::{Problem, edits::Edits, enums};

pub fn erase(tree: &Program, edits: &mut Edits) -> Result<(), Problem> {
    let mut eraser = Eraser { source: tree.source_text, edits, problem: None, depth: 0 };
    eraser.visit_program(tree);
    eraser.problem.map_or(Ok(()), Err)
}

/// Whether a statement leaves nothing behind at run time.
pub fn is_type_only(statement: &Statement) -> bool {
    match statement {
        Statement::ImportDeclaration(import) => import.import_kind.is_type(),
        Statement::ExportDeclaration(export) => declares_only_types(&export.declaration),
        Statement::ExportDefaultDeclaration(export) => export.declaration.is_typescript_syntax(),
        statement => statement.as_declaration().is_some_and(declares_only_types),
    }
}

fn declares_only_types(declaration: &Declaration) -> bool {
    match declaration {
        Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_) => true,
        Declaration::FunctionDeclaration(function) => function.body.is_none(),
        Declaration::TSNamespaceDeclaration(namespace) if !namespace.declare => match &namespace.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => block.body.iter().all(is_type_only),
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(_) => false,
        },
        declaration => declaration.declare(),
    }
}

struct Eraser<'e, 'a> {
    source: &'a str,
    edits: &'e mut Edits,
    problem: Option<Problem>,
    /// How many statements enclose the one being visited.
    depth: usize,
}

impl Eraser<'_, '_> {
    /// Erases the `?` or `!` that follows a name.
    fn erase_mark(&mut self, after: u32, mark: char) {
        if let Some(found) = self.source[after as usize..].find(mark) {
            self.edits.erase(Span::sized(after + found as u32, 1));
        }
    }

    /// Keeps only JavaScript's own words among those before a class member's name.
    fn erase_modifiers(&mut self, start: u32, name_start: u32) {
        const MODIFIERS: [&str; 6] = ["public", "private", "protected", "readonly", "override", "abstract"];
        let mut at = start;
        for word in Span::new(start, name_start).source_text(self.source).split_inclusive(char::is_whitespace) {
            if MODIFIERS.contains(&word.trim_end()) {
                self.edits.erase(Span::sized(at, word.len() as u32));
            }
            at += word.len() as u32;
        }
    }

    /// `constructor(private x)` also assigns `this.x`, after the `super` call if there is one.
    fn assign_parameter_properties(&mut self, constructor: &Function) {
        let Some(body) = &constructor.body else { return };
        let properties = constructor.params.items.iter().filter(|parameter| parameter.has_modifier());
        let names = properties.filter_map(|parameter| parameter.pattern.get_identifier_name());
        let assignments: String = names.map(|name| format!(";this.{name} = {name};")).collect();
        let calls_super = |statement: &&Statement| matches!(statement, Statement::ExpressionStatement(it) if it.expression.is_super_call_expression());
        let at = body.statements.iter().find(calls_super).map_or(body.span.start + 1, |call| call.span().end);
        self.edits.insert(at, assignments);
    }

    /// Erases from the end of `value` to the end of `whole`: ` as T`, ` satisfies T` or `!`.
    fn erase_suffix(&mut self, value: &Expression, whole: Span) {
        self.edits.erase(Span::new(value.span().end, whole.end));
    }
}

impl<'a> Visit<'a> for Eraser<'_, 'a> {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        if is_type_only(it) {
            return self.edits.replace(it.span(), ";");
        }
        if self.depth > 0 && it.is_module_declaration() {
            let message = "`import` and `export` belong at the top level. Inside a function, use `await import(...)`";
            self.problem.get_or_insert(Problem::new(message, it.span().start));
        }
        self.depth += 1;
        walk::walk_statement(self, it);
        self.depth -= 1;
    }

    fn visit_declaration(&mut self, it: &Declaration<'a>) {
        match it {
            Declaration::VariableDeclaration(list) => self.visit_variable_declaration(list),
            Declaration::FunctionDeclaration(function) => self.visit_function(function, ScopeFlags::Function),
            Declaration::ClassDeclaration(class) => self.visit_class(class),
            Declaration::TSEnumDeclaration(declaration) => {
                enums::rewrite(declaration, self.edits);
                let initializers = declaration.body.members.iter().filter_map(|member| member.initializer.as_ref());
                initializers.for_each(|value| self.visit_expression(value));
            }
            _ => {
                let message = "TypeScript namespaces and `import =` are not supported. Use plain objects and functions";
                self.problem.get_or_insert(Problem::new(message, it.span().start));
            }
        }
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_ts_type_annotation(&mut self, it: &TSTypeAnnotation<'a>) {
        self.edits.erase(it.span);
    }

    fn visit_ts_type_parameter_declaration(&mut self, it: &TSTypeParameterDeclaration<'a>) {
        self.edits.erase(it.span);
    }

    fn visit_ts_type_parameter_instantiation(&mut self, it: &TSTypeParameterInstantiation<'a>) {
        self.edits.erase(it.span);
    }

    fn visit_ts_as_expression(&mut self, it: &TSAsExpression<'a>) {
        self.erase_suffix(&it.expression, it.span);
        self.visit_expression(&it.expression);
    }

    fn visit_ts_satisfies_expression(&mut self, it: &TSSatisfiesExpression<'a>) {
        self.erase_suffix(&it.expression, it.span);
        self.visit_expression(&it.expression);
    }

    fn visit_ts_non_null_expression(&mut self, it: &TSNonNullExpression<'a>) {
        self.erase_suffix(&it.expression, it.span);
        self.visit_expression(&it.expression);
    }

    fn visit_ts_type_assertion(&mut self, it: &TSTypeAssertion<'a>) {
        self.edits.replace(Span::new(it.span.start, it.expression.span().start), "(");
        self.visit_expression(&it.expression);
        self.edits.close(it.span.end, ")");
    }

    /// Without its type, `x as T` on one line and `[1].map(f)` on the next would run together.
    fn visit_statements(&mut self, it: &oxc_allocator::Vec<'a, Statement<'a>>) {
        for (index, statement) in it.iter().enumerate() {
            if index > 0 && self.source[statement.span().start as usize..].starts_with(['(', '[', '`', '<']) {
                self.edits.insert(statement.span().start, ";");
            }
            self.visit_statement(statement);
        }
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if it.definite {
            self.erase_mark(it.id.span().end, '!');
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_formal_parameter(&mut self, it: &FormalParameter<'a>) {
        self.erase_modifiers(it.span.start, it.pattern.span().start);
        if it.optional {
            self.erase_mark(it.pattern.span().end, '?');
        }
        walk::walk_formal_parameter(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        if let Some(this) = &it.this_param {
            let next = it.params.items.first().map(|first| first.span).or(it.params.rest.as_ref().map(|it| it.span));
            self.edits.erase(Span::new(this.span.start, next.map_or(it.params.span.end - 1, |next| next.start)));
        }
        walk::walk_function(self, it, flags);
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        if it.r#abstract {
            self.erase_modifiers(it.span.start, it.id.as_ref().map_or(it.body.span.start, |id| id.span.start));
        }
        if let Some(first) = it.implements.first() {
            let keyword = self.source[..first.span.start as usize].rfind("implements").unwrap_or_default();
            self.edits.erase(Span::new(keyword as u32, it.body.span.start));
        }
        walk::walk_class(self, it);
    }

    fn visit_class_element(&mut self, it: &ClassElement<'a>) {
        let (key, mark) = match it {
            ClassElement::MethodDefinition(method) if method.value.body.is_some() => {
                if method.kind.is_constructor() {
                    self.assign_parameter_properties(&method.value);
                }
                (&method.key, method.optional.then_some('?'))
            }
            ClassElement::PropertyDefinition(field) if !field.declare && !field.r#type.is_abstract() => {
                self.edits.insert(field.span.end, ";");
                (&field.key, field.optional.then_some('?').or(field.definite.then_some('!')))
            }
            ClassElement::StaticBlock(_) | ClassElement::AccessorProperty(_) => {
                return walk::walk_class_element(self, it);
            }
            _ => return self.edits.replace(it.span(), ";"),
        };
        self.erase_modifiers(it.span().start, key.span().start);
        if let Some(mark) = mark {
            self.erase_mark(key.span().end, mark);
        }
        walk::walk_class_element(self, it);
    }
}
