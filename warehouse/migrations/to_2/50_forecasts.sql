INSERT INTO issued_forecasts BY NAME
SELECT model_id, reference_date, target, false AS is_total, horizon, target_end_date,
       max(value) FILTER (output_type = 'median') AS median,
       max(value) FILTER (output_type_id = '0.025') AS low_95,
       max(value) FILTER (output_type_id = '0.1') AS low_80,
       max(value) FILTER (output_type_id = '0.25') AS low_50,
       max(value) FILTER (output_type_id = '0.75') AS high_50,
       max(value) FILTER (output_type_id = '0.9') AS high_80,
       max(value) FILTER (output_type_id = '0.975') AS high_95,
       max(value) FILTER (output_type_id = 'safe') AS chance_safe,
       max(value) FILTER (output_type_id = 'mild') AS chance_mild,
       max(value) FILTER (output_type_id = 'general') AS chance_general,
       max(value) FILTER (output_type_id = 'moderate') AS chance_moderate,
       max(value) FILTER (output_type_id = 'high') AS chance_high,
       unit, CASE WHEN target = 'sa' THEN (SELECT index_basis('sa')) END AS index_basis,
       kind, issued_at, run_id, max(revision) AS revision,
       max(revision) = CASE kind WHEN 'live' THEN 1
           ELSE max(max(revision)) OVER (PARTITION BY model_id, reference_date, target, horizon, kind) END AS is_scored
FROM found.forecast_versions
GROUP BY model_id, reference_date, target, horizon, target_end_date, unit, kind, issued_at, run_id
ORDER BY min(rowid);

INSERT INTO outlook BY NAME
SELECT * EXCLUDE (revision, withdrawn, is_scored) FROM issued_forecasts
WHERE reference_date = (SELECT max(reference_date) FROM issued_forecasts)
QUALIFY rowid = max(rowid) OVER (PARTITION BY model_id, target, horizon);
