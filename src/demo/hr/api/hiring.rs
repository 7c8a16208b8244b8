//! Draft hires. One holds a salary, so it is open only to its hiring manager, their manager and HR admins.

use std::convert::identity;

use serde::Deserialize;

use super::extract::{Access, Body, Path, Query};
use super::reply::{self, Page, Reply};
use crate::demo::hr::error::ensure;
use crate::demo::hr::model::{DraftHire, Offer};
use crate::demo::hr::text;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    limit: Option<usize>,
    cursor: Option<String>,
}

pub async fn list_draft_hires(access: Access, Query(search): Query<Search>) -> Reply {
    access.actor.require_manager_or_hr("see draft hires")?;
    let company = access.read();
    let drafts = company
        .draft_hires
        .iter()
        .filter(|draft| company.people.get(&draft.offer.manager_id).is_ok_and(|boss| access.actor.oversees(boss)));
    Page { limit: search.limit, cursor: search.cursor }.reply("draft_hires", drafts, identity)
}

pub async fn create_draft_hire(access: Access, Body(offer): Body<Offer>) -> Reply {
    access.actor.require_manager_or_hr("draft a hire")?;
    let mut company = access.write();
    access.actor.require_oversight(company.active_person(&offer.manager_id)?, "hire into this team")?;
    text::check_filled("name", &offer.name)?;
    text::check_filled("title", &offer.title)?;
    text::check_length("email", offer.email.as_deref())?;
    ensure!(offer.email.as_ref().is_none_or(|email| email.contains('@')), Invalid, "email must contain an @");
    ensure!(offer.salary != Some(0), Invalid, "salary must be above 0");
    ensure!(offer.start_date >= company.today, Invalid, "start_date must not be before today, {}", company.today);
    company.departments.get(&offer.department_id)?;
    company.locations.get(&offer.location_id)?;
    company.employment_types.get(&offer.employment_type_id)?;
    reply::created(company.draft_hires.insert(|id| DraftHire { id, created_by: access.actor.id.clone(), offer })?)
}

pub async fn delete_draft_hire(access: Access, Path(id): Path<String>) -> Reply {
    access.actor.require_manager_or_hr("delete a draft hire")?;
    let mut company = access.write();
    let manager = company.people.get(&company.draft_hires.get(&id)?.offer.manager_id)?;
    access.actor.require_oversight(manager, "delete this draft hire")?;
    reply::one(company.draft_hires.remove(&id)?)
}
