//! Replacements in a text, and the way back from an offset in the result to the original.

use std::{borrow::Cow, ops::Range};

use oxc_span::Span;

type Text = Cow<'static, str>;

/// Insertions at one offset keep the order in which they were made, and come before a replacement that starts there.
/// An edit inside a replaced span is dropped with it.
#[derive(Default)]
pub struct Edits(Vec<(Span, Text, Role)>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Closing,
    Insertion,
    Replacement,
}

impl Edits {
    pub fn replace(&mut self, span: Span, text: impl Into<Text>) {
        self.0.push((span, text.into(), if span.is_empty() { Role::Insertion } else { Role::Replacement }));
    }

    pub fn insert(&mut self, at: u32, text: impl Into<Text>) {
        self.replace(Span::empty(at), text);
    }

    /// Inserts text that ends what came before, and so goes ahead of any that opens what comes next.
    pub fn close(&mut self, at: u32, text: impl Into<Text>) {
        self.0.push((Span::empty(at), text.into(), Role::Closing));
    }

    pub fn erase(&mut self, span: Span) {
        self.replace(span, "");
    }

    pub fn apply(mut self, source: &str, prefix: &str, suffix: &str) -> (String, Origins) {
        self.0.sort_by_key(|(span, _, role)| (span.start, *role, std::cmp::Reverse(span.end)));
        self.insert(source.len() as u32, "");
        let mut output = String::with_capacity(prefix.len() + source.len() + suffix.len() + 32);
        output.push_str(prefix);
        let mut copies = Vec::with_capacity(self.0.len());
        let mut copied_to = 0;
        for (span, text, _) in &self.0 {
            let Some(kept) = source.get(copied_to..span.start as usize) else { continue };
            copies.push(Copied { output: output.len(), source: copied_to, len: kept.len() });
            output.push_str(kept);
            output.push_str(text);
            copied_to = span.end as usize;
        }
        output.push_str(suffix);
        (output, Origins { copies, added: 0..0, shift: 0 })
    }
}

struct Copied {
    output: usize,
    source: usize,
    len: usize,
}

pub struct Origins {
    copies: Vec<Copied>,
    added: Range<usize>,
    shift: usize,
}

impl Origins {
    /// An offset in generated text maps to the place where that text was put.
    pub fn of(&self, output: usize) -> usize {
        let copy = &self.copies[self.copies.partition_point(|copy| copy.output <= output).saturating_sub(1)];
        let source = copy.source + output.saturating_sub(copy.output).min(copy.len);
        self.shift + source - source.saturating_sub(self.added.start).min(self.added.len())
    }

    /// Notes that the source starts at `offset` in the submitted text.
    pub fn shift(&mut self, offset: usize) {
        self.shift = offset;
    }

    /// Notes that this part of the source is not in the submitted text.
    pub fn forget(&mut self, added: Range<usize>) {
        self.added = added;
    }
}
