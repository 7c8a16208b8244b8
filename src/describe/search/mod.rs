//! Ranks functions for a query in everyday words, with no outside service.
//!
//! Each word of the query earns a function the BM25F score of its best reading: the word itself, a compound or an
//! entry of the thesaurus. The sum is then scaled by how well the function as a whole fits the request. No rule here
//! or in the thesaurus names a particular API.

mod action;
mod corpus;
mod query;
#[cfg(test)]
mod tests;
mod thesaurus;
mod words;

use std::collections::HashMap;

use action::Action;
use corpus::{Corpus, Outline, Term};
use query::{Query, Reading};

use crate::catalog::{FunctionId, Index};

/// The bonus for a name or summary that says nothing beyond the query.
const PLAINNESS: f32 = 0.8;
const MAIN_NOUN: f32 = 0.25;
const SAME_NUMBER: f32 = 1.1;
const REPEATED_NOUN: f32 = 0.95;
const DEPRECATED: f32 = 0.75;

pub struct Ranker {
    corpus: Corpus,
}

impl Ranker {
    pub fn new(index: &Index) -> Self {
        Self { corpus: Corpus::new(index) }
    }

    /// The functions that match by more than a plain verb, best first, among those that `allowed` admits.
    pub fn rank(&self, query: &str, allowed: impl Fn(FunctionId) -> bool, most: usize) -> Vec<FunctionId> {
        let query = Query::new(query, &self.corpus);
        let count = self.corpus.outlines.len();
        let mut earned = vec![0.0_f32; count * query.length];
        let mut is_found = vec![false; count];
        let mut asked = vec![0.0_f32; self.corpus.postings.len()];
        for reading in &query.readings {
            for (function, strength) in self.matches(reading) {
                is_found[function] |= !reading.is_verb;
                for best in &mut earned[function * query.length..][reading.words.clone()] {
                    *best = best.max(strength * reading.worth);
                }
            }
            for term in &reading.terms {
                asked[term.0] = asked[term.0].max(reading.trust / (reading.terms.len() as f32).sqrt());
            }
        }

        let score = |function: usize| {
            let sum: f32 = earned[function * query.length..][..query.length].iter().sum();
            sum * self.fit(&self.corpus.outlines[function], &query, &asked)
        };
        let mut found: Vec<_> =
            (0..count).filter(|&it| is_found[it] && allowed(FunctionId(it))).map(|it| (score(it), it)).collect();
        sort(&mut found);
        found.truncate(most.saturating_mul(5));
        self.vary(&mut found);
        found.into_iter().take(most).map(|(_, function)| FunctionId(function)).collect()
    }

    /// Keeps the variants of one thing from crowding out every other reading of the query.
    fn vary(&self, found: &mut [(f32, usize)]) {
        let mut factors = HashMap::new();
        for (score, function) in found.iter_mut() {
            let Some(noun) = self.corpus.outlines[*function].nouns.iter().flatten().last() else { continue };
            let factor = factors.entry(noun.0).or_insert(1.0);
            *score *= *factor;
            *factor *= REPEATED_NOUN;
        }
        sort(found);
    }

    /// The functions that have all of a reading's terms, each with the strength of its weakest.
    fn matches(&self, reading: &Reading) -> impl Iterator<Item = (usize, f32)> {
        let mut lists: Vec<_> = reading.terms.iter().map(|term| &self.corpus.postings[term.0].functions).collect();
        lists.sort_by_key(|list| std::cmp::Reverse(list.len()));
        lists.pop().into_iter().flatten().filter_map(move |&(function, strength)| {
            let weakest = lists.iter().try_fold(strength, |weakest, list| {
                Some(weakest.min(list[list.binary_search_by_key(&function, |it| it.0).ok()?].1))
            });
            Some((function as usize, weakest?))
        })
    }

    /// `asked` holds, for each term, how surely the query means it.
    fn fit(&self, outline: &Outline, query: &Query, asked: &[f32]) -> f32 {
        let rarity = |term: &Term| self.corpus.postings[term.0].rarity;
        let [name, summary] = outline.titles.each_ref().map(|terms| {
            let covered: f32 = terms.iter().map(|term| rarity(term) * asked[term.0]).sum();
            covered / terms.iter().map(rarity).sum::<f32>().max(f32::EPSILON)
        });
        let noun = outline.nouns.iter().flatten().map(|term| asked[term.0]).fold(0.0, f32::max);
        let is_same_number = outline.action == Action::Read && outline.is_list == query.wants_list;
        (1.0 + PLAINNESS * (name + summary + name.max(summary)) / 3.0)
            * (1.0 + MAIN_NOUN * noun)
            * outline.action.fit(query.action)
            * if is_same_number { SAME_NUMBER } else { 1.0 }
            * if outline.deprecated { DEPRECATED } else { 1.0 }
    }
}

/// Best first, and in the catalog's order among equals.
fn sort(found: &mut [(f32, usize)]) {
    found.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
}
