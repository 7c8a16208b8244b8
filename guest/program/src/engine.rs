//! Makes up for the two places where QuickJS would silently give another answer than the language requires.

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::GetSpan;

use crate::{Problem, edits::Edits};

pub fn adapt(tree: &Program, edits: &mut Edits) -> Result<(), Problem> {
    let mut adapter = Adapter { edits, problem: None, labelled: None };
    adapter.visit_program(tree);
    adapter.problem.map_or(Ok(()), Err)
}

struct Adapter<'e> {
    edits: &'e mut Edits,
    problem: Option<Problem>,
    /// Where the statement that is being visited starts, if labels stand before it.
    labelled: Option<u32>,
}

impl<'a> VisitJs<'a> for Adapter<'_> {
    /// See `watchLoop` in the prelude.
    fn visit_statement(&mut self, it: &Statement<'a>) {
        let start = self.labelled.take().unwrap_or(it.span().start);
        match it {
            Statement::LabeledStatement(_) => self.labelled = Some(start),
            Statement::ForOfStatement(each) if each.r#await => {
                self.edits.insert(start, "{ const __loop = __watchLoop(); try { ");
                self.edits.insert(each.right.span().start, "__loop.watch(");
                self.edits.insert(each.right.span().end, ")");
                walk_js::walk_statement(self, it);
                return self.edits.close(each.span.end, " } finally { if (__loop.closing) await __loop.closing } }");
            }
            _ => {}
        }
        walk_js::walk_statement(self, it);
    }

    /// These would match nothing.
    fn visit_reg_exp_literal(&mut self, it: &RegExpLiteral<'a>) {
        let of_strings = ["\\p{RGI_", "\\p{Basic_Emoji", "\\p{Emoji_Keycap"];
        if of_strings.iter().any(|property| it.regex.pattern.text.contains(property)) {
            let message =
                "Unicode properties of strings are not supported. Use \\p{Extended_Pictographic} with the u flag";
            self.problem.get_or_insert(Problem::new(message, it.span.start));
        }
    }
}
