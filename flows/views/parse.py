"""One report's figures, each with its evidence."""

from typing import Any

from flows.views.terminal import figure, say
from warehouse import SIMULATED_NOTICE


def print_parsed(parsed: dict[str, Any]) -> None:
    if parsed["simulated"]:
        say(SIMULATED_NOTICE, "bold yellow")
    rating = parsed["rating"] or "not given in words"
    say(f"{parsed['year']} no. {parsed['issue']}, the week of {parsed['week_start']}. Rating: {rating}.")
    for name, count in parsed["counts"].items():
        change = parsed["changes"][name]
        value = f"unknown ({parsed['reasons'][name]})" if count is None else figure(count, ",")
        say(f"\n{name}: {value}" + ("" if change is None else f", {change:+g}%"), "bold")
        evidence = (fact for fact in parsed["evidence"] if fact["indicator"] == name)
        for line in dict.fromkeys(map(_evidence_line, evidence)):
            say(line)
        for label in parsed["unread"]:
            if label["indicator"] == name:
                say("  page {page}, seen but not read: {text}".format_map(label))
    for check in parsed["checks"]:
        say(
            f"\n{check['indicator'] or 'report'}: "
            + "{check_name} ({severity}): {observed}".format_map(check)
        )


def _evidence_line(fact: dict[str, Any]) -> str:
    second = f", as {fact['library']} reads it" if fact["library"] else ""
    return f"  page {fact['page']}, {fact['witness']}{second}: {fact['text']}"
