//! What a load balancer and a monitor are told of this replica.

use std::sync::{Arc, Weak, atomic::Ordering::Relaxed};

use axum::{Router, extract::State, routing::get};
use http::{StatusCode, header};

use super::App;
use crate::telemetry;

impl App {
    fn readiness(&self) -> Result<(), &'static str> {
        if self.draining.is_cancelled() {
            return Err("stopping\n");
        }
        self.registry.is_confirmed().then_some(()).ok_or("Postgres is not answering, or has a newer schema\n")
    }
}

/// Probes come by address, not by name, so these stand outside `edge`.
pub fn probes(app: &Arc<App>) -> Router {
    let ready = async |State(app): State<Arc<App>>| {
        app.readiness().map(|()| "ready\n").map_err(|why| (StatusCode::SERVICE_UNAVAILABLE, why))
    };
    Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready)).with_state(app.clone())
}

pub fn metrics() -> Router {
    let scrape = async || ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], telemetry::export::scrape());
    Router::new().route("/metrics", get(scrape))
}

pub fn observe(app: &Arc<App>) {
    let gauge = |name, unit, about, read: fn(&App) -> usize| {
        let app: Weak<App> = Arc::downgrade(app);
        let meter = telemetry::meter();
        let gauge = meter.u64_observable_gauge(name).with_unit(unit).with_description(about);
        gauge.with_callback(move |it| app.upgrade().iter().for_each(|app| it.observe(read(app) as u64, &[]))).build();
    };
    gauge("errand.ready", "", "1 while /readyz succeeds", |app| app.readiness().is_ok().into());
    gauge("errand.runs.active", "", "Runs under way", |app| app.capacity.usage().runs.load(Relaxed));
    gauge("errand.runs.busy", "", "Runs in the slow lane", |app| app.capacity.usage().busy.load(Relaxed));
    gauge("errand.memory.resident", "By", "Without shared pages", |app| app.capacity.resident.load(Relaxed));
    gauge("errand.memory.limit", "By", "What --memory-mib is", |app| app.capacity.memory);
    gauge("errand.audit.queued", "By", "Entries that are not yet written", |app| app.audit.queued_bytes());
}
