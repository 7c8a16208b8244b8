//! Builds an operation's request from checked arguments. No argument can leave its own place in it.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use http::{HeaderName, HeaderValue, Request, header};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Map, Value};
use url::Url;

use super::{
    Operation, Parameter, Place, Style, body,
    style::{self, append, percent, plain, verbatim},
    template,
};
use crate::{
    egress::{self, SecretInQuery},
    source::credential::Presented,
};

/// What a document's literal path may hold that a URL may not.
const NOT_IN_URLS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'\\').add(b'^').add(b'|');

/// Where a source's requests go.
pub struct Target {
    pub base: Url,
    /// Whether the base is the document's own, so that an operation's own server applies too. Where an admin chose
    /// another, everything goes there.
    follows_document: bool,
}

impl Target {
    pub fn new(chosen: Option<&str>, documented: &str) -> Result<Self> {
        let text = chosen.unwrap_or(documented);
        if let Some((_, Some(variable))) = template(text).next() {
            bail!("the server's URL has no value for `{variable}`: set `server_variables` or `base_url`");
        }
        ensure!(
            chosen.is_some() || text.contains("://"),
            "the document names no host: set `base_url` (or --base-url), such as https://api.example.com{}",
            text.trim_end_matches('/')
        );
        let base = Url::parse(text).context("the base URL is not a URL")?;
        egress::uri(&base)?;
        Ok(Self { follows_document: text.trim_end_matches('/') == documented.trim_end_matches('/'), base })
    }

    /// Where an operation's path starts.
    pub fn base_of(&self, operation: &Operation) -> Cow<'_, Url> {
        let own = operation.server.as_ref().filter(|_| self.follows_document).and_then(|it| self.base.join(it).ok());
        own.map_or(Cow::Borrowed(&self.base), Cow::Owned)
    }

    pub fn request(
        &self,
        operation: &Operation,
        arguments: &Map<String, Value>,
        credential: &Presented,
    ) -> Result<Request<Bytes>> {
        // An open body lets any name past the check of the arguments.
        if let Some(fixed) = operation.parameters.iter().find(|it| it.fixed && arguments.contains_key(&it.argument)) {
            bail!("`{}` is set by the server", fixed.argument);
        }
        let base = self.base_of(operation);
        let (path, literal_query) = operation.path.split_once('?').unwrap_or((&operation.path, ""));
        let mut url = base[..url::Position::AfterPath].trim_end_matches('/').to_owned();
        let mut query = base.query().unwrap_or_default().to_owned();
        if !query.is_empty() && !literal_query.is_empty() {
            query.push('&');
        }
        for (text, out) in [(path, &mut url), (literal_query, &mut query)] {
            for (literal, variable) in template(text) {
                out.extend(utf8_percent_encode(literal, NOT_IN_URLS));
                let named = |it: &&Parameter| it.place == Place::Path && Some(&*it.name) == variable;
                if let Some(parameter) = operation.parameters.iter().find(named) {
                    *out += &segment(parameter, parameter.value(arguments))?;
                }
            }
        }

        let constant: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).map(|(key, _)| key.into_owned()).collect();

        let mut request = Request::new(Bytes::new());
        let mut cookies = String::new();
        for parameter in operation.parameters.iter().filter(|it| it.place != Place::Path) {
            let value = parameter.value(arguments);
            if value.is_null() {
                continue;
            }
            let Parameter { name, argument, style, explode, .. } = parameter;
            style::check_items(argument, value, *style, *explode, parameter.place != Place::Header)?;
            if parameter.place == Place::Header {
                let text = HeaderValue::try_from(style::single(name, value, *style, *explode, verbatim));
                let text = text.ok().with_context(|| {
                    format!("`{argument}` is a header, so it cannot hold a line break or control character")
                })?;
                request.headers_mut().insert(HeaderName::try_from(name)?, text);
                continue;
            }
            let pairs = match (parameter.place, value) {
                (Place::Querystring, Value::Object(members)) if *style != Style::Json => {
                    members.iter().flat_map(|(key, member)| style::field(key, member, Style::Form, true)).collect()
                }
                (Place::Querystring, _) => {
                    query.extend((!query.is_empty()).then_some('&'));
                    query += &style::single(name, value, *style, false, percent);
                    continue;
                }
                _ => style::pairs(name, value, *style, *explode, percent),
            };
            for (key, text) in pairs {
                // An exploded object's keys become parameters, and must not stand in for others.
                let is_own = parameter.place != Place::Querystring
                    && key.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('['));
                let is_taken = || {
                    let beside = |it: &&Parameter| it.place != Place::Querystring && it.argument != *argument;
                    let others = operation.parameters.iter().filter(beside).map(|it| &it.name);
                    let secret = credential.query.iter().map(|(name, _)| name);
                    others
                        .chain(secret)
                        .chain(&operation.withheld)
                        .chain(&constant)
                        .any(|it| style::stands_for(&key, it))
                };
                ensure!(is_own || !is_taken(), "`{argument}` cannot have the key `{key}`");
                match parameter.place {
                    Place::Cookie => append(&mut cookies, "; ", &key, &text),
                    _ => append(&mut query, "&", &key, &text),
                }
            }
        }
        if let Some((name, secret)) = &credential.query {
            append(&mut query, "&", name, &percent(secret));
            request.extensions_mut().insert(SecretInQuery(secret.clone()));
        }
        if !query.is_empty() {
            url.extend(["?", &query]);
        }
        *request.uri_mut() = url.try_into().context("the arguments make the URL too long")?;
        *request.method_mut() = operation.method.parse()?;

        if let Some((content_type, bytes)) =
            body::encode(operation, arguments, credential.query.as_ref().map(|it| &it.0))?
        {
            request.headers_mut().insert(header::CONTENT_TYPE, content_type);
            *request.body_mut() = bytes.into();
        }
        let is_empty = request.body().is_empty();
        let headers = request.headers_mut();
        if operation.expects_body() && is_empty {
            headers.insert(header::CONTENT_LENGTH, 0.into());
        }
        headers
            .insert(header::ACCEPT, operation.accept.as_deref().unwrap_or("application/json, */*;q=0.8").try_into()?);
        for (name, value) in &credential.headers {
            headers.insert(name, value.clone());
        }
        if !cookies.is_empty() {
            let ours = headers.get(header::COOKIE).map(|it| [it.as_bytes(), b"; "].concat()).unwrap_or_default();
            headers.insert(header::COOKIE, [&ours, cookies.as_bytes()].concat().try_into()?);
        }
        Ok(request)
    }
}

/// Escaping keeps a value to one segment, except that an empty one, or dots that a proxy decodes and resolves, would
/// still reach another operation.
fn segment(parameter: &Parameter, value: &Value) -> Result<String> {
    style::check_items(&parameter.argument, value, parameter.style, parameter.explode, true)?;
    let text = style::single(&parameter.name, value, parameter.style, parameter.explode, percent);
    let climbs = |text: &str| text.split(['/', '\\']).any(|part| matches!(part.split(';').next(), Some("." | "..")));
    ensure!(!text.is_empty(), "`{}` is part of the path, so it cannot be empty", parameter.argument);
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    ensure!(
        !climbs(&text) && !items.iter().any(|item| climbs(&plain(item))),
        "`{}` is part of the path, so it cannot be or contain `.` or `..` as a segment",
        parameter.argument
    );
    Ok(text)
}
