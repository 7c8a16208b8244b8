//! Time off: balances, and a request's way from pending to approved, denied or canceled.

use std::convert::identity;

use jiff::civil::Date;
use serde::Deserialize;

use super::extract::{Access, Body, Path, Query};
use super::reply::{self, Page, Reply};
use crate::demo::hr::calendar::{last_day_of_leave, shift};
use crate::demo::hr::error::{Error, ensure};
use crate::demo::hr::model::{RequestStatus, TimeOffRequest};
use crate::demo::hr::text;

/// Sick leave is often reported afterwards.
const MAX_DAYS_BACK: i32 = 30;
const MAX_DAYS_AHEAD: i32 = 730;

pub async fn lookup_time_off_balance(access: Access, Path(worker_id): Path<String>) -> Reply {
    let company = access.read();
    access.actor.require_oversight(company.people.get(&worker_id)?, "see this balance")?;
    reply::list("balances", company.leave_types.iter().map(|leave_type| company.balance(&worker_id, leave_type)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    worker_id: Option<String>,
    status: Option<RequestStatus>,
    limit: Option<usize>,
    cursor: Option<String>,
}

pub async fn list_time_off_requests(access: Access, Query(search): Query<Search>) -> Reply {
    let company = access.read();
    if let Some(id) = &search.worker_id {
        access.actor.require_oversight(company.people.get(id)?, "see these requests")?;
    }
    let requests = company.requests.iter().filter(|request| {
        search.worker_id.as_ref().is_none_or(|id| request.worker_id == *id)
            && search.status.is_none_or(|status| request.status == status)
            && company.people.get(&request.worker_id).is_ok_and(|person| access.actor.oversees(person))
    });
    Page { limit: search.limit, cursor: search.cursor }.reply("requests", requests, identity)
}

/// There is no end date to give: derived from `days`, it cannot get around a policy that limits `days`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewRequest {
    worker_id: String,
    leave_type_id: String,
    start_date: Date,
    days: f64,
    reason: Option<String>,
}

pub async fn request_time_off(access: Access, Body(new): Body<NewRequest>) -> Reply {
    let NewRequest { worker_id, leave_type_id, start_date, days, reason } = new;
    access.actor.require_self(&worker_id, "request time off")?;
    text::check_length("reason", reason.as_deref())?;
    ensure!(days > 0.0 && (days * 2.0).fract() == 0.0, Invalid, "days must be a positive multiple of 0.5");

    let mut company = access.write();
    let (earliest, latest) = (shift(company.today, -MAX_DAYS_BACK), shift(company.today, MAX_DAYS_AHEAD));
    ensure!((earliest..=latest).contains(&start_date), Invalid, "start_date must be from {earliest} to {latest}");
    let balance = company.balance(&worker_id, company.leave_types.get(&leave_type_id)?);
    let available = balance.available_days;
    ensure!(days <= available, Conflict, "only {available} days of {} are available", balance.leave_type);
    let end_date = last_day_of_leave(start_date, days);
    if let Some(other) = company.requests_of(&worker_id).find(|r| r.is_live() && r.overlaps(start_date, end_date)) {
        let TimeOffRequest { id, start_date, end_date, .. } = other;
        return Err(Error::Conflict(format!("the dates overlap request {id}, from {start_date} to {end_date}")));
    }

    reply::created(company.requests.insert(|id| TimeOffRequest {
        id,
        worker_id,
        leave_type_id,
        start_date,
        end_date,
        days,
        status: RequestStatus::Pending,
        reason,
        decided_by: None,
        decision_note: None,
    })?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    note: Option<String>,
}

pub async fn approve_time_off(access: Access, Path(id): Path<String>, Body(decision): Body<Decision>) -> Reply {
    decide(&access, &id, RequestStatus::Approved, decision.note)
}

pub async fn deny_time_off(access: Access, Path(id): Path<String>, Body(decision): Body<Decision>) -> Reply {
    decide(&access, &id, RequestStatus::Denied, decision.note)
}

fn decide(access: &Access, id: &str, status: RequestStatus, note: Option<String>) -> Reply {
    let company = &mut *access.write();
    let request = company.requests.get_mut(id)?;
    access.actor.require_authority_over(company.people.get(&request.worker_id)?, "decide time off")?;
    text::check_length("note", note.as_deref())?;
    ensure!(request.status == RequestStatus::Pending, Conflict, "{id} is no longer pending");
    request.status = status;
    request.decided_by = Some(access.actor.id.clone());
    request.decision_note = note;
    reply::one(request)
}

pub async fn cancel_time_off(access: Access, Path(id): Path<String>) -> Reply {
    let company = &mut *access.write();
    let request = company.requests.get_mut(&id)?;
    access.actor.require_self_or_hr(&request.worker_id, "cancel this request")?;
    ensure!(request.is_live(), Conflict, "{id} is already denied or canceled");
    let taken = request.status == RequestStatus::Approved && request.start_date < company.today;
    ensure!(!taken, Conflict, "the leave of {id} already began on {}", request.start_date);
    request.status = RequestStatus::Canceled;
    reply::one(request)
}
