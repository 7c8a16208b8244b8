//! The shapes of a successful reply: one record, a short list, or one page of a long list.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

use crate::demo::hr::error::{Error, Result, ensure};
use crate::demo::hr::table::{Row, serial};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 500;

pub type Reply = Result<Response>;

pub fn one(record: impl Serialize) -> Reply {
    Ok(Json(record).into_response())
}

pub fn created(record: impl Serialize) -> Reply {
    Ok((StatusCode::CREATED, Json(record)).into_response())
}

pub fn list(key: &str, records: impl Iterator<Item: Serialize>) -> Reply {
    one(json!({ key: records.collect::<Vec<_>>() }))
}

/// A cursor is the id of the last row sent, so that writes between two pages neither skip nor repeat a row.
pub struct Page {
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

impl Page {
    /// `rows` must be in their table's order; `view` gives what is sent for each.
    pub fn reply<'a, T: Row + 'a, V: Serialize>(
        self,
        key: &str,
        rows: impl Iterator<Item = &'a T>,
        view: impl Fn(&'a T) -> V,
    ) -> Reply {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        ensure!((1..=MAX_LIMIT).contains(&limit), Invalid, "limit must be from 1 to {MAX_LIMIT}");
        let after = match self.cursor.as_deref() {
            None | Some("") => None,
            Some(cursor) => Some(
                serial(cursor)
                    .filter(|_| cursor.starts_with(T::ID_PREFIX))
                    .ok_or_else(|| Error::Invalid(format!("the cursor '{cursor}' is no next_cursor of this list")))?,
            ),
        };
        let mut rest = rows.skip_while(|row| serial(row.id()) <= after);
        let page: Vec<_> = rest.by_ref().take(limit).collect();
        let next_cursor = rest.next().and(page.last()).map(|row| row.id());
        one(json!({ key: page.iter().map(|&row| view(row)).collect::<Vec<_>>(), "next_cursor": next_cursor }))
    }
}
