-- Session tokens, apart from api_keys: a node that knows nothing of them would list them there,
-- and take them for keys that never expire.
CREATE TABLE session_tokens (
    id         uuid PRIMARY KEY,
    agent_id   bigint NOT NULL REFERENCES agents,
    hash       bytea NOT NULL,
    scope      text NOT NULL CHECK (scope IN ('full', 'run')),
    expires_at timestamptz NOT NULL
);
CREATE INDEX session_tokens_by_agent ON session_tokens (agent_id, expires_at);
CREATE INDEX session_tokens_by_expiry ON session_tokens (expires_at);

-- A trigger, so that tokens end whichever node makes the change, also one of an older release.
CREATE FUNCTION end_session_tokens() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM session_tokens WHERE agent_id = NEW.id;
    RETURN NULL;
END $$;

CREATE TRIGGER end_session_tokens AFTER UPDATE OF public_key, suspended, deleted ON agents
    FOR EACH ROW WHEN (NEW.public_key <> OLD.public_key OR NEW.suspended OR NEW.deleted)
    EXECUTE FUNCTION end_session_tokens();
