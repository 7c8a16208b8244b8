//! All of the backend's state, and the questions that several handlers ask of it.

use jiff::civil::Date;

use super::custom::CustomObject;
use super::error::{Error, Result, ensure};
use super::model::{
    Balance, Department, DraftHire, EmploymentType, LeaveType, Location, Person, RequestStatus, TimeOffRequest,
};
use super::table::Table;

/// A company of about 300 people. Make one with [`Company::generate`].
#[derive(Debug, Default)]
pub struct Company {
    /// The backend never reads a clock: this stays the current date for as long as it runs.
    pub(super) today: Date,
    pub(super) people: Table<Person>,
    pub(super) departments: Table<Department>,
    pub(super) locations: Table<Location>,
    pub(super) employment_types: Table<EmploymentType>,
    pub(super) leave_types: Table<LeaveType>,
    pub(super) requests: Table<TimeOffRequest>,
    pub(super) draft_hires: Table<DraftHire>,
    pub(super) objects: Vec<CustomObject>,
}

impl Company {
    pub(super) fn active_person(&self, id: &str) -> Result<&Person> {
        let person = self.people.get(id)?;
        ensure!(person.is_active(), Conflict, "{} ({id}) has left the company", person.display_name);
        Ok(person)
    }

    /// Active direct reports only.
    pub(super) fn reports(&self, manager_id: &str) -> impl Iterator<Item = &Person> {
        self.people.iter().filter(move |person| person.is_active() && person.reports_to(manager_id))
    }

    pub(super) fn requests_of(&self, worker_id: &str) -> impl Iterator<Item = &TimeOffRequest> {
        self.requests.iter().filter(move |request| request.worker_id == worker_id)
    }

    /// Derived from the requests, so that no write has a second figure to keep in step. Allowances never renew.
    pub(super) fn balance(&self, worker_id: &str, leave_type: &LeaveType) -> Balance {
        let total = |status| {
            self.requests_of(worker_id)
                .filter(|request| request.leave_type_id == leave_type.id && request.status == status)
                // `sum` would give -0.0 for no requests.
                .fold(0.0, |days, request| days + request.days)
        };
        let (used_days, pending_days) = (total(RequestStatus::Approved), total(RequestStatus::Pending));
        Balance {
            leave_type_id: leave_type.id.clone(),
            leave_type: leave_type.name,
            used_days,
            pending_days,
            available_days: leave_type.allowance_days - used_days - pending_days,
        }
    }

    pub(super) fn object(&self, name: &str) -> Result<&CustomObject> {
        Ok(&self.objects[self.object_position(name)?])
    }

    pub(super) fn object_mut(&mut self, name: &str) -> Result<&mut CustomObject> {
        let position = self.object_position(name)?;
        Ok(&mut self.objects[position])
    }

    fn object_position(&self, name: &str) -> Result<usize> {
        self.objects.iter().position(|object| object.name == name).ok_or_else(|| {
            let known: Vec<_> = self.objects.iter().map(|object| object.name.as_str()).collect();
            Error::NotFound(format!("no custom object is named '{name}'; the objects are {}", known.join(", ")))
        })
    }
}
