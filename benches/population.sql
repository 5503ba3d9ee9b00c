-- Grows the population of `beam-directory bench populate` to :agents, far faster than registering.
--   psql -v agents=500000 -f benches/population.sql
-- Restart the server afterwards. The rows are those that registration writes, without API keys.

SET maintenance_work_mem = '1GB';
BEGIN;

CREATE TEMPORARY TABLE inverted_indexes ON COMMIT DROP AS
SELECT indexname, indexdef FROM pg_indexes WHERE tablename = 'agents' AND indexdef LIKE '%USING gin%';
SELECT format('DROP INDEX %I', indexname) FROM inverted_indexes \gexec

INSERT INTO agents (beam_id, org, public_key, key_created_at, created_at, display_name, description,
    capabilities, unlisted)
SELECT beam_id, org, (SELECT public_key FROM agents LIMIT 1), now(), now(), 'Agent ' || n, description,
    capabilities, false
FROM generate_series((SELECT count(*) FROM agents WHERE beam_id LIKE 'agent%@org%'), :agents - 1) AS n,
LATERAL (SELECT
    format('agent%s@org%s.beam.directory', n, n % 997) AS beam_id,
    'org' || n % 997 AS org,
    format('Answers questions about common%stopic middling%stopic rare%stopic', n % 5, n % 100, n / 5) AS description,
    ARRAY['common-' || n % 5, 'middling-' || n % 100, 'rare-' || n / 5] AS capabilities) AS agent;

SELECT indexdef FROM inverted_indexes \gexec
COMMIT;
VACUUM ANALYZE agents;
