//! The backend's permission rules. A `require_*` method takes the action, to name it in the refusal.

use super::company::Company;
use super::error::{Error, Result, ensure};
use super::model::Person;

/// A caller who is known to be an active worker.
pub struct Actor {
    pub id: String,
    is_hr_admin: bool,
    is_manager: bool,
}

impl Actor {
    pub fn identify(company: &Company, id: &str) -> Result<Self> {
        let person = company
            .active_person(id)
            .map_err(|cause| Error::Forbidden(format!("the caller is not an active worker: {cause}")))?;
        let is_manager = company.reports(id).next().is_some();
        Ok(Self { id: person.id.clone(), is_hr_admin: person.is_hr_admin, is_manager })
    }

    /// Whether the person's private records are open to the caller. A manager's manager is not let in.
    pub fn oversees(&self, person: &Person) -> bool {
        self.is_hr_admin || person.id == self.id || person.reports_to(&self.id)
    }

    pub fn require_oversight(&self, person: &Person, action: &str) -> Result<()> {
        ensure!(self.oversees(person), Forbidden, "only {}, their manager or an HR admin may {action}", person.id);
        Ok(())
    }

    /// Nobody decides their own case, not even an HR admin.
    pub fn require_authority_over(&self, person: &Person, action: &str) -> Result<()> {
        ensure!(person.id != self.id, Forbidden, "you may not {action} for yourself");
        ensure!(self.oversees(person), Forbidden, "only the manager of {} or an HR admin may {action}", person.id);
        Ok(())
    }

    pub fn require_hr_over(&self, person: &Person, action: &str) -> Result<()> {
        ensure!(self.is_hr_admin, Forbidden, "only an HR admin may {action}");
        self.require_authority_over(person, action)
    }

    pub fn require_manager_or_hr(&self, action: &str) -> Result<()> {
        ensure!(self.is_manager || self.is_hr_admin, Forbidden, "only managers and HR admins may {action}");
        Ok(())
    }

    pub fn require_self_or_hr(&self, worker_id: &str, action: &str) -> Result<()> {
        ensure!(worker_id == self.id || self.is_hr_admin, Forbidden, "only {worker_id} or an HR admin may {action}");
        Ok(())
    }

    pub fn require_self(&self, worker_id: &str, action: &str) -> Result<()> {
        ensure!(worker_id == self.id, Forbidden, "you may {action} only for yourself ({})", self.id);
        Ok(())
    }
}
