//! Rewrites a TypeScript enum as the object that `tsc` would make, leaving each initializer where it stands.

use oxc_ast::ast::{Span, TSEnumDeclaration};
use oxc_span::GetSpan;
use oxc_syntax::{identifier::is_identifier_name, keyword::is_reserved_keyword};
use serde_json::json;

use crate::edits::Edits;

pub fn rewrite(declaration: &TSEnumDeclaration, edits: &mut Edits) {
    let name = declaration.id.name;
    let mut pending = format!(
        ";var {name} = {name} ?? {{}}; {{ let __last = -1; const __member = ((owner) => (key, value) => {{ \
         owner[key] = value; if (typeof value !== 'string') owner[value] = key; return __last = value; }})({name}); {{"
    );
    let mut from = declaration.span.start;
    for member in &declaration.body.members {
        let key = member.id.static_name();
        // A later initializer may name an earlier member.
        if is_identifier_name(&key) && !is_reserved_keyword(&key) {
            pending += &format!("const {key} = ");
        }
        pending += &format!("__member({}, ", json!(key.as_str()));
        match &member.initializer {
            Some(value) => {
                edits.replace(Span::new(from, value.span().start), std::mem::take(&mut pending));
                from = value.span().end;
            }
            None => pending += "__last + 1",
        }
        pending += ");";
    }
    edits.replace(Span::new(from, declaration.span.end), pending + "}}");
}
