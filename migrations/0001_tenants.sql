-- Every table has row-level security, forced so that it binds the owner too. A transaction sees the rows of the
-- tenant named in `errand.tenant`, and none if that is not set.

CREATE FUNCTION current_tenant() RETURNS text LANGUAGE sql STABLE
    RETURN nullif(current_setting('errand.tenant', true), '');

CREATE TABLE tenants (
    id text PRIMARY KEY,
    revision bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A revision is the whole tenant file, with its secrets replaced by names: issuers, sources, roles, grants, limits.
CREATE TABLE revisions (
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
    number bigint NOT NULL,
    -- `json`, not `jsonb`, which would reorder the keys.
    spec json NOT NULL,
    -- Each source's catalog, by its hash.
    catalogs jsonb NOT NULL,
    author text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, number)
);

CREATE TABLE catalogs (
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
    hash text NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (tenant, hash)
);

CREATE TABLE secrets (
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name text NOT NULL,
    sealed bytea NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, name)
);

-- Which tokens lead to which tenant. It is read across tenants, to refuse two that could not be told apart.
CREATE TABLE audiences (
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
    issuer text NOT NULL,
    audience text NOT NULL,
    claim_name text,
    claim_value text
);
CREATE INDEX ON audiences (issuer, audience);
CREATE INDEX ON audiences (tenant);

-- The counter's row lock puts changes in commit order, so a replica that has seen one value has missed none below it.
CREATE TABLE change_counter (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    value bigint NOT NULL
);
INSERT INTO change_counter (value) VALUES (0);

-- Each tenant's latest change. It outlives the tenant, since replicas must hear of that too.
CREATE TABLE changes (
    tenant text PRIMARY KEY,
    counter bigint NOT NULL
);
CREATE INDEX ON changes (counter);

-- The server's own keys, sealed with the master key.
CREATE TABLE server_keys (
    purpose text PRIMARY KEY,
    sealed bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE POLICY own ON tenants USING (id = current_tenant());
CREATE POLICY own ON revisions USING (tenant = current_tenant());
CREATE POLICY own ON catalogs USING (tenant = current_tenant());
CREATE POLICY own ON secrets USING (tenant = current_tenant());
CREATE POLICY own ON audiences USING (tenant = current_tenant());
CREATE POLICY directory ON audiences FOR SELECT USING (true);
CREATE POLICY own ON changes USING (tenant = current_tenant());
CREATE POLICY server ON changes FOR SELECT USING (current_tenant() IS NULL);
CREATE POLICY shared ON change_counter USING (true);
CREATE POLICY server ON server_keys USING (current_tenant() IS NULL);

ALTER TABLE tenants ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE revisions ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE catalogs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE audiences ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE changes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE change_counter ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE server_keys ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
