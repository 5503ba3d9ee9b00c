-- The ledger. Its rows are written once and never updated, and they have no foreign keys: each
-- check would cost as much as the insert, and agents' rows never go away.

CREATE TABLE intents (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sender      bigint NOT NULL,
    recipient   bigint NOT NULL,
    accepted_at timestamptz NOT NULL,
    -- Past this time, an intent without an outcome has timed out or expired.
    deadline    timestamptz NOT NULL,
    queued      boolean NOT NULL,
    nonce       text COLLATE "C" NOT NULL UNIQUE,
    fingerprint bytea NOT NULL,
    name        text NOT NULL
);
CREATE INDEX intents_by_sender ON intents (sender, id);
CREATE INDEX intents_by_recipient ON intents (recipient, id);

-- The primary key decides the race between an answer and a time-out.
CREATE TABLE outcomes (
    intent_id    bigint PRIMARY KEY,
    finished_at  timestamptz NOT NULL,
    delivered_at timestamptz,
    -- Null when the recipient answered.
    error_code   text,
    error        text
);

-- Frames are text, not jsonb, which would respell the numbers that a signature covers.
CREATE TABLE results (
    intent_id  bigint PRIMARY KEY,
    keep_until timestamptz NOT NULL,
    frame      text NOT NULL
);
CREATE INDEX results_by_age ON results (keep_until);

-- Bytes held for a sender, grouped by when they will be gone.
CREATE TABLE stored_bytes (
    agent_id bigint NOT NULL,
    until    timestamptz NOT NULL,
    bytes    bigint NOT NULL,
    PRIMARY KEY (agent_id, until)
) WITH (fillfactor = 70);
