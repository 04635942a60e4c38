"""Random weekly reports in many wordings, with the figures that they truly state."""

import random
from dataclasses import dataclass
from datetime import date, timedelta

from transforms.vocabulary import CNCERT_WEIGHTS

MARK = "^"  # where a footnote's raised digit goes
FILLER = "各单位应当及时修补已公开的缺陷，核对自己对外提供的服务，并且留意来历不明的邮件。"
PROSE_LABELS = {
    "infected_hosts": [
        "境内感染网络病毒^的主机数量",
        "境内感染病毒的主机数",
        "境内感染计算机恶意程序主机数量^",
    ],
    "defaced_sites": ["境内被篡改网站数量", "境内被篡改^的网站总数", "被篡改网站数量"],
    "backdoored_sites": ["境内被植入后门的网站数量", "被植入后门网站总数^", "境内被植入后门^网站数量"],
    "phishing_pages": ["针对境内网站的仿冒页面数量", "针对境内网站的仿冒^页面数量", "仿冒页面数量"],
    "new_vulnerabilities": ["CNVD新收录网络安全漏洞^", "新增信息安全漏洞数量", "收录安全漏洞"],
}
PANEL_LABELS = {
    "infected_hosts": ["境内感染网络病毒的主机数量"],
    "defaced_sites": ["境内被篡改网站总数", "其中政府网站数量"],
    "backdoored_sites": ["境内被植入后门网站总数", "其中政府网站数量"],
    "phishing_pages": ["针对境内网站的仿冒页面数量"],
    "new_vulnerabilities": ["新增信息安全漏洞数量", "其中高危漏洞数量"],
}
PARTS = {
    "defaced_sites": "defaced_gov_sites",
    "backdoored_sites": "backdoored_gov_sites",
    "new_vulnerabilities": "high_risk_vulnerabilities",
}
LOOK_ALIKES = [
    "上周境内被篡改网站数量为#个。",
    "今年以来累计新收录网络安全漏洞#个。",
    "境外被植入后门的网站数量为#个。",
    "CNNVD本周收录安全漏洞#个。",
    "广东省被篡改网站数量为#个。",
    "放马站点共涉及域名#个，涉及IP地址#个。",
    "本周重点处理了#起网页仿冒投诉事件。",
    "平均每个IP地址承载了约#个仿冒页面。",
    "信息安全漏洞威胁整体评价级别为中。",
]
CLAUSES = [
    "{label}为{count}",
    "{label}约为{count}，{trend}",
    "{label}{count}",
    "{label}达到{count}（{trend}）",
    "{label}{trend}，{verb}至{count}",
    "{label}由上周的{other}个{verb}至{count}",
    "{label}为{count}（上周为{other}个）",
]
VERBS = {1: ["上升", "增加了", "增长", "大幅上涨"], -1: ["下降", "减少了", "回落", "降低"]}
WIDE = str.maketrans("0123456789.%", "０１２３４５６７８９．％")
NARROW = str.maketrans("，；（）", ",;()")


@dataclass
class Draft:
    year: int
    issue: int
    week_start: date
    rating: str
    counts: dict[str, int]
    changes: dict[str, float]
    heading: list[str]
    panel: list[list[tuple[str, str]]]  # boxes of (label, count) lines
    paragraphs: list[str]


def draft(seed):
    draw = random.Random(seed)
    year, issue = draw.randint(2013, 2026), draw.randint(1, 52)
    start = date(year, 1, 1) + timedelta(days=7 * (issue - 1) - date(year, 1, 1).weekday())
    counts = {name: int(10 ** draw.uniform(0.5, 4.7)) for name in CNCERT_WEIGHTS}
    counts["infected_hosts"] = draw.randint(11, 2500) * 1000
    counts |= {part: draw.randint(0, counts[total]) for total, part in PARTS.items()}
    changes = {name: draw.choice([1, -1]) * draw.randint(1, 999) / 10 for name in CNCERT_WEIGHTS}
    printed = {name: _number(draw, name, count) for name, count in counts.items()}
    witnesses = draw.choice(["prose", "prose", "panel", "prose and panel"])
    rating = draw.choice("优良中差危")
    paragraphs = [f"本周，互联网网络安全{draw.choice(['态势', '指数'])}整体评价为{rating}。"]
    paragraphs += _prose(draw, printed, changes) if "prose" in witnesses else [FILLER]
    spelling = draw.choice([{}, {}, WIDE, NARROW])
    panel = [
        list(zip(labels, [printed[name], printed.get(PARTS.get(name))], strict=False))
        for name, labels in PANEL_LABELS.items()
        if "panel" in witnesses
    ]
    heading = ["网络安全信息与动态周报", f"{year}年第{issue}期", _period(draw, start)]
    paragraphs = [paragraph.translate(spelling) for paragraph in paragraphs]
    return Draft(year, issue, start, rating, counts, changes, heading, panel, paragraphs)


def mistakes(reading, truth):
    """Everything in a reading that the draft does not say."""
    figures = {"count": truth.counts, "change": truth.changes}
    wrong = [fact for fact in reading.facts if figures[fact.kind].get(fact.indicator) != fact.value]
    if (reading.year, reading.issue) != (truth.year, truth.issue):
        wrong.append((reading.year, reading.issue))
    if reading.period_start not in {truth.week_start, None} or reading.rating not in {truth.rating, None}:
        wrong.append((reading.period_start, reading.rating))
    return wrong


def counts_found(reading):
    return {fact.indicator for fact in reading.facts if fact.kind == "count"} & set(CNCERT_WEIGHTS)


def _number(draw, name, count):
    if name == "infected_hosts" and draw.random() < 0.9:
        return f"{count / 10_000:g}万"
    return f"{count:,}" if draw.random() < 0.3 else str(count)


def _period(draw, start):
    end = start + timedelta(days=6)
    if draw.random() < 0.3:
        return f"{start:%Y.%m.%d}至{end:%Y.%m.%d}"
    return f"{start.month}月{start.day}日{draw.choice('-—至')}{end.month}月{end.day}日"


def _prose(draw, printed, changes):
    clauses = {name: _clause(draw, name, printed[name], changes[name]) for name in CNCERT_WEIGHTS}
    sites = [clauses[name] for name in list(CNCERT_WEIGHTS)[1:4]]
    sentences = [
        f"本周{clauses['infected_hosts']}。",
        f"本周CNCERT监测发现{'；'.join(draw.sample(sites, 3))}。",
        f"本周{clauses['new_vulnerabilities']}，其中高危漏洞{printed['high_risk_vulnerabilities']}个。",
        f"境内被篡改政府网站（GOV类）数量为{printed['defaced_gov_sites']}个（约占境内7.6%）。",
        f"境内被植入后门的政府网站数量为{printed['backdoored_gov_sites']}个。",
        *(trap.replace("#", str(draw.randint(2, 9999))) for trap in draw.sample(LOOK_ALIKES, 4)),
    ]
    draw.shuffle(sentences)
    return [FILLER[draw.randrange(len(FILLER)) :] * draw.randint(0, 3) + sentence for sentence in sentences]


def _clause(draw, name, count, change):
    sign = 1 if change > 0 else -1
    trend = (
        f"{draw.choice(['较上周', '环比', '较上周环比', '比上周'])}{draw.choice(VERBS[sign])}{abs(change)}%"
    )
    clause = draw.choice(CLAUSES)
    ending = draw.choice(["个", "个", "个", "个^", "^个", "" if "为{count}" in clause else "个"])
    parts = {"label": draw.choice(PROSE_LABELS[name]), "count": count + ending, "trend": trend}
    text = clause.format(**parts, verb="增" if sign > 0 else "降", other=draw.randint(2, 9999))
    return text if draw.random() < 0.4 else text.replace(MARK, "")
