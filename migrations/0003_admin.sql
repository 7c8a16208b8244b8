ALTER TABLE tenants ADD COLUMN suspended boolean NOT NULL DEFAULT false;
CREATE POLICY server ON tenants FOR SELECT USING (current_tenant() IS NULL);

-- The operator's keys and audit entries belong to this row. No tenant can have its name.
SELECT set_config('errand.tenant', '(operator)', true);
INSERT INTO tenants (id, revision) VALUES ('(operator)', 0);
SELECT set_config('errand.tenant', '', true);

-- Where a secret may be sent. It is set when the secret is first used, and again only with a new value.
ALTER TABLE secrets ADD COLUMN destinations text[] NOT NULL DEFAULT '{}';

CREATE TABLE suspended_users (
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
    issuer text NOT NULL,
    subject text NOT NULL,
    PRIMARY KEY (tenant, issuer, subject)
);

CREATE TABLE api_keys (
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    name text NOT NULL,
    -- SHA-256. A key has 256 random bits, so a slow hash would add nothing.
    hash text NOT NULL UNIQUE,
    read_only boolean NOT NULL,
    PRIMARY KEY (tenant, id)
);

-- One row for each run and each admin's change. The id is a UUIDv7, so it is the time too.
CREATE TABLE audit (
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id uuid NOT NULL,
    -- NULL for a run.
    action text,
    subject text NOT NULL,
    client text,
    outcome text NOT NULL,
    duration_ms integer NOT NULL,
    tokens integer NOT NULL,
    calls integer NOT NULL,
    refusals integer NOT NULL,
    -- JSON, which is never queried. As text it costs no parsing, and may hold \u0000.
    detail text NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX ON audit (tenant, subject, id);
CREATE INDEX ON audit (tenant, client, id) WHERE client IS NOT NULL;
CREATE INDEX ON audit (tenant, outcome, id) WHERE outcome <> 'ok';
CREATE INDEX ON audit (tenant, id, outcome) WHERE refusals > 0;
CREATE INDEX ON audit (tenant, id) WHERE action IS NOT NULL;

-- The default compression would cost more CPU than the run that it records.
DO $$ BEGIN
    ALTER TABLE audit ALTER COLUMN detail SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    ALTER TABLE audit ALTER COLUMN detail SET STORAGE EXTERNAL;
END $$;

-- A table and not an array, because under row-level security Postgres does not use an index for `@>`.
CREATE TABLE audit_functions (
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
    function text NOT NULL,
    id uuid NOT NULL,
    PRIMARY KEY (tenant, function, id)
);

CREATE POLICY own ON suspended_users USING (tenant = current_tenant());
CREATE POLICY own ON api_keys USING (tenant = current_tenant());
CREATE POLICY server ON api_keys FOR SELECT USING (current_tenant() IS NULL);
CREATE POLICY own ON audit USING (tenant = current_tenant());
CREATE POLICY server ON audit FOR INSERT WITH CHECK (current_tenant() IS NULL);
CREATE POLICY own ON audit_functions USING (tenant = current_tenant());
CREATE POLICY server ON audit_functions FOR INSERT WITH CHECK (current_tenant() IS NULL);

ALTER TABLE suspended_users ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE api_keys ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE audit ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE audit_functions ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
