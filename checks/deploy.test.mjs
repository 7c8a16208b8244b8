// The Dockerfile and deploy/, judged by their own tools and against the binary. No image is built and no pod runs.

import assert from "node:assert/strict";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { loadAll } from "js-yaml";

import { repository, temporaryFolder } from "./support/environment.mjs";
import { errand, serveFiles, startServe } from "./support/errand.mjs";
import { evaluate } from "./support/mcp.mjs";
import { freeAddress } from "./support/network.mjs";
import { startNotes } from "./support/notes.mjs";
import { Child, run, until } from "./support/process.mjs";

/** After the drain, a run may take its ceiling of 300 s, and the audit log 30 s more. */
const SECONDS_AFTER_DRAIN = 330;
const DEFAULT_DRAIN_SECONDS = 5;

const file = (name) => path.join(repository, name);
const read = (name) => fs.readFileSync(file(name), "utf8");
const portOf = (address) => address.split(":").at(-1);
const matches = (source, pattern) => [...new Set(source.match(pattern))];

function scratchFile(content) {
  const name = path.join(temporaryFolder(), "file");
  fs.writeFileSync(name, content);
  return name;
}

async function output(command, args, options) {
  const { status, stdout, stderr } = await run(command, args, options);
  assert.equal(status, 0, `${command} ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}

const secrets = {
  DOMAIN: "mcp.example.com",
  POSTGRES_PASSWORD: randomBytes(32).toString("hex"),
  ERRAND_MASTER_KEY: randomBytes(32).toString("base64"),
  ERRAND_ADMIN_KEY: randomBytes(32).toString("hex"),
};
const composeConfig = ["--env-file", "/dev/null", "--file", file("deploy/compose.yaml"), "config", "--format", "json"];
const compose = async () => JSON.parse(await output("docker-compose", composeConfig, { env: secrets }));
const manifests = () => output("kustomize", ["build", file("deploy/kubernetes")]);

/** Starts Errand with a deployment's settings, but on loopback and with a private Postgres. */
async function serveWith(t, settings) {
  const env = { ...settings, DATABASE_URL: undefined, ERRAND_METRICS_LISTEN: await freeAddress() };
  const listen = await freeAddress();
  const { child } = await startServe([], { listen, env: { ...env, ERRAND_LOG_FORMAT: "text" } });
  t.after(() => child.stop());
  return listen;
}

test("the Dockerfile passes its linter, and its context holds the whole workspace", async () => {
  assert.equal((await output("dockerfile-utils", ["lint", file("Dockerfile")])).trim(), "");
  const [, rust] = /^rust-version = "(.*)"/m.exec(read("Cargo.toml"));
  assert.ok(read("Dockerfile").startsWith(`FROM rust:${rust}-`));

  const context = temporaryFolder();
  for (const name of matches(read(".dockerignore"), /(?<=^!).*/gm)) {
    fs.cpSync(file(name), path.join(context, name), { recursive: true });
  }
  await output("cargo", ["metadata", "--locked", "--format-version", "1"], { cwd: context });
});

test("every variable is one that `errand serve` reads", async () => {
  const known = [...matches((await errand(["serve", "--help"])).stdout, /ERRAND_\w+/g), "ERRAND_LOG"];
  const used = matches(read("Dockerfile") + read("deploy/compose.yaml") + (await manifests()), /ERRAND_\w+/g);
  assert.ok(used.length > 0);
  for (const name of used) assert.ok(known.includes(name), `${name} is not in the help`);
});

test("Compose has no default secret, and names the remedy for each", async () => {
  for (const name of Object.keys(secrets)) {
    const { status, stderr } = await run("docker-compose", composeConfig, { env: { ...secrets, [name]: "" } });
    assert.notEqual(status, 0);
    assert.match(stderr, new RegExp(`${name} is missing a value: set it in deploy/.env`));
  }
});

test("Compose publishes only Caddy, trusts only its network, and lets runs finish", async () => {
  const { services, networks } = await compose();
  const isPublic = ({ ports = [] }) => ports.some((port) => port.host_ip !== "127.0.0.1");
  assert.deepEqual(
    Object.keys(services).filter((name) => isPublic(services[name])),
    ["caddy"],
  );
  assert.equal(services.errand.environment.ERRAND_TRUSTED_PROXY, networks.proxy.ipam.config[0].subnet);
  for (const { stop_grace_period } of [services.errand, services.caddy]) {
    const [, minutes, seconds] = /^(\d+)m(\d+)s$/.exec(stop_grace_period).map(Number);
    assert.ok(minutes * 60 + seconds >= DEFAULT_DRAIN_SECONDS + SECONDS_AFTER_DRAIN);
  }
});

test("Caddy ends TLS in front of an Errand that has Compose's settings", async (t) => {
  const { services } = await compose();
  const home = temporaryFolder();
  const env = { ...services.caddy.environment, XDG_DATA_HOME: home, XDG_CONFIG_HOME: home };
  await output("caddy", ["validate", "--config", file("deploy/Caddyfile")], { env });

  // The same site, on loopback and with a certificate from Caddy's own authority.
  const upstream = await serveWith(t, services.errand.environment);
  const port = portOf(await freeAddress());
  const options = ["admin off", "local_certs", "skip_install_trust", "auto_https disable_redirects"];
  options.push("default_bind 127.0.0.1", `https_port ${port}`);
  const config = `{\n${options.join("\n")}\n}\n${read("deploy/Caddyfile").replace("errand:8080", upstream)}`;
  const caddy = new Child("caddy", ["run", "--adapter", "caddyfile", "--config", scratchFile(config)], { env });
  t.after(() => caddy.stop());

  const get = (route) =>
    new Promise((resolve, reject) => {
      const ca = fs.readFileSync(path.join(home, "caddy/pki/authorities/local/root.crt"));
      const headers = { host: secrets.DOMAIN, authorization: `Bearer ${secrets.ERRAND_ADMIN_KEY}` };
      https.get({ host: "127.0.0.1", port, path: route, headers, ca, agent: false }, resolve).on("error", reject);
    }).then(async (reply) => ({ status: reply.statusCode, body: await text(reply) }));
  await caddy.ready(() => get("/readyz").catch(() => undefined));
  const { status, body } = await get("/admin/v1/tenants");
  assert.equal(status, 200, body);
});

test("the manifests ship no secret, and their settings start an Errand that answers their probes", async (t) => {
  const kinds = Object.fromEntries(loadAll(await manifests()).map((it) => [it.kind, it]));
  assert.equal(kinds.Secret, undefined);
  const settings = kinds.ConfigMap.data;
  const pod = kinds.Deployment.spec.template.spec;
  const [{ resources, startupProbe, readinessProbe, livenessProbe }] = pod.containers;
  assert.deepEqual(resources.limits, { memory: resources.requests.memory });
  assert.ok(pod.terminationGracePeriodSeconds >= Number(settings.ERRAND_DRAIN_SECONDS) + SECONDS_AFTER_DRAIN);
  assert.equal(settings.ERRAND_PUBLIC_URL, `https://${kinds.Ingress.spec.rules[0].host}`);
  assert.ok(read("Dockerfile").includes(`USER ${pod.securityContext.runAsUser}:`));

  const address = await serveWith(t, { ...settings, ERRAND_MASTER_KEY: secrets.ERRAND_MASTER_KEY });
  for (const { httpGet } of [startupProbe, readinessProbe, livenessProbe]) {
    assert.equal((await fetch(`http://${address}${httpGet.path}`)).status, 200);
  }
});

test("a real API server accepts the manifests, under the restricted Pod Security Standard", async (t) => {
  const folder = temporaryFolder();
  const [store, peer, api] = [await freeAddress(), await freeAddress(), await freeAddress()];
  const etcd = new Child("etcd", [
    `--data-dir=${folder}/etcd`,
    `--listen-client-urls=http://${store}`,
    `--advertise-client-urls=http://${store}`,
    `--listen-peer-urls=http://${peer}`,
  ]);
  t.after(() => etcd.stop("SIGKILL"));

  const token = randomBytes(16).toString("hex");
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = scratchFile(privateKey.export({ type: "pkcs1", format: "pem" }));
  const server = new Child("kube-apiserver", [
    `--etcd-servers=http://${store}`,
    `--cert-dir=${folder}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    `--secure-port=${portOf(api)}`,
    `--token-auth-file=${scratchFile(`${token},check,check,system:masters\n`)}`,
    `--service-account-issuer=https://${api}`,
    `--service-account-key-file=${key}`,
    `--service-account-signing-key-file=${key}`,
    "--service-cluster-ip-range=10.96.0.0/24",
  ]);
  t.after(() => server.stop("SIGKILL"));

  const access = [`--server=https://${api}`, `--certificate-authority=${folder}/apiserver.crt`, `--token=${token}`];
  access.push("--kubeconfig=/dev/null", `--cache-dir=${folder}/cache`, "--warnings-as-errors");
  await server.ready(async () => (await run("kubectl", [...access, "get", "--raw=/readyz"])).status === 0);
  await output("kubectl", [...access, "create", "namespace", "errand"]);
  await output("kubectl", [...access, "label", "namespace", "errand", "pod-security.kubernetes.io/warn=restricted"]);

  const apply = [...access, "apply", "--server-side", "--validate=strict", "--filename=-"];
  const input = await manifests();
  await output("kubectl", apply, { input });
  // The server does judge: a misspelt field fails, and so does a pod that could gain privileges.
  for (const [right, wrong, complaint] of [
    ["minReplicas:", "minReplica:", /minReplica/],
    ["allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", /PodSecurity/],
  ]) {
    const { status, stderr } = await run("kubectl", apply, { input: input.replace(right, wrong) });
    assert.notEqual(status, 0);
    assert.match(stderr, complaint);
  }
});

const rules = () => loadAll(read("deploy/prometheus/alerts.yaml"))[0].groups.flatMap((group) => group.rules);

test("every alert has a unit test, and passes it", async () => {
  await output("promtool", ["check", "rules", file("deploy/prometheus/alerts.yaml")]);
  await output("promtool", ["test", "rules", file("deploy/prometheus/alerts.test.yaml")]);
  const tested = matches(read("deploy/prometheus/alerts.test.yaml"), /(?<=alertname: )\w+/g);
  for (const { alert } of rules()) assert.ok(tested.includes(alert), alert);
});

test("a real Prometheus finds every metric of the alerts, and data for every panel", async (t) => {
  const { tenant } = await startNotes(t);
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const issuers = [{ issuer: "https://id.example", audience: "e", jwks: { keys: [await exportJWK(publicKey)] } }];
  const token = await new SignJWT({ iss: issuers[0].issuer, aud: "e", sub: "ada" })
    .setProtectedHeader({ alg: "ES256" })
    .setExpirationTime("1h")
    .sign(privateKey);
  const metrics = await freeAddress();
  const { origin } = await serveFiles(t, [{ ...tenant, issuers }], { env: { ERRAND_METRICS_LISTEN: metrics } });
  await evaluate(
    { url: `${origin}/t/acme/mcp`, token },
    `await Promise.allSettled(["ok", "refuse", "drop"].map((mode) => codemode.save({ id: mode, mode }))); return 1`,
  );

  const panels = JSON.parse(read("deploy/grafana/errand.json")).panels.flatMap((panel) => panel.targets);
  const expressions = [...panels, ...rules()].map(({ expr }) => expr).join("\n");
  const scrape = await (await fetch(`http://${metrics}/metrics`)).text();
  for (const name of matches(expressions, /\b(errand|mcp_server)_\w+/g)) {
    assert.match(scrape, new RegExp(`^${name}[{ ]`, "m"));
  }
  const grouped = matches(expressions, /(?<=by \()[^)]+/g).flatMap((list) => list.split(", "));
  for (const label of grouped.filter((it) => it !== "error_type")) assert.match(scrape, new RegExp(`[{,]${label}="`));
  for (const pair of ['outcome="outcome_unknown"', 'outcome="upstream"', 'reason="memory"', 'reason="cpu"']) {
    assert.ok(scrape.includes(pair), `${pair} is not in\n${scrape}`);
  }

  const address = await freeAddress();
  const job = { job_name: "errand", scrape_interval: "1s", static_configs: [{ targets: [metrics] }] };
  const prometheus = new Child("prometheus", [
    `--config.file=${scratchFile(JSON.stringify({ scrape_configs: [job] }))}`,
    `--storage.tsdb.path=${temporaryFolder()}`,
    `--web.listen-address=${address}`,
  ]);
  t.after(() => prometheus.stop());
  await prometheus.ready(async () => (await fetch(`http://${address}/-/ready`).catch(() => undefined))?.ok);
  for (const { expr } of panels) {
    const query = new URLSearchParams({ query: expr.replaceAll("$__rate_interval", "1m") });
    await until(`data for ${expr}`, async () => {
      const { data, error } = await (await fetch(`http://${address}/api/v1/query?${query}`)).json();
      assert.equal(error, undefined, expr);
      return data.result.length > 0;
    });
  }
});
