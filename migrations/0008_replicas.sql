-- A binary whose last migration is below this cannot serve the schema, and refuses to. Only a migration that removes or
-- changes what older binaries use raises it.
ALTER TABLE change_counter ADD oldest_binary bigint NOT NULL DEFAULT 0;

-- Neither table outlasts a crash of Postgres, which costs at most one minute's counts.
CREATE UNLOGGED TABLE replicas (
    id uuid PRIMARY KEY,
    seen_at timestamptz NOT NULL
);

CREATE UNLOGGED TABLE quota_use (
    -- Since 1970.
    minute bigint NOT NULL,
    -- A hash of whose quota it is, and of what.
    key text NOT NULL,
    used bigint NOT NULL,
    PRIMARY KEY (minute, key)
);

CREATE POLICY server ON replicas USING (current_tenant() IS NULL);
CREATE POLICY server ON quota_use USING (current_tenant() IS NULL);
ALTER TABLE replicas ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE quota_use ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
