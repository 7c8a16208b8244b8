//! The records of custom objects: everyone reads them, and the owner, their manager and HR admins write them.

use serde::Deserialize;
use serde_json::Value;

use super::extract::{Access, Body, Path, Query};
use super::reply::{self, Page, Reply};
use crate::demo::hr::access::Actor;
use crate::demo::hr::custom::{CustomObject, Field, FieldType, OWNER, Record, Values};
use crate::demo::hr::error::{Error, Result};
use crate::demo::hr::{Company, filter};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    fields: Option<String>,
    filter: Option<String>,
    limit: Option<usize>,
    cursor: Option<String>,
}

pub async fn list_custom_records(access: Access, Path(object): Path<String>, Query(search): Query<Search>) -> Reply {
    let company = access.read();
    let object = company.object(&object)?;
    let columns = columns(object, search.fields.as_deref().unwrap_or_default())?;
    let source = search.filter.filter(|source| !source.trim().is_empty());
    let filter = source.map(|source| filter::parse(&source, &object.fields)).transpose()?;
    let records = object.records.iter().filter(|record| filter.as_ref().is_none_or(|f| f.matches(&record.values)));
    Page { limit: search.limit, cursor: search.cursor }.reply("records", records, |record| record.select(&columns))
}

/// The fields in a comma-separated list, or all of them if it is blank.
fn columns<'a>(object: &'a CustomObject, list: &str) -> Result<Vec<&'a Field>> {
    if list.trim().is_empty() {
        return Ok(object.fields.iter().collect());
    }
    list.split(',').map(|name| Field::find(&object.fields, name.trim()).map_err(Error::Invalid)).collect()
}

pub async fn lookup_custom_record(access: Access, Path((object, id)): Path<(String, String)>) -> Reply {
    reply::one(access.read().object(&object)?.records.get(&id)?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    values: Values,
}

pub async fn create_custom_record(access: Access, Path(object): Path<String>, Body(changes): Body<Changes>) -> Reply {
    let mut company = access.write();
    let defaults = Values::from_iter([(OWNER.to_owned(), access.actor.id.clone().into())]);
    let values = checked_values(&company, &access.actor, &object, defaults, changes)?;
    let today = company.today;
    let CustomObject { fields, records, .. } = company.object_mut(&object)?;
    reply::created(records.insert(|id| Record::new(id, fields, values, today))?)
}

pub async fn update_custom_record(
    access: Access,
    Path((object, id)): Path<(String, String)>,
    Body(changes): Body<Changes>,
) -> Reply {
    let mut company = access.write();
    let current = writable(&company, &access.actor, &object, &id)?.values.clone();
    let values = checked_values(&company, &access.actor, &object, current, changes)?;
    let today = company.today;
    let CustomObject { fields, records, .. } = company.object_mut(&object)?;
    let record = records.get_mut(&id)?;
    *record = Record::new(id, fields, values, today);
    reply::one(record)
}

pub async fn delete_custom_record(access: Access, Path((object, id)): Path<(String, String)>) -> Reply {
    let mut company = access.write();
    writable(&company, &access.actor, &object, &id)?;
    reply::one(company.object_mut(&object)?.records.remove(&id)?)
}

fn writable<'a>(company: &'a Company, actor: &Actor, object: &str, id: &str) -> Result<&'a Record> {
    let record = company.object(object)?.records.get(id)?;
    actor.require_oversight(company.people.get(record.owner())?, "change this record")?;
    Ok(record)
}

/// The values after the changes. The workers in them must exist, and the owner must be one that the actor oversees.
fn checked_values(company: &Company, actor: &Actor, object: &str, current: Values, changes: Changes) -> Result<Values> {
    let object = company.object(object)?;
    let values = object.merge(current, changes.values)?;
    for field in object.fields.iter().filter(|field| field.kind == FieldType::Worker) {
        let Some(id) = values.get(&field.name).and_then(Value::as_str) else { continue };
        let person = company.people.get(id)?;
        if field.name == OWNER {
            actor.require_oversight(person, "make them the owner of a record")?;
        }
    }
    Ok(values)
}
