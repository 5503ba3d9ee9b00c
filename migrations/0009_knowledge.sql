-- A project's manifest and docs, as an agent has published them.
CREATE TABLE knowledge (
    agent_id     bigint PRIMARY KEY REFERENCES agents (id),
    project      text NOT NULL,
    documents    integer NOT NULL,
    bytes        integer NOT NULL,
    published_at timestamptz NOT NULL,
    manifest     text NOT NULL,
    -- Each doc's text by its path.
    docs         jsonb NOT NULL,
    -- New with each publication. Nodes cache an index under it.
    edition      uuid NOT NULL DEFAULT gen_random_uuid()
);
CREATE TRIGGER meter AFTER INSERT OR UPDATE OR DELETE ON knowledge
    FOR EACH ROW EXECUTE FUNCTION meter_kept_bytes();

CREATE FUNCTION forget_knowledge() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM knowledge WHERE agent_id = NEW.id;
    RETURN NULL;
END $$;

CREATE TRIGGER forget_knowledge AFTER UPDATE OF deleted ON agents
    FOR EACH ROW WHEN (NEW.deleted) EXECUTE FUNCTION forget_knowledge();
