//! What importing a source gives, and an admin's changes on top of it.
//!
//! The import is stored as it came, so changing a name or a text needs no new fetch and cannot change the catalog.

use std::{collections::HashSet, fmt, sync::Arc};

use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Auth, FunctionSpec, SourceSpec, UserKey,
    http::{Operation, Place, Placement},
};
use crate::{
    catalog::{Catalog, Converter, Function, check_identifier},
    describe::check_length,
    document::At,
    pattern,
    text::{LONGEST_DESCRIPTION, LONGEST_SUMMARY, did_you_mean},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Import {
    pub catalog: Arc<Catalog>,
    /// How to call each of the catalog's functions.
    pub routes: Vec<Route>,
    pub title: String,
    /// An OpenAPI document's server.
    pub base_url: String,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Http(Operation),
    Tool(ToolRoute),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolRoute {
    /// As the server knows it.
    pub name: String,
    /// Whether the server wants some arguments repeated as headers.
    pub mirrors_headers: bool,
    /// Arguments that an admin has set.
    pub fixed: serde_json::Map<String, Value>,
}

impl Route {
    pub fn operation(&self) -> Option<&Operation> {
        if let Self::Http(operation) = self { Some(operation) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    pub operation: String,
    pub reason: String,
}

impl fmt::Display for Skipped {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "skipped {}: {}", self.operation, self.reason)
    }
}

impl Import {
    /// The import as the source's settings change it. A setting that touches nothing is an error.
    pub fn customised(self: &Arc<Self>, spec: &SourceSpec) -> Result<Arc<Self>> {
        let ours = our_parameters(spec);
        let touches_ours =
            self.routes.iter().filter_map(Route::operation).any(|operation| {
                operation.parameters.iter().any(|it| ours.contains(&(it.place, it.name.to_lowercase())))
            });
        if spec.include.is_empty()
            && spec.exclude.is_empty()
            && spec.fixed.is_empty()
            && spec.functions.is_empty()
            && !touches_ours
        {
            return Ok(self.clone());
        }
        let names = || self.catalog.functions.iter().map(|function| function.name.as_str());
        let must_match = |wanted: &str| {
            ensure!(
                names().any(|it| pattern::matches(wanted, it)),
                "`{wanted}` matches no function.{}",
                did_you_mean(wanted, names())
            );
            Ok(())
        };
        for (key, patterns) in [("include", &spec.include), ("exclude", &spec.exclude)] {
            patterns
                .iter()
                .enumerate()
                .try_for_each(|(index, it)| must_match(it).at(format_args!("{key}[{index}]")))?;
        }
        spec.functions.keys().try_for_each(|name| must_match(name).at(format_args!("functions.{name}")))?;

        let (mut functions, mut routes, mut taken, mut used) = (Vec::new(), Vec::new(), HashSet::new(), HashSet::new());
        let mut converter = Converter::extending(self.catalog.types.clone());
        for (function, route) in self.catalog.functions.iter().zip(&self.routes) {
            let name = &function.name;
            if pattern::any_matches(&spec.exclude, name)
                || !(spec.include.is_empty() || pattern::any_matches(&spec.include, name))
            {
                continue;
            }
            let (mut function, mut route) = (function.clone(), route.clone());
            if let Route::Http(operation) = &mut route {
                for parameter in
                    operation.parameters.extract_if(.., |it| ours.contains(&(it.place, it.name.to_lowercase())))
                {
                    function.input.properties.shift_remove(&parameter.argument);
                }
            }
            let mut changes: Vec<_> = spec.functions.iter().filter(|(key, _)| pattern::matches(key, name)).collect();
            // The function's own entry has the last word.
            changes.sort_by_key(|(key, _)| *key == name);
            for (key, change) in &changes {
                change.output.iter().for_each(|schema| function.output = converter.standalone(schema));
                apply(change, &mut function, &mut route).at(format_args!("functions.{key}"))?;
            }
            for (key, value) in &spec.fixed {
                if fix(&mut function, &mut route, key, value)
                    || changes.iter().any(|(_, it)| it.fixed.contains_key(key))
                {
                    used.insert(key);
                }
            }
            ensure!(taken.insert(function.name.clone()), "two functions would be named `{}`", function.name);
            functions.push(function);
            routes.push(route);
        }
        if let Some(key) = spec.fixed.keys().find(|key| !used.contains(key)) {
            return Err(anyhow!("no function has the argument `{key}`")).at(format_args!("fixed.{key}"));
        }
        let catalog = Catalog { functions, types: converter.finish() }.into();
        Ok(Arc::new(Self { catalog, routes, ..(**self).clone() }))
    }
}

/// The parameters that the source's own headers and credential fill in, with names in lower case.
fn our_parameters(spec: &SourceSpec) -> Vec<(Place, String)> {
    let from_auth = match &spec.auth {
        Some(Auth::Header { name, .. } | Auth::UserKey(UserKey { header: Some(name), .. })) => {
            Some((Place::Header, name))
        }
        Some(Auth::Query { name, .. } | Auth::UserKey(UserKey { query: Some(name), .. })) => Some((Place::Query, name)),
        _ => None,
    };
    spec.headers
        .keys()
        .map(|name| (Place::Header, name))
        .chain(from_auth)
        .map(|(place, name)| (place, name.to_lowercase()))
        .collect()
}

fn apply(change: &FunctionSpec, function: &mut Function, route: &mut Route) -> Result<()> {
    if let Some(name) = &change.name {
        check_identifier(name)?;
        function.name.clone_from(name);
    }
    check_length(change.summary.as_deref().unwrap_or_default(), LONGEST_SUMMARY).at("summary")?;
    check_length(change.description.as_deref().unwrap_or_default(), LONGEST_DESCRIPTION).at("description")?;
    function.p95_ms = change.p95_ms.or(function.p95_ms);
    change.summary.iter().for_each(|text| function.summary.clone_from(text));
    change.description.iter().for_each(|text| function.description.clone_from(text));
    function.write = change.write.unwrap_or(function.write);
    for (key, value) in &change.fixed {
        let near = did_you_mean(key, function.input.properties.keys().map(String::as_str));
        ensure!(fix(function, route, key, value), "`{}` has no argument `{key}`.{near}", function.name);
    }
    Ok(())
}

/// Takes an argument away from the model and gives it a value. Gives whether the function had it.
fn fix(function: &mut Function, route: &mut Route, key: &str, value: &Value) -> bool {
    let body = route.operation().and_then(|operation| operation.body.as_ref());
    let is_whole_body = key == "body" && body.is_some_and(|it| it.placement == Placement::Whole);
    if is_whole_body || function.input.properties.shift_remove(key).is_none() {
        return false;
    }
    let operation = match route {
        Route::Http(operation) => operation,
        Route::Tool(tool) => {
            tool.fixed.insert(key.to_owned(), value.clone());
            return true;
        }
    };
    match (operation.parameters.iter_mut().find(|it| it.argument == key), &mut operation.body) {
        (Some(parameter), _) => {
            parameter.fixed = true;
            parameter.fallback = Some(value.clone());
        }
        (None, body) => body.iter_mut().for_each(|body| drop(body.fixed.insert(key.to_owned(), value.clone()))),
    }
    true
}
