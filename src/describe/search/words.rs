//! Cuts prose and identifiers into words, so that a query and a catalog meet on the same forms.

use rust_stemmers::{Algorithm, Stemmer};

/// The words of `text` as they are written. `listHTTPRoutes_v2` is `list`, `HTTP`, `Routes` and `v2`.
pub fn split(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|it: char| !it.is_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let end = (1..rest.len()).find(|&at| begins_word(rest.as_bytes(), at)).unwrap_or(rest.len());
            let word;
            (word, rest) = rest.split_at(end);
            (!word.is_empty()).then_some(word)
        })
    })
}

fn begins_word(bytes: &[u8], at: usize) -> bool {
    let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    // A lone `s` after capitals is a plural, as in `IPs`.
    let goes_on = || is_lower(at + 1) && (bytes[at + 1] != b's' || is_lower(at + 2));
    bytes[at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || goes_on())
}

/// The form that a lower-case word shares with its inflections.
pub fn stem(word: &str) -> String {
    match word {
        // The stemmer would confuse these with a common word of another meaning.
        "setting" | "settings" => "setting".into(),
        "terminal" | "terminals" => "terminal".into(),
        "opening" | "openings" => "opening".into(),
        "general" | "personal" | "production" | "developer" | "readme" | "dns" => word.into(),
        "dependency" | "dependencies" => "dependency".into(),
        // And it would keep these apart from their own forms.
        "added" | "adding" => "add".into(),
        "paid" => "pay".into(),
        "bought" => "buy".into(),
        "sold" => "sell".into(),
        "took" | "taken" => "take".into(),
        "sent" => "send".into(),
        "spent" => "spend".into(),
        "children" => "child".into(),
        "statuses" => "status".into(),
        "aliases" => "alias".into(),
        "ips" | "prs" | "vms" | "dms" | "llms" | "vpcs" | "urls" | "crds" | "pvcs" => word[..word.len() - 1].into(),
        _ => Stemmer::create(Algorithm::English).stem(word).into_owned(),
    }
}

/// Whether a lower-case word says nothing of what a function is about. Versions, such as `v1beta2`, do not.
pub fn is_stop(word: &str) -> bool {
    const STOP: &str = "a about all am an and another any api are as at be been being but by can could did do does \
        each every everything for from had has have he her here him his how i id if in into is it its just let many \
        me much my need of on one onto or our ours please s she should so some something specific specified t than \
        that the their them there these they thing things this those to up us uuid via want was we were what when \
        where whether which who whom whose why will with would you your";
    matches!(word.as_bytes(), [b'v', b'0'..=b'9', ..]) || STOP.split(' ').any(|it| it == word)
}

/// Whether a lower-case word ends the phrase that names the main thing, as in "comments on an issue".
pub fn is_preposition(word: &str) -> bool {
    matches!(word, "for" | "of" | "in" | "on" | "to" | "from" | "by" | "with" | "at" | "into" | "that" | "as")
}

/// Whether a lower-case word begins a verb's object.
pub fn is_article(word: &str) -> bool {
    matches!(word, "a" | "an" | "the" | "my" | "our" | "this" | "someone" | "somebody")
}

pub fn is_plural(word: &str) -> bool {
    word == "people"
        || (word.len() > 2 && word.ends_with('s') && !["ss", "us", "is"].iter().any(|it| word.ends_with(it)))
}
