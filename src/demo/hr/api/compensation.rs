//! Pay: seen by the worker, their manager and HR admins, and changed by HR admins.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::extract::{Access, Body, Path, Query};
use super::reply::{self, Page, Reply};
use crate::demo::hr::error::ensure;
use crate::demo::hr::model::Person;

#[derive(Serialize)]
struct Compensation<'a> {
    worker_id: &'a str,
    display_name: &'a str,
    manager_id: Option<&'a str>,
    salary: u32,
    currency: &'a str,
    bonus_percent: u8,
    effective_date: Date,
}

impl<'a> Compensation<'a> {
    fn of(person: &'a Person) -> Self {
        Self {
            worker_id: &person.id,
            display_name: &person.display_name,
            manager_id: person.manager_id.as_deref(),
            salary: person.pay.salary,
            currency: person.pay.currency,
            bonus_percent: person.pay.bonus_percent,
            effective_date: person.pay.effective_date,
        }
    }
}

pub async fn lookup_compensation(access: Access, Path(worker_id): Path<String>) -> Reply {
    let company = access.read();
    let person = company.people.get(&worker_id)?;
    access.actor.require_oversight(person, "see this pay")?;
    reply::one(Compensation::of(person))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    department_id: Option<String>,
    limit: Option<usize>,
    cursor: Option<String>,
}

pub async fn list_compensation(access: Access, Query(search): Query<Search>) -> Reply {
    let company = access.read();
    let department = search.department_id.map(|id| company.departments.get(&id)).transpose()?;
    let people = company.people.iter().filter(|person| {
        person.is_active()
            && access.actor.oversees(person)
            && department.is_none_or(|department| person.department_id == department.id)
    });
    Page { limit: search.limit, cursor: search.cursor }.reply("compensation", people, Compensation::of)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PayChange {
    salary: Option<u32>,
    bonus_percent: Option<u8>,
}

pub async fn update_compensation(access: Access, Path(id): Path<String>, Body(change): Body<PayChange>) -> Reply {
    let company = &mut *access.write();
    access.actor.require_hr_over(company.active_person(&id)?, "change pay")?;
    ensure!(change.salary.is_some() || change.bonus_percent.is_some(), Invalid, "give salary, bonus_percent or both");
    ensure!(change.salary != Some(0), Invalid, "salary must be above 0");
    ensure!(change.bonus_percent.is_none_or(|percent| percent <= 100), Invalid, "bonus_percent must be at most 100");
    let person = company.people.get_mut(&id)?;
    person.pay.salary = change.salary.unwrap_or(person.pay.salary);
    person.pay.bonus_percent = change.bonus_percent.unwrap_or(person.pay.bonus_percent);
    person.pay.effective_date = company.today;
    reply::one(Compensation::of(person))
}
