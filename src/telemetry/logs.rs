//! The log, on stderr: as text for people, or as lines of JSON with the trace's ids.

use std::{fmt, io::IsTerminal};

use opentelemetry::{Context, trace::TraceContextExt};
use serde_json::{Value, json};
use tracing::{Event, Subscriber, field::Field};
use tracing_subscriber::{
    EnvFilter,
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    registry::LookupSpan,
};

use crate::clock::Clock;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    /// With a line for each run
    Json,
}

pub fn start(format: Format) {
    let filter = |usual| EnvFilter::try_from_env("ERRAND_LOG").unwrap_or_else(|_| EnvFilter::new(usual));
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).log_internal_errors(false);
    let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
    match format {
        Format::Text => {
            let filter = filter("error,errand=info,errand::runs=off,rmcp=off");
            log.with_env_filter(filter).with_ansi(colour).with_target(false).init();
        }
        Format::Json => {
            log.with_env_filter(filter("error,errand=info,rmcp=off")).event_format(Json(Clock::default())).init()
        }
    }
}

/// The library's own JSON knows only its own spans.
struct Json(Clock);

struct Line(Value);

impl tracing::field::Visit for Line {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0[field.name()] = value.into();
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0[field.name()] = value.into();
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Json {
    fn format_event(&self, _: &FmtContext<S, N>, mut out: Writer, event: &Event) -> fmt::Result {
        let about = event.metadata();
        let mut line = Line(json!({ "time": self.0.now(), "level": about.level().as_str(), "target": about.target() }));
        event.record(&mut line);
        let span = Context::map_current(|it| it.span().span_context().clone());
        if span.is_valid() {
            line.0["trace_id"] = span.trace_id().to_string().into();
            line.0["span_id"] = span.span_id().to_string().into();
        }
        writeln!(out, "{}", line.0)
    }
}
