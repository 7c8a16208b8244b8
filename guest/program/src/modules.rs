//! Rewrites `import` and `export`, since a program runs as the body of a function.

use oxc_ast::ast::*;
use oxc_span::GetSpan;
use serde_json::json;

use crate::{Problem, edits::Edits, survey::Survey, typescript::is_type_only};

pub fn rewrite(tree: &Program, survey: &Survey, edits: &mut Edits) -> Result<(), Problem> {
    for span in &survey.dynamic_imports {
        edits.replace(Span::sized(span.start, "import".len() as u32), "__importLater");
    }
    for statement in tree.body.iter().filter(|statement| !is_type_only(statement)) {
        match statement {
            Statement::ImportDeclaration(import) => edits.replace(import.span, bindings(import, survey)),
            Statement::ExportDeclaration(export) => {
                edits.replace(Span::new(export.span.start, export.declaration.span().start), ";");
            }
            Statement::ExportNamedDeclaration(export) => edits.replace(export.span, ";"),
            Statement::ExportDefaultDeclaration(_) => {}
            _ if statement.is_module_declaration() => {
                return Err(Problem::new(
                    "A program cannot export this way. Use `export default`",
                    statement.span().start,
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Names that are never used as values are left out, as TypeScript does: they may be types.
fn bindings(import: &ImportDeclaration, survey: &Survey) -> String {
    let module = json!(import.source.value.as_str());
    let Some(specifiers) = &import.specifiers else { return format!(";__import({module});") };
    let used = specifiers.iter().filter(|it| survey.uses_outside(&it.local().name, import.span));
    let binding = |specifier: &ImportDeclarationSpecifier| {
        let member = match specifier {
            ImportDeclarationSpecifier::ImportSpecifier(named) => json!(named.imported.name().as_str()),
            ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => json!("default"),
            ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => json!(null),
        };
        format!("const {} = __import({module}, {member});", specifier.local().name)
    };
    std::iter::once(";".to_owned()).chain(used.map(binding)).collect()
}
