-- An org's rules and privacy, delivery keys, and what it takes to trace a call. The table intents
-- gets no columns, since they would break the statements that older nodes have prepared.

ALTER TABLE orgs ADD private boolean NOT NULL DEFAULT false;
CREATE INDEX orgs_by_owner ON orgs (owner);

ALTER TABLE agents
    -- It was a member when it was deleted, and stays under its org's policy until the owner says.
    ADD former_member boolean NOT NULL DEFAULT false,
    -- It is under the policy of a private org.
    ADD private       boolean NOT NULL DEFAULT false;
CREATE INDEX agents_in_private ON agents (org) WHERE private;

CREATE TABLE org_rules (
    id         uuid PRIMARY KEY,
    org        text COLLATE "C" NOT NULL REFERENCES orgs ON DELETE CASCADE,
    intents    text NOT NULL,
    senders    text NOT NULL,
    effect     text NOT NULL CHECK (effect IN ('allow', 'deny')),
    min_trust  double precision,
    created_at timestamptz NOT NULL
);
CREATE INDEX org_rules_by_org ON org_rules (org);

ALTER TABLE api_keys ADD delivery_only boolean NOT NULL DEFAULT false;
ALTER TABLE session_tokens ADD delivery_only boolean NOT NULL DEFAULT false;

ALTER TABLE outcomes
    -- The errorCode of a failed result, which outlasts the result.
    ADD result_code text,
    -- The rules that kept mail from being delivered.
    ADD refused_by  text;

CREATE TABLE traceparents (
    intent_id   bigint PRIMARY KEY,
    traceparent text NOT NULL
);
ALTER TABLE mail ADD traceparent text;

CREATE TABLE refusals (
    -- From the sequence of intents, so that one cursor walks both.
    id          bigint PRIMARY KEY,
    sender      bigint NOT NULL,
    -- It need not be registered.
    addressee   text COLLATE "C" NOT NULL,
    refused_at  timestamptz NOT NULL,
    queued      boolean NOT NULL,
    nonce       text COLLATE "C" NOT NULL,
    fingerprint bytea NOT NULL,
    name        text NOT NULL,
    error_code  text NOT NULL,
    error       text NOT NULL,
    refused_by  text,
    traceparent text,
    -- A frame that is sent again and again is listed once for each cause.
    UNIQUE (nonce, fingerprint, error_code)
);
CREATE INDEX refusals_by_sender ON refusals (sender, id);
CREATE INDEX refusals_by_addressee ON refusals (addressee, id);

-- When each agent was a member, by the IDs of the calls: those between after_id and before_id.
CREATE TABLE memberships (
    agent_id  bigint NOT NULL,
    beam_id   text COLLATE "C" NOT NULL,
    org       text COLLATE "C" NOT NULL REFERENCES orgs ON DELETE CASCADE,
    after_id  bigint NOT NULL,
    -- Null while it is one.
    before_id bigint,
    PRIMARY KEY (agent_id, after_id)
);
CREATE INDEX memberships_by_org ON memberships (org);

-- When these joined is not known, so their owners see their calls from now on.
INSERT INTO memberships
SELECT id, beam_id, org, nextval('intents_id_seq') FROM agents JOIN orgs ON name = org
WHERE sponsor_id IS NOT NULL;

-- A trigger, so that it also holds for what older nodes write. An agent keeps its last 16 periods.
CREATE FUNCTION note_membership() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.sponsor_id IS NULL THEN
        UPDATE memberships SET before_id = nextval('intents_id_seq')
        WHERE agent_id = NEW.id AND before_id IS NULL;
    ELSE
        DELETE FROM memberships WHERE agent_id = NEW.id AND after_id IN
            (SELECT after_id FROM memberships WHERE agent_id = NEW.id ORDER BY 1 DESC OFFSET 15);
        INSERT INTO memberships VALUES (NEW.id, NEW.beam_id, NEW.org, nextval('intents_id_seq'));
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER note_membership AFTER UPDATE OF sponsor_id ON agents
    FOR EACH ROW WHEN ((NEW.sponsor_id IS NULL) <> (OLD.sponsor_id IS NULL))
    EXECUTE FUNCTION note_membership();
