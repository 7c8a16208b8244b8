//! Turns the text that a model sends into one JavaScript function expression.
//!
//! This crate is compiled into the guest, so the parser's recursion and backtracking are bounded by the run's own
//! stack, memory and CPU limits. Every change to the text is an edit at a known offset, so each position in the
//! output maps back to the text as submitted.

mod calls;
mod edits;
mod engine;
mod enums;
mod fence;
mod modules;
mod shape;
mod survey;
mod typescript;

use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::ast;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

pub use calls::CertainCall;
use edits::{Edits, Origins};
use survey::Survey;

/// A program that is ready to run.
pub struct Program {
    /// An async function of `(__import, __importLater, __watchLoop)`. If it resolves to a function, that is the entry point.
    pub js: String,
    /// The calls that are sure to be made, and sure to end the program if they fail.
    pub certain_calls: Vec<CertainCall>,
    /// Names under `codemode` whose existence the program tests, as in `typeof codemode.x`.
    pub probes: Vec<String>,
    origins: Origins,
}

/// Why a text is no program.
#[derive(Debug)]
pub struct Problem {
    pub message: String,
    /// A byte offset into the submitted text.
    pub offset: usize,
}

impl Problem {
    fn new(message: impl Into<String>, offset: u32) -> Self {
        Self { message: message.into(), offset: offset as usize }
    }
}

impl Program {
    /// The offset in the submitted text of a 1-based line and byte column of `js`.
    pub fn origin(&self, line: usize, column: usize) -> usize {
        let line_start: usize = self.js.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        self.origins.of(line_start + column.saturating_sub(1))
    }
}

pub fn prepare(text: &str) -> Result<Program, Problem> {
    let allocator = Allocator::default();
    let whole = parse(&allocator, text);
    let (range, parsed) = match fence::find(text, whole.as_ref().ok())? {
        Some(range) => (range.clone(), parse(&allocator, &text[range])),
        None => (0..text.len(), whole),
    };
    let code = &text[range.clone()];
    let built = match parsed {
        Ok(tree) => build(&tree, None),
        Err(problem) => with_final_object(&allocator, code, problem.offset).unwrap_or(Err(problem)),
    };
    let mut program = built.map_err(|problem| Problem { offset: problem.offset + range.start, ..problem })?;
    program.origins.shift(range.start);
    program.certain_calls.iter_mut().for_each(|call| call.offset += range.start);
    Ok(program)
}

/// Reads `code` as TypeScript first, because `new Set<string>(ids)` is also valid, and wrong, as JavaScript.
fn parse<'a>(allocator: &'a Allocator, code: &'a str) -> Result<ast::Program<'a>, Problem> {
    let attempt = |source_type: SourceType| {
        let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
        let parsed = Parser::new(allocator, code, source_type.with_module(true)).with_options(options).parse();
        // A nameless `async function () {}` at the top level is an accepted shape, and the parser recovers from it.
        let nameless = parsed.program.body.iter().filter(|statement| shape::is_nameless_function(statement)).count();
        let (missing_names, others): (Vec<_>, Vec<_>) =
            parsed.diagnostics.iter().partition(|error| error.message == "Expected function name");
        match others.first().or(missing_names.get(nameless)) {
            None => Ok(parsed.program),
            Some(error) => {
                let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
                Err(Problem::new(error.message.clone(), label.map_or(0, |label| label.offset())))
            }
        }
    };
    attempt(SourceType::ts()).or_else(|problem| attempt(SourceType::mjs()).map_err(|_| problem))
}

/// A final `{ a: 1, b: 2 }` is a broken block to the parser, and an object to whoever wrote it.
fn with_final_object(allocator: &Allocator, code: &str, error_at: usize) -> Option<Result<Program, Problem>> {
    let line_start = code.get(..error_at)?.rfind("\n{").map(|newline| newline + 1);
    let start = line_start.or(code.starts_with('{').then_some(0))?;
    let (before, object) = code.split_at(start);
    let object = object.trim_end().trim_end_matches(';');
    Parser::new(allocator, object, SourceType::ts().with_module(true)).parse_expression().ok()?;
    let patched = allocator.alloc_concat_strs_array([before, shape::RETURN, object]);
    Some(build(&parse(allocator, patched).ok()?, Some(start..start + shape::RETURN.len())))
}

/// `added` is a part of the tree's source that the submitted text does not have.
fn build(tree: &ast::Program, added: Option<Range<usize>>) -> Result<Program, Problem> {
    let survey = Survey::of(tree);
    let mut edits = Edits::default();
    if let Some(hashbang) = &tree.hashbang {
        edits.erase(hashbang.span);
    }
    typescript::erase(tree, &mut edits)?;
    modules::rewrite(tree, &survey, &mut edits)?;
    engine::adapt(tree, &mut edits)?;
    let shape = shape::recognise(tree, &survey, &mut edits)?;
    let mut certain_calls = if survey.shadows_codemode { Vec::new() } else { calls::certain(tree, shape.entry) };

    let ending = format!("\n;{}}})", shape.ending);
    let (js, mut origins) =
        edits.apply(tree.source_text, "(async (__import, __importLater, __watchLoop) => {\n", &ending);
    if let Some(added) = added {
        certain_calls.retain(|call| call.offset < added.start);
        origins.forget(added);
    }
    Ok(Program { js, certain_calls, probes: survey.probes, origins })
}

/// "line 2, column 7", the source line, and a caret under that column.
pub fn excerpt(text: &str, offset: usize) -> String {
    const CONTEXT: usize = 80;
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let line = before.matches('\n').count() + 1;
    let head = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
    let column = head.chars().count() + 1;
    let head: String = head.chars().skip(column.saturating_sub(CONTEXT)).collect();
    let head = head.trim_start().replace('\t', " ");
    let tail: String = after.lines().next().unwrap_or_default().chars().take(CONTEXT).collect();
    format!("line {line}, column {column}:\n  {head}{tail}\n  {}^", " ".repeat(head.chars().count()))
}

#[cfg(test)]
mod tests;
