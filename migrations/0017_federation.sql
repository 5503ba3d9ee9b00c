-- Other directories, and the keys that sealing needs.

-- Has a row from the first start with federation on. Only the newest keeps its private half.
CREATE TABLE federation_keys (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_key bytea NOT NULL,
    seed       bytea,
    -- Its word for the next key.
    signature  text
);

CREATE UNIQUE INDEX federation_keys_present ON federation_keys ((true)) WHERE seed IS NOT NULL;

ALTER TABLE orgs ADD federated_domain text COLLATE "C" UNIQUE;

ALTER TABLE agents
    -- It is a member of an org that federates, so its inherited domain gives it an address.
    ADD federates      boolean NOT NULL DEFAULT false,
    -- It stands in for an agent at another directory. Nobody has the private half of its key.
    ADD remote         boolean NOT NULL DEFAULT false,
    ADD encryption_key jsonb;

-- The signed request by which this key named the next.
ALTER TABLE former_keys ADD successor jsonb;

CREATE TABLE peers (
    domain        text COLLATE "C" PRIMARY KEY,
    -- Its registrable domain, by which shares are counted.
    site          text COLLATE "C" NOT NULL,
    effect        text CHECK (effect IN ('allow', 'deny')),
    pin           jsonb,
    checked_at    timestamptz NOT NULL,
    failures      integer NOT NULL DEFAULT 0,
    last_error    text,
    last_error_at timestamptz,
    retry_at      timestamptz,
    created_at    timestamptz NOT NULL
);

CREATE INDEX peers_by_site ON peers (site);
CREATE INDEX peers_by_check ON peers (checked_at);

CREATE TABLE stand_ins (
    agent_id   bigint PRIMARY KEY REFERENCES agents,
    domain     text COLLATE "C" NOT NULL,
    site       text COLLATE "C" NOT NULL,
    -- The domain of ours that it first dealt with.
    home       text COLLATE "C" NOT NULL,
    -- Whose share it came out of: its own site, or that domain of ours.
    made_by    text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL,
    -- As its directory last gave them, for when that is down.
    keys       text
);

CREATE INDEX stand_ins_by_domain ON stand_ins (domain, agent_id);
CREATE INDEX stand_ins_by_age ON stand_ins (created_at) INCLUDE (made_by);

-- It has a row in crossings.
ALTER TABLE mail ADD crosses boolean NOT NULL DEFAULT false;

-- Mail whose other agent is at another directory, until that directory needs no more news of it.
CREATE TABLE crossings (
    intent_id     bigint PRIMARY KEY,
    nonce         text COLLATE "C" NOT NULL,
    peer          text COLLATE "C" NOT NULL,
    remote        text NOT NULL,
    own           text NOT NULL,
    own_id        text NOT NULL,
    inbound       boolean NOT NULL,
    expires_at    timestamptz NOT NULL,
    -- Rises with each piece of news, so that none that comes during a request is taken as told.
    news          bigint NOT NULL DEFAULT 0,
    -- About how large the news is.
    bytes         bigint NOT NULL,
    told_events   bigint NOT NULL DEFAULT 0,
    -- Both are null while the peer knows all there is.
    due_at        timestamptz,
    waiting_since timestamptz,
    refusals      integer NOT NULL DEFAULT 0
) WITH (autovacuum_vacuum_scale_factor = 0.02);

CREATE INDEX crossings_due ON crossings (peer, due_at, intent_id) WHERE due_at IS NOT NULL;
CREATE INDEX crossings_by_expiry ON crossings (expires_at);

-- Cancels that have come before their intents.
CREATE TABLE early_cancels (
    nonce      text COLLATE "C" NOT NULL,
    sender     text COLLATE "C" NOT NULL,
    site       text COLLATE "C" NOT NULL,
    keep_until timestamptz NOT NULL,
    PRIMARY KEY (nonce, sender)
);

CREATE INDEX early_cancels_by_age ON early_cancels (keep_until);

-- When the latest entry was accepted that a sender has lost to the limit on the log's size.
CREATE TABLE forgotten (
    sender bigint PRIMARY KEY,
    until  timestamptz NOT NULL
);
