//! An operation's parameters, without those that carry credentials.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{Site, list};
use crate::{
    catalog::{Converter, Kind, Object, Property, Schema, follow},
    source::http::{Parameter, Place, Style, template},
    text::clip,
};

/// A longer one, such as all time zones, is a named type, so that operations which share it do not each get a copy.
const LONGEST_INLINE_ENUM: usize = 100;

/// Headers that belong to the connection or to us, whatever a document says.
#[rustfmt::skip]
const NOT_THE_MODELS: [&str; 14] = [
    "accept", "accept-encoding", "authorization", "connection", "content-length", "content-type", "cookie", "host",
    "proxy-authorization", "transfer-encoding", "upgrade", "user-agent", "x-http-method-override", "x-http-method",
];

/// The parameters that carry credentials.
pub struct Credentials {
    /// From the security schemes: a place, and a name in lower case.
    declared: Vec<(String, String)>,
    /// Names such as `token`, where so many operations have one that it can be nothing else.
    everywhere: Vec<String>,
}

impl Credentials {
    pub fn of(root: &Value, sites: &[Site]) -> Self {
        let schemes = [&root["components"]["securitySchemes"], &root["securityDefinitions"]];
        let schemes =
            schemes.into_iter().filter_map(|it| follow(root, it).ok()?.as_object()).flat_map(|it| it.values());
        let keys = schemes.filter_map(|scheme| follow(root, scheme).ok()).filter(|scheme| scheme["type"] == "apiKey");
        let declared = keys.filter_map(|it| Some((it["in"].as_str()?.to_owned(), it["name"].as_str()?.to_lowercase())));

        let mut counts: HashMap<String, usize> = HashMap::new();
        for parameter in sites.iter().filter_map(|site| self::declared(site).ok()).flatten() {
            let name = parameter["name"].as_str().unwrap_or_default().to_lowercase();
            if parameter["in"] != "path" && matches!(&*name, "token" | "auth" | "secret" | "x-token") {
                *counts.entry(name).or_default() += 1;
            }
        }
        let everywhere = counts.into_iter().filter(|(_, count)| count * 2 > sites.len()).map(|(name, _)| name);
        Self { declared: declared.collect(), everywhere: everywhere.collect() }
    }

    /// The names that a program must not get into an operation's query, cookies or body by another way.
    pub fn withheld(&self, declared: &[&Value]) -> Vec<String> {
        let own = declared.iter().filter_map(|it| Some((it["in"].as_str()?, it["name"].as_str()?)));
        let own = own.filter(|(place, name)| !matches!(*place, "header" | "body") && self.hold(place, name));
        let keys = self.declared.iter().filter(|(place, _)| place != "header").map(|(_, name)| name);
        let shared = keys.chain(&self.everywhere).cloned();
        own.map(|(_, name)| name.to_lowercase()).chain(shared).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn hold(&self, place: &str, name: &str) -> bool {
        let name = name.to_lowercase();
        let is_well_known = matches!(
            &*name.replace(['-', '_'], ""),
            "accesstoken"
                | "apikey"
                | "apitoken"
                | "authtoken"
                | "xapikey"
                | "xapitoken"
                | "xauthtoken"
                | "privatetoken"
        );
        place != "path"
            && (self.declared.iter().any(|declared| declared.0 == place && declared.1 == name)
                || self.everywhere.contains(&name)
                || (place != "formData" && is_well_known)
                || (place == "header" && NOT_THE_MODELS.contains(&&*name)))
    }
}

/// The path's parameters and the operation's own, which replace those of the same name and place.
pub fn declared<'d>(site: &Site<'d>) -> Result<Vec<&'d Value>> {
    let mut declared = IndexMap::new();
    for owner in [site.item, site.operation] {
        let listed = site.follow(&owner["parameters"])?;
        // Some generators write an empty list as `{}`.
        ensure!(listed.is_array() || listed.is_null() || *listed == json!({}), "its `parameters` are not a list");
        for parameter in list(listed) {
            let parameter = site.follow(parameter)?;
            declared.insert((&parameter["name"], &parameter["in"]), parameter);
        }
    }
    Ok(declared.into_values().collect())
}

pub fn read<'d>(
    site: &Site<'d>,
    path: &str,
    declared: &[&'d Value],
    credentials: &Credentials,
    converter: &mut Converter<'d>,
) -> Result<(Vec<Parameter>, Object)> {
    let variables: Vec<&str> = template(path).filter_map(|(_, variable)| variable).collect();
    ensure!(!template(path).any(|(literal, _)| literal.contains(['{', '}'])), "its path has unbalanced braces");
    let mut found = Vec::new();
    for &parameter in declared {
        let location = parameter["in"].as_str().unwrap_or("query");
        let place = match location {
            "body" | "formData" => continue,
            "path" => Place::Path,
            "query" => Place::Query,
            "querystring" => Place::Querystring,
            "header" => Place::Header,
            "cookie" => Place::Cookie,
            other => bail!("a parameter is in `{other}`, which is no part of a request"),
        };
        let name = name_of(parameter)?;
        if credentials.hold(location, &name) || (place == Place::Path && !variables.contains(&&*name)) {
            continue;
        }
        ensure!(place != Place::Header || http::HeaderName::try_from(&name).is_ok(), "`{name}` is no header name");
        let content = parameter["content"].as_object().and_then(|content| content.iter().next());
        let mut wire = Parameter::new(name, place);
        (wire.style, wire.explode) = match content {
            Some((media_type, _)) if media_type.contains("json") => (Style::Json, false),
            _ => style(site, parameter, place),
        };
        let schema = content.map(|(_, media)| &media["schema"]).or(parameter.get("schema")).unwrap_or(parameter);
        let is_long = list(&schema["enum"]).len().max(list(&schema["items"]["enum"]).len()) > LONGEST_INLINE_ENUM;
        let mut property =
            property(parameter, if is_long { converter.shared(&wire.name, schema) } else { converter.convert(schema) });
        property.required |= place == Place::Path;
        // A required header with a default, such as an API version, is not worth the model's attention.
        if place == Place::Header && property.required {
            wire.fallback = site.follow(schema).ok().map(|it| it["default"].clone()).filter(|it| !it.is_null());
            property.required = wire.fallback.is_none();
        }
        found.push((wire, property));
    }
    let mut described: HashSet<_> =
        found.iter().filter(|(wire, _)| wire.place == Place::Path).map(|(wire, _)| wire.name.clone()).collect();
    for variable in variables {
        if described.insert(variable.to_owned()) {
            let property = Property { schema: Kind::String.into(), required: true, ..Property::default() };
            found.push((Parameter::new(variable.to_owned(), Place::Path), property));
        }
    }

    // Where two places use one name, the path keeps it.
    found.sort_by_key(|(wire, _)| wire.place);
    let (mut parameters, mut input) = (Vec::new(), Object::default());
    for (mut wire, property) in found {
        while input.properties.contains_key(&wire.argument) {
            wire.argument = format!("{}_{}", wire.place.name(), wire.argument);
        }
        input.properties.insert(wire.argument.clone(), property);
        parameters.push(wire);
    }
    Ok((parameters, input))
}

/// Unquoted in YAML, a name may be a number.
pub fn name_of(parameter: &Value) -> Result<String> {
    let name = parameter.get("name").filter(|name| !name.is_null()).context("a parameter has no name")?;
    Ok(name.as_str().map_or_else(|| name.to_string(), str::to_owned))
}

/// The argument for a parameter, with the parameter's own description before its schema's.
pub fn property(parameter: &Value, mut schema: Schema) -> Property {
    if let Some(description) = parameter["description"].as_str().filter(|text| !text.trim().is_empty()) {
        schema.notes_mut().description = clip(description.trim(), 600).into_owned();
    }
    if parameter["deprecated"] == true {
        schema.notes_mut().deprecated = true;
    }
    Property { schema, required: is_required(parameter), ..Property::default() }
}

/// Documents converted from XML or written by hand have the word in quotes.
pub fn is_required(part: &Value) -> bool {
    part["required"] == true || part["required"] == "true"
}

/// The style of a parameter or of a form's field, and whether it is exploded.
pub fn style(site: &Site, parameter: &Value, place: Place) -> (Style, bool) {
    let plain = if matches!(place, Place::Query | Place::Cookie) { Style::Form } else { Style::Simple };
    if site.root.get("swagger").is_some() {
        return match parameter["collectionFormat"].as_str() {
            Some("multi") => (plain, true),
            Some("ssv") => (Style::Spaces, false),
            Some("tsv") => (Style::Tabs, false),
            Some("pipes") => (Style::Pipes, false),
            _ => (plain, false),
        };
    }
    let style = match (parameter["style"].as_str(), place) {
        (Some("label"), Place::Path) => Style::Label,
        (Some("matrix"), Place::Path) => Style::Matrix,
        (Some("spaceDelimited"), Place::Query) => Style::Spaces,
        (Some("pipeDelimited"), Place::Query) => Style::Pipes,
        (Some("deepObject"), Place::Query) => Style::Deep,
        _ => plain,
    };
    (style, parameter["explode"].as_bool().unwrap_or(style == Style::Form))
}
