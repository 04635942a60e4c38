"""What each report claims for each indicator, and how near it comes to contradicting itself."""

import pandas as pd

from transforms.counts.sub_counts import PARTS, SUB_COUNTS
from transforms.vocabulary import CNCERT_WEIGHTS

KEY = ["sha256", "indicator"]
PLACE = ["page", "matched_text"]
WITNESSES = {"prose": "the text", "panel": "the summary panel"}


def claims_of(facts: pd.DataFrame, reports: pd.Series) -> pd.DataFrame:
    """A row per report and indicator, for all of the index's indicators and any other that is printed."""
    facts = facts.astype({"value": float, "precision": float})
    unread = facts[facts.kind == "unread"].drop_duplicates(KEY).set_index(KEY)
    counts, changes = (_sum_up(facts[facts.kind == kind], kind) for kind in ("count", "change"))
    expected = pd.MultiIndex.from_product([reports.unique(), list(CNCERT_WEIGHTS)], names=KEY)
    claims = counts.reindex(expected.union(counts.index).union(changes.index).union(unread.index))
    claims = claims.join(changes[["change_margin", "change_evidence"]])
    claims["change_pct"] = changes.value
    claims["is_unread"] = claims.index.isin(unread.index) & claims.value.isna()
    claims[PLACE] = claims[PLACE].fillna(unread[PLACE]).fillna(changes[PLACE])
    return claims.join(_against_sub_counts(counts)).reset_index()


def _sum_up(facts: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The most exact fact of each report and indicator, with the band on which all of them agree."""
    facts = facts.assign(low=facts.value - facts.precision / 2, high=facts.value + facts.precision / 2)
    facts = facts.sort_values(["precision", "witness", "page"], ascending=[True, False, True], kind="stable")
    best = facts.drop_duplicates(KEY).set_index(KEY)[["value", "precision", "page", "matched_text"]]
    bands = facts.groupby(KEY).agg(least=("low", "min"), floor=("low", "max"), ceiling=("high", "min"))
    best = best.join(bands)
    best[f"{kind}_margin"] = best.ceiling - best.floor
    varied = facts[facts.groupby(KEY).value.transform("nunique") > 1]
    form = "{:,.0f}" if kind == "count" else "{:+g}%"
    words = [
        f"{WITNESSES[fact.witness]} on page {fact.page}"
        f"{', read a second way,' if fact.library == 'pdfplumber' else ''} gives {form.format(fact.value)}"
        for fact in varied.itertuples()
    ]
    by_claim = varied.assign(words=words).groupby(KEY)
    best[f"{kind}_evidence"] = by_claim.words.agg(lambda each: ", but ".join(dict.fromkeys(each)))
    sentences = by_claim.matched_text.agg(" | ".join).reindex(best.index)
    best["matched_text"] = best.matched_text.where(best[f"{kind}_margin"] > 0, sentences)
    return best


def _against_sub_counts(counts: pd.DataFrame) -> pd.DataFrame:
    """A sub-count that is itself in doubt is given its lowest reading, and is not summed."""
    by_indicator = {name: rows.droplevel("indicator") for name, rows in counts.groupby("indicator")}
    nothing = counts.iloc[:0].droplevel("indicator")
    found = {}
    for name, sub_names in SUB_COUNTS.items():
        total = by_indicator.get(name, nothing)
        subs = {sub: by_indicator.get(sub, nothing).reindex(total.index) for sub in sub_names}
        largest = pd.concat([sub.least for sub in subs.values()], axis=1).max(axis=1)
        words = zip(
            *([f"{label} is {v:,.0f}" for v in sub.value] for label, sub in subs.items()), strict=True
        )
        found[name] = pd.DataFrame(
            {
                "sub_count_margin": total.value + total.precision / 2 - largest,
                "parts_margin": _parts_margin(total, [subs[part] for part in PARTS.get(name, ())]),
                "sub_counts": [" and ".join(w for w in row if not w.endswith("nan")) for row in words],
            },
            index=total.index,
        )
    return pd.concat(found, names=["indicator"]).swaplevel()


def _parts_margin(total: pd.DataFrame, parts: list[pd.DataFrame]) -> "pd.Series | float":
    if not parts:
        return float("nan")
    rounding = (total.precision + sum(part.precision for part in parts)) / 2
    return rounding - abs(total.value - sum(part.value.where(part.count_margin > 0) for part in parts))
