//! The catalog's files as MCP resources.

use rmcp::{
    ErrorData,
    model::{ListResourcesResult, ReadResourceResult, Resource, ResourceContents},
};

use crate::tenant::View;

const ROOT: &str = "file:///";
const MEDIA_TYPE: &str = "text/typescript";
const PAGE: usize = 500;

pub fn list(view: &View, cursor: Option<&str>) -> Result<ListResourcesResult, ErrorData> {
    let start = cursor
        .map_or(Ok(0), str::parse::<usize>)
        .map_err(|_| ErrorData::invalid_params("that cursor is not one of ours", None))?;
    let resources = view.offer.entries().skip(start).take(PAGE).map(|entry| {
        let name = view.offer.file_name(entry);
        Resource::new(format!("{ROOT}{name}"), name)
            .with_description(entry.function.summary.clone())
            .with_mime_type(MEDIA_TYPE)
    });
    let next = Some(start.saturating_add(PAGE)).filter(|next| *next < view.offer.entries().len());
    Ok(ListResourcesResult {
        next_cursor: next.map(|it| it.to_string()),
        ..ListResourcesResult::with_all_items(resources.collect())
    })
}

pub fn read(view: &View, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let text = view.offer.read_file(uri.trim_start_matches(ROOT), &view.revision.latencies.shown());
    let text = text.ok_or_else(|| {
        ErrorData::resource_not_found("there is no such file", Some(serde_json::json!({ "uri": uri })))
    })?;
    Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(MEDIA_TYPE)]))
}
