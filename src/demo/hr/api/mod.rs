//! The routes. Each handler is named after its `operationId`, and checks everything before it changes anything.

mod absence;
mod compensation;
mod custom_objects;
mod custom_records;
mod extract;
mod hiring;
mod people;
mod reference;
mod reply;
mod time_off;

use std::sync::{Arc, RwLock};

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::Uri;
use axum::routing::{delete, get, post};

use super::company::Company;
use super::error::Error;

/// Serves the company. Every request needs a [`Caller`](super::Caller) extension.
pub fn router(company: Company) -> Router {
    Router::new()
        .route("/me", get(people::lookup_me))
        .route("/people", get(people::search_people))
        .route("/people/{worker_id}", get(people::lookup_person).patch(people::update_person))
        .route("/people/{worker_id}/terminate", post(people::terminate_person))
        .route("/managers/{manager_id}/reports", get(people::lookup_direct_reports))
        .route("/absences", get(absence::list_absences))
        .route("/absences/{worker_id}", get(absence::lookup_absence))
        .route("/leave-types", get(reference::search_leave_types))
        .route("/time-off/balances/{worker_id}", get(time_off::lookup_time_off_balance))
        .route("/time-off/requests", get(time_off::list_time_off_requests).post(time_off::request_time_off))
        .route("/time-off/requests/{request_id}/approve", post(time_off::approve_time_off))
        .route("/time-off/requests/{request_id}/deny", post(time_off::deny_time_off))
        .route("/time-off/requests/{request_id}/cancel", post(time_off::cancel_time_off))
        .route("/departments", get(reference::search_departments))
        .route("/work-locations", get(reference::search_work_locations))
        .route("/employment-types", get(reference::search_employment_types))
        .route("/draft-hires", get(hiring::list_draft_hires).post(hiring::create_draft_hire))
        .route("/draft-hires/{draft_id}", delete(hiring::delete_draft_hire))
        .route("/compensation", get(compensation::list_compensation))
        .route(
            "/compensation/{worker_id}",
            get(compensation::lookup_compensation).patch(compensation::update_compensation),
        )
        .route("/objects", get(custom_objects::list_custom_objects).post(custom_objects::setup_custom_object))
        .route("/objects/{object}", get(custom_objects::describe_custom_object))
        .route(
            "/objects/{object}/records",
            get(custom_records::list_custom_records).post(custom_records::create_custom_record),
        )
        .route(
            "/objects/{object}/records/{record_id}",
            get(custom_records::lookup_custom_record)
                .patch(custom_records::update_custom_record)
                .delete(custom_records::delete_custom_record),
        )
        .fallback(async |uri: Uri| Error::NotFound(format!("nothing is served at {}", uri.path())))
        .method_not_allowed_fallback(async || Error::WrongMethod)
        .layer(DefaultBodyLimit::max(extract::MAX_BODY_BYTES))
        .with_state(Arc::new(RwLock::new(company)))
}
