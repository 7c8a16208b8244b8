//! Finds the program inside a Markdown code fence.

use std::ops::Range;

use oxc_ast::ast::Program;

use crate::Problem;

const SCRIPT_TAGS: [&str; 9] = ["js", "javascript", "ts", "typescript", "mjs", "cjs", "jsx", "tsx", "node"];

struct Fence<'a> {
    marker: &'a str,
    tag: &'a str,
    opens_at: usize,
    body: Range<usize>,
}

/// The range of the fenced code, if `text` is Markdown. `tree` is the whole text as a program, if it parsed.
pub fn find(text: &str, tree: Option<&Program>) -> Result<Option<Range<usize>>, Problem> {
    let mut fences = fences(text);
    if let Some(tree) = tree {
        // A fence parses by accident, as template literals or `~` operators. In a real program it is in a comment
        // or, made of tildes, in a template.
        let in_comment = |at: usize| tree.comments.iter().any(|c| (c.span.start..c.span.end).contains(&(at as u32)));
        let leads = |at: usize| text[..at].trim_start_matches('\u{feff}').trim().is_empty();
        fences.retain(|fence| !in_comment(fence.opens_at) && (fence.marker.starts_with('`') || leads(fence.opens_at)));
    }
    let is_script = |fence: &Fence| SCRIPT_TAGS.iter().any(|tag| fence.tag.eq_ignore_ascii_case(tag));
    if fences.iter().any(is_script) {
        fences.retain(is_script);
    } else if fences.iter().any(|fence| fence.tag.is_empty()) {
        fences.retain(|fence| fence.tag.is_empty());
    }
    match fences.as_slice() {
        [] => Ok(None),
        [fence] => Ok(Some(fence.body.clone())),
        [_, second, ..] => {
            Err(Problem::new("The text has several code blocks. Send exactly one program", second.opens_at as u32))
        }
    }
}

fn fences(text: &str) -> Vec<Fence<'_>> {
    let mut found = Vec::new();
    let mut open: Option<Fence> = None;
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        let content = line.trim_end();
        if let Some(mut fence) = open.take_if(|fence| content.ends_with(fence.marker)) {
            fence.body.end = line_start + content.trim_end_matches(&fence.marker[..1]).len();
            found.push(fence);
        } else if open.is_none() {
            match opening(content, line_start, line_start + line.len()..text.len()) {
                Some(fence) if fence.body.start < line_start + content.len() => found.push(fence),
                fence => open = fence,
            }
        }
        line_start += line.len();
    }
    found.extend(open.filter(|fence| !text[fence.body.clone()].trim().is_empty()));
    found
}

/// A fence that `line` opens. Its body is `rest`, unless it also closes on that line.
fn opening(line: &str, line_start: usize, rest: Range<usize>) -> Option<Fence<'_>> {
    let content = line.trim_start_matches('\u{feff}').trim_start();
    let sign = content.chars().next().filter(|sign| matches!(sign, '`' | '~'))?;
    let info = content.trim_start_matches(sign);
    let marker = &content[..content.len() - info.len()];
    if marker.len() < 3 {
        return None;
    }
    let opens_at = line_start + line.len() - content.len();
    let tag = info.split_whitespace().next().unwrap_or_default();
    let Some(inline) = info.strip_suffix(marker) else { return Some(Fence { marker, tag, opens_at, body: rest }) };
    let tag = if SCRIPT_TAGS.contains(&tag) { tag } else { "" };
    let end = line_start + line.len() - marker.len();
    Some(Fence { marker, tag, opens_at, body: end - inline.trim_start().strip_prefix(tag)?.len()..end })
}
