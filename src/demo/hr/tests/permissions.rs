//! Each permission rule, from both sides.

use std::collections::BTreeSet;

use super::*;

const NONE: &Value = &Value::Null;

impl Backend {
    /// The refused callers go first, so that a write is still to be done when its allowed caller comes.
    async fn rule(&self, line: &str, body: &Value, refused: &[&str], allowed: &[&str]) {
        for caller in refused {
            self.refused(caller, line, body, 403, " may ").await;
        }
        for caller in allowed {
            self.ok(caller, line, body).await;
        }
    }
}

#[tokio::test]
async fn everyone_sees_the_directory_absences_and_custom_records() {
    let backend = Backend::new();
    for uri in [&format!("/people/{CHIEF}"), &format!("/managers/{CHIEF}/reports"), "/absences", "/objects", LAUNCHES] {
        backend.get(EMPLOYEE, uri).await;
    }
}

#[tokio::test]
async fn private_records_are_for_the_worker_their_manager_and_hr() {
    let backend = Backend::new();
    for start in ["/compensation/", "/time-off/balances/", "/time-off/requests?worker_id="] {
        let line = format!("GET {start}{EMPLOYEE}");
        backend.rule(&line, NONE, &[PEER, HEAD_OF_PRODUCT], &[EMPLOYEE, MANAGER, HR_ADMIN]).await;
        backend.rule(&format!("GET {start}{MANAGER}"), NONE, &[EMPLOYEE], &[HEAD_OF_PRODUCT]).await;
    }
}

#[tokio::test]
async fn private_lists_hold_only_the_workers_whom_the_caller_oversees() {
    let backend = Backend::new();
    for (path, key) in [("/compensation", "compensation"), ("/time-off/requests", "requests")] {
        for (caller, expected) in [(EMPLOYEE, 1..=1), (MANAGER, 10..=11), (HR_ADMIN, 200..=330)] {
            let rows = backend.list(caller, &format!("{path}?limit=500"), key).await;
            let workers: BTreeSet<_> = rows.iter().map(|row| text(&row["worker_id"])).collect();
            assert!(workers.contains(EMPLOYEE) && expected.contains(&workers.len()), "{caller} {path}: {workers:?}");
        }
    }
}

#[tokio::test]
async fn time_off_is_requested_only_for_oneself() {
    let body = leave(EMPLOYEE, 7, 1.0);
    Backend::new().rule("POST /time-off/requests", &body, &[PEER, MANAGER, HR_ADMIN], &[EMPLOYEE]).await;
}

#[tokio::test]
async fn the_manager_or_hr_decides_time_off_but_never_their_own() {
    for verb in ["approve", "deny"] {
        let backend = Backend::new();
        for (decider, in_days) in [(MANAGER, 7), (HR_ADMIN, 14)] {
            let line = format!("POST {}/{verb}", backend.request_leave(EMPLOYEE, in_days).await);
            backend.rule(&line, NONE, &[EMPLOYEE, PEER, HEAD_OF_PRODUCT], &[decider]).await;
            let own = format!("POST {}/{verb}", backend.request_leave(decider, 7).await);
            backend.rule(&own, NONE, &[decider], &[]).await;
        }
    }
}

#[tokio::test]
async fn the_requester_or_hr_cancels_time_off() {
    let backend = Backend::new();
    for caller in [EMPLOYEE, HR_ADMIN] {
        let line = format!("POST {}/cancel", backend.request_leave(EMPLOYEE, 7).await);
        backend.rule(&line, NONE, &[PEER, MANAGER], &[caller]).await;
    }
}

#[tokio::test]
async fn only_hr_changes_jobs_and_pay_but_never_their_own() {
    let backend = Backend::new();
    for (line, body) in [
        ("PATCH /people/{id}", json!({"title": "Lead"})),
        ("PATCH /compensation/{id}", json!({"salary": 1})),
        ("POST /people/{id}/terminate", Value::Null),
    ] {
        backend.rule(&line.replace("{id}", EMPLOYEE), &body, &[EMPLOYEE, MANAGER], &[HR_ADMIN]).await;
        backend.rule(&line.replace("{id}", HR_ADMIN), &body, &[HR_ADMIN], &[]).await;
    }
}

#[tokio::test]
async fn draft_hires_are_for_the_hiring_manager_their_manager_and_hr() {
    let backend = Backend::new();
    let allowed = [MANAGER, HEAD_OF_PRODUCT, HR_ADMIN];
    backend.rule("GET /draft-hires", NONE, &[EMPLOYEE], &allowed).await;
    backend.rule("POST /draft-hires", &offer(EMPLOYEE), &[EMPLOYEE], &[]).await;
    for caller in allowed {
        let draft = backend.create(caller, "/draft-hires", &offer(MANAGER)).await;
        backend.rule(&format!("DELETE {draft}"), NONE, &[EMPLOYEE, CHIEF], &[caller]).await;
    }
    backend.rule("POST /draft-hires", &offer(CHIEF), &[MANAGER], &[CHIEF]).await;
    assert_eq!(backend.list(MANAGER, "/draft-hires", "draft_hires").await.len(), 1);
    assert_eq!(backend.list(HR_ADMIN, "/draft-hires", "draft_hires").await.len(), 2);
}

#[tokio::test]
async fn managers_and_hr_set_up_custom_objects() {
    let backend = Backend::new();
    for caller in [MANAGER, HR_ADMIN] {
        backend.rule("POST /objects", &json!({"label": caller, "fields": []}), &[EMPLOYEE], &[caller]).await;
    }
}

#[tokio::test]
async fn a_custom_record_is_written_by_its_owner_their_manager_and_hr() {
    let backend = Backend::new();
    backend.rule(&format!("POST {LAUNCHES}"), &launch(EMPLOYEE), &[PEER], &[]).await;
    for caller in [EMPLOYEE, MANAGER, HR_ADMIN] {
        let record = backend.create(caller, LAUNCHES, &launch(EMPLOYEE)).await;
        backend.rule(&format!("PATCH {record}"), &launch(PEER), &[PEER, EMPLOYEE], &[]).await;
        backend.rule(&format!("PATCH {record}"), &launch(EMPLOYEE), &[PEER], &[caller]).await;
        backend.rule(&format!("DELETE {record}"), NONE, &[PEER], &[caller]).await;
    }
}
