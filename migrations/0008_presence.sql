-- What each machine of an org's members is working on. A machine always sends its whole state.

CREATE TABLE presence (
    agent      text COLLATE "C" NOT NULL REFERENCES agents (beam_id),
    machine    uuid NOT NULL,
    org        text COLLATE "C" NOT NULL,
    revision   bigint NOT NULL,
    work       jsonb NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (agent, machine)
);
CREATE INDEX presence_by_org ON presence (org);
CREATE INDEX presence_by_expiry ON presence (expires_at);

-- An agent that is no longer a member in good standing loses its work and its leases at once.
CREATE FUNCTION forget_presence() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM presence WHERE agent = NEW.beam_id;
    RETURN NULL;
END
$$;

CREATE TRIGGER forget_presence AFTER UPDATE OF deleted, suspended, sponsor_id ON agents
    FOR EACH ROW
    WHEN (OLD.sponsor_id IS NOT NULL AND (NEW.deleted OR NEW.suspended OR NEW.sponsor_id IS NULL))
    EXECUTE FUNCTION forget_presence();
