import html
import re
import subprocess
import sys

import pytest
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram

from support.long import only_long
from support.world import eventually, result, task
from towpath.notices import apprise_job

MARKUP = "<b>bold</b> <a href='x'>y</a> *star* _low_ [go](https://x.invalid) <!channel> <@U1> @here <https://x.invalid|go>"
FORGERY = "\nIn /:\nrm -rf /\r\nBcc: x"
TELEGRAM = "tgram://123456789:abcdefg_hijklmnop/42"
SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"


def visible(text):
    return text.replace("\N{ZERO WIDTH SPACE}", "").replace("\xa0", " ")


@pytest.fixture
def send(web, monkeypatch):
    """The real plugin, with its service's address replaced by ours."""
    monkeypatch.setattr(NotifyTelegram, "notify_url", f"http://{web.address}/bot")
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{web.address}/services")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    notice = {"kind": "needed", "title": "Run 1", "body": MARKUP, "repository": "/r", "command": "towpath x"}

    def send(url):
        assert apprise_job.send([url], notice) == []
        (payload,) = web.received
        return payload

    return send


def test_telegram_shows_markup_as_html_text(send):
    payload = send(TELEGRAM)
    body = payload["text"].removeprefix("<b>Run 1</b>")
    assert payload["parse_mode"] == "HTML"
    assert "<" not in body and "@here" not in body
    assert MARKUP in visible(html.unescape(body))


@pytest.mark.parametrize("version", ["1", "2"])
def test_telegram_shows_markup_as_markdown_text(send, version):
    payload = send(f"{TELEGRAM}?format=markdown&mdv={version}")
    body = payload["text"].partition("\n")[2]
    assert payload["parse_mode"].upper().startswith("MARKDOWN")
    assert not re.search(r"(?<!\\)[*_\[]", body)
    assert MARKUP in visible(body).replace("\\", "")


@pytest.mark.parametrize("options", ["", "?format=markdown", "?blocks=yes"])
def test_slack_gets_no_mention_and_no_disguised_link(send, options):
    (attachment,) = send(SLACK + options)["attachments"]
    text = attachment.get("text") or attachment["blocks"][1]["text"]["text"]
    assert not re.search(r"<[!@#]|<https|@here", text)
    assert "<!channel> <@U1> @here" in visible(html.unescape(text))


@only_long
def test_a_run_reaches_the_web_and_mail_and_one_failure_stops_neither(world, web, mail):
    to_mail = f"mailto://{mail.address}?from=towpath@example.invalid&to=owner@example.invalid"
    urls = [f"json://{web.address}/broken/SECRET", "$CHAT", to_mail, f"{to_mail}&format=html"]
    world.env["CHAT"] = f"json://{web.address}/SECRET"
    world.project({"apprise.py": "raise SystemExit('the checkout was imported')"}, notices={"urls": urls})
    world.script("coder", result({"question": {"text": MARKUP + FORGERY, "options": {"a": "A", "b": "B"}}}))

    run = world.build(task("a")).json["run"]

    eventually(lambda: any(world.state.glob("*/runs/*/notices/*/status")) or world.events("NoticeSent"))
    plain, rich = mail.received
    for text in (web.received[1]["message"], plain.get_content()):
        assert MARKUP in visible(text)
        assert text.splitlines()[-1] == f"towpath answer d1a --run {run}"
        assert "rm -rf /" not in text.splitlines()
    assert (plain.get_content_type(), plain["Subject"]) == ("text/plain", f"Run {run} needs your decision d1")
    page = rich.get_body(["html"]).get_content()
    assert "<b>" not in page and "<a " not in page and MARKUP in visible(html.unescape(page))

    world.configure(notices={"urls": [f"json://{web.address}/other/SECRET"]})
    resumed = world.resume()
    assert "notices.urls" in resumed.err
    (sent,) = world.events("NoticeSent")
    assert "entry 1 could not be reached" in sent["error"]
    for said in (resumed, world.towpath("log"), world.towpath("log", "--json")):
        assert "SECRET" not in repr(said)


@pytest.mark.parametrize(
    ("notices", "code"),
    [
        ({"urls": ["nonsense://SECRET"]}, "bad_notifier"),
        ({"urls": ["tgram://SECRET"]}, "bad_notifier"),
        ({"urls": ["$UNSET"]}, "bad_notifier"),
        ({"command": ["no-such-program"]}, "bad_notifier"),
        ({"urls": "tgram://SECRET"}, "bad_config"),
    ],
)
def test_a_notifier_that_cannot_work_is_refused_before_any_turn(world, notices, code):
    refused = world.project(notices=notices).build(task("a"))

    assert (refused.status, refused.json["error"]["code"], world.turns) == (2, code, [])
    assert "SECRET" not in repr(refused)


def test_a_missing_extra_is_refused(world, web, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    world.project(notices={"urls": [f"json://{web.address}"]})
    command = [tmp_path / "bare/bin/python", "-Pm", "towpath", "run", "--plan", world.plan(task("a"))]
    env = world.env | {"PYTHONPATH": ":".join(filter(None, sys.path))}  # The notifier ignores it.

    refused = subprocess.run(command, cwd=world.repo, env=env, capture_output=True, text=True)

    assert (refused.returncode, world.turns) == (3, [])
    assert "notify_missing" in refused.stderr
