-- Each file of readings or scores becomes an import that can be undone: the scores first, the newest last.
UPDATE assessments SET numbering = 1 WHERE number IS NOT NULL;
UPDATE network_scores SET numbering = 1 WHERE number IS NOT NULL;

CREATE TABLE found.held_readings AS
SELECT *, row_number() OVER (ORDER BY is_scored, time, number, line) AS version_id FROM (
    SELECT time, number, numbering, file, line, simulated, false AS is_scored,
           mean_time_between_failures, traffic_change_rate, total_traffic, live_critical_devices,
           alarms, bandwidth_use, inbound_traffic, incident_frequency,
           vulnerabilities, vulnerability_level, open_ports, topology,
           bandwidth, security_devices, operating_system, server_threads
    FROM assessments
    UNION ALL BY NAME SELECT *, true AS is_scored FROM network_scores
);

CREATE TABLE found.held_files AS
SELECT file, is_scored, count(*) AS row_count, min(time)::DATE AS first_day, max(time)::DATE AS last_day,
       row_number() OVER (ORDER BY is_scored DESC, max(time), max(number), file) AS place,
       place + (SELECT count(*) FROM deliveries) AS delivery_id
FROM found.held_readings GROUP BY file, is_scored;

INSERT INTO deliveries BY NAME
SELECT delivery_id, place + (SELECT count(*) FROM deliveries WHERE is_import) AS number,
       file AS source_name, file AS address, file AS file_name, true AS is_import, 'readings' AS content,
       first_day, last_day, row_count, run_id, started_at AS received_at, started_at AS confirmed_at
FROM found.held_files, (FROM runs ORDER BY command = 'assess' DESC, started_at DESC LIMIT 1)
ORDER BY delivery_id;

INSERT INTO reading_versions BY NAME
SELECT * EXCLUDE (file, line, simulated), 'all' AS given FROM found.held_readings;
INSERT INTO reading_claims BY NAME
SELECT delivery_id, version_id, file, line, simulated
FROM found.held_readings JOIN found.held_files USING (file, is_scored);

-- A reading from the future stays among the claims, and no longer heads the assessments.
DELETE FROM assessments WHERE time > (SELECT max(started_at) + INTERVAL 1 DAY FROM runs);

UPDATE assessments SET
    stability_by = if(stability IS NULL, NULL, 'bpnn'),
    threat_by = if(threat IS NULL, NULL, 'bpnn'),
    vulnerability_by = if(vulnerability IS NULL, NULL, 'bpnn'),
    disaster_tolerance_by = if(disaster_tolerance IS NULL, NULL, 'bpnn'),
    unknown_groups = nullif(concat_ws(', ',
        if(stability IS NULL, 'stability', NULL), if(threat IS NULL, 'threat', NULL),
        if(vulnerability IS NULL, 'vulnerability', NULL),
        if(disaster_tolerance IS NULL, 'disaster_tolerance', NULL)), ''),
    missing_readings = nullif(regexp_extract(note, 'missing: ([^;]+)', 1), ''),
    beyond_range = nullif(regexp_extract(note, 'beyond the trained range: ([^;]+)', 1), '');

UPDATE assessments SET
    next_level_tested = tested, next_level_accuracy = elman,
    same_as_last_accuracy = same_as_last, majority_accuracy = majority
FROM (
    SELECT coalesce(max(cases), 0) AS tested, max(accuracy) FILTER (model = 'elman') AS elman,
           max(accuracy) FILTER (model = 'same as last time') AS same_as_last,
           max(accuracy) FILTER (model = 'majority level') AS majority
    FROM assessment_accuracy WHERE target = 'next_level'
)
WHERE assessments.rowid = (SELECT rowid FROM assessments ORDER BY time DESC, number DESC LIMIT 1);
