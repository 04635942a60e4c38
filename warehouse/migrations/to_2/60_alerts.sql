-- An alert whose run was killed while posting is in doubt, and is now offered again.
UPDATE alerts SET delivery = 'pending' WHERE delivery = 'sending';

-- What was announced is not announced again.
INSERT INTO alert_targets (alert_id, target, week_start)
SELECT alert_id, CASE kind WHEN 'high_index' THEN 'sa' ELSE split_part(alert_id, ':', 3) END, week_start
FROM alerts WHERE kind IN ('high_index', 'outside_band');

UPDATE alerts SET lasting = 'cncert'
WHERE kind = 'overdue' AND week_start > (SELECT max(week_start) FROM found.situation);
