"""The front panel in its arrangements, as text and HTML. PDFs are in test_pdf.py."""

import pytest

from scrapers.cncert.reader.report import interpret

HEADING = "网络安全信息与动态周报 2016年第12期\n本周共处理网络安全事件7起。\n"
LABELS = [
    "境内感染网络病毒的主机数量",
    "境内被篡改网站总数",
    "境内被植入后门网站总数",
    "针对境内网站的仿冒页面数量",
]
COUNTS = ["77.1万", "3,762", "1885", "4159"]
EXPECTED = {
    "infected_hosts": 771_000,
    "defaced_sites": 3762,
    "backdoored_sites": 1885,
    "phishing_pages": 4159,
}


def figures(text, kind="count"):
    facts = [fact for fact in interpret((HEADING + text + "\n").encode()).facts[1:] if fact.kind == kind]
    assert len(facts) == len({fact.indicator for fact in facts})
    return {fact.indicator: fact.value for fact in facts}


def rows(pattern):
    pairs = zip(LABELS, COUNTS, strict=True)
    return "".join(pattern.format(label=label, count=count, n=n) for n, (label, count) in enumerate(pairs, 1))


def table(*lines):
    cells = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in line) + "</tr>" for line in lines)
    return f"<p></p><table>{cells}</table>"


@pytest.mark.parametrize(
    "text",
    [
        rows("{label} • {count} 12.3%\n"),
        rows("{label}\t12.3%\t{count}\n"),
        rows("{label}\n{count}个\n"),
        rows("{count}\n{label}\n"),
        rows("{count}个\n{label}\n"),
        rows("{count}\t{label}\n"),
        rows("{label}：{count}  "),
        rows("{label}（个）\t{count}\n"),
        rows("| {n} | {label} | {count} |\n"),
        "序号\t指标\t数量\n" + rows("{n}\t{label}\t{count}\n"),
        "指标\t本周\t上周\n" + rows("{label}\t{count}\t99{n}\n"),
        "指标\t上周数量\t本周数量\t较上周\n" + rows("{label}\t99{n}\t{count}\t5%\n"),
        "\n".join(LABELS + COUNTS),
        table(LABELS, COUNTS),
        table(LABELS, COUNTS).replace("</td>", "").replace("</tr>", ""),
        table(["", *LABELS], ["上周", 91, 92, 93, 94], ["本周", *COUNTS]),
        table(*zip(LABELS, [f"{count}<sup>1</sup>" for count in COUNTS], strict=True)),
        table([LABELS[0], COUNTS[0], LABELS[1], COUNTS[1]], [LABELS[2], COUNTS[2], LABELS[3], COUNTS[3]]),
        table([COUNTS[0], COUNTS[1]], [LABELS[0], LABELS[1]], [COUNTS[2], COUNTS[3]], [LABELS[2], LABELS[3]]),
    ],
)
def test_arrangements(text):
    assert figures(text) == EXPECTED
    assert figures(text, "change") == {}


@pytest.mark.parametrize("name", ["table", "copied from a PDF"])
def test_stacked_labels_take_their_figures_in_order(name):
    boxes = [
        ("境内被篡改网站总数\n其中政府网站数量", "• 3762\n• 80", "12.3%"),
        ("境内被植入后门网站总数\n其中政府网站数量", "• 1885\n• 99", "12.3%"),
        ("针对境内网站的仿冒页面数\n量", "• 4159", "12.3%"),
    ]
    text = table(*boxes).replace("\n", "<br>") if name == "table" else "\n".join(map("\n".join, boxes))
    assert figures(text) == {
        "defaced_sites": 3762,
        "defaced_gov_sites": 80,
        "backdoored_sites": 1885,
        "backdoored_gov_sites": 99,
        "phishing_pages": 4159,
    }


def test_signed_changes_and_a_unit_in_the_label():
    text = f"{LABELS[0]}（万个）\t77.1\t↓3.5%\n{LABELS[1]}\t3762\t+12%\n{LABELS[2]}\t1885\t持平\n"
    assert figures(text)["infected_hosts"] == 771_000
    assert figures(text, "change") == {"infected_hosts": -3.5, "defaced_sites": 12, "backdoored_sites": 0}


def test_an_empty_cell_shifts_nothing():
    text = rows("{label}\t{count}\n").replace("3,762", "")
    assert figures(text) == {name: count for name, count in EXPECTED.items() if name != "defaced_sites"}


@pytest.mark.parametrize(
    "text",
    [
        rows("{label}\t{count}\t99{n}\n"),
        "5000\n" + rows("{label}\n{count}\n"),
        "\n".join(LABELS + COUNTS[:3]),
        "上周网络安全基本态势\n" + rows("{label}\t{count}\n"),
        "2015年全年数据\n指标\t数量\n" + rows("{label}\t{count}\n"),
        rows("{n}\t{label}\n"),
        rows("{label}\t{n}\n"),
    ],
)
def test_an_ambiguous_panel_or_another_period_gives_nothing(text):
    assert figures(text) == {}
