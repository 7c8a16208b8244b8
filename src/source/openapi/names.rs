//! Names for operations: the id where it is of use, else the method and path.
//!
//! A name never depends on the order of the document, since a policy that grants it must keep its meaning.

use std::collections::HashSet;

use super::Site;
use crate::{catalog::identifier, text::sha256_hex};

const LONGEST_GENERATED: usize = 56;

/// One distinct name for each site.
pub fn assign(sites: &[Site]) -> Vec<String> {
    // Of the operations that want one name, that with the shortest path gets it.
    let mut order: Vec<usize> = (0..sites.len()).collect();
    order.sort_by_key(|&it| (sites[it].path.len(), sites[it].path, sites[it].method != "GET", &sites[it].method));

    let mut names = vec![String::new(); sites.len()];
    let mut taken = HashSet::new();
    for propose in [from_id, from_path, with_hash] {
        for &index in &order {
            if names[index].is_empty() {
                names[index] = propose(&sites[index]).filter(|name| taken.insert(name.clone())).unwrap_or_default();
            }
        }
    }
    names
}

fn from_id(site: &Site) -> Option<String> {
    let id = site.operation["operationId"].as_str()?.trim();
    // A Java class path says all that it has to say in its last part, less the method that its generator appended.
    let is_class_path =
        ["com.", "org.", "net.", "io."].iter().any(|it| id.starts_with(it)) && id.matches('.').count() > 3;
    let id = if is_class_path { id.rsplit('.').next()? } else { id };
    let id = id.strip_suffix(&format!("_{}", site.method.to_lowercase())).filter(|_| is_class_path).unwrap_or(id);

    let is_hash = id.len() >= 16 && id.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-');
    let letters = id.chars().filter(char::is_ascii_alphabetic).count();
    let is_lost = id.chars().filter(|it| it.is_alphabetic()).count() > letters * 2;
    (letters > 0 && !is_hash && !is_lost).then(|| identifier(id))
}

/// `get_users_by_id` for `GET /api/v1/users/{id}`, `get_users_posts` for `GET /users/{id}/posts`.
fn from_path(site: &Site) -> Option<String> {
    let segments: Vec<_> = site.path.split('/').filter(|it| !it.is_empty()).collect();
    let is_version = |it: &str| it.trim_start_matches('v').chars().all(|it| it.is_ascii_digit() || it == '.');
    let is_noise = |it: &str| it.starts_with('{') || matches!(it, "api" | "rest") || is_version(it);
    let mut words: Vec<String> = segments.iter().filter(|it| !is_noise(it)).map(|it| (*it).to_owned()).collect();
    words.extend(segments.last().filter(|it| it.starts_with('{')).map(|last| format!("by {last}")));
    // The end of a path says the most.
    let names = (words.len().saturating_sub(LONGEST_GENERATED)..=words.len())
        .map(|skipped| format!("{} {}", site.method.to_lowercase(), words[skipped..].join(" ")));
    names.map(|name| identifier(&name).trim_end_matches('_').to_owned()).find(|name| name.len() <= LONGEST_GENERATED)
}

fn with_hash(site: &Site) -> Option<String> {
    Some(format!("{}_{}", from_path(site).unwrap_or_default(), &sha256_hex(site.to_string().as_bytes())[..6]))
}
