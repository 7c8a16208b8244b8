//! Where a document says that its API is.

use serde_json::Value;
use url::Url;

use super::{Origin, Site, list};
use crate::source::http::template;

/// An absolute URL, or only a path where the document names no host.
pub fn of_document(root: &Value, origin: &Origin) -> String {
    if root.get("swagger").is_none() {
        return first(&root["servers"], origin).unwrap_or_else(|| absolute("/", origin));
    }
    let path = format!("/{}", root["basePath"].as_str().unwrap_or_default().trim_start_matches('/'));
    let Some(host) = root["host"].as_str().filter(|host| !host.is_empty()) else { return absolute(&path, origin) };
    let host = host.trim_end_matches('/');
    if host.contains("://") {
        return format!("{host}{path}");
    }
    let schemes = list(&root["schemes"]);
    let is_plain = if schemes.is_empty() {
        origin.url.as_ref().is_some_and(|url| url.scheme() == "http")
    } else {
        !schemes.iter().any(|scheme| scheme == "https")
    };
    format!("{}://{host}{path}", if is_plain { "http" } else { "https" })
}

/// The server of an operation that has one of its own.
pub fn of_operation(site: &Site, origin: &Origin) -> Option<String> {
    first(&site.operation["servers"], origin).or_else(|| first(&site.item["servers"], origin))
}

fn first(servers: &Value, origin: &Origin) -> Option<String> {
    let server = list(servers).first()?;
    let mut url = String::new();
    for (literal, variable) in template(server["url"].as_str()?) {
        url += literal;
        let Some(name) = variable else { continue };
        match (origin.server_variables.get(name), &server["variables"][name]["default"]) {
            (Some(value), _) | (None, Value::String(value)) => url += value,
            (None, Value::Number(value)) => url += &value.to_string(),
            // Left in place, so that the source is refused with this name.
            _ => url += &format!("{{{name}}}"),
        }
    }
    Some(absolute(if url.is_empty() { "/" } else { &url }, origin))
}

fn absolute(url: &str, origin: &Origin) -> String {
    if url.starts_with("//") && origin.url.is_none() {
        return format!("https:{url}");
    }
    let is_relative = Url::parse(url).is_err() && !url.contains('{');
    origin
        .url
        .as_ref()
        .filter(|_| is_relative)
        .and_then(|base| base.join(url).ok())
        .map_or_else(|| url.to_owned(), String::from)
}
