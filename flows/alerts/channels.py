"""The ways out: a webhook and e-mail. Each takes a message, or says why not without naming its address."""

import json
import re
import smtplib
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC
from email.message import EmailMessage
from email.utils import make_msgid
from typing import Any, Protocol
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from pebble import concurrent

from flows.alerts.message import Message, as_name
from flows.alerts.services import SERVICES, Service, fields_of, service_at
from flows.alerts.settings import MAILBOX, SMTP_PORTS, AlertSettings
from flows.runtime import clock

REPLY_SECONDS = 10  # in all, however slowly the answer drips


class NotTaken(Exception):
    """The message was refused, or nothing shows that it was taken."""


class Channel(Protocol):
    @property
    def key(self) -> str:
        """Its name in `alerts.taken_by`."""

    @property
    def name(self) -> str: ...

    def fits(self, message: Message) -> bool: ...

    def send(self, message: Message) -> None: ...


def channels_of(settings: AlertSettings) -> list[Channel]:
    channels: list[Channel] = []
    if settings.webhook:
        address, secret = settings.webhook.get_secret_value(), settings.webhook_secret
        service = SERVICES[settings.webhook_format] if settings.webhook_format else service_at(address)
        channels.append(Webhook(service, address, secret.get_secret_value().strip() if secret else ""))
    if settings.smtp:
        channels.append(Mail(settings.smtp.get_secret_value(), settings.mail_to, settings.mail_from))
    return channels


@dataclass(frozen=True)
class Webhook:
    service: Service
    address: str = field(repr=False)
    secret: str = field(repr=False)
    key = "webhook"

    @property
    def name(self) -> str:
        return self.service.name

    def fits(self, message: Message) -> bool:
        return len(_encoded(self.service.body(message))) <= self.service.most_bytes

    def send(self, message: Message) -> None:
        address, body = self.address, self.service.body(message)
        if self.secret and self.service.sign:
            in_query, in_body = self.service.sign(self.secret, clock.now().replace(tzinfo=UTC).timestamp())
            parts, body = urlsplit(address), body | in_body
            if in_query:
                address = parts._replace(query=urlencode(dict(parse_qsl(parts.query)) | in_query)).geturl()
        answer = _post(address, _encoded(body))
        fields = fields_of(answer)
        # A relay passes on the `errcode` of the service behind it.
        if fields.get("errcode") not in (None, "", 0, "0") or not self.service.is_taken(answer):
            codes = [f"{name} {fields[name]}" for name in ("errcode", "code") if name in fields]
            said = f"{codes[0]} {fields.get('errmsg') or fields.get('msg') or ''}" if codes else answer
            shown = _without(said, self.address.partition("://")[2], self.secret)
            raise NotTaken(f"it answered: {shown or 'nothing'}")


@dataclass(frozen=True)
class Mail:
    address: str = field(repr=False)
    recipients: tuple[str, ...] = field(repr=False)
    sender: str | None = field(repr=False)
    key = "mail"
    name = "the mail server"

    def fits(self, message: Message) -> bool:
        return True

    def send(self, message: Message) -> None:
        try:
            refused = concurrent.thread(daemon=True)(self._hand_over)(message).result(REPLY_SECONDS)
        except smtplib.SMTPRecipientsRefused as error:
            refused = error.recipients
        except smtplib.SMTPResponseException as error:
            raise NotTaken(f"SMTP {error.smtp_code}") from None
        except smtplib.SMTPNotSupportedError:
            raise NotTaken("it does not offer the STARTTLS or the login that the address asks for") from None
        except TimeoutError:
            raise NotTaken(f"no whole answer in {REPLY_SECONDS} seconds") from None
        except (OSError, ValueError) as error:
            raise NotTaken(type(error).__name__) from None
        if refused:
            raise NotTaken(f"it refused {len(refused)} of the {len(self.recipients)} recipients")

    def _hand_over(self, message: Message) -> dict[str, Any]:
        """Returns the recipients that were refused."""
        from scrapers.exchange import is_loopback

        parts, tls = urlsplit(self.address), ssl.create_default_context()
        host, port = parts.hostname or "", parts.port or SMTP_PORTS[parts.scheme]
        user = unquote(parts.username or "")
        if parts.scheme == "smtps":
            server: smtplib.SMTP = smtplib.SMTP_SSL(host, port, timeout=REPLY_SECONDS, context=tls)
        else:
            server = smtplib.SMTP(host, port, timeout=REPLY_SECONDS)
        with closing(server):
            server.ehlo_or_helo_if_needed()
            wants_tls = not is_loopback(host) or (user and server.has_extn("starttls"))
            if parts.scheme == "smtp" and wants_tls:
                server.starttls(context=tls)
            if user:
                server.login(user, unquote(parts.password or ""))
            sender = self.sender or (user if MAILBOX.fullmatch(user) else self.recipients[0])
            refused = server.send_message(self._letter(message, sender))
            with suppress(OSError):  # it is taken, however the server hangs up
                server.quit()
        return refused

    def _letter(self, message: Message, sender: str) -> EmailMessage:
        letter = EmailMessage()
        # The e-mail library would decode an encoded word in the home's name, line breaks and all.
        letter["Subject"] = message.title.replace("=?", "= ?")
        letter["From"], letter["To"] = sender, ", ".join(self.recipients)
        letter["Date"] = clock.now().replace(tzinfo=UTC)
        letter["Message-ID"] = make_msgid(domain=sender.partition("@")[2])
        letter["Auto-Submitted"] = "auto-generated"
        letter.set_content(message.text, cte="quoted-printable")
        return letter


def _post(address: str, body: bytes) -> str:
    from scrapers.exchange import FetchError, post

    try:
        answer = post(address, body, {"Content-Type": "application/json"}, "the webhook", REPLY_SECONDS)
    except FetchError as error:
        raise NotTaken(str(error)) from None
    if not 200 <= answer.status < 300:
        raise NotTaken(f"HTTP {answer.status}")
    return answer.body.decode(errors="replace")


def _encoded(body: dict[str, Any]) -> bytes:
    return json.dumps(body, default=str, ensure_ascii=False).encode()


def _without(said: str, *secrets: str) -> str:
    """An answer may quote the request: drops every part of the secrets, and whatever looks like a token."""
    parts = {part for secret in secrets for part in re.findall(r"[\w.-]{4,}", f"{secret} {unquote(secret)}")}
    pattern = "|".join([r"[\w%+/=-]{20,}", *map(re.escape, sorted(parts, key=len, reverse=True))])
    return as_name(re.sub(pattern, "…", said, flags=re.ASCII | re.IGNORECASE), 160)
