//! The built-in records. Each serializes to the schema of the same name in `openapi.yaml`.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::table::row;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WorkerStatus {
    Active,
    Terminated,
}

/// What serializes is the directory entry, which everyone may see.
#[derive(Clone, Debug, Serialize)]
pub struct Person {
    pub id: String,
    pub display_name: String,
    pub email: String,
    pub title: String,
    pub status: WorkerStatus,
    pub manager_id: Option<String>,
    pub department_id: String,
    pub department: String,
    pub location_id: String,
    pub location: String,
    pub employment_type_id: String,
    pub start_date: Date,
    pub end_date: Option<Date>,
    #[serde(skip)]
    pub is_hr_admin: bool,
    #[serde(skip)]
    pub pay: Pay,
}
row!(Person.id, "w", "worker");

impl Person {
    pub fn is_active(&self) -> bool {
        self.status == WorkerStatus::Active
    }

    pub fn reports_to(&self, manager_id: &str) -> bool {
        self.manager_id.as_deref() == Some(manager_id)
    }
}

#[derive(Clone, Debug)]
pub struct Pay {
    pub salary: u32,
    pub currency: &'static str,
    pub bonus_percent: u8,
    pub effective_date: Date,
}

#[derive(Clone, Debug, Serialize)]
pub struct Department {
    pub id: String,
    pub name: &'static str,
    pub cost_center: String,
}
row!(Department.id, "dept", "department");

#[derive(Clone, Debug, Serialize)]
pub struct Location {
    pub location_id: String,
    pub name: &'static str,
    pub country: &'static str,
    pub time_zone: &'static str,
    pub currency: &'static str,
}
row!(Location.location_id, "loc", "work location");

#[derive(Debug, Serialize)]
pub struct EmploymentType {
    pub id: String,
    pub name: &'static str,
    pub hours_per_week: u8,
}
row!(EmploymentType.id, "et", "employment type");

#[derive(Debug, Serialize)]
pub struct LeaveType {
    pub id: String,
    pub name: &'static str,
    pub paid: bool,
    pub allowance_days: f64,
}
row!(LeaveType.id, "lt", "leave type");

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RequestStatus {
    Pending,
    Approved,
    Denied,
    Canceled,
}

#[derive(Debug, Serialize)]
pub struct TimeOffRequest {
    pub id: String,
    pub worker_id: String,
    pub leave_type_id: String,
    pub start_date: Date,
    pub end_date: Date,
    pub days: f64,
    pub status: RequestStatus,
    pub reason: Option<String>,
    pub decided_by: Option<String>,
    pub decision_note: Option<String>,
}
row!(TimeOffRequest.id, "req", "time off request");

impl TimeOffRequest {
    /// Whether it holds its dates and counts against a balance.
    pub fn is_live(&self) -> bool {
        matches!(self.status, RequestStatus::Pending | RequestStatus::Approved)
    }

    /// Both ends are inclusive.
    pub fn overlaps(&self, from: Date, to: Date) -> bool {
        self.start_date <= to && from <= self.end_date
    }
}

#[derive(Debug, Serialize)]
pub struct Balance {
    pub leave_type_id: String,
    pub leave_type: &'static str,
    pub used_days: f64,
    pub pending_days: f64,
    pub available_days: f64,
}

#[derive(Debug, Serialize)]
pub struct DraftHire {
    pub id: String,
    pub created_by: String,
    #[serde(flatten)]
    pub offer: Offer,
}
row!(DraftHire.id, "hire", "draft hire");

/// The part of a draft hire that its author writes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offer {
    pub name: String,
    pub title: String,
    pub start_date: Date,
    pub manager_id: String,
    pub department_id: String,
    pub location_id: String,
    pub employment_type_id: String,
    pub email: Option<String>,
    pub salary: Option<u32>,
}
