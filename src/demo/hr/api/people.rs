//! The directory and its reporting lines: everyone reads them, and HR admins change them.

use std::convert::identity;

use serde::Deserialize;

use super::extract::{Access, Body, Path, Query};
use super::reply::{self, Page, Reply};
use crate::demo::hr::Company;
use crate::demo::hr::error::{Result, ensure};
use crate::demo::hr::model::{RequestStatus, WorkerStatus};
use crate::demo::hr::text::{self, Keywords};

pub async fn lookup_me(access: Access) -> Reply {
    reply::one(access.read().people.get(&access.actor.id)?)
}

pub async fn lookup_person(access: Access, Path(worker_id): Path<String>) -> Reply {
    reply::one(access.read().people.get(&worker_id)?)
}

pub async fn lookup_direct_reports(access: Access, Path(manager_id): Path<String>) -> Reply {
    let company = access.read();
    reply::list("direct_reports", company.reports(&company.people.get(&manager_id)?.id))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    query: Option<String>,
    department_id: Option<String>,
    location_id: Option<String>,
    status: Option<WorkerStatus>,
    limit: Option<usize>,
    cursor: Option<String>,
}

pub async fn search_people(access: Access, Query(search): Query<Search>) -> Reply {
    let company = access.read();
    let keywords = Keywords::new(search.query.as_deref());
    let department = search.department_id.map(|id| company.departments.get(&id)).transpose()?;
    let location = search.location_id.map(|id| company.locations.get(&id)).transpose()?;
    let people = company.people.iter().filter(|person| {
        department.is_none_or(|department| person.department_id == department.id)
            && location.is_none_or(|location| person.location_id == location.location_id)
            && search.status.is_none_or(|status| person.status == status)
            && keywords.matches(&[&person.display_name, &person.email, &person.title])
    });
    Page { limit: search.limit, cursor: search.cursor }.reply("results", people, identity)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JobChange {
    title: Option<String>,
    manager_id: Option<String>,
    department_id: Option<String>,
    location_id: Option<String>,
}

pub async fn update_person(access: Access, Path(worker_id): Path<String>, Body(change): Body<JobChange>) -> Reply {
    let mut company = access.write();
    let mut person = company.active_person(&worker_id)?.clone();
    access.actor.require_hr_over(&person, "change a job")?;
    if let Some(title) = change.title {
        text::check_filled("title", &title)?;
        person.title = title;
    }
    if let Some(id) = change.manager_id {
        check_new_manager(&company, &worker_id, &id)?;
        person.manager_id = Some(id);
    }
    if let Some(id) = change.department_id {
        person.department = company.departments.get(&id)?.name.into();
        person.department_id = id;
    }
    if let Some(id) = change.location_id {
        person.location = company.locations.get(&id)?.name.into();
        person.location_id = id;
    }
    company.people.get_mut(&worker_id)?.clone_from(&person);
    reply::one(person)
}

/// Keeps the organisation a tree, so that a walk up the reporting line always ends.
fn check_new_manager(company: &Company, worker_id: &str, manager_id: &str) -> Result<()> {
    let mut chain = std::iter::successors(Some(company.active_person(manager_id)?), |person| {
        company.people.get(person.manager_id.as_deref()?).ok()
    });
    let is_loop = chain.any(|person| person.id == worker_id);
    ensure!(!is_loop, Conflict, "{worker_id} cannot report to {manager_id}: the reporting line would form a loop");
    Ok(())
}

pub async fn terminate_person(access: Access, Path(worker_id): Path<String>) -> Reply {
    let mut company = access.write();
    access.actor.require_hr_over(company.active_person(&worker_id)?, "end an employment")?;
    let reports = company.reports(&worker_id).count();
    ensure!(reports == 0, Conflict, "{worker_id} still has {reports} direct reports; give them a new manager first");

    let today = company.today;
    for request in company.requests.iter_mut().filter(|request| request.worker_id == worker_id) {
        if request.status == RequestStatus::Pending || request.is_live() && request.start_date > today {
            request.status = RequestStatus::Canceled;
        }
    }
    let person = company.people.get_mut(&worker_id)?;
    person.status = WorkerStatus::Terminated;
    person.end_date = Some(today);
    reply::one(person)
}
