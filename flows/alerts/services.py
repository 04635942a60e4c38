"""The services that a webhook may lead to: how each is recognised, written to, and understood."""

from __future__ import annotations

import hmac
import json
import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from flows.alerts.message import Message

Json = dict[str, Any]
Signature = tuple[dict[str, str], dict[str, str]]  # fields for the query, and for the body

# Even in plain text these services act on `<at>`, `<@name>`, `@all`, `**` and `[words](link)`.
LOOK_ALIKES = str.maketrans("<@*", "＜＠＊")


@dataclass(frozen=True)
class Service:
    name: str
    address: str  # a pattern, searched for in the host and path
    body: Callable[[Message], Json]
    most_bytes: int  # of the whole body
    is_taken: Callable[[str], bool]  # given the text of a 2xx answer
    sign: Callable[[str, float], Signature] | None = None  # given the secret and the time


def service_at(address: str) -> Service:
    parts = urlsplit(address)
    place = f"{parts.hostname}{parts.path}"
    return next(service for service in SERVICES.values() if re.search(service.address, place))


def fields_of(answer: str) -> Json:
    try:
        fields = json.loads(answer)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _inert(text: str) -> str:
    return text.translate(LOOK_ALIKES).replace("](", "] (")


def _robot_text(message: Message) -> Json:
    return {"msgtype": "text", "text": {"content": _inert(message.text)}}


def _feishu_text(message: Message) -> Json:
    return {"msg_type": "text", "content": {"text": _inert(message.text)}}


def _slack_text(message: Message) -> Json:
    return {"text": _inert(escape(message.text, quote=False)), "mrkdwn": False, "unfurl_links": False}


def _adaptive_card(message: Message) -> Json:
    """A TextRun is shown as it is, where a TextBlock would be read as Markdown."""
    title, *lines = filter(None, _inert(message.text).split("\n"))
    runs = [{"text": title, "weight": "Bolder"}, *({"text": line} for line in lines)]
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", **run}]} for run in runs],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None}
    return {"type": "message", "attachments": [attachment | {"content": card}]}


def _plain_json(message: Message) -> Json:
    whole = {"text": message.text, "simulated": message.simulated, "home": message.home}
    return message.alerts[0] | whole | {"alerts": list(message.alerts)}


def _says_zero(*names: str) -> Callable[[str], bool]:
    return lambda answer: any(str(fields_of(answer).get(name)) == "0" for name in names)


def _digest(key: str, text: str) -> str:
    return b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


def _dingtalk_signature(secret: str, now: float) -> Signature:
    stamp = str(round(now * 1000))
    return {"timestamp": stamp, "sign": _digest(secret, f"{stamp}\n{secret}")}, {}


def _feishu_signature(secret: str, now: float) -> Signature:
    stamp = str(int(now))
    return {}, {"timestamp": stamp, "sign": _digest(f"{stamp}\n{secret}", "")}


_FEISHU = Service(
    "Feishu", "/open-apis/bot/v2/hook/", _feishu_text, 19_000, _says_zero("code", "StatusCode"),
    _feishu_signature,
)  # fmt: skip

# A path is enough where only one service uses it, so a relay or a private installation is recognised too.
SERVICES = {
    "dingtalk": Service(
        "DingTalk", "/robot/send/?$", _robot_text, 4_000, _says_zero("errcode"), _dingtalk_signature
    ),
    "wecom": Service("WeCom", "/cgi-bin/webhook/send/?$", _robot_text, 2_048, _says_zero("errcode")),
    "feishu": _FEISHU,
    "lark": _FEISHU,
    "slack": Service(
        "Slack",
        r"^hooks\.slack(-gov)?\.com/services/|/services/T[0-9A-Z]+/B[0-9A-Z]+/",
        _slack_text,
        4_000,
        lambda answer: answer.strip() == "ok",
    ),
    "teams": Service(
        "Teams",
        r"^[^/]*\.(webhook\.office\.com|logic\.azure\.com|api\.powerplatform\.com)/|/webhookb2/",
        _adaptive_card,
        14_000,  # Teams counts its 28 KB in UTF-16
        lambda answer: answer.strip() in ("", "1"),  # a workflow, and a connector
    ),
    "json": Service("the webhook", "", _plain_json, 1_000_000, lambda answer: True),
}
