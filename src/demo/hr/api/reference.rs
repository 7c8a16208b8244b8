//! The short, fixed lists that other records refer to. Everyone may search them.

use serde::{Deserialize, Serialize};

use super::extract::{Access, Query};
use super::reply::{self, Reply};
use crate::demo::hr::table::{Row, Table};
use crate::demo::hr::text::Keywords;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    query: Option<String>,
}

impl Search {
    fn reply<T: Row + Serialize>(self, key: &str, table: &Table<T>, name: fn(&T) -> &str) -> Reply {
        let keywords = Keywords::new(self.query.as_deref());
        reply::list(key, table.iter().filter(|row| keywords.matches(&[name(row)])))
    }
}

pub async fn search_departments(access: Access, Query(search): Query<Search>) -> Reply {
    search.reply("departments", &access.read().departments, |department| department.name)
}

pub async fn search_work_locations(access: Access, Query(search): Query<Search>) -> Reply {
    search.reply("locations", &access.read().locations, |location| location.name)
}

pub async fn search_employment_types(access: Access, Query(search): Query<Search>) -> Reply {
    search.reply("employment_types", &access.read().employment_types, |kind| kind.name)
}

pub async fn search_leave_types(access: Access, Query(search): Query<Search>) -> Reply {
    search.reply("leave_types", &access.read().leave_types, |kind| kind.name)
}
