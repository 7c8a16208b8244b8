//! The definitions of custom objects: everyone reads them, and managers and HR admins add them.

use serde::Deserialize;

use super::extract::{Access, Body, Path};
use super::reply::{self, Reply};
use crate::demo::hr::custom::{CustomObject, Field};
use crate::demo::hr::error::ensure;

const MAX_OBJECTS: usize = 20;

pub async fn list_custom_objects(access: Access) -> Reply {
    reply::list("objects", access.read().objects.iter())
}

pub async fn describe_custom_object(access: Access, Path(object): Path<String>) -> Reply {
    reply::one(access.read().object(&object)?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    label: String,
    fields: Vec<Field>,
}

pub async fn setup_custom_object(access: Access, Body(definition): Body<Definition>) -> Reply {
    access.actor.require_manager_or_hr("set up a custom object")?;
    let object = CustomObject::define(definition.label, definition.fields)?;
    let mut company = access.write();
    ensure!(company.object(&object.name).is_err(), Conflict, "the object {} already exists", object.name);
    ensure!(company.objects.len() < MAX_OBJECTS, Conflict, "the limit of {MAX_OBJECTS} objects has been reached");
    reply::created(company.objects.push_mut(object))
}
