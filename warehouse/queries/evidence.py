"""Where the page's counts came from, and why some are missing."""

from transforms.vocabulary import CNCERT_WEIGHTS
from warehouse.database import Database
from warehouse.queries.page import HAS_BEGUN, Row

WITH_SOURCE = """
    SELECT c.* REPLACE (coalesce(s.source_name, c.source_name) AS source_name), s.rowid AS place,
           sha256 IN (SELECT sha256 FROM reports) AS is_report
    FROM counts c LEFT JOIN series s USING (indicator)
"""
# CNCERT prints its other figures only in some years, so their absence is no gap.
AWAITED = f"""
    FROM ({WITH_SOURCE})
    WHERE indicator IN {tuple(CNCERT_WEIGHTS)} OR status IN ('refused', 'corrected') OR is_report IS NOT true
"""


def last_report(database: Database) -> Row:
    """The source and week of the newest of CNCERT's reports that gave counts; empty if there is none."""
    return database.row("""
        SELECT source_name, week_start FROM counts SEMI JOIN reports USING (sha256)
        WHERE status <> 'corrected' ORDER BY week_start DESC LIMIT 1
    """)


def counts_with_evidence(database: Database, most_from_tables: int) -> list[Row]:
    """Every figure of a report, and the newest weeks' from tables. The newest are first."""
    return database.rows(f"""
        WITH weeks AS (
            SELECT week_start, sum(count(*)) OVER (ORDER BY week_start DESC) - count(*) AS newer
            FROM counts WHERE status = 'imported' GROUP BY week_start
        )
        SELECT week_start, indicator, value, change_pct, status, address, sha256, page, matched_text,
               is_report, sha256 IN (SELECT sha256 FROM deliveries WHERE is_import) AS is_import
        FROM ({WITH_SOURCE})
        WHERE (value IS NOT NULL OR change_pct IS NOT NULL) AND status <> 'refused' AND (
            status <> 'imported'
            OR week_start >= (SELECT min(week_start) FROM weeks WHERE newer < {most_from_tables}))
        ORDER BY week_start DESC, place
    """)


def weekly_quality(database: Database) -> list[Row]:
    """For each source and week with any row: what is known, and how many of its series were running then."""
    return database.rows(f"""
        WITH awaited AS (
            SELECT source_name, indicator, week_start, value, change_pct, status
            FROM ({AWAITED}) WHERE {HAS_BEGUN}
        ), lives AS (
            SELECT source_name, first, last, count(*) AS series FROM (
                SELECT source_name, min(week_start) AS first, max(week_start) AS last
                FROM awaited GROUP BY source_name, indicator
            ) GROUP BY ALL
        ), weeks AS (
            SELECT source_name, week_start, count(value) AS counted,
                   count(change_pct) FILTER (value IS NULL) AS change_only,
                   count(*) FILTER (status = 'refused') AS refused
            FROM awaited GROUP BY ALL
        )
        SELECT weeks.*, sum(series) AS running
        FROM weeks JOIN lives ON lives.source_name = weeks.source_name AND week_start BETWEEN first AND last
        GROUP BY ALL ORDER BY week_start
    """)


def unknown_or_corrected(database: Database, most: int) -> list[Row]:
    """Runs of weeks, each with the series that were unknown or corrected in it for one reason; newest first.

    A refused count stands alone, with every figure that its report printed.
    """
    return database.rows(f"""
        WITH marked AS (
            SELECT *, week_start - 7 * CAST(row_number() OVER w AS INTEGER) AS run,
                   value IS NULL AND change_pct IS NULL AS is_unknown,
                   CASE status WHEN 'refused' THEN
                       {{'indicator': indicator, 'week': week_start, 'detail': detail,
                        'address': address, 'sha256': sha256, 'is_report': is_report}} END AS refusal
            FROM ({AWAITED}) WHERE status IN ('refused', 'missing', 'corrected')
            WINDOW w AS (PARTITION BY indicator, status, reason ORDER BY week_start)
        ), runs AS (
            SELECT indicator, place, status, reason, is_unknown, refusal,
                   min(week_start) AS first_week, max(week_start) AS last_week
            FROM marked GROUP BY indicator, place, status, reason, is_unknown, refusal, run
        ), shared AS (
            SELECT * EXCLUDE (indicator, place), list(indicator ORDER BY place) AS indicators
            FROM runs GROUP BY ALL ORDER BY last_week DESC, indicators LIMIT {most}
        )
        SELECT *, (
            SELECT list({{'value': value, 'witness': witness, 'page': page, 'text': matched_text}}
                        ORDER BY witness DESC, page)
            FROM facts f WHERE f.sha256 = refusal.sha256 AND f.indicator = refusal.indicator
                AND kind = 'count'
        ) AS printed
        FROM shared ORDER BY last_week DESC, indicators
    """)


def refused_reports(database: Database) -> list[Row]:
    return database.rows("""
        SELECT week_start, check_name AS reason, observed AS detail, address, sha256 FROM checks
        WHERE severity = 'refused' AND indicator IS NULL AND sha256 IN (SELECT sha256 FROM reports)
    """)


def failed_downloads(database: Database) -> list[Row]:
    return database.rows("FROM failed_downloads")


def broken_chains(database: Database, most: int) -> list[Row]:
    return database.rows(f"FROM broken_chains LIMIT {most}")
