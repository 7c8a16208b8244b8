//! The questions that a guest may ask without waiting. Each takes JSON and gives JSON.

use std::{
    cmp::Ordering,
    sync::{Arc, Mutex, MutexGuard},
};

use indexmap::IndexSet;
use serde_json::Value;

use super::{CallRecord, enforce, gate, journal::Answers, web};
use crate::{
    intl::Intl,
    sandbox::{self, answer},
    tenant::View,
};

pub struct Services {
    view: View,
    intl: Intl,
    notes: Arc<Mutex<Notes>>,
}

/// What the run needs to know afterwards.
#[derive(Default)]
pub struct Notes {
    /// The call for which the program was refused before it ran.
    pub refused: Option<CallRecord>,
    /// For the journal, if there is one. A question is answered as it was before a pause, whatever functions the user
    /// has gained or lost since.
    pub answers: Option<Answers>,
    pub answer_bytes: usize,
}

/// Beyond this, answers are not kept, and a replay that then differs ends the run.
const MOST_ANSWER_BYTES: usize = 1 << 20;

impl Services {
    /// Each of a run's instances needs its own.
    pub fn maker(view: View, notes: Arc<Mutex<Notes>>) -> impl Fn() -> Box<dyn sandbox::Services> {
        move || Box::new(Self { view: view.clone(), intl: Intl::default(), notes: notes.clone() })
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().expect("no holder panics")
    }

    fn about_functions(&self, topic: &str, question: &str) -> Result<String, String> {
        match topic {
            "check" => answer(question, |(name, arguments): (String, Value)| self.check(&name, arguments)),
            "exists" => answer(question, |name: String| Ok(self.exists(&name))),
            "names" => answer(question, |prefix: String| {
                Ok(self.view.offer.names_under(&prefix).map(str::to_owned).collect::<IndexSet<_>>())
            }),
            _ => answer(question, |(path, name): (String, Option<String>)| {
                self.view.offer.import(&path, name.as_deref())
            }),
        }
    }

    fn as_before(&self, topic: &str, question: &str) -> Result<String, String> {
        let key = self.notes().answers.is_some().then(|| format!("{topic} {question}"));
        if let Some(known) = key.as_ref().and_then(|key| self.notes().answers.as_ref()?.get(key).cloned()) {
            return known;
        }
        let (answer, mut notes) = (self.about_functions(topic, question), self.notes());
        if let Some(key) = key.filter(|_| notes.answer_bytes < MOST_ANSWER_BYTES) {
            notes.answer_bytes += key.len() + answer.as_ref().unwrap_or_else(|refusal| refusal).len();
            notes.answers.get_or_insert_default().insert(key, answer.clone());
        }
        answer
    }

    fn exists(&self, name: &str) -> bool {
        gate::is_helper(name)
            || self.view.offer.find(name).is_some()
            || self.view.offer.names_under(&format!("{name}.")).next().is_some()
    }

    /// The check before anything runs. The gate makes it again, on the real arguments.
    fn check(&self, name: &str, arguments: Value) -> Result<(), String> {
        if gate::is_helper(name) {
            return Ok(());
        }
        // As the guest sends it.
        let arguments = if arguments.is_null() { serde_json::json!({}) } else { arguments };
        enforce::foresee(&self.view, name, arguments.clone()).map_err(|(rule, error)| {
            let record =
                CallRecord::new(&self.view, name.to_owned(), arguments.to_string().as_bytes(), Default::default());
            self.notes().refused.get_or_insert(CallRecord { rule, error: Some(error.code), is_write: false, ..record });
            format!("codemode.{name}: {}", error.message)
        })
    }
}

impl sandbox::Services for Services {
    fn ask(&mut self, topic: &str, question: &str) -> Result<String, String> {
        match topic {
            "check" | "exists" | "names" | "import" => self.as_before(topic, question),
            "url.parse" => {
                answer(question, |(input, base): (String, Option<String>)| web::parse_url(&input, base.as_deref()))
            }
            "url.set" => {
                answer(question, |(href, part, value): (String, String, String)| web::set_url(&href, &part, &value))
            }
            "text.encoding" => {
                answer(question, |label: String| web::encoding(&label).map(|it| it.name().to_lowercase()))
            }
            "text.decode" => answer(question, |(label, bytes, fatal, keep_mark): (String, Vec<u8>, _, _)| {
                web::decode(&label, &bytes, fatal, keep_mark)
            }),
            _ if topic.starts_with("intl.") => self.intl.values.ask(topic, question),
            _ if topic.starts_with("date.") => self.intl.dates.ask(topic, question),
            _ => Err(format!("There is no service `{topic}`")),
        }
    }

    fn collate(&self, collator: u32, a: &[u8], b: &[u8]) -> Option<Ordering> {
        self.intl.values.collate(collator, a, b)
    }
}
