"""The list of imports, and the evidence of a count."""

from collections.abc import Mapping, Sequence
from typing import Any

from flows.events.deliveries import Trace
from flows.views.status import credit_of
from flows.views.terminal import counted, figure, say, show_table
from warehouse import SIMULATED_NOTICE
from warehouse.queries.deliveries import StoredDelivery

WIDEST_CELL = 60


def print_deliveries(deliveries: Sequence[StoredDelivery], source: str | None) -> None:
    if not deliveries:
        say(f"No source named {source} has delivered a file." if source else "Nothing has been imported.")
        return
    show_table(
        f"Deliveries of {source}" if source else "Imports",
        ["N", "File", "Came (UTC)", "Holds", "Covers", "State", "Rows"],
        (
            [
                str(each.number),
                each.address,
                f"{each.received_at:%Y-%m-%d %H:%M}",
                each.content + " and an index" * bool(each.index_definition),
                f"{each.first_day} to {each.last_day}" if each.first_day else "-",
                _state(each),
                figure(each.row_count, ","),
            ]
            for each in deliveries
        ),
        labels=6,
    )


def print_trace(trace: Trace) -> None:
    count = trace.count
    if trace.is_simulated:
        say(SIMULATED_NOTICE, "bold yellow")
    say(f"{count['indicator']}, week of {count['week_start']}: {_figure(count)}", "bold")
    say(f"Source: {count['source_name']}{credit_of(count)}")
    if trace.imported_copy:
        say(f"File:   {count['address']}, kept as {trace.imported_copy}")
    elif count["sha256"]:
        say(f"File:   {count['address']}; `sitcast archived {count['sha256']} --out FILE` gives it back.")
    if count["matched_text"] and not trace.files:
        place = f"{'page' if count['source_name'] == 'cncert' else 'row'} {count['page']}: " * bool(
            count["page"]
        )
        say(f"Read:   {place}{count['matched_text']}")
    for old in trace.earlier:
        say(
            f"Before: {_figure(old)}, stored {old['recorded_at']:%Y-%m-%d} from {old['address'] or 'no file'}"
        )
    for delivery, rows in trace.files:
        say(f"\n{counted(len(rows), 'row')} of {delivery.address} ({delivery.sha256[:12]})", "bold")
        say(" | ".join(["Row", *map(str, rows.columns)]))
        for row in rows.itertuples():
            say(" | ".join(" ".join(str(cell).split())[:WIDEST_CELL] for cell in row))


def _state(delivery: StoredDelivery) -> str:
    if delivery.undone_at:
        return f"undone {delivery.undone_at:%Y-%m-%d}"
    return f"refused: {delivery.refusal}" if delivery.refusal else "in force"


def _figure(count: Mapping[str, Any]) -> str:
    number = "unknown" if count["value"] is None else f"{count['value']:,.12g}"
    return f"{number} ({', '.join(filter(None, [count['status'], count['reason']]))})"
