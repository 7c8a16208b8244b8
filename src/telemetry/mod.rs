//! Spans and metrics, by OpenTelemetry's conventions for MCP. Nothing here records a token, an argument or a result,
//! and every metric's labels come from a fixed list.
//!
//! A run's calls are all polled within its request, so the current context is all that carries the trace.

#[cfg(feature = "cli")]
pub mod export;
#[cfg(feature = "cli")]
pub mod logs;

use std::{collections::HashMap, sync::LazyLock, time::Duration};

use opentelemetry::{
    Context, KeyValue,
    global::{self, BoxedTracer},
    metrics::{Counter, Histogram, Meter},
    trace::{SpanKind, Status, TraceContextExt, Tracer},
};
use serde_json::json;

use crate::{run::Outcome, source::Code};

/// The conventions' buckets, and two below them for runs that call nothing.
const SECONDS: [f64; 16] = [0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1., 2., 5., 10., 30., 60., 120., 300.];
pub const TRACEPARENT: &str = "traceparent";

/// Neither is touched before the providers are set.
static TRACER: LazyLock<BoxedTracer> = LazyLock::new(|| global::tracer("errand"));
static INSTRUMENTS: LazyLock<Instruments> = LazyLock::new(Instruments::new);

struct Instruments {
    operations: Histogram<f64>,
    runs: Histogram<f64>,
    calls: Histogram<f64>,
    refusals: Counter<u64>,
}

/// Why a request got 429 or 503 without being looked at.
#[derive(Clone, Copy)]
pub enum Shed {
    AddressRate,
    UserRate,
    Memory,
    Cpu,
    Runs,
    Audit,
}

const SHED: [&str; 6] = ["address_rate", "user_rate", "memory", "cpu", "runs", "audit"];

pub fn meter() -> Meter {
    global::meter("errand")
}

impl Instruments {
    fn new() -> Self {
        let meter = meter();
        let seconds = |name, about| {
            meter.f64_histogram(name).with_description(about).with_unit("s").with_boundaries(SECONDS.into()).build()
        };
        let refusals = meter.u64_counter("errand.refusals").with_description("Requests turned away under load").build();
        SHED.into_iter().for_each(|reason| refusals.add(0, &[KeyValue::new("reason", reason)]));
        Self {
            operations: seconds("mcp.server.operation.duration", "MCP requests"),
            runs: seconds("errand.run.duration", "Programs"),
            calls: seconds("errand.call.duration", "Programs' calls, with no time for those that were not sent"),
            refusals,
        }
    }
}

pub fn shed(reason: Shed) {
    INSTRUMENTS.refusals.add(1, &[KeyValue::new("reason", SHED[reason as usize])]);
}

/// One MCP request, from its arrival to its answer.
pub struct Operation {
    pub context: Context,
    labels: Vec<KeyValue>,
    began: std::time::Instant,
}

impl Operation {
    /// Of a client's context only `traceparent` is taken, so that nothing else of theirs reaches a source.
    pub fn begin(method: &'static str, tool: Option<&'static str>, traceparent: Option<&str>) -> Self {
        let mut labels = vec![KeyValue::new("mcp.method.name", method)];
        labels.extend(tool.map(|it| KeyValue::new("gen_ai.tool.name", it)));
        let carrier = traceparent.map(|it| HashMap::from([(TRACEPARENT.to_owned(), it.to_owned())]));
        let parent =
            carrier.map(|carrier| global::get_text_map_propagator(|it| it.extract(&carrier))).unwrap_or_default();
        let span = TRACER.span_builder(tool.map_or(method.into(), |tool| format!("{method} {tool}")));
        let span =
            span.with_kind(SpanKind::Server).with_attributes(labels.clone()).start_with_context(&*TRACER, &parent);
        Self { context: parent.with_span(span), labels, began: std::time::Instant::now() }
    }

    pub fn end(mut self, error: Option<String>) {
        self.labels.extend(error.clone().map(|it| KeyValue::new("error.type", it)));
        INSTRUMENTS.operations.record(self.began.elapsed().as_secs_f64(), &self.labels);
        end(&self.context, error);
    }
}

fn end(context: &Context, error: Option<String>) {
    if let Some(error) = error {
        context.span().set_attribute(KeyValue::new("error.type", error));
        context.span().set_status(Status::error(""));
    }
    context.span().end();
}

/// The span of one call of a source, if the run is traced.
pub fn begin_call(function: &str, address: &str) -> Option<Context> {
    Context::map_current(|current| {
        current.span().is_recording().then(|| {
            let host = url::Url::parse(address).ok().and_then(|it| Some(it.host_str()?.to_owned()));
            let attributes = host.map(|it| KeyValue::new("server.address", it));
            let span =
                TRACER.span_builder(format!("call {function}")).with_kind(SpanKind::Client).with_attributes(attributes);
            current.with_span(span.start_with_context(&*TRACER, current))
        })
    })
}

pub fn end_call(context: &Context, status: Option<u16>, error: Option<Code>) {
    context.span().set_attributes(status.map(|it| KeyValue::new("http.response.status_code", i64::from(it))));
    end(context, error.map(name_of));
}

/// For a source, so that it can go on with the trace.
pub fn traceparent() -> Option<String> {
    Context::map_current(|current| {
        current.span().span_context().is_valid().then_some(())?;
        let mut carrier = HashMap::new();
        global::get_text_map_propagator(|it| it.inject_context(current, &mut carrier));
        carrier.remove(TRACEPARENT)
    })
}

fn name_of(code: Code) -> String {
    json!(code).as_str().unwrap_or_default().to_owned()
}

pub fn record_run(tenant: &str, outcome: &Outcome) {
    let kind = outcome.kind.name();
    INSTRUMENTS.runs.record(outcome.took.as_secs_f64(), &[KeyValue::new("outcome", kind)]);
    for call in &outcome.calls {
        let ended = call.error.map_or(KeyValue::new("outcome", "ok"), |code| KeyValue::new("outcome", name_of(code)));
        let access = KeyValue::new("access", if call.is_write { "write" } else { "read" });
        INSTRUMENTS.calls.record(call.took().as_ref().map_or(0., Duration::as_secs_f64), &[access, ended]);
    }
    Context::map_current(|current| {
        if current.span().is_recording() {
            let facts =
                [("errand.tenant", tenant), ("errand.run.id", &outcome.id.to_string()), ("errand.run.outcome", kind)];
            current.span().set_attributes(facts.map(|(name, value)| KeyValue::new(name, value.to_owned())));
        }
    });
    let (calls, ms) = (outcome.calls.len(), outcome.took.as_millis() as u64);
    tracing::info!(target: "errand::runs", tenant, run = %outcome.id, outcome = kind, calls, ms, "a run ended");
}
