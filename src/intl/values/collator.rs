//! `Intl.Collator` and `localeCompare`.

use std::sync::LazyLock;

use icu::{
    collator::{
        CollatorBorrowed, CollatorPreferences,
        options::{AlternateHandling, CaseLevel, CollatorOptions, Strength},
        preferences::{CollationCaseFirst, CollationNumericOrdering, CollationType},
    },
    locale::Locale,
};

use super::options::{Options, unsupported};
use crate::intl::Table;

type Collator = CollatorBorrowed<'static>;

/// English has no tailoring, so the root order is that of en-US.
static DEFAULT: LazyLock<Option<Collator>> =
    LazyLock::new(|| Collator::try_new(Default::default(), Default::default()).ok());

/// A run's collators, numbered from 1. Number 0 is the default, which the whole process shares.
#[derive(Default)]
pub struct Collators(Table<Collator>);

impl Collators {
    pub fn add(&mut self, locale: &Locale, options: &mut Options) -> Result<u32, String> {
        Ok(self.0.add(build(locale, options)?)? + 1)
    }

    pub fn get(&self, id: u32) -> Option<&Collator> {
        id.checked_sub(1).map_or_else(|| DEFAULT.as_ref(), |index| self.0.get(index).ok())
    }
}

fn build(locale: &Locale, options: &mut Options) -> Result<Collator, String> {
    let language = locale.id.language.as_str();
    if language != "zh" {
        options.report_language(locale, &["ar-SA", "de-AT", "en-US", "fr-CA", "he-IL", "id-ID", "nb-NO", "sr-RS"]);
    }
    // ICU4X ships no search collations. That of English equals its sort order for Latin, Greek and Cyrillic text.
    options.choice("usage", if language == "en" { &["sort", "search"] } else { &["sort"] })?;

    let mut settings = CollatorOptions::default();
    let sensitivity = options.choice("sensitivity", &["variant", "base", "accent", "case"])?;
    settings.strength = Some(match sensitivity {
        "variant" => Strength::Tertiary,
        "accent" => Strength::Secondary,
        _ => Strength::Primary,
    });
    settings.case_level = (sensitivity == "case").then_some(CaseLevel::On);
    settings.alternate_handling = options
        .flag("ignorePunctuation")
        .map(|ignore| if ignore { AlternateHandling::Shifted } else { AlternateHandling::NonIgnorable });

    let mut preferences = CollatorPreferences::from(&locale.id);
    let collation = options.text("collation");
    let collation = options.or_keyword(collation, "co");
    preferences.collation_type = collation.as_deref().map(|name| collation_type(language, name)).transpose()?;
    let case_first = options.text("caseFirst");
    preferences.case_first = match options.or_keyword(case_first, "kf").as_deref() {
        None => None,
        Some("upper") => Some(CollationCaseFirst::Upper),
        Some("lower") => Some(CollationCaseFirst::Lower),
        Some("false") => Some(CollationCaseFirst::False),
        Some(other) => return Err(unsupported("caseFirst", other)),
    };
    let numeric = options.flag("numeric").map(|numeric| numeric.to_string());
    let numeric = options.or_keyword(numeric, "kn").is_some_and(|value| value == "true");
    preferences.numeric_ordering = numeric.then_some(CollationNumericOrdering::True);

    let collator = Collator::try_new(preferences, settings).map_err(|error| error.to_string())?;
    let resolved = collator.resolved_options();
    options.report("ignorePunctuation", resolved.alternate_handling == AlternateHandling::Shifted);
    let usual = match locale.id.to_string().as_str() {
        "zh-TW" | "zh-HK" | "zh-Hant" | "zh-Hant-TW" => "stroke",
        _ if language == "zh" => "pinyin",
        _ => "default",
    };
    options.report("collation", collation.as_deref().unwrap_or(usual));
    options.report("numeric", numeric);
    options.report("caseFirst", resolved.case_first.as_str());
    Ok(collator)
}

/// ICU4X falls back silently to the standard order for a collation that the language lacks.
fn collation_type(language: &str, name: &str) -> Result<CollationType, String> {
    Ok(match (language, name) {
        ("de", "phonebk") => CollationType::Phonebk,
        ("es" | "fi" | "sv", "trad") => CollationType::Trad,
        ("zh", "pinyin") => CollationType::Pinyin,
        ("zh", "stroke") => CollationType::Stroke,
        ("zh", "zhuyin") => CollationType::Zhuyin,
        ("en", "emoji") => CollationType::Emoji,
        ("en", "eor") => CollationType::Eor,
        _ => return Err(format!("{} for the language {language}", unsupported("collation", name))),
    })
}
