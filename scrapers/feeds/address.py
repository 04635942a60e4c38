"""A feed's address and headers: what is sent, and how little of it may be stored or shown.

`${NAME}` stands for an environment variable, and `${NAME:-}` for one that may be unset.
"""

import base64
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from scrapers.exchange import FetchError, Request

SHORTEST_SECRET = 8  # anything shorter would be found in data by chance
_VARIABLE = re.compile(r"\$\{(\w+)(:-)?\}")
_SECRET_NAME = re.compile(
    r"key(?!word)|token|secret|pass|auth(?!ors?$)|\bsig|credential|cookie", re.IGNORECASE
)
_TABLE_NAME = re.compile(r"(.*?)((?:\.(?:csv|tsv|txt|jsonl?|ndjson|xlsx|gz|bz2|xz|zst|zip))+)", re.IGNORECASE)
# What no word, date or version has: letters and digits in turn, a long run, or capitals at random.
_TOKEN = re.compile(r"\d[a-zA-Z]+\d|[a-zA-Z]\d+[a-zA-Z]|[a-zA-Z0-9]{16}|(?:[a-z][A-Z][a-zA-Z]*){3}")


@dataclass(frozen=True)
class Feed:
    name: str
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    least_interval: timedelta = timedelta(0)  # between two fetches
    is_public: bool = False  # the address is known to hold no secret

    @property
    def address(self) -> str:
        """The host and the file's name. A token can be in any other part, and no rule could tell it."""
        if self.is_public:
            return self.url
        scheme, host, path, query = self._written_parts()
        folders = "/…" if path.partition("/")[2] or (path and not self.file_name) else ""
        return scheme + host + folders + (self.file_name and "/" + self.file_name) + (query and "?…")

    @property
    def file_name(self) -> str:
        """Empty unless the address ends in a table's suffix."""
        if not (name := _TABLE_NAME.fullmatch(self._written_parts()[2].rpartition("/")[2])):
            return ""
        return "…" + name[2] if _TOKEN.search(name[1]) or _SECRET_NAME.search(name[1]) else name[0]

    def request(self) -> Request:
        """With the environment's values, and a user and password moved to a header."""
        headers = {name: _expanded(value, self.name).strip() for name, value in self.headers.items()}
        with suppress(ValueError):
            parts = urlsplit(_expanded(self.url, self.name, is_address=True).strip())
            login, _, host = parts.netloc.rpartition("@")
            if login:
                pair = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
                headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
            if parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0:
                address = parts._replace(netloc=host, fragment="").geturl()
                return Request(address, self.address, {name: text for name, text in headers.items() if text})
        raise FetchError("bad_address", f"The url of {self.name} is no http:// or https:// address")

    def secrets(self) -> set[str]:
        """The values that their names or places mark as secret, as written and as sent."""
        request = self.request()
        parts = urlsplit(request.address)
        names = [name for text in (self.url, *self.headers.values()) for name, _ in _VARIABLE.findall(text)]
        variables = [(name, os.environ.get(name, "").strip()) for name in names]
        headers = [(name, value.split()[-1]) for name, value in request.headers.items()]
        found = {value for name, value in variables + headers if _SECRET_NAME.search(name)}
        # A query's `projectKey=SECURITY` is data, and would be blanked out of the table.
        for name, value in parse_qsl(parts.query):
            if _SECRET_NAME.search(name) and not (value.isalpha() and len(value) < 12):
                found.add(value)
        found |= {part for part in parts.path.split("/")[:-1] if _TOKEN.search(part) and len(part) >= 16}
        found = {value for value in found if len(value) >= SHORTEST_SECRET}
        return found | {quote(value, safe="") for value in found}

    def _written_parts(self) -> tuple[str, str, str, str]:
        scheme, separator, rest = self.url.strip().partition("://")
        if not (separator and scheme.isalpha()):  # the start comes from the environment, or is a mistake
            variable = _VARIABLE.match(scheme)
            scheme, rest = "", (variable[0] if variable else "…") + "/" + self.url.partition("/")[2]
        rest, _, query = rest.partition("?")
        host, _, path = rest.rpartition("@")[2].partition("#")[0].partition("/")
        is_host = _VARIABLE.search(host) or re.fullmatch(r"(\[.*\]|[^:]*)(:\d+)?", host)
        return scheme and scheme + "://", host if is_host else "…", path, query


def _expanded(text: str, source: str, *, is_address: bool = False) -> str:
    def value_of(variable: re.Match[str]) -> str:
        value = os.environ.get(variable[1], "").strip()
        if not value and not variable[2]:
            raise FetchError("missing_secret", f"{source} needs the environment variable {variable[1]}")
        is_in_query = "?" in text[: variable.start()]
        is_in_login = "@" in text[variable.end() :].partition("/")[0]
        return quote(value, safe="%") if is_address and (is_in_query or is_in_login) else value

    return _VARIABLE.sub(value_of, text)
