//! Ranks functions for a query in everyday words, with no outside service.

use crate::catalog::{FunctionId, Index};

pub struct Ranker {
    texts: Vec<String>,
}

impl Ranker {
    pub fn new(index: &Index) -> Self {
        Self {
            texts: index.entries().map(|it| format!("{} {}", it.path, it.function.summary).to_lowercase()).collect(),
        }
    }

    /// The functions that match at all, best first, among those that `allowed` admits.
    pub fn rank(&self, query: &str, allowed: impl Fn(FunctionId) -> bool, most: usize) -> Vec<FunctionId> {
        let query = query.to_lowercase();
        let score = |id: &FunctionId| query.split_whitespace().filter(|word| self.texts[id.0].contains(word)).count();
        let mut found: Vec<_> =
            (0..self.texts.len()).map(FunctionId).filter(|id| allowed(*id) && score(id) > 0).collect();
        found.sort_by_cached_key(|id| std::cmp::Reverse(score(id)));
        found.truncate(most);
        found
    }
}
