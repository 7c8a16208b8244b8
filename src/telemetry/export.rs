//! Where spans and metrics go: OTLP, as the standard `OTEL_*` variables say, and Prometheus.

use std::{fmt, sync::LazyLock};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use http::{Request, Response};
use opentelemetry::global;
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{MetricExporter, Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::{
    Resource, metrics::SdkMeterProvider, propagation::TraceContextPropagator, trace::SdkTracerProvider,
};
use tokio::runtime::Handle;

use crate::egress::Egress;

pub struct Exporters {
    traces: Option<SdkTracerProvider>,
    metrics: Option<SdkMeterProvider>,
}

/// The SDK sends from threads of its own.
#[derive(Clone)]
struct Sender(Egress, Handle);

impl fmt::Debug for Sender {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Sender")
    }
}

#[async_trait::async_trait]
impl HttpClient for Sender {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let egress = self.0.clone();
        Ok(self.1.spawn(async move { egress.exchange(request, 1 << 20).await }).await??)
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(format!("OTEL_{name}")).ok().filter(|it| !it.is_empty())
}

/// Gives a sender if this signal is to go by OTLP, which takes an endpoint or its own variable.
fn sender(signal: &str) -> Result<Option<(Sender, Protocol)>> {
    let setting =
        |name| variable(&format!("EXPORTER_OTLP_{signal}_{name}")).or(variable(&format!("EXPORTER_OTLP_{name}")));
    let is_wanted = match variable(&format!("{signal}_EXPORTER")).as_deref() {
        _ if variable("SDK_DISABLED").is_some_and(|it| it.eq_ignore_ascii_case("true")) => false,
        None => setting("ENDPOINT").is_some(),
        Some("otlp") => true,
        Some("none") => false,
        Some(other) => {
            bail!("OTEL_{signal}_EXPORTER is `otlp` or `none`, not `{other}`. For Prometheus, set --metrics-listen")
        }
    };
    if !is_wanted {
        return Ok(None);
    }
    // The library would default to JSON, and take that for gRPC too.
    let protocol = match setting("PROTOCOL").as_deref() {
        None | Some("http/protobuf") => Protocol::HttpBinary,
        Some("http/json") => Protocol::HttpJson,
        _ => bail!(
            "OTLP goes only over HTTP: set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, and use the collector's port 4318"
        ),
    };
    let endpoint = setting("ENDPOINT").unwrap_or("http://localhost".into());
    let url = crate::source::load::as_url(&endpoint)
        .context("OTEL_EXPORTER_OTLP_ENDPOINT must start with http:// or https://")?;
    Ok(Some((Sender(Egress::allowing_host_of(&url)?, Handle::current()), protocol)))
}

impl Exporters {
    /// Sets the process's providers.
    pub fn start(for_prometheus: bool) -> Result<Self> {
        if variable("PROPAGATORS").is_none_or(|it| it.contains("tracecontext")) {
            global::set_text_map_propagator(TraceContextPropagator::new());
        }
        let mut resource = Resource::builder()
            .with_attribute(opentelemetry::KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
        if variable("SERVICE_NAME").is_none()
            && variable("RESOURCE_ATTRIBUTES").is_none_or(|it| !it.contains("service.name="))
        {
            resource = resource.with_service_name("errand");
        }
        if variable("RESOURCE_ATTRIBUTES").is_none_or(|it| !it.contains("service.instance.id=")) {
            // Or replicas' sums would pass for one series.
            resource = resource
                .with_attribute(opentelemetry::KeyValue::new("service.instance.id", uuid::Uuid::new_v4().to_string()));
        }
        let (resource, mut exporters) = (resource.build(), Self { traces: None, metrics: None });
        if let Some((sender, protocol)) = sender("TRACES")? {
            let exporter =
                SpanExporter::builder().with_http().with_http_client(sender).with_protocol(protocol).build()?;
            let provider =
                SdkTracerProvider::builder().with_resource(resource.clone()).with_batch_exporter(exporter).build();
            global::set_tracer_provider(exporters.traces.insert(provider).clone());
        }
        let (mut meters, otlp) = (SdkMeterProvider::builder().with_resource(resource), sender("METRICS")?);
        if let Some((sender, protocol)) = otlp.clone() {
            meters = meters.with_periodic_exporter(
                MetricExporter::builder().with_http().with_http_client(sender).with_protocol(protocol).build()?,
            );
        }
        if for_prometheus {
            let exporter = opentelemetry_prometheus::exporter().with_registry(prometheus::default_registry().clone());
            meters = meters.with_reader(exporter.scope_info_enabled(false).build()?);
        }
        if for_prometheus || otlp.is_some() {
            global::set_meter_provider(exporters.metrics.insert(meters.build()).clone());
        }
        LazyLock::force(&super::INSTRUMENTS);
        Ok(exporters)
    }

    /// Sends what is left.
    pub async fn stop(self) {
        let stop = move || {
            let results = self.traces.map(|it| it.shutdown()).into_iter().chain(self.metrics.map(|it| it.shutdown()));
            results.filter_map(Result::err).for_each(|error| tracing::warn!("cannot send the last telemetry: {error}"));
        };
        tokio::task::spawn_blocking(stop).await.ok();
    }
}

/// In Prometheus's text format.
pub fn scrape() -> String {
    prometheus::TextEncoder::new().encode_to_string(&prometheus::gather()).unwrap_or_default()
}
