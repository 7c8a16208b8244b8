FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked -p errand && cp target/release/errand /errand

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /errand /usr/local/bin/errand
COPY LICENSE /usr/share/doc/errand/LICENSE
ENV XDG_CACHE_HOME=/var/cache ERRAND_LISTEN=0.0.0.0:8080
# Compiles the sandbox now, to spare each start. The result is native code, so only root may write to it.
RUN echo 1 | errand run -
USER 10001:10001
EXPOSE 8080
ENTRYPOINT ["errand"]
CMD ["serve"]
