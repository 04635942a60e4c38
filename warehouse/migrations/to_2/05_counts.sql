-- A week that has not ended stays in count_versions, but heads nothing.
INSERT INTO counts BY NAME
WITH newest AS (
    SELECT *, CASE WHEN chain_base = 'arbitrary' THEN chain_start END AS scale
    FROM counts_as_of('infinity') LEFT JOIN found.chains USING (week_start, indicator)
    WHERE week_start + 6 <= china_today()
), restarts AS (
    SELECT indicator, week_start FROM newest WHERE coalesce(value, chained_level) IS NOT NULL
    QUALIFY scale IS DISTINCT FROM lag(scale, 1, scale) OVER (PARTITION BY indicator ORDER BY week_start)
)
SELECT newest.* EXCLUDE (scale),
       count(restarts.indicator) OVER (PARTITION BY indicator ORDER BY week_start) AS era,
       CASE WHEN sha256 IS NULL THEN 'corrections' WHEN origin = 'imported' THEN address ELSE 'cncert' END
           AS source_name
FROM home, newest LEFT JOIN restarts USING (indicator, week_start) ORDER BY week_start, indicator;

INSERT INTO weeks BY NAME
SELECT week_start, year(week_start + 6) AS year, (dayofyear(week_start + 6) + 6) // 7 AS issue, official_rating
FROM (
    SELECT CAST(unnest(generate_series(min(week_start), max(week_start), INTERVAL 7 DAY)) AS DATE) AS week_start
    FROM counts
) LEFT JOIN (SELECT week_start, official_rating FROM found.situation) USING (week_start) ORDER BY week_start;

INSERT INTO index_values BY NAME
SELECT index_name, 'sa' AS target, s.*, count(*) FILTER (is_break) OVER (ORDER BY week_start) AS era
FROM home, found.situation s SEMI JOIN weeks USING (week_start) ORDER BY week_start;

INSERT INTO index_contributions BY NAME
SELECT index_name, 'sa' AS target, c.* FROM home, found.contributions c SEMI JOIN weeks USING (week_start);

DELETE FROM windows WHERE week_start NOT IN (SELECT week_start FROM weeks);
