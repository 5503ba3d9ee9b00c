-- The atlas's history, and what agents have noted about their peers.

CREATE TABLE market_snapshots (
    day          date PRIMARY KEY,
    taken_at     timestamptz NOT NULL,
    total_agents bigint NOT NULL,
    total_cities bigint NOT NULL,
    -- By capability, for the largest cities.
    populations  jsonb NOT NULL
);

-- A row stays when its peer is deleted, or deleting and registering again would clear a name.
CREATE TABLE peer_notes (
    agent_id bigint NOT NULL REFERENCES agents,
    peer     text COLLATE "C" NOT NULL REFERENCES agents (beam_id),
    notes    jsonb NOT NULL,
    -- The most that the notes can grow to.
    bytes    integer NOT NULL,
    PRIMARY KEY (agent_id, peer)
);
CREATE INDEX peer_notes_by_peer ON peer_notes (peer);
CREATE TRIGGER meter AFTER INSERT OR UPDATE OF agent_id OR DELETE ON peer_notes
    FOR EACH ROW EXECUTE FUNCTION meter_kept_bytes();

CREATE FUNCTION forget_peer_notes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM peer_notes WHERE agent_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER forget_peer_notes AFTER UPDATE OF deleted ON agents
    FOR EACH ROW WHEN (NEW.deleted) EXECUTE FUNCTION forget_peer_notes();
