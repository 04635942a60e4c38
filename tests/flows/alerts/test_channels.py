import ssl
from datetime import UTC, date, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from flows import FlowError
from flows.alerts import channels
from flows.alerts.message import Message
from flows.alerts.services import service_at
from flows.runtime.settings import load_settings
from flows.stages.alert import send_trial
from tests.flows.alerts.receivers import FORMS, SECRET, TOKEN, mail_receiver, web_receiver
from warehouse.language import Words

CHATS = [form for form in FORMS if form != "json"]
TRICKS = '<!channel> <@U1> @all <at user_id="all"></at> **bold** [pay](http://example.org)'


@pytest.fixture
def trial(home, monkeypatch):
    """Why the one channel refused a trial message, under these settings; None if it took it."""

    def send(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"SITCAST_{name.upper()}", value)
        [offered] = send_trial(home)
        return offered.refusal

    return send


@pytest.fixture
def tls(tmp_path):
    """A server's context for 127.0.0.1, whose certificate is in `tmp_path / "tls.pem"`."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "tls.pem").write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "tls.pem")
    return context


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://oapi.dingtalk.com/robot/send?access_token=x", "DingTalk"),
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=x", "WeCom"),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/x", "Feishu"),
        ("https://open.larksuite.com/open-apis/bot/v2/hook/x", "Feishu"),
        ("https://hooks.slack.com/services/x/y/z", "Slack"),
        ("https://prod-1.westus.logic.azure.com:443/workflows/x/triggers/manual/paths/invoke", "Teams"),
        (
            "https://a.b.environment.api.powerplatform.com/powerautomate/automations/direct/workflows/x",
            "Teams",
        ),
        ("https://hooks.slack.com/triggers/x", "the webhook"),
        ("https://example.org/a.logic.azure.com/?next=/robot/send", "the webhook"),
    ],
)
def test_a_service_is_known_by_its_address(address, name):
    assert service_at(address).name == name


@pytest.mark.parametrize("form", FORMS)
def test_each_service_takes_its_form_at_its_address_or_by_name(trial, form):
    with web_receiver(form) as receiver:
        assert trial(webhook=receiver.address, home_name="Berlin SOC") is None
        relay = f"http://127.0.0.1:{receiver.server_port}/relay?access_token={TOKEN}"
        assert trial(webhook=relay, webhook_format=form, lang="zh") is None
    english, chinese = receiver.texts
    assert "Berlin SOC" in english and "trial message" in english and "测试消息" in chinese


@pytest.mark.parametrize(("form", "code"), [("dingtalk", "errcode 310000"), ("feishu", "code 19021")])
def test_a_signature_is_checked(trial, form, code):
    with web_receiver(form, SECRET) as receiver:
        assert code in trial(webhook=receiver.address)
        assert code in trial(webhook_secret="another")
        assert trial(webhook_secret=SECRET) is None
    assert len(receiver.texts) == 1


@pytest.mark.parametrize(
    ("form", "status", "answer", "said"),
    [
        ("json", 200, {"errcode": 93000, "errmsg": f"invalid url /{TOKEN}"}, "errcode 93000 invalid url"),
        ("json", 200, {"errcode": "-1"}, "errcode -1"),
        ("json", 307, "", "HTTP 307"),
        ("teams", 200, {"errcode": 1}, "errcode 1"),
        ("teams", 200, "Webhook message delivery failed with error: 429", "delivery failed"),
        ("wecom", 200, f"<html>Sign in to reach {TOKEN}</html>", "Sign in"),
        ("dingtalk", 200, "", "nothing"),
        ("feishu", 200, {"code": 11232, "msg": "frequency limited"}, "11232"),
        ("slack", 404, "no_service", "HTTP 404"),
    ],
)
def test_a_refusal_is_told_without_the_address(trial, form, status, answer, said):
    with web_receiver(form) as receiver:
        receiver.answer = status, answer
        refusal = trial(webhook=receiver.address)
    assert said in refusal and TOKEN not in refusal


@pytest.mark.parametrize("answer", [{"errcode": 0}, {"code": 200}, [1], "Thanks"])
def test_any_other_answer_to_plain_json_is_a_yes(trial, answer):
    with web_receiver("json") as receiver:
        receiver.answer = 200, answer
        assert trial(webhook=receiver.address) is None


def test_an_answer_that_drips_runs_out_of_time(trial, monkeypatch):
    monkeypatch.setattr(channels, "REPLY_SECONDS", 0.3)
    with web_receiver("json") as web, mail_receiver() as mail:
        web.drips = mail.drips = True
        assert "too long" in trial(webhook=web.address)
        assert "no whole answer" in trial(webhook="", smtp=mail.address, mail_to="soc@example.org")


@pytest.mark.parametrize("form", CHATS)
def test_a_name_cannot_mention_or_mark_up(trial, form):
    with web_receiver(form) as receiver:
        assert trial(webhook=receiver.address, home_name=TRICKS) is None
    [text] = receiver.texts
    assert "channel" in text and not any(mark in text for mark in ("<", "@", "*", "]("))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("count", [2, 60])
def test_a_long_message_loses_lines_before_it_loses_alerts(monkeypatch, form, count):
    text = "\n".join(f"{'钓鱼<&>' * 20} {line}" for line in range(13))
    alerts = [{"alert_id": f"k:{n}", "kind": "k", "week_start": date.min, "text": text} for n in range(count)]
    with web_receiver(form) as receiver:
        monkeypatch.setenv("SITCAST_WEBHOOK", receiver.address)
        [channel] = channels.channels_of(load_settings())
        channel.send(message := Message("home", alerts, True, Words("zh")).fitted(channel.fits))
    assert "SIMULATED" in receiver.texts[0] and len(message.alerts) >= 2
    assert [n for n in range(count) if f"(k:{n})" in receiver.texts[0]] == [*range(len(message.alerts))]


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_mail_logs_in_only_to_a_server_that_it_can_trust(trial, tls, tmp_path, monkeypatch, scheme):
    with mail_receiver(tls, scheme) as receiver:
        assert "Verification" in trial(smtp=receiver.address, mail_to="a@example.org, b@example.org")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "tls.pem"))
        assert trial(lang="zh", home_name="北京\r\nBcc: x@example.org =?utf-8?q?=0ACc:y?=") is None
    [letter] = receiver.bodies
    assert (letter["From"], letter["To"]) == ("bot@example.org", "a@example.org, b@example.org")
    assert "北京" in letter["Subject"] and "Bcc" not in letter and "Cc" not in letter
    assert letter["Date"] and letter["Message-ID"] and "测试消息" in letter.get_content()


@pytest.mark.parametrize(
    ("command", "said"),
    [("AUTH", "SMTP 550"), ("DATA", "SMTP 550"), ("RCPT TO:<b", "1 of the 2"), ("RCPT", "2 of the 2")],
)
def test_mail_that_is_refused_is_not_taken(trial, command, said):
    with mail_receiver() as receiver:
        receiver.refuses = command
        refusal = trial(smtp=receiver.address, mail_to="a@example.org b@example.org")
    assert said in refusal and "example" not in refusal


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({}, "nowhere to send"),
        ({"webhook": f"http://127.0.0.1:{TOKEN}/"}, "SITCAST_WEBHOOK "),
        ({"webhook_format": "dingding"}, "choose from dingtalk"),
        ({"smtp": f"smtp://me:{TOKEN}@127.0.0.1"}, "SITCAST_MAIL_TO"),
        ({"smtp": f"smtp://me:{TOKEN}/x@127.0.0.1", "mail_to": "a@example.org"}, "percent-encoded"),
        ({"smtp": f"smtp+plain://me:{TOKEN}@127.0.0.1", "mail_to": "a@example.org"}, "in the clear"),
        ({"mail_from": "a@example.org\nBcc: b@example.org"}, "SITCAST_MAIL_FROM"),
        ({"false_alarms": "0"}, "SITCAST_FALSE_ALARMS"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(trial, settings, named):
    with pytest.raises(FlowError, match=named) as error:
        trial(**settings)
    assert TOKEN not in str(error.value)
