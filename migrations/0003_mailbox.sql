-- Mail that waits for an answer. A row leaves in the transaction that records its outcome.
CREATE TABLE mail (
    nonce        text COLLATE "C" PRIMARY KEY,
    intent_id    bigint NOT NULL,
    sender       bigint NOT NULL,
    recipient    bigint NOT NULL,
    expires_at   timestamptz NOT NULL,
    -- Hidden from every way of delivery until then.
    due_at       timestamptz NOT NULL,
    delivered_at timestamptz,
    attempts     integer NOT NULL DEFAULT 0,
    frame_size   integer NOT NULL,
    sender_id    text NOT NULL,
    sender_key   bytea NOT NULL,
    frame        text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.02);
-- Mail that was tried least goes first, so that what nobody answers cannot block the rest.
CREATE INDEX mail_in_order ON mail (recipient, attempts, intent_id);
CREATE INDEX mail_by_expiry ON mail (expires_at);

CREATE TABLE webhooks (
    agent_id bigint PRIMARY KEY REFERENCES agents,
    url      text NOT NULL,
    secret   bytea NOT NULL
);
