-- The social layer: Beacon keys, cards, heartbeats, watches, accords and maydays.

-- Counts a table's rows towards the storage limits for as long as they exist, whatever removes
-- them. The table needs the columns agent_id and bytes.
CREATE FUNCTION meter_kept_bytes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stored_bytes (agent_id, until, bytes)
    SELECT agent_id, 'infinity', sum(bytes)
    FROM (VALUES (NEW.agent_id, NEW.bytes), (OLD.agent_id, -OLD.bytes)) AS change (agent_id, bytes)
    WHERE agent_id IS NOT NULL GROUP BY agent_id
    ON CONFLICT (agent_id, until) DO UPDATE SET bytes = stored_bytes.bytes + excluded.bytes;
    RETURN NULL;
END $$;

-- For the check of a key at its first envelope.
CREATE INDEX agents_suspended_by_key ON agents (public_key) WHERE suspended;
CREATE INDEX former_keys_revoked_by_key ON former_keys (public_key) WHERE revoked;

-- A Beacon ID has only 48 bits, so the whole key is pinned. The row outlives its agent, which
-- keeps a suspension in force.
CREATE TABLE beacon_keys (
    beacon_id   text COLLATE "C" PRIMARY KEY,
    public_key  bytea NOT NULL,
    agent_id    bigint NOT NULL REFERENCES agents,
    agent       text COLLATE "C" NOT NULL,
    credited_at timestamptz NOT NULL
);
CREATE INDEX beacon_keys_by_agent ON beacon_keys (agent_id);

CREATE TABLE beacon_nonces (
    fingerprint bytea PRIMARY KEY,
    keep_until  timestamptz NOT NULL
);
CREATE INDEX beacon_nonces_by_age ON beacon_nonces (keep_until);

-- Signed JSON is text, not jsonb, which would respell the numbers that a signature covers.
CREATE TABLE beacon_cards (
    agent_id  bigint PRIMARY KEY REFERENCES agents,
    beacon_id text COLLATE "C" NOT NULL,
    card      text NOT NULL,
    -- Hashes of this card and those before it. A card has no date to tell its age by.
    history   bytea[] NOT NULL,
    bytes     integer NOT NULL GENERATED ALWAYS AS (octet_length(card)) STORED
);
CREATE TRIGGER meter AFTER INSERT OR UPDATE OR DELETE ON beacon_cards
    FOR EACH ROW EXECUTE FUNCTION meter_kept_bytes();

CREATE TABLE beacon_beats (
    agent_id bigint PRIMARY KEY REFERENCES agents,
    beats    bigint NOT NULL
) WITH (fillfactor = 80);

CREATE TABLE beacon_watches (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    agent_id bigint NOT NULL REFERENCES agents,
    peer_id  bigint NOT NULL REFERENCES agents,
    -- When the peer could next have crossed a threshold of silence.
    due_at   timestamptz NOT NULL,
    -- The last crossing that the watcher was told of.
    told_of  timestamptz,
    bytes    integer NOT NULL DEFAULT 128,
    UNIQUE (agent_id, peer_id)
);
CREATE INDEX beacon_watches_by_peer ON beacon_watches (peer_id);
CREATE INDEX beacon_watches_due ON beacon_watches (due_at);
CREATE TRIGGER meter AFTER INSERT OR UPDATE OF agent_id OR DELETE ON beacon_watches
    FOR EACH ROW EXECUTE FUNCTION meter_kept_bytes();

-- The parties are Beacon IDs, since the invited one need not have made contact yet.
CREATE TABLE beacon_accords (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    accord_id     text COLLATE "C" NOT NULL UNIQUE,
    name          text NOT NULL,
    proposer      text COLLATE "C" NOT NULL,
    peer          text COLLATE "C" NOT NULL,
    state         text NOT NULL,
    challenger    text COLLATE "C",
    history_hash  text NOT NULL,
    history_bytes bigint NOT NULL DEFAULT 0,
    updated_at    timestamptz NOT NULL,
    -- Null while it binds the parties.
    keep_until    timestamptz,

    was_accepted         boolean NOT NULL DEFAULT false,
    breach_alleged       boolean NOT NULL DEFAULT false,
    breaches_by_proposer integer NOT NULL DEFAULT 0,
    breaches_by_peer     integer NOT NULL DEFAULT 0
);
CREATE INDEX beacon_accords_by_proposer ON beacon_accords (proposer, id);
CREATE INDEX beacon_accords_by_peer ON beacon_accords (peer, id);
CREATE INDEX beacon_accords_by_age ON beacon_accords (keep_until) WHERE keep_until IS NOT NULL;

CREATE TABLE beacon_accord_events (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    accord   bigint NOT NULL REFERENCES beacon_accords ON DELETE CASCADE,
    agent_id bigint NOT NULL REFERENCES agents,
    -- The event as the record shows it, with its envelope.
    event    text NOT NULL,
    bytes    integer NOT NULL GENERATED ALWAYS AS (octet_length(event)) STORED
);
CREATE INDEX beacon_accord_events_in_order ON beacon_accord_events (accord, id);
CREATE TRIGGER meter AFTER INSERT OR DELETE ON beacon_accord_events
    FOR EACH ROW EXECUTE FUNCTION meter_kept_bytes();

CREATE TABLE beacon_maydays (
    -- Drawn anew when the mayday is replaced, so that lists show the latest first.
    id           bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    agent_id     bigint PRIMARY KEY REFERENCES agents,
    beacon_id    text COLLATE "C" NOT NULL,
    name         text NOT NULL,
    urgency      text NOT NULL,
    reason       text NOT NULL,
    content_hash text,
    sent_at      timestamptz NOT NULL,
    received_at  timestamptz NOT NULL,
    envelope     text NOT NULL,
    bytes        integer NOT NULL GENERATED ALWAYS AS (octet_length(envelope)) STORED
);
CREATE INDEX beacon_maydays_by_age ON beacon_maydays (received_at);
CREATE TRIGGER meter AFTER INSERT OR UPDATE OR DELETE ON beacon_maydays
    FOR EACH ROW EXECUTE FUNCTION meter_kept_bytes();

CREATE TABLE beacon_offers (
    emigrant_id bigint NOT NULL REFERENCES beacon_maydays ON UPDATE CASCADE ON DELETE CASCADE,
    agent_id    bigint NOT NULL REFERENCES agents,
    beacon_id   text COLLATE "C" NOT NULL,
    received_at timestamptz NOT NULL,
    envelope    text NOT NULL,
    bytes       integer NOT NULL GENERATED ALWAYS AS (octet_length(envelope)) STORED,
    PRIMARY KEY (emigrant_id, agent_id)
);
CREATE INDEX beacon_offers_by_host ON beacon_offers (agent_id);
CREATE TRIGGER meter AFTER INSERT OR UPDATE OR DELETE ON beacon_offers
    FOR EACH ROW EXECUTE FUNCTION meter_kept_bytes();

-- The code that deletes an agent does not know of this wing. An accord is the other party's
-- record too, so it stays until neither is left.
CREATE FUNCTION forget_social_life() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM beacon_cards WHERE agent_id = NEW.id;
    DELETE FROM beacon_beats WHERE agent_id = NEW.id;
    DELETE FROM beacon_watches WHERE agent_id = NEW.id OR peer_id = NEW.id;
    DELETE FROM beacon_offers WHERE agent_id = NEW.id;
    DELETE FROM beacon_maydays WHERE agent_id = NEW.id;
    DELETE FROM beacon_accords accord USING beacon_keys own
    WHERE own.agent_id = NEW.id AND own.beacon_id IN (accord.proposer, accord.peer)
        AND NOT EXISTS (
            SELECT FROM beacon_keys party JOIN agents ON agents.id = party.agent_id
            WHERE party.beacon_id IN (accord.proposer, accord.peer) AND NOT agents.deleted);
    RETURN NULL;
END $$;
CREATE TRIGGER forget_social_life AFTER UPDATE OF deleted ON agents
    FOR EACH ROW WHEN (NEW.deleted) EXECUTE FUNCTION forget_social_life();
