//! `Intl.DateTimeFormat`.

#[derive(Default)]
pub struct Dates {}

impl Dates {
    /// Answers the topics that start with `date.`.
    pub fn ask(&mut self, topic: &str, _question: &str) -> Result<String, String> {
        Err(format!("There is no service `{topic}`"))
    }
}
