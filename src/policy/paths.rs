//! Paths into a value, matched one key at a time. Lists are passed through unseen, and `*` stands for any key.

use anyhow::{Result, ensure};

use crate::document::At;

#[derive(Default)]
pub struct Paths {
    steps: Vec<Step>,
    /// The first steps of the paths that start at the root, and of those that may start anywhere.
    rooted: Progress,
    floating: Progress,
    ignores_case: bool,
}

struct Step {
    key: String,
    /// The path's number, on its last step.
    ends: Option<usize>,
}

/// The steps that the next key may take.
pub type Progress = Vec<usize>;

/// A path as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub keys: Vec<String>,
    pub is_rooted: bool,
}

impl Path {
    /// `a.b`, `$.a.b`, `a[].b` or `a[*].b`. `$` alone is the root.
    pub fn parse(text: &str) -> Result<Self> {
        let plain = text.trim().replace("[*]", "").replace("[]", "");
        let is_rooted = plain == "$" || plain.starts_with("$.");
        let keys: Vec<String> = plain.split('.').skip(is_rooted.into()).map(str::to_owned).collect();
        let is_key =
            |key: &String| !key.is_empty() && !key.contains(['[', ']', ',']) && (key == "*" || !key.contains('*'));
        ensure!(
            keys.len() <= 32 && keys.iter().all(is_key),
            "`{text}` is not a name or a path such as `workers.salary`"
        );
        Ok(Self { keys, is_rooted })
    }

    /// Paths that must each name a field.
    pub fn parse_all(texts: &[String]) -> Result<Vec<Self>> {
        let parse = |text: &String| {
            let path = Self::parse(text)?;
            ensure!(!path.keys.is_empty(), "`$` is the whole reply, not a field");
            Ok(path)
        };
        texts.iter().enumerate().map(|(number, text)| parse(text).at(format_args!("[{number}]"))).collect()
    }

    pub fn rooted(self) -> Self {
        Self { is_rooted: true, ..self }
    }
}

impl Paths {
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut all = Self::default();
        for (number, path) in paths.into_iter().enumerate().filter(|(_, path)| !path.keys.is_empty()) {
            if path.is_rooted { &mut all.rooted } else { &mut all.floating }.push(all.steps.len());
            let last = path.keys.len() - 1;
            all.steps.extend(
                path.keys
                    .iter()
                    .enumerate()
                    .map(|(at, key)| Step { key: key.clone(), ends: (at == last).then_some(number) }),
            );
        }
        all
    }

    pub fn ignoring_case(self) -> Self {
        Self { ignores_case: true, ..self }
    }

    pub fn start(&self) -> Progress {
        self.rooted.clone()
    }

    /// Whether anything at or below this point could still match.
    pub fn may_match(&self, progress: &Progress) -> bool {
        !progress.is_empty() || !self.floating.is_empty()
    }

    pub fn takes_any_key(&self, progress: &Progress) -> bool {
        progress.iter().any(|&at| self.steps[at].key == "*")
    }

    /// The progress after a key, and the paths that end at it. A key with dots, as in a flattened record, counts both
    /// as itself and as its parts.
    pub fn advance(&self, progress: &Progress, key: &str) -> (Progress, Vec<usize>) {
        let (mut next, mut ended) = self.step(progress, key);
        if key.contains('.') {
            let mut inside = progress.clone();
            for part in key.split('.') {
                let (further, also_ended) = self.step(&inside, part);
                inside = further;
                ended.extend(also_ended);
            }
            next.extend(inside);
        }
        next.sort_unstable();
        next.dedup();
        (next, ended)
    }

    fn step(&self, progress: &Progress, key: &str) -> (Progress, Vec<usize>) {
        let (mut next, mut ended) = (Vec::new(), Vec::new());
        for &at in progress.iter().chain(&self.floating) {
            let step = &self.steps[at];
            if step.key == key || step.key == "*" || (self.ignores_case && step.key.eq_ignore_ascii_case(key)) {
                step.ends.map_or_else(|| next.push(at + 1), |path| ended.push(path));
            }
        }
        (next, ended)
    }
}
