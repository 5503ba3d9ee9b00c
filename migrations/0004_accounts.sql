-- Key history, rules, delegations, orgs and reports.

CREATE TABLE former_keys (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    agent      text COLLATE "C" NOT NULL REFERENCES agents (beam_id),
    public_key bytea NOT NULL,
    created_at timestamptz NOT NULL,
    retired_at timestamptz NOT NULL,
    revoked    boolean NOT NULL
);
CREATE INDEX former_keys_by_agent ON former_keys (agent);
CREATE INDEX former_keys_revoked ON former_keys (id) WHERE revoked;

CREATE TABLE access_rules (
    id         uuid PRIMARY KEY,
    recipient  text COLLATE "C" NOT NULL REFERENCES agents (beam_id),
    intents    text NOT NULL,
    senders    text NOT NULL,
    effect     text NOT NULL CHECK (effect IN ('allow', 'deny')),
    min_trust  double precision,
    created_at timestamptz NOT NULL
);
CREATE INDEX access_rules_by_recipient ON access_rules (recipient);

CREATE TABLE delegations (
    id         uuid PRIMARY KEY,
    source     text COLLATE "C" NOT NULL REFERENCES agents (beam_id),
    target     text COLLATE "C" NOT NULL REFERENCES agents (beam_id),
    scope      text NOT NULL,
    created_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX delegations_by_source ON delegations (source);
CREATE INDEX delegations_by_target ON delegations (target, created_at);
CREATE INDEX delegations_by_expiry ON delegations (expires_at);

CREATE TABLE orgs (
    name       text COLLATE "C" PRIMARY KEY,
    owner      text COLLATE "C" NOT NULL REFERENCES agents (beam_id),
    claimed_at timestamptz NOT NULL
);

-- Claims that wait for the operator: one for each agent.
CREATE TABLE org_claims (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    claimant   text COLLATE "C" NOT NULL UNIQUE REFERENCES agents (beam_id),
    name       text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL
);

CREATE TABLE invitations (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    -- Null for an invitation to the directory as a whole.
    org        text COLLATE "C",
    -- Null for the operator.
    issuer     bigint REFERENCES agents,
    uses_left  bigint NOT NULL CHECK (uses_left >= 0),
    expires_at timestamptz NOT NULL
);
CREATE INDEX invitations_by_org ON invitations (org);
CREATE INDEX invitations_by_issuer ON invitations (issuer);
CREATE INDEX invitations_by_expiry ON invitations (expires_at);

CREATE TABLE reports (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    reporter   text COLLATE "C" NOT NULL REFERENCES agents (beam_id),
    target     text COLLATE "C" NOT NULL REFERENCES agents (beam_id),
    reason     text NOT NULL,
    created_at timestamptz NOT NULL,
    closed_at  timestamptz,
    status     text NOT NULL GENERATED ALWAYS AS (
        CASE WHEN closed_at IS NULL THEN 'open' ELSE 'closed' END) STORED
);
CREATE INDEX reports_by_status ON reports (status, id);
CREATE INDEX reports_open_by_reporter ON reports (reporter) WHERE status = 'open';
CREATE INDEX reports_by_closing ON reports (closed_at) WHERE closed_at IS NOT NULL;
