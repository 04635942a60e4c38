"""The reports' vocabulary. To teach the reader a new wording, add it here.

Patterns are matched against text without spaces, in half-width and upper-case characters.
"""

import re
from dataclasses import dataclass

from transforms.vocabulary import RATINGS

TITLE = "网络安全信息[与和及]动态周报|(?:CNCERT|互联网应急中心)(?:互联网)?(?:网络)?(?:安全)?周报"
FRONT_HEADING = "本周网络安全基本态势"
NEWS_HEADING = "业界新闻(?:速递)?|业界动态|新闻速递|[国境]内外(?:安全)?(?:新闻|动态)"
OTHER_REPORTS = "月报|月度报告|季报|年报|年度报告|威胁报告|态势综述|漏洞周报|CNN?VD周报"
ISSUE = r"(?<!\d)(20\d\d)(?:年?[-—_¦(]*第|年(?=\d+期))(\d\d?|[一二三四五六七八九十]{1,3})[期周]"
RATING = (
    "(?:网络|互联网)安全的?(?:基本|整体|总体)?(?:态势|指数|状况|形势)的?(?:整体|总体|综合)?"
    "(?:(?:评价|评级|评估|评定)(?:级别|等级|结果)?[仍均]?(?:为:?|是|:)|为)"
    f"[\"'“‘「【]?([{''.join(RATINGS)}])(?![、/]?[{''.join(RATINGS)}高低])"
)


@dataclass(frozen=True)
class Label:
    indicator: str
    pattern: str
    units: str = "个"
    after: tuple[str, ...] = ()  # a bare label, which means this only after one of these indicators


_WEB = "(?:网站|站点)"
_GOV = r"(?:政府(?:部门|类)?网站|\.?GOV(?:\.CN)?类?网站)(?:\(\.?GOV(?:\.CN)?类?\))?"
_HOSTS = "(?:主机|终端|计算机|电脑)(?:IP(?:地址)?)?"
_MALWARE = "(?:网络|计算机)?(?:病毒|恶意程序|恶意代码)"
_BOTS = "木马(?:程序)?[或和及与、/]者?被?僵尸(?:程序|网络)?"
_WORM = r"[\"“]?(?:飞客|CONFICKER)[\"”]?(?:蠕虫)?(?:\((?:CONFICKER|飞客)\))?(?:蠕虫)?(?:病毒)?"
_DEFACED = "(?:被|遭到?|遭受)(?:黑客|恶意)?篡改"
_BACKDOORED = "(?:被|遭到?)(?:黑客)?(?:植入了?|暗中植入)(?:网站)?后门(?:程序)?"
_ADDED = "(?:新增(?:收录)?|新?(?:收集[、和]?整理|收录)|新发现)[了的]?"
_FLAWS = "(?:信息|网络)?(?:系统)?(?:安全)?漏洞"
_PHISHING = r"(?:仿冒|钓鱼)(?:\((?:钓鱼|仿冒)\))?(?:页面|网页)"

# The longest match wins, so a total's label never claims the figure of its look-alike.
LABELS = (
    Label("infected_hosts", f"(?:被?感染了?{_MALWARE}|[被受]{_MALWARE}感染)的?(?:境内)?{_HOSTS}", "个台"),
    Label("infected_hosts", f"{_MALWARE}感染{_HOSTS}", "个台"),
    Label("trojan_hosts", f"[被受]?{_BOTS}(?:控制|受控)的?{_HOSTS}|感染{_BOTS}的?{_HOSTS}", "个台"),
    Label("conficker_hosts", f"感染了?{_WORM}的?{_HOSTS}", "个台"),
    Label("malware_spreads", f"{_MALWARE}的?传播(?:总?次数)?", "次"),
    Label("defaced_sites", f"{_DEFACED}的?(?:境内)?{_WEB}|{_WEB}{_DEFACED}", "个家"),
    Label("defaced_gov_sites", f"{_DEFACED}的?(?:境内)?{_GOV}|{_GOV}{_DEFACED}", "个家"),
    Label("defaced_gov_sites", _GOV, "个家", after=("defaced_sites",)),
    Label("backdoored_sites", f"{_BACKDOORED}的?(?:境内)?{_WEB}|{_WEB}{_BACKDOORED}", "个家"),
    Label("backdoored_gov_sites", f"{_BACKDOORED}的?(?:境内)?{_GOV}|{_GOV}{_BACKDOORED}", "个家"),
    Label("backdoored_gov_sites", _GOV, "个家", after=("backdoored_sites",)),
    Label(
        "phishing_pages",
        f"(?:针对(?:我国)?[境国]内网站的?)?{_PHISHING}|仿冒(?:我国)?境内网站的?(?:页面|网页)",
    ),
    Label("phishing_domains", "共?(?:涉及的?)?域名", after=("phishing_pages", "phishing_ips")),
    Label("phishing_ips", "共?(?:涉及的?)?IP(?:地址)?", after=("phishing_pages", "phishing_domains")),
    Label("new_vulnerabilities", f"{_ADDED}{_FLAWS}|{_FLAWS}(?:新增|收录)"),
    Label("high_risk_vulnerabilities", f"{_ADDED}高危{_FLAWS}"),
    Label("high_risk_vulnerabilities", f"高危(?:{_FLAWS})?", after=("new_vulnerabilities",)),
    Label("incidents_handled", "处[理置][了的]?(?:各类)?网络安全事件", "起件个"),
)
# Wordings with the count in the middle, at #.
WRAPPED_LABELS = (
    Label("infected_hosts", f"#(?:境内)?(?:{_HOSTS}被?感染了?{_MALWARE}|感染{_MALWARE}的{_HOSTS})", "个台"),
    Label("defaced_sites", f"#(?:境内)?(?:{_WEB}{_DEFACED}|{_DEFACED}的?{_WEB})", "个家"),
    Label("backdoored_sites", f"#(?:境内)?(?:{_WEB}{_BACKDOORED}|{_BACKDOORED}的?{_WEB})", "个家"),
    Label("phishing_pages", f"#针对境内网站的{_PHISHING}"),
    Label("new_vulnerabilities", f"{_ADDED}#{_FLAWS}"),
    Label("incidents_handled", "共处[理置]了?#网络安全事件", "起件"),
)
# Every label and heading has one of these. A PDF's other pages are not worth measuring.
_CUES = "主机|终端|电脑|计算机|传播|网站|站点|仿冒|钓鱼|漏洞|事件"
PAGE_CUES = re.compile(f"{_CUES}|评[价级估定]|态势|新闻|动态")
_LABEL_CUES = re.compile(f"{_CUES}|域名|IP|高危")
_MOST_BEFORE_CUE = 50  # characters of one label
DOMESTIC = "(?:我国|中国|全国)?(?:境内|国内|大陆(?:地区)?)|我国|全国"
QUANTITY = "的?(?:总数量?|总量|数量|数目|个数|总?次数|数)"

UP = (
    "上升|增加|增长|上涨|增多|提高|升高|攀升|回升|上扬|提升|激增|猛增|暴增|大增|剧增|飙升|上浮|微增"
    "|走高|走强|上行|上探|上调|抬升|冲高|跃升|反弹|陡增|骤增|递增|略增|略升"
    "|增幅|涨幅|升幅|增|涨|升"
)
DOWN = (
    "下降|减少|降低|下跌|回落|下滑|缩减|锐减|骤降|下调|走低|下浮|微降|走弱|下行|下探|下挫|回调|滑落|跌落|骤减|递减"
    "|降幅|跌幅|减幅|减|降|跌"
)
UNCHANGED = (
    "持平|不变|相同|(?:没有|无|未见?)(?:发生)?(?:明显)?变[化动]|(?:一致|一样|相当|相等|差不多)(?![一-龥])"
)
# Said of a figure before it is given.
REMARKS = (
    "再?创[下出]?新[高低]|止跌回升|触底反弹|冲高回落|由[升降]转[升降]|居高不下|变化不大"
    "|(?:保持|维持|处于)在?(?:[高低]位|平稳|稳定)"
)
ROUGHLY = "基本上?|大致|大体上?|几乎|近乎"

# Words that make the figures after them another period's, or only a part of the country's.
THIS_WEEK = "本周|本期|这周|当周"
OTHER_TIME = (
    r"上一?个?(?:周|星期|期)|前[一两二三四几\d]+周|[近过][去]?[两二三四五几十\d]+个?[周月]|下一?周"
    r"|[上本当每下]个?月|[去今本全半上前同]年|年[初度内底]|季度|累计|截[至止]|以来|迄今|同期|历史|[平日周月]均|每[天日]"
    r"|预计|预测|假[设如]|如果|例如|\d年|[\d一二三四五六七八九十]月|\d日|第\d+[期周]|单日|周[一二三四五六日末]"
)
OTHER_PLACE = (
    "境外|国外|海外|全球|世界|境内外|国内外|CNNVD|国家信息安全漏洞库|(?<!C)NVD|行业|领域|(?<!各)省|市(?!场)|自治区|(?<!大陆)地区"
    "|北京|天津|上海|重庆|河[北南]|山[东西]|辽宁|吉林|黑龙江|江[苏西]|浙江|安徽|福建|湖[北南]|广[东西]|海南|四川|贵州"
    "|云南|陕西|甘肃|青海|内蒙古|西藏|宁夏|新疆|香港|澳门|台湾|[美英德法韩]国|日本|俄罗斯"
    "|移动互联网|手机|工控|工业控制|物联网|教育|高校|金融|银行|医疗|微软|厂商|公司|政府(?:网站|部门)?(?:方面|中)"
)
# What may stand directly before a label that does not itself say "domestic". Anything else may narrow it.
LEAD_INS = (
    r"^|[,;:。、)¶\d.!?•·●■◆*-]|本周内?|本期|当周|期[间内]|其中|包括|以及|[及和与而共有]|另外|此外|同时|发现的?|监测到?的?"
    r"|显示|统计|情况|方面|CNVD|CNCERT|平台|协调|组织|机构|态势"
)
# What narrows any label that it stands before: "newly", "cleaned up", or a clause that ends in 的.
SUBSET_LEAD_INS = "(?:新增|处[理置]|关闭|清[理除]|通报|修复|受理|抽查)[了的]?|(?<![现测到录])的"


def _compile(label: Label) -> re.Pattern[str]:
    return re.compile(f"(?P<domestic>(?:{DOMESTIC})的?)?(?:{label.pattern})(?:{QUANTITY})?")


_COMPILED = [(label, _compile(label)) for label in LABELS]
ANY_LABEL = re.compile(f"(?:(?:{DOMESTIC})的?)?(?:{'|'.join(label.pattern for label in LABELS)})")


def next_label(text: str, position: int = 0) -> re.Match[str] | None:
    """ANY_LABEL is slow, so it is tried only from just before a cue."""
    cue = _LABEL_CUES.search(text, position)
    return cue and ANY_LABEL.search(text, max(position, cue.start() - _MOST_BEFORE_CUE))


def label_at(text: str, start: int, previous: str | None) -> tuple[Label, re.Match[str]] | None:
    """The longest label at that place, given the indicator that was named before it."""
    matches = [
        (label, match)
        for label, pattern in _COMPILED
        if (not label.after or previous in label.after) and (match := pattern.match(text, start))
    ]
    return max(matches, key=lambda found: found[1].end(), default=None)
