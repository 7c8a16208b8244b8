//! One operation of a document, as a function and the recipe for its request.

use std::fmt;

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use super::{
    Origin,
    body::{self, RequestBody},
    budget::Budget,
    leads_nowhere, list,
    parameters::{self, Credentials},
    servers,
};
use crate::{
    catalog::{Access, Converter, Extra, Function, Object, Property, Types, follow},
    source::http::{Operation, Placement},
    text::summary_and_rest,
};

/// Where an operation stands in its document.
pub struct Site<'d> {
    pub root: &'d Value,
    pub path: &'d str,
    pub method: String,
    pub item: &'d Value,
    pub operation: &'d Value,
}

impl fmt::Display for Site<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.method, self.path)
    }
}

impl<'d> Site<'d> {
    pub fn follow(&self, value: &'d Value) -> Result<&'d Value> {
        follow(self.root, value).map_err(|reference| anyhow!(leads_nowhere(reference)))
    }

    /// A Swagger 2.0 list such as `consumes`, which an operation may inherit from the document.
    pub fn media_types(&self, key: &str) -> impl Iterator<Item = &'d str> + use<'d> {
        let own = list(&self.operation[key]);
        if own.is_empty() { list(&self.root[key]) } else { own }.iter().filter_map(Value::as_str)
    }
}

/// An operation whose named types are not all known yet.
pub struct Draft {
    function: Function,
    operation: Operation,
    body: Option<RequestBody>,
}

impl Draft {
    pub fn read<'d>(
        site: &Site<'d>,
        name: String,
        origin: &Origin,
        credentials: &Credentials,
        converter: &mut Converter<'d>,
    ) -> Result<Self> {
        ensure!(site.operation.is_object(), "it is not a mapping");
        ensure!(site.method.parse::<http::Method>().is_ok(), "that is no HTTP method");
        let declared = parameters::declared(site)?;
        // Some documents tell two operations on one path apart by a fragment.
        let path = format!("/{}", site.path.split('#').next().unwrap_or_default().trim_start_matches('/'));
        let (parameters, input) = parameters::read(site, &path, &declared, credentials, converter)?;
        let body = body::of_request(site, &declared, credentials, converter)?;
        let (output, accept) = body::of_reply(site, converter);

        let text = |key| site.operation[key].as_str().or(site.item[key].as_str()).unwrap_or_default().trim();
        let (summary, description) = summary_and_rest(text("summary"), text("description"));
        let tags = list(&site.operation["tags"]).iter().filter_map(Value::as_str);
        let function = Function {
            name,
            summary,
            description,
            input,
            output,
            write: !matches!(&*site.method, "GET" | "HEAD"),
            deprecated: site.operation["deprecated"] == true,
            keywords: tags.chain([&*path]).collect::<Vec<_>>().join(" "),
            p95_ms: None,
        };
        let server = servers::of_operation(site, origin);
        let withheld = credentials.withheld(&declared);
        let operation =
            Operation { method: site.method.clone(), path, server, parameters, withheld, body: None, accept };
        Ok(Self { function, operation, body })
    }

    pub fn charge(&self, budget: &mut Budget) -> Result<()> {
        budget.spend(&self.function, self.body.as_ref().map(|body| &body.schema))
    }

    /// Adds the body's arguments: beside the parameters if it is a plain object whose names are free, else as `body`.
    pub fn finish(self, types: &Types) -> (Function, Operation) {
        let Self { mut function, mut operation, body } = self;
        let Some(RequestBody { mut schema, mut wire }) = body else { return (function, operation) };
        let input = &mut function.input;
        let object = body::with_files(&mut schema, &mut wire, types);
        // Many servers read a parameter from the body too. A field that the body itself declares is data.
        let is_declared = |name: &str| {
            let objects = types.alternatives(&schema).into_iter().filter_map(|it| types.as_object(it));
            objects.flat_map(|it| it.properties.into_keys()).any(|key| key.eq_ignore_ascii_case(name))
        };
        wire.withheld.extend(operation.withheld.iter().filter(|name| !is_declared(name)).cloned());
        let is_plain = |object: &Object| !object.properties.is_empty() || object.extra == Extra::Forbidden;
        let is_free = |object: &Object| !object.properties.keys().any(|name| input.properties.contains_key(name));
        let writable = object.map(|mut object| {
            object.properties.retain(|name, it| it.access != Access::ReadOnly && !wire.withheld.contains(name));
            object
        });
        match writable.filter(|object| is_plain(object) && is_free(object)) {
            Some(object) => {
                if !wire.required && object.properties.values().any(|property| property.required) {
                    input.optional_together = object.properties.keys().cloned().collect();
                } else {
                    // An empty object is valid here, and many servers refuse a write that has no body at all.
                    wire.required |= operation.expects_body();
                }
                input.properties.extend(object.properties);
                input.extra = if object.extra == Extra::Forbidden { Extra::Unstated } else { object.extra };
            }
            None => {
                if let Some(parameter) = operation.parameters.iter_mut().find(|it| it.argument == "body") {
                    parameter.argument = format!("{}_body", parameter.place.name());
                    let property = input.properties.shift_remove("body");
                    input.properties.extend(property.map(|it| (parameter.argument.clone(), it)));
                }
                wire.placement = Placement::Whole;
                input
                    .properties
                    .insert("body".into(), Property { schema, required: wire.required, ..Property::default() });
            }
        }
        operation.body = Some(wire);
        (function, operation)
    }
}
