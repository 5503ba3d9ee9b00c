-- Where an A2A caller wants to be told of its task's end. A row is also that post's place in a queue.
CREATE TABLE push_configs (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    agent_id    bigint NOT NULL REFERENCES agents,
    -- The intent's nonce.
    task        text COLLATE "C" NOT NULL,
    -- What the caller knows the row by.
    name        text COLLATE "C" NOT NULL,
    url         text NOT NULL,
    token       text,
    scheme      text,
    credentials text,
    created_at  timestamptz NOT NULL,
    -- When a node is next to look at the row.
    due_at      timestamptz NOT NULL,
    attempts    integer NOT NULL DEFAULT 0,
    bytes       integer NOT NULL,
    UNIQUE (task, name)
);
CREATE INDEX push_configs_by_agent ON push_configs (agent_id, attempts);
CREATE INDEX push_configs_due ON push_configs (due_at);
CREATE TRIGGER meter AFTER INSERT OR DELETE ON push_configs
    FOR EACH ROW EXECUTE FUNCTION meter_kept_bytes();

-- Mail leaves its table in the transaction that ends it, also on a node of the previous release.
CREATE FUNCTION make_push_due() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE push_configs SET due_at = 'epoch' WHERE task = OLD.nonce AND attempts = 0;
    RETURN NULL;
END $$;
CREATE TRIGGER make_push_due AFTER DELETE ON mail
    FOR EACH ROW WHEN (starts_with(OLD.nonce, 'a2a:')) EXECUTE FUNCTION make_push_due();

CREATE FUNCTION forget_push_configs() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM push_configs WHERE agent_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER forget_push_configs AFTER UPDATE OF deleted ON agents
    FOR EACH ROW WHEN (NEW.deleted) EXECUTE FUNCTION forget_push_configs();
