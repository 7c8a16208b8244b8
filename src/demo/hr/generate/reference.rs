//! The fixed lists: work locations, employment types and leave types.

use super::Generator;
use crate::demo::hr::model::{EmploymentType, LeaveType, Location};

/// The first rows of their tables.
pub const FULL_TIME: &str = "et_0001";
pub const PART_TIME: &str = "et_0002";
pub const VACATION: &str = "lt_0001";
pub const SICK_LEAVE: &str = "lt_0002";

pub struct Site {
    pub location: Location,
    /// Local pay, in local currency, for a job that pays 100 at headquarters.
    pub pay_index: u32,
}

impl Generator {
    /// Returns the sites, with headquarters first.
    pub(super) fn reference_lists(&mut self) -> [Site; 8] {
        for (name, hours_per_week) in [("Full-time", 40), ("Part-time", 24), ("Contractor", 40), ("Intern", 40)] {
            self.company.employment_types.seed(|id| EmploymentType { id, name, hours_per_week });
        }
        for (name, paid, allowance_days) in [
            ("Vacation", true, 25.0),
            ("Sick leave", true, 10.0),
            ("Personal day", true, 3.0),
            ("Parental leave", true, 80.0),
            ("Bereavement", true, 5.0),
            ("Unpaid leave", false, 60.0),
        ] {
            self.company.leave_types.seed(|id| LeaveType { id, name, paid, allowance_days });
        }
        [
            ("San Francisco", "US", "America/Los_Angeles", "USD", 100),
            ("New York", "US", "America/New_York", "USD", 100),
            ("Remote (US)", "US", "America/Chicago", "USD", 90),
            ("Montréal", "CA", "America/Toronto", "CAD", 95),
            ("London", "GB", "Europe/London", "GBP", 62),
            ("Berlin", "DE", "Europe/Berlin", "EUR", 64),
            ("São Paulo", "BR", "America/Sao_Paulo", "BRL", 190),
            ("Bengaluru", "IN", "Asia/Kolkata", "INR", 2_600),
        ]
        .map(|(name, country, time_zone, currency, pay_index)| {
            let build = |location_id| Location { location_id, name, country, time_zone, currency };
            Site { location: self.company.locations.seed(build).clone(), pay_index }
        })
    }
}
