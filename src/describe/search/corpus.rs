//! What is known of each function before any query: BM25F postings, and an outline of what it is about.

use std::collections::HashMap;

use super::{action::Action, words};
use crate::catalog::{Entry, Index, Kind, Schema, Types};

const NAME: f32 = 1.5;
const SUMMARY: f32 = 2.0;
const KEYWORDS: f32 = 1.0;
const DESCRIPTION: f32 = 0.5;
const ARGUMENTS: f32 = 0.25;
const ARGUMENT_NOTES: f32 = 0.15;
const RESULT: f32 = 0.2;
const SOURCE: f32 = 1.0;
/// BM25's `k1` and `b`.
const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.35;
/// How much a mention in passing makes a term common, where one in a name, summary or keyword counts 1.
const PASSING: f32 = 0.3;
/// Further on, a description is about permissions and errors, and a large result would match anything.
const MOST_WORDS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(pub usize);

#[derive(Default)]
pub struct Postings {
    /// In order of function, each with a strength below 1.
    pub functions: Vec<(u32, f32)>,
    pub rarity: f32,
    pub is_verb: bool,
}

pub struct Outline {
    pub action: Action,
    pub is_list: bool,
    pub deprecated: bool,
    /// The terms of its name and those of its summary, plain verbs aside.
    pub titles: [Vec<Term>; 2],
    /// The thing that it acts on, as its summary and its keywords have it.
    pub nouns: [Option<Term>; 2],
}

#[derive(Default)]
pub struct Corpus {
    /// By stem.
    pub terms: HashMap<String, Term>,
    pub postings: Vec<Postings>,
    pub outlines: Vec<Outline>,
}

impl Corpus {
    pub fn new(index: &Index) -> Self {
        let mut reader = Reader::default();
        let (fields, outlines): (Vec<_>, Vec<_>) = index.entries().map(|entry| reader.read(entry)).unzip();
        let mut corpus = Self { outlines, ..reader.corpus };
        corpus.post(&fields);
        corpus
    }

    fn post(&mut self, functions: &[Fields]) {
        let weights = [NAME, SUMMARY, KEYWORDS, SOURCE, DESCRIPTION, ARGUMENTS, ARGUMENT_NOTES, RESULT];
        let usual_lengths: [f32; 8] = std::array::from_fn(|field| {
            let lengths = functions.iter().map(|it| it[field].len()).filter(|&length| length > 0);
            lengths.clone().sum::<usize>() as f32 / lengths.count().max(1) as f32
        });
        let mut spreads = vec![0.0; self.postings.len()];
        for (number, fields) in (0..).zip(functions) {
            for (field, terms) in fields.iter().enumerate() {
                let length = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * terms.len() as f32 / usual_lengths[field];
                for term in terms {
                    match &mut self.postings[term.0].functions[..] {
                        [.., (last, sum)] if *last == number => *sum += weights[field] / length,
                        _ => {
                            self.postings[term.0].functions.push((number, weights[field] / length));
                            spreads[term.0] += if field < 4 { 1.0 } else { PASSING };
                        }
                    }
                }
            }
        }
        for (postings, spread) in self.postings.iter_mut().zip(spreads) {
            postings.rarity = (1.0 + (functions.len() as f32 + 1.0) / (spread + 1.0_f32)).ln();
            postings.functions.iter_mut().for_each(|(_, sum)| *sum /= *sum + SATURATION);
        }
    }
}

/// The distinct terms of a function's name, summary, keywords, source, description, arguments, their notes, and result.
type Fields = [Vec<Term>; 8];

#[derive(Default)]
struct Reader<'a> {
    corpus: Corpus,
    /// Stemming is the costly step, and a catalog repeats a few thousand words.
    seen: HashMap<&'a str, Option<Term>>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, entry: Entry<'a>) -> (Fields, Outline) {
        let (function, types) = (entry.function, entry.types());
        let (mut arguments, mut result) = (Vec::new(), Vec::new());
        arguments.extend(function.input.properties.keys().map(String::as_str));
        function.input.children().for_each(|schema| labels(schema, types, 1, &mut arguments));
        labels(&function.output, types, 2, &mut result);
        // A path's parameters repeat the segments before them.
        let keywords = || function.keywords.split([' ', '/']).filter(|it| !it.starts_with('{'));
        let fields = [
            self.terms([&*function.name]),
            self.terms([&*function.summary]),
            self.terms(keywords()),
            self.terms([&*entry.shelf.name]),
            self.terms([&*function.description]),
            self.terms(arguments),
            self.terms(function.input.children().filter_map(|it| it.description().split(". ").next())),
            self.terms(result),
        ];

        let summary: Vec<_> = words::split(&function.summary).take(MOST_WORDS).collect();
        let lead = summary.iter().position(|it| words::is_preposition(it)).unwrap_or(summary.len());
        let nouns = [
            summary[..lead].iter().rev().find_map(|word| self.noun(word)),
            keywords().flat_map(words::split).filter_map(|word| self.noun(word)).last(),
        ];
        let titles = [&fields[0], &fields[1]]
            .map(|terms| terms.iter().copied().filter(|term| !self.corpus.postings[term.0].is_verb).collect());
        let verbs = summary.iter().copied().take(1).chain(words::split(&function.name)).map(str::to_lowercase);
        let mut actions = verbs.clone().filter_map(|verb| Action::of_plain_verb(&verb));
        // A function that is not known to be read-only counts as a write, but its own verb says more.
        let action = if function.write { actions.next().unwrap_or(Action::Write) } else { Action::Read };
        let is_list = verbs.clone().any(|it| matches!(&*it, "list" | "search" | "all"))
            || matches!(types.resolve(&function.output).kind, Kind::Array(_))
            || summary[..lead].last().is_some_and(|it| words::is_plural(it));
        (fields, Outline { action, is_list, deprecated: function.deprecated, titles, nouns })
    }

    fn terms(&mut self, texts: impl IntoIterator<Item = &'a str>) -> Vec<Term> {
        let words = texts.into_iter().flat_map(words::split);
        let mut terms: Vec<_> = words.filter_map(|word| self.term(word)).take(MOST_WORDS).collect();
        terms.sort_unstable();
        terms.dedup();
        terms
    }

    fn noun(&mut self, word: &'a str) -> Option<Term> {
        self.term(word).filter(|term| !self.corpus.postings[term.0].is_verb)
    }

    fn term(&mut self, word: &'a str) -> Option<Term> {
        let Corpus { terms, postings, .. } = &mut self.corpus;
        *self.seen.entry(word).or_insert_with(|| {
            let word = Some(word.to_lowercase()).filter(|it| !words::is_stop(it))?;
            let term = *terms.entry(words::stem(&word)).or_insert_with(|| {
                postings.push(Postings::default());
                Term(postings.len() - 1)
            });
            postings[term.0].is_verb |= Action::of_plain_verb(&word).is_some();
            Some(term)
        })
    }
}

/// Gathers the names of types, enum values, and the names of fields in `depth` levels of objects.
fn labels<'a>(schema: &'a Schema, types: &'a Types, depth: usize, found: &mut Vec<&'a str>) {
    // Every name adds a label, so this also ends a list that holds itself.
    if found.len() >= MOST_WORDS {
        return;
    }
    match &schema.kind {
        Kind::Named(id) => {
            found.push(&types[*id].name);
            labels(&types[*id].schema, types, depth, found);
        }
        Kind::Enum(values) => found.extend(values.iter().filter_map(|it| it.as_str()).take(12)),
        Kind::Array(item) => labels(item, types, depth, found),
        Kind::Union(parts) | Kind::All(parts) => parts.iter().for_each(|part| labels(part, types, depth, found)),
        Kind::Object(object) if depth > 0 => {
            found.extend(object.properties.keys().map(String::as_str).take(MOST_WORDS));
            object.children().for_each(|child| labels(child, types, depth - 1, found));
        }
        _ => {}
    }
}
