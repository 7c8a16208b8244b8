//! Past and planned time off. The windows for one person lie far enough apart that no two requests overlap.

use std::ops::RangeInclusive;

use jiff::civil::Date;
use rand::RngExt;

use super::reference::{SICK_LEAVE, VACATION};
use super::{ABSENT_REPORT, Generator};
use crate::demo::hr::calendar::{last_day_of_leave, shift, working_days};
use crate::demo::hr::model::{Person, RequestStatus, TimeOffRequest};
use crate::demo::hr::{EMPLOYEE, HR_ADMIN, MANAGER};

impl Generator {
    pub(super) fn time_off(&mut self) {
        let people: Vec<_> = self.company.people.iter().filter(|person| person.is_active()).cloned().collect();
        for person in &people {
            self.random_leave(person, VACATION, -170..=-90, RequestStatus::Approved);
            if self.rng.random_ratio(1, 3) {
                self.random_leave(person, SICK_LEAVE, -75..=-45, RequestStatus::Approved);
            }
            match person.id.as_str() {
                // Five working days from yesterday cover today and tomorrow, whatever the weekday.
                ABSENT_REPORT => {
                    self.leave(person, VACATION, shift(self.company.today, -1), 5.0, RequestStatus::Approved);
                }
                // The sample users' calendars stay almost clear, for the requests that people try out.
                EMPLOYEE => self.random_leave(person, VACATION, 75..=80, RequestStatus::Pending),
                MANAGER | HR_ADMIN => {}
                _ => {
                    let soonest = if person.reports_to(MANAGER) { 5 } else { -10 };
                    let (approved, pending) = (RequestStatus::Approved, RequestStatus::Pending);
                    if let Some(status) = *self.pick(&[Some(approved), Some(approved), Some(pending), None]) {
                        let soonest = if status == pending { 5 } else { soonest };
                        self.random_leave(person, VACATION, soonest..=50, status);
                    }
                }
            }
        }
    }

    fn random_leave(&mut self, person: &Person, leave_type: &str, window: RangeInclusive<i32>, status: RequestStatus) {
        let date = self.date_within(window);
        let days = f64::from(self.rng.random_range(1..=5));
        if let Some(start_date) = working_days(date).next().filter(|&date| date > person.start_date) {
            self.leave(person, leave_type, start_date, days, status);
        }
    }

    fn leave(&mut self, person: &Person, leave_type: &str, start_date: Date, days: f64, status: RequestStatus) {
        let reason = *self.pick(&[None, None, Some("Family visit"), Some("Travel"), Some("Wedding")]);
        self.company.requests.seed(|id| TimeOffRequest {
            id,
            worker_id: person.id.clone(),
            leave_type_id: leave_type.into(),
            start_date,
            end_date: last_day_of_leave(start_date, days),
            days,
            status,
            reason: reason.filter(|_| leave_type == VACATION).map(String::from),
            decided_by: person.manager_id.clone().filter(|_| status == RequestStatus::Approved),
            decision_note: None,
        });
    }
}
