# tenant.yaml under a mask and row rules. Every row passes, so that launch-review's answer stays the same.
tenant: bench
issuers:
  - issuer: https://issuer.example
    audience: bench
    jwks_file: .run/jwks.json
sources:
  hr:
    openapi: backend.openapi.json
    base_url: http://127.0.0.1:9100
    flat: true
    auth: { bearer: "${BACKEND_TOKEN}" }
roles:
  everyone:
    members: { when: "true" }
    grants:
      - functions: ["hr.*"]
        hide: [salary, email]
      - functions: [hr.lookup_direct_reports]
        rows: { direct_reports: "row.manager_id == user.sub" }
      - functions: [hr.list_custom_records]
        rows: { records: "row.owner_role != user.sub" }
limits:
  runs_per_minute: 1000000
  calls_per_minute: 100000000
  concurrent_runs: 6000
  concurrent_calls: 6000
