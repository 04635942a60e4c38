"""Views of where the index stands, and what moved it."""

from transforms.vocabulary import INDEX_TARGET
from warehouse.schema.counts import COUNTS
from warehouse.schema.declare import view
from warehouse.schema.index import INDEX_CONTRIBUTIONS, SITUATION
from warehouse.schema.status import IS_SIMULATED, STATUS

LATEST_WEEK = view(
    "latest_week",
    "Where do we stand? The last week's percentile, CNCERT's rating, the index and its level.",
    f"""
    SELECT week_start, year, issue, percentile, official_rating, sa, level, sa_low, sa_high, coverage,
           is_break, reason, {IS_SIMULATED}
    FROM situation ORDER BY week_start DESC LIMIT 1
    """,
    SITUATION,
    STATUS,
)

INDEX_MOVES = view(
    "index_moves",
    "What moved each index? Each member's part, and its change on the week before.",
    """
    SELECT c.index_name, c.target, c.week_start, c.indicator, n.value, n.change_pct, c.share, c.contribution,
           CASE WHEN NOT s.is_break THEN c.contribution - b.contribution END AS moved
    FROM index_contributions c
    JOIN index_values s ON s.target = c.target AND s.week_start = c.week_start
    LEFT JOIN index_contributions b
           ON b.target = c.target AND b.indicator = c.indicator AND b.week_start = c.week_start - 7
    LEFT JOIN counts n ON n.indicator = c.indicator AND n.week_start = c.week_start
    """,
    INDEX_CONTRIBUTIONS,
    COUNTS,
    moved="The change in `contribution` on the week before; null across a break or an unknown.",
)

WHAT_MOVED = view(
    "what_moved",
    "What moved the main index? Each member's part, and its change on the week before.",
    f"""
    SELECT * EXCLUDE (index_name, target) FROM index_moves WHERE target = '{INDEX_TARGET}'
    ORDER BY week_start DESC, abs(moved) DESC NULLS LAST, indicator
    """,
    INDEX_MOVES,
)

RELATIONS = (LATEST_WEEK, WHAT_MOVED, INDEX_MOVES)
