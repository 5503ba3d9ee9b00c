-- Agents, their proofs, domains and trust. Every time comes from the server's clock, so no
-- column defaults to now().

CREATE EXTENSION IF NOT EXISTS pg_trgm;

CREATE TABLE directory (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    key_seed  bytea NOT NULL CHECK (length(key_seed) = 32)
);

-- When each background job may next run, on whichever node gets there first.
CREATE TABLE jobs (
    name        text PRIMARY KEY,
    next_run_at timestamptz NOT NULL
);

-- A deleted agent keeps its row, which holds the ID for its key. Half-empty pages let the frequent
-- updates of last_seen stay clear of the indexes.
CREATE TABLE agents (
    id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    beam_id          text COLLATE "C" NOT NULL UNIQUE,
    org              text COLLATE "C",
    public_key       bytea NOT NULL,
    key_created_at   timestamptz NOT NULL,
    created_at       timestamptz NOT NULL,
    deleted          boolean NOT NULL DEFAULT false,
    suspended        boolean NOT NULL DEFAULT false,

    display_name     text NOT NULL,
    description      text,
    logo_url         text,
    website          text,
    capabilities     text[] COLLATE "C" NOT NULL,
    unlisted         boolean NOT NULL,
    search_name      text NOT NULL,
    search_words     text[] COLLATE "C" NOT NULL,

    own_domain       text,
    -- The owner of the org that this agent is a member of, and that owner's domain.
    sponsor_id       bigint REFERENCES agents,
    inherited_domain text,

    last_seen        timestamptz,
    status           text,
    health           text,
    has_proven_socket boolean NOT NULL DEFAULT false,
    intents_handled  bigint NOT NULL DEFAULT 0,

    -- Trust is in thousandths. Uptime and signatures arrive summed; the rest follows from this
    -- row, so that no change of domain or suspension can leave a stale score behind.
    earned_trust     smallint NOT NULL DEFAULT 0,
    trust            smallint NOT NULL GENERATED ALWAYS AS (
        CASE WHEN suspended THEN 0
             WHEN own_domain IS NULL AND inherited_domain IS NULL THEN 100 + earned_trust
             ELSE 450 + earned_trust END) STORED,
    verified         boolean NOT NULL GENERATED ALWAYS AS (
        own_domain IS NOT NULL OR inherited_domain IS NOT NULL) STORED,
    listed           boolean NOT NULL GENERATED ALWAYS AS (
        NOT (unlisted OR suspended OR deleted)) STORED
) WITH (fillfactor = 80);

-- Trust is negated so that one row comparison can resume a walk in this order.
CREATE INDEX agents_by_trust ON agents ((-trust), beam_id) WHERE listed;
CREATE INDEX agents_by_org ON agents (org, (-trust), beam_id);
CREATE INDEX agents_by_sponsor ON agents (sponsor_id) WHERE sponsor_id IS NOT NULL;
-- Without a pending list, which every search would have to read in full.
CREATE INDEX agents_by_capability ON agents USING gin (capabilities)
    WITH (fastupdate = off) WHERE listed;
CREATE INDEX agents_by_word ON agents USING gin (search_words)
    WITH (fastupdate = off) WHERE listed;
CREATE INDEX agents_by_name ON agents USING gin (search_name gin_trgm_ops)
    WITH (fastupdate = off) WHERE listed;

CREATE TABLE api_keys (
    id         uuid PRIMARY KEY,
    agent_id   bigint NOT NULL REFERENCES agents,
    hash       bytea NOT NULL,
    scope      text NOT NULL CHECK (scope IN ('full', 'run')),
    shared     boolean NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX api_keys_by_agent ON api_keys (agent_id);

CREATE TABLE spent_signatures (
    fingerprint bytea PRIMARY KEY,
    keep_until  timestamptz NOT NULL
);
CREATE INDEX spent_signatures_by_age ON spent_signatures (keep_until);

CREATE TABLE domain_claims (
    agent_id        bigint PRIMARY KEY REFERENCES agents,
    pending_domain  text,
    verified_domain text,
    days_missing    smallint NOT NULL DEFAULT 0,
    recheck_at      timestamptz
);
CREATE INDEX domain_claims_due ON domain_claims (recheck_at) WHERE recheck_at IS NOT NULL;

-- One row for each agent and UTC day (counted from 1970), one bit for each five minutes.
CREATE TABLE trust_days (
    agent_id  bigint NOT NULL,
    day       integer NOT NULL,
    slots     bit(288) NOT NULL,
    succeeded bigint NOT NULL,
    failed    bigint NOT NULL,
    PRIMARY KEY (agent_id, day)
) WITH (fillfactor = 80);
CREATE INDEX trust_days_by_age ON trust_days (day);

-- The parts behind agents.earned_trust, as of the last time that it was computed.
CREATE TABLE trust_standings (
    agent_id   bigint PRIMARY KEY,
    uptime     double precision NOT NULL,
    succeeded  bigint NOT NULL,
    failed     bigint NOT NULL,
    rescore_at timestamptz
) WITH (fillfactor = 80);
CREATE INDEX trust_standings_due ON trust_standings (rescore_at) WHERE rescore_at IS NOT NULL;

CREATE TABLE counters (
    name  text PRIMARY KEY,
    value bigint NOT NULL
);

CREATE TABLE audit_log (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at      timestamptz NOT NULL,
    actor   text NOT NULL,
    action  text NOT NULL,
    subject text COLLATE "C" NOT NULL,
    detail  jsonb NOT NULL
);
CREATE INDEX audit_log_by_subject ON audit_log (subject, id);
CREATE INDEX audit_log_by_age ON audit_log (at);
