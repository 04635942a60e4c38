INSERT INTO indices SELECT index_name, 'sa' FROM home WHERE index_name IS NOT NULL;
INSERT INTO index_members SELECT index_name, indicator, weight FROM home, found.index_weights;
INSERT INTO series (indicator, source_name)
SELECT DISTINCT indicator, CASE origin WHEN 'imported' THEN 'imports' ELSE 'cncert' END FROM counts, home;
