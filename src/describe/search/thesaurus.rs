//! Other ways to say a word or phrase. To add some, edit `thesaurus.txt`.

use std::{collections::HashMap, sync::LazyLock};

use super::words;

pub struct Alternative {
    /// Without stop words.
    pub stems: Vec<String>,
    /// Whether it means the same, or is only related.
    pub is_synonym: bool,
}

pub const LONGEST_PHRASE: usize = 4;

/// By a phrase's stems, with spaces between.
static ENTRIES: LazyLock<HashMap<String, Vec<Alternative>>> = LazyLock::new(|| {
    let mut entries: HashMap<_, Vec<_>> = HashMap::new();
    for line in include_str!("thesaurus.txt").lines().filter(|line| !line.starts_with('#')) {
        let (same, related) = line.split_once('>').unwrap_or((line, ""));
        let is_group = !same.trim_end().ends_with('-');
        let targets = same.split(',').filter(|_| is_group).map(|it| (it, true));
        let targets: Vec<(Vec<_>, _)> = (targets.chain(related.split(',').map(|it| (it, !is_group))))
            .map(|(phrase, is_synonym)| {
                (words::split(phrase).filter(|it| !words::is_stop(it)).map(words::stem).collect(), is_synonym)
            })
            .collect();
        for phrase in same.split(',') {
            let key = words::split(phrase).map(words::stem).collect::<Vec<_>>().join(" ");
            let others = targets.iter().filter(|(stems, _)| !stems.is_empty() && stems.join(" ") != key);
            let others: Vec<_> = others
                .map(|(stems, is_synonym)| Alternative { stems: stems.clone(), is_synonym: *is_synonym })
                .collect();
            entries.entry(key).or_default().extend(others);
        }
    }
    entries
});

pub fn alternatives(stems: &[String]) -> &'static [Alternative] {
    ENTRIES.get(&stems.join(" ")).map_or(&[], Vec::as_slice)
}
