//! Collation, numbers, plurals, lists and relative times.

#[derive(Default)]
pub struct Values {}

impl Values {
    /// Answers the topics that start with `intl.`.
    pub fn ask(&mut self, topic: &str, _question: &str) -> Result<String, String> {
        Err(format!("There is no service `{topic}`"))
    }

    pub fn collate(&self, _collator: u32, _a: &[u8], _b: &[u8]) -> Option<std::cmp::Ordering> {
        None
    }
}
