//! Who is out. Everyone may see the dates of approved time off, but not its type or reason.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::extract::{Access, Path, Query};
use super::reply::{self, Page, Reply};
use crate::demo::hr::error::ensure;
use crate::demo::hr::model::{Person, RequestStatus, TimeOffRequest};

#[derive(Serialize)]
struct Absence<'a> {
    worker_id: &'a str,
    display_name: &'a str,
    is_absent: bool,
    start_date: Option<Date>,
    end_date: Option<Date>,
}

impl<'a> Absence<'a> {
    fn new(person: &'a Person, leave: Option<&TimeOffRequest>) -> Self {
        Self {
            worker_id: &person.id,
            display_name: &person.display_name,
            is_absent: leave.is_some(),
            start_date: leave.map(|leave| leave.start_date),
            end_date: leave.map(|leave| leave.end_date),
        }
    }
}

fn is_absence(request: &TimeOffRequest, from: Date, to: Date) -> bool {
    request.status == RequestStatus::Approved && request.overlaps(from, to)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Day {
    date: Option<Date>,
}

pub async fn lookup_absence(access: Access, Path(worker_id): Path<String>, Query(day): Query<Day>) -> Reply {
    let company = access.read();
    let date = day.date.unwrap_or(company.today);
    let leave = company.requests_of(&worker_id).find(|request| is_absence(request, date, date));
    reply::one(Absence::new(company.people.get(&worker_id)?, leave))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Period {
    from: Option<Date>,
    to: Option<Date>,
    manager_id: Option<String>,
    limit: Option<usize>,
    cursor: Option<String>,
}

pub async fn list_absences(access: Access, Query(period): Query<Period>) -> Reply {
    let company = access.read();
    let from = period.from.unwrap_or(company.today);
    let to = period.to.unwrap_or(from);
    ensure!(from <= to, Invalid, "to ({to}) is before from ({from})");
    let manager = period.manager_id.map(|id| company.people.get(&id)).transpose()?;
    let person = |request: &TimeOffRequest| {
        let person = company.active_person(&request.worker_id).ok()?;
        manager.is_none_or(|manager| person.reports_to(&manager.id)).then_some(person)
    };
    let leaves = company.requests.iter().filter(|request| is_absence(request, from, to) && person(request).is_some());
    Page { limit: period.limit, cursor: period.cursor }
        .reply("absences", leaves, |leave| person(leave).map(|person| Absence::new(person, Some(leave))))
}
