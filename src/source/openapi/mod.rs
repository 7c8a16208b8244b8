//! Turns a Swagger 2.0 or OpenAPI 3 document into functions, and into the HTTP operations behind them.
//!
//! Documents are taken as they are found. An operation that cannot be called is skipped with its reason, and never
//! sinks the rest. References to other files have already been resolved by [`bundle`].

mod body;
mod budget;
pub mod bundle;
mod names;
mod operation;
mod parameters;
#[cfg(test)]
mod properties;
mod servers;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use url::Url;

use super::{Import, Route, Skipped};
use crate::catalog::{Catalog, Converter, follow};
use budget::Budget;
use operation::{Draft, Site};
use parameters::Credentials;

const METHODS: [&str; 9] = ["get", "head", "post", "put", "patch", "delete", "options", "trace", "query"];

/// What is known of a document besides its text.
#[derive(Default)]
pub struct Origin {
    /// Where it was fetched. Relative server URLs start here.
    pub url: Option<Url>,
    pub server_variables: BTreeMap<String, String>,
}

pub fn import(root: &Value, origin: &Origin) -> Result<Import> {
    check_version(root)?;
    let mut skipped = Vec::new();
    let sites = sites(root, &mut skipped);
    ensure!(
        !sites.is_empty(),
        "the document has no operations{}",
        skipped.first().map_or(String::new(), |it| format!(": {it}"))
    );

    let credentials = Credentials::of(root, &sites);
    let mut converter = Converter::new(root);
    let (mut drafts, mut budget) = (Vec::new(), Budget::default());
    for (site, name) in sites.iter().zip(names::assign(&sites)) {
        match Draft::read(site, name, origin, &credentials, &mut converter) {
            Ok(draft) => {
                draft.charge(&mut budget)?;
                drafts.push(draft);
            }
            Err(error) => skipped.push(Skipped { operation: site.to_string(), reason: format!("{error:#}") }),
        }
    }
    // Whether a body's properties can stand beside the parameters is known only once every type is.
    let types = converter.finish();
    let (mut functions, mut routes, mut budget) = (Vec::new(), Vec::new(), Budget::default());
    for draft in drafts {
        let (function, operation) = draft.finish(&types);
        budget.spend(&function, None)?;
        functions.push(function);
        routes.push(Route::Http(operation));
    }

    let mut dangling = converter.dangling;
    dangling.sort();
    dangling.dedup();
    Ok(Import {
        catalog: Catalog { functions, types }.into(),
        routes,
        title: root["info"]["title"].as_str().unwrap_or_default().to_owned(),
        base_url: servers::of_document(root, origin),
        skipped,
        warnings: dangling.iter().map(|it| leads_nowhere(it) + ", so it stands for any value").collect(),
    })
}

fn check_version(root: &Value) -> Result<()> {
    // Unquoted in YAML, `2.0` and `3.1` are numbers.
    let version = |key: &str| root.get(key).map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
    match (version("openapi"), version("swagger")) {
        (Some(version), _) if version.starts_with('3') => Ok(()),
        (None, Some(version)) if version.starts_with('2') => Ok(()),
        (Some(version), _) | (_, Some(version)) => {
            bail!("version {version} is not supported: use Swagger 2.0 or OpenAPI 3")
        }
        (None, None) => bail!("this is not an OpenAPI document: it has no `openapi` or `swagger` key"),
    }
}

fn sites<'d>(root: &'d Value, skipped: &mut Vec<Skipped>) -> Vec<Site<'d>> {
    let (mut sites, mut seen) = (Vec::new(), HashSet::new());
    let mut skip = |operation: String, reason: String| skipped.push(Skipped { operation, reason });
    let paths = follow(root, &root["paths"]).unwrap_or(&root["paths"]);
    for (path, listed) in members(paths).filter(|(path, _)| !path.starts_with("x-") && *path != "$ref") {
        let referred = follow(root, listed).inspect_err(|reference| skip(path.into(), leads_nowhere(reference))).ok();
        if !listed.is_object() && !listed.is_null() {
            skip(path.into(), "it is not a mapping".into());
        }
        // Operations may stand beside a path's `$ref` as well as behind it.
        for item in [listed].into_iter().chain(referred.filter(|_| listed["$ref"].is_string())) {
            let standard = members(item).filter(|(key, _)| METHODS.contains(&&*key.to_lowercase()));
            for (method, operation) in standard.chain(members(&item["additionalOperations"])) {
                let method = method.to_uppercase();
                match follow(root, operation) {
                    _ if !seen.insert((path, method.clone())) => {
                        skip(format!("{method} {path}"), "it is described twice, and the first is used".into());
                    }
                    Ok(operation) => sites.push(Site { root, path, method, item, operation }),
                    Err(reference) => skip(format!("{method} {path}"), leads_nowhere(reference)),
                }
            }
        }
    }
    sites
}

fn leads_nowhere(reference: &str) -> String {
    format!("the reference `{}` leads nowhere", bundle::as_written(reference))
}

fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, member)| (key.as_str(), member))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
