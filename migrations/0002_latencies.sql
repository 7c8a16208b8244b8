CREATE TABLE latencies (
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE,
    function text NOT NULL,
    -- Calls in each of the steps in `describe::latency`.
    counts bigint[] NOT NULL,
    shown_ms integer,
    PRIMARY KEY (tenant, function)
);

CREATE POLICY own ON latencies USING (tenant = current_tenant());
ALTER TABLE latencies ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
