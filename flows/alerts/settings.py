"""The settings of alerts. An address is often a secret, so no message repeats one."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode

from flows.alerts.services import SERVICES

SMTP_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
MAILBOX = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+", re.ASCII)


class AlertSettings(BaseSettings):
    false_alarms: float = Field(default=1, gt=0, le=6)  # a quarter
    home_name: str | None = None
    webhook: SecretStr | None = None
    webhook_format: str | None = None
    webhook_secret: SecretStr | None = None
    smtp: SecretStr | None = None
    mail_to: Annotated[tuple[str, ...], NoDecode] = ()
    mail_from: str | None = None

    @field_validator("webhook")
    @classmethod
    def _web_address(cls, given: SecretStr | None) -> SecretStr | None:
        return given and _address(given, ("http", "https"))

    @field_validator("webhook_format")
    @classmethod
    def _known_service(cls, given: str | None) -> str | None:
        if given and given.lower() not in SERVICES:
            raise ValueError(f"choose from {', '.join(SERVICES)}")
        return given and given.lower()

    @field_validator("smtp")
    @classmethod
    def _mail_server(cls, given: SecretStr | None) -> SecretStr | None:
        if given and re.match("smtp[+]plain://.*@", given.get_secret_value()):
            raise ValueError("a password is never sent in the clear; use smtp:// or smtps://")
        return given and _address(given, tuple(SMTP_PORTS))

    @field_validator("mail_to", mode="before")
    @classmethod
    def _recipients(cls, given: str | tuple[str, ...], others: ValidationInfo) -> tuple[str, ...]:
        boxes = re.findall(r"[^\s,;]+", given) if isinstance(given, str) else given
        if bool(boxes) != bool(others.data.get("smtp")):
            raise ValueError("e-mail needs both it and SITCAST_SMTP")
        return tuple(map(_mailbox, boxes))

    @field_validator("mail_from")
    @classmethod
    def _sender(cls, given: str | None) -> str | None:
        return given and _mailbox(given)


def _address(given: SecretStr, schemes: tuple[str, ...]) -> SecretStr:
    address = given.get_secret_value().strip()
    if not address.startswith(starts := tuple(f"{scheme}://" for scheme in schemes)):
        raise ValueError(f"it must start with {' or '.join(starts)}")
    try:
        is_whole = urlsplit(address).hostname and urlsplit(address).port != 0
    except ValueError:  # whose words would quote a part of the address
        is_whole = False
    if not is_whole or re.search(r"\s", address):
        raise ValueError("it must be one address, with any space, / or # in a password percent-encoded")
    return SecretStr(address)


def _mailbox(given: str) -> str:
    if not MAILBOX.fullmatch(given):
        raise ValueError("write a mailbox as name@example.org")
    return given
