INSERT INTO indices SELECT index_name, 'sa' FROM home WHERE index_name IS NOT NULL;
INSERT INTO index_members SELECT index_name, indicator, weight FROM home, found.index_weights;

-- Each file that a count ever came from is an import that can be undone.
INSERT INTO deliveries BY NAME
WITH cited AS (
    SELECT sha256, address, run_id, week_start, recorded_at FROM found.count_versions
    UNION ALL BY NAME SELECT sha256, address, week_start FROM found.imported_cells
), files AS (
    SELECT sha256, arg_min(address, coalesce(recorded_at, 'infinity')) AS address,
           coalesce(min(recorded_at), (SELECT max(started_at) FROM runs)) AS received_at,
           coalesce(arg_min(run_id, recorded_at), (SELECT arg_max(run_id, started_at) FROM runs)) AS run_id,
           min(week_start) AS first_day, max(week_start) + 6 AS last_day
    FROM cited, home WHERE origin = 'imported' AND sha256 IS NOT NULL GROUP BY sha256
)
SELECT *, row_number() OVER (ORDER BY received_at, sha256) AS delivery_id, delivery_id AS number,
       address AS source_name, address AS file_name, received_at AS confirmed_at,
       true AS is_import, 'counts' AS content
FROM files ORDER BY delivery_id;

-- Format 1 did not note which file its index came with, so it stands as long as any of them does.
UPDATE deliveries SET index_definition = (
    SELECT json_object('name', index_name, 'weights', json_group_object(indicator, weight))
    FROM index_members WHERE index_name <> 'CNCERT security situation' GROUP BY index_name
);
UPDATE imported_cells SET source_name = address;

INSERT INTO series (indicator, source_name)
SELECT indicator, arg_max(address, week_start) FROM imported_cells GROUP BY ALL ORDER BY ALL;
INSERT INTO sources (source_name, kind, address, grace_days)
SELECT DISTINCT source_name, 'import', source_name, 13 FROM series ORDER BY ALL;

INSERT INTO series (indicator, source_name)
SELECT DISTINCT indicator, 'cncert' FROM found.count_versions, home WHERE origin <> 'imported' ORDER BY ALL;
INSERT INTO sources (source_name, kind, credit, grace_days)
SELECT 'cncert', 'cncert', CASE origin WHEN 'cncert' THEN 'CNCERT/CC' END, 13 FROM home WHERE origin <> 'imported';
