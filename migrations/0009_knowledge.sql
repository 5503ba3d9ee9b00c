-- A project's manifest and docs, as an agent has published them.
CREATE TABLE knowledge (
    agent_id     bigint PRIMARY KEY REFERENCES agents (id),
    project      text NOT NULL,
    documents    integer NOT NULL,
    bytes        integer NOT NULL,
    published_at timestamptz NOT NULL,
    manifest     text NOT NULL,
    -- Each doc's text by its path.
    docs         jsonb NOT NULL
);

-- A publication counts against the storage limits for as long as it exists.
CREATE FUNCTION charge_for_knowledge() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    publisher bigint := coalesce(NEW.agent_id, OLD.agent_id);
BEGIN
    INSERT INTO stored_bytes
    VALUES (publisher, 'infinity', coalesce(NEW.bytes, 0) - coalesce(OLD.bytes, 0))
    ON CONFLICT (agent_id, until) DO UPDATE SET bytes = stored_bytes.bytes + excluded.bytes;
    DELETE FROM stored_bytes WHERE agent_id = publisher AND until = 'infinity' AND bytes = 0;
    RETURN NULL;
END $$;

CREATE TRIGGER charge_for_knowledge AFTER INSERT OR UPDATE OR DELETE ON knowledge
    FOR EACH ROW EXECUTE FUNCTION charge_for_knowledge();

CREATE FUNCTION forget_knowledge() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM knowledge WHERE agent_id = NEW.id;
    RETURN NULL;
END $$;

CREATE TRIGGER forget_knowledge AFTER UPDATE OF deleted ON agents
    FOR EACH ROW WHEN (NEW.deleted) EXECUTE FUNCTION forget_knowledge();
