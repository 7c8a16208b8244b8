//! Reads a query as the action that it asks for, and the ways in which a catalog might put each of its words.

use std::ops::Range;

use super::{
    action::Action,
    corpus::{Corpus, Term},
    thesaurus, words,
};

const SYNONYM: f32 = 0.75;
const RELATED: f32 = 0.5;
const COMPOUND: f32 = 0.9;
const GUESS: f32 = 0.5;
const PLAIN_VERB: f32 = 0.3;
/// For a word that is part of a known phrase, and so may not mean what it does alone.
const IN_PHRASE: f32 = 0.8;
/// For a word after a preposition, which tends to give the setting and not the subject.
const SETTING: f32 = 0.85;
/// For an opening verb that the action already accounts for: "file a ticket" is not about files.
const OPENING_VERB: f32 = 0.6;
/// For what the thesaurus makes of a word such as "my" or "who".
const PRONOUN: f32 = 0.6;
/// How far a rare synonym of a common word is worth more than that word.
const OWN_RARITY: f32 = 0.25;
const MOST_WORDS: usize = 32;

/// One way to match some of the query's words. A function must have all of its terms.
pub struct Reading {
    pub words: Range<usize>,
    pub terms: Vec<Term>,
    /// How surely it means what the words do, up to 1.
    pub trust: f32,
    /// What a full match earns for each of the words.
    pub worth: f32,
    /// Whether it is only a plain verb, which orders results but makes none.
    pub is_verb: bool,
}

pub struct Query {
    pub action: Option<Action>,
    pub wants_list: bool,
    pub length: usize,
    pub readings: Vec<Reading>,
}

impl Query {
    pub fn new(text: &str, corpus: &Corpus) -> Self {
        let mut request: Vec<_> = words::split(text).take(MOST_WORDS).map(str::to_lowercase).collect();
        request.drain(..preamble(&request));
        join_particle(&mut request);
        let word = |at: usize| request.get(at).map_or("", String::as_str);
        let lead = request.iter().skip(1).position(|it| words::is_preposition(it)).map_or(request.len(), |at| at + 1);
        // Identifiers often put the verb last, as in `users_list`.
        let last_verb = || request.last().and_then(|it| Action::of_plain_verb(it));
        let action = Action::of_opening(word(0), word(1)).or_else(last_verb);
        let has_opening_verb = words::is_article(word(1)) && action.is_some_and(|it| it != Action::Write);
        let emphasis = |at: usize| match at {
            0 if has_opening_verb => OPENING_VERB,
            _ if at >= lead => SETTING,
            _ => 1.0,
        };
        Self {
            action,
            wants_list: request[..lead]
                .iter()
                .any(|it| matches!(&**it, "list" | "all" | "every" | "which" | "who") || is_plural_noun(it)),
            length: request.len(),
            readings: readings(&request, emphasis, corpus),
        }
    }
}

fn is_plural_noun(word: &str) -> bool {
    words::is_plural(word) && !words::is_stop(word)
}

/// The length of an opening such as "how do I" or "I want to".
fn preamble(words: &[String]) -> usize {
    const PREAMBLES: &str =
        "how do i,how can i,how do we,how to,i want to,i need to,we need to,i d like to,can you,please,let me";
    let mut preambles = PREAMBLES.split(',').map(|it| it.split(' '));
    let found = preambles.find(|it| it.clone().eq(words.iter().take(it.clone().count())));
    found.map_or(0, Iterator::count)
}

/// Turns "shut a server down" into "shut down a server".
fn join_particle(words: &mut [String]) {
    let belongs = |word: &String| {
        matches!(&**word, "up" | "down" | "on" | "off" | "out" | "back" | "over")
            && !thesaurus::alternatives(&[words::stem(&words[0]), word.clone()]).is_empty()
    };
    // "On" is more often a preposition, unless nothing follows it.
    let is_free = |at: usize| words[at] != "on" || at + 1 == words.len();
    if let Some(at) = (2..words.len()).find(|&at| belongs(&words[at]) && is_free(at) && words[at - 1] != "time") {
        words[1..=at].rotate_right(1);
    }
}

fn readings(words: &[String], emphasis: impl Fn(usize) -> f32, corpus: &Corpus) -> Vec<Reading> {
    let stems: Vec<_> = words.iter().map(|it| words::stem(it)).collect();
    let rarity = |term: &Term| corpus.postings[term.0].rarity;
    let mut readings: Vec<Reading> = Vec::new();
    let mut add = |span: Range<usize>, phrase: &[String], trust: f32| {
        let Some(terms) = phrase.iter().map(|it| corpus.terms.get(it).copied()).collect::<Option<Vec<_>>>() else {
            return;
        };
        let is_verb = (span.len() == 1 && Action::of_plain_verb(&words[span.start]).is_some())
            || terms.iter().all(|term| corpus.postings[term.0].is_verb);
        let trust = if span.len() == 1 && words::is_stop(&words[span.start]) { trust * PRONOUN } else { trust };
        let mut worth = terms.iter().map(rarity).fold(0.0, f32::max);
        if let ([own], true) = (&stems[span.clone()], trust < 1.0) {
            let capped = corpus.terms.get(own).map_or(worth, |own| worth.min(rarity(own)));
            worth = capped + OWN_RARITY * (worth - capped);
        }
        worth *= trust * if is_verb { PLAIN_VERB } else { 1.0 } * emphasis(span.start);
        worth /= (span.len() as f32).sqrt();
        readings.push(Reading { words: span, terms, trust, worth, is_verb });
    };

    for (at, word) in words.iter().enumerate() {
        let mut is_known = corpus.terms.contains_key(&stems[at]);
        for end in at + 1..=words.len().min(at + thesaurus::LONGEST_PHRASE) {
            for other in thesaurus::alternatives(&stems[at..end]) {
                is_known = true;
                add(at..end, &other.stems, if other.is_synonym { SYNONYM } else { RELATED });
            }
        }
        if words::is_stop(word) {
            continue;
        }
        add(at..at + 1, &stems[at..=at], 1.0);
        if let Some(next) = words.get(at + 1).filter(|next| next.len() > 1) {
            add(at..at + 2, &[words::stem(&format!("{word}{next}"))], COMPOUND);
        }
        for cut in (3..word.len().min(24).saturating_sub(2)).filter(|&cut| word.is_char_boundary(cut)) {
            add(at..at + 1, &[words::stem(&word[..cut]), words::stem(&word[cut..])], COMPOUND);
        }
        if !is_known {
            guesses(&stems[at], corpus).for_each(|guess| add(at..at + 1, std::slice::from_ref(guess), GUESS));
        }
    }

    let phrases: Vec<_> = readings.iter().map(|it| it.words.clone()).filter(|it| it.len() > 1).collect();
    for reading in readings.iter_mut().filter(|it| it.words.len() == 1) {
        if phrases.iter().any(|phrase| phrase.contains(&reading.words.start)) {
            reading.worth *= IN_PHRASE;
        }
    }
    readings
}

/// Stems that an unknown one may abbreviate, lengthen or misspell.
fn guesses<'a>(stem: &str, corpus: &'a Corpus) -> impl Iterator<Item = &'a String> {
    let is_near = |other: &&String| {
        let shorter = stem.len().min(other.len());
        // A slip near the end also changes what the stemmer cuts off, so a long word is allowed two.
        let slips = (shorter.saturating_sub(1) / 4).min(2);
        shorter >= 4
            && stem.as_bytes()[0] == other.as_bytes()[0]
            && (other.starts_with(stem)
                || stem.starts_with(other.as_str())
                || (stem.len().abs_diff(other.len()) <= slips && strsim::osa_distance(stem, other) <= slips))
    };
    let mut near: Vec<_> = corpus.terms.keys().filter(is_near).collect();
    near.sort_by_key(|it| (it.len().abs_diff(stem.len()), *it));
    near.into_iter().take(4)
}
