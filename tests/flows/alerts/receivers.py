"""Loopback stand-ins that refuse what each service's documentation says that it refuses."""

import hashlib
import hmac
import json
import re
import time
from base64 import b64decode, b64encode
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

TOKEN, SECRET, PASSWORD = "s3cr3t-t0ken", "SEC0123signing", "p@ss/w0rd"


class Refused(Exception):
    """With the status and the body of the answer."""


def need(condition, status, answer):
    if not condition:
        raise Refused(status, answer)


def signed(key, text):
    return b64encode(hmac.new(key.encode(), text.encode(), hashlib.sha256).digest()).decode()


def dingtalk(body, size, query, secret):
    need(query.get("access_token") == TOKEN, 200, {"errcode": 300001, "errmsg": "token is not exist"})
    if secret:
        stamp = query.get("timestamp", "0")
        is_fresh = abs(int(stamp) / 1000 - time.time()) < 3600
        is_right = query.get("sign") == signed(secret, f"{stamp}\n{secret}")
        need(is_fresh and is_right, 200, {"errcode": 310000, "errmsg": "sign not match"})
    need(body.get("msgtype") == "text", 200, {"errcode": 40035, "errmsg": "missing msgtype"})
    need(size <= 20_000, 200, {"errcode": 460101, "errmsg": "message too long"})
    return body["text"]["content"], 200, {"errcode": 0, "errmsg": "ok"}


def wecom(body, size, query, secret):
    need(body.get("msgtype") == "text", 200, {"errcode": 40008, "errmsg": "invalid message type"})
    text = body["text"]["content"]
    need(len(text.encode()) <= 2048, 200, {"errcode": 40058, "errmsg": "exceed max length 2048"})
    return text, 200, {"errcode": 0, "errmsg": "ok"}


def feishu(body, size, query, secret):
    if secret:
        stamp = body.get("timestamp", "0")
        is_fresh = abs(int(stamp) - time.time()) < 3600
        is_right = body.get("sign") == signed(f"{stamp}\n{secret}", "")
        need(is_fresh and is_right, 200, {"code": 19021, "msg": "sign match fail"})
    need(body.get("msg_type") == "text" and size <= 20_000, 200, {"code": 19002, "msg": "params error"})
    return body["content"]["text"], 200, {"code": 0, "data": {}, "msg": "success"}


def slack(body, size, query, secret):
    need(body.get("text") and len(body["text"]) <= 4000 and body["mrkdwn"] is False, 400, "invalid_payload")
    return body["text"], 200, "ok"


def teams(body, size, query, secret):
    need(body.get("type") == "message" and size <= 28_000, 400, "Bad Request")
    [attachment] = body["attachments"]
    card = attachment["content"]
    is_card = attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    need(is_card and card["type"] == "AdaptiveCard" and card["version"] >= "1.2", 400, "Bad Request")
    return "\n".join(run["text"] for block in card["body"] for run in block["inlines"]), 202, ""


def plain(body, size, query, secret):
    need({"alert_id", "kind", "week_start", "text", "simulated"} <= body.keys(), 422, "")
    return body["text"], 204, ""


FORMS = {
    "dingtalk": (dingtalk, f"/robot/send?access_token={TOKEN}"),
    "wecom": (wecom, f"/cgi-bin/webhook/send?key={TOKEN}"),
    "feishu": (feishu, f"/open-apis/bot/v2/hook/{TOKEN}"),
    "slack": (slack, f"/services/T0001/B0001/{TOKEN}"),
    "teams": (teams, f"/webhookb2/{TOKEN}"),
    "json": (plain, f"/{TOKEN}"),
}


@contextmanager
def serving(server):
    server.daemon_threads, server.texts, server.bodies = True, [], []
    with server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def web_receiver(form, secret=None):
    """`texts` and `bodies` have what it took. Set `answer` to a status and body, or set `drips`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            raw = self.rfile.read(int(self.headers["Content-Length"]))
            try:
                need(self.headers["Content-Type"].startswith("application/json"), 415, "")
                need(not server.answer, *server.answer or (0, ""))
                query = dict(parse_qsl(urlsplit(self.path).query))
                text, status, answer = FORMS[form][0](json.loads(raw), len(raw), query, secret)
                server.texts.append(text)
                server.bodies.append(json.loads(raw))
            except Refused as refusal:
                status, answer = refusal.args
            answer = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
            head = f"HTTP/1.0 {status} -\r\nLocation: /elsewhere\r\nContent-Length: {len(answer)}\r\n\r\n"
            reply(self.wfile, head.encode() + answer, server.drips)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.answer, server.drips = None, False
    server.address = f"http://127.0.0.1:{server.server_port}{FORMS[form][1]}"
    return serving(server)


def mail_receiver(tls=None, scheme="smtp"):
    """`bodies` has the letters that it took. Set `refuses` to the start of a command, or `drips`."""

    class Handler(StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                if scheme == "smtps":
                    self.encrypt()
                self.say("220 ready")
                while line := self.rfile.readline().decode().strip():
                    self.obey(line)

        def obey(self, line):
            verb, is_clear = line.split()[0].upper(), tls and not hasattr(self.request, "cipher")
            if server.refuses and line.upper().startswith(server.refuses.upper()):
                self.say(f"550 no: {line}")
            elif verb == "EHLO":
                self.say("250-hello\r\n250 " + ("STARTTLS" if is_clear else "AUTH PLAIN"))
            elif verb == "STARTTLS":
                self.say("220 go on")
                self.encrypt()
            elif verb == "AUTH":
                is_known = b64decode(line.split()[2]).decode() == f"\0bot@example.org\0{PASSWORD}"
                self.say("235 welcome" if is_known and not is_clear else "535 who?")
            elif verb == "DATA":
                self.say("354 go on")
                raw = b"".join(iter(self.rfile.readline, b".\r\n"))
                assert raw.isascii() and max(map(len, raw.splitlines())) <= 998
                letter = message_from_bytes(re.sub(rb"(?m)^\.", b"", raw), policy=policy.default)
                server.bodies.append(letter)
                server.texts.append(letter.get_content())
                self.say("250 taken")
            else:
                self.say("221 bye" if verb == "QUIT" else "250 ok")

        def encrypt(self):
            self.request = tls.wrap_socket(self.request, server_side=True)
            self.setup()

        def say(self, words):
            reply(self.wfile, f"{words}\r\n".encode(), server.drips)

    server = ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.refuses, server.drips = None, False
    server.address = f"{scheme}://bot%40example.org:p%40ss%2Fw0rd@127.0.0.1:{server.server_address[1]}"
    return serving(server)


def reply(stream, answer, drips):
    with suppress(OSError):
        for piece in (bytes([byte]) for byte in answer) if drips else [answer]:
            stream.write(piece)
            time.sleep(0.05 * drips)
