-- Each node searches an index of its own, in memory.

-- Requests that the agent is good for.
ALTER TABLE agents ADD examples text[] NOT NULL DEFAULT '{}';

-- Only nodes of the previous release still use these two columns.
ALTER TABLE agents ALTER search_name SET DEFAULT '', ALTER search_words SET DEFAULT '{}';
DROP INDEX IF EXISTS agents_by_word, agents_by_name, agents_by_trust;

CREATE TABLE embeddings (
    agent_id  bigint PRIMARY KEY REFERENCES agents,
    model     text NOT NULL,
    -- The SHA-256 of the text that was embedded. With any other text, the row counts as missing.
    text_hash bytea NOT NULL,
    -- A signed byte for each dimension. Empty if the model would not take the text.
    vector    bytea NOT NULL
);
