//! The questions that a guest may ask without waiting. Each takes JSON and gives JSON.

use std::{
    cmp::Ordering,
    sync::{Arc, OnceLock},
};

use indexmap::IndexSet;
use serde_json::Value;

use super::{CallRecord, enforce, gate, web};
use crate::{
    intl::Intl,
    sandbox::{self, answer},
    tenant::View,
};

pub struct Services {
    view: View,
    intl: Intl,
    /// The call for which the program was refused before it ran.
    refused: Arc<OnceLock<CallRecord>>,
}

impl Services {
    pub fn new(view: View, refused: Arc<OnceLock<CallRecord>>) -> Self {
        Self { view, intl: Intl::default(), refused }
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
        enforce::foresee(&self.view, name, arguments.clone()).map_err(|(rule, error)| {
            let record =
                CallRecord::new(&self.view, name.to_owned(), arguments.to_string().as_bytes(), Default::default());
            self.refused.get_or_init(|| CallRecord { rule, error: Some(error.code), is_write: false, ..record });
            format!("codemode.{name}: {}", error.message)
        })
    }
}

impl sandbox::Services for Services {
    fn ask(&mut self, topic: &str, question: &str) -> Result<String, String> {
        match topic {
            "check" => answer(question, |(name, arguments): (String, Value)| self.check(&name, arguments)),
            "exists" => answer(question, |name: String| Ok(self.exists(&name))),
            "names" => answer(question, |prefix: String| {
                Ok(self.view.offer.names_under(&prefix).map(str::to_owned).collect::<IndexSet<_>>())
            }),
            "import" => answer(question, |(path, name): (String, Option<String>)| {
                self.view.offer.import(&path, name.as_deref())
            }),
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
