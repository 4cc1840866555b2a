"""Against a server on loopback, written from the Bot API's documentation."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.dashboard import Dashboard
from support.night import asks, code
from support.world import eventually, task

TOKEN, OWNER, STRANGER = "123456:dummy-token", 1001, 2002


class Api(BaseHTTPRequestHandler):
    def do_POST(self):
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        _, bot, method = self.path.split("/")
        if bot == f"bot{TOKEN}":
            outcome = {"ok": True, "result": getattr(self.server, method)(**given)}
        else:
            outcome = {"ok": False, "error_code": 401, "description": "Unauthorized"}
        self.send_response(outcome.get("error_code", 200))
        self.end_headers()
        self.wfile.write(json.dumps(outcome).encode())

    def log_message(self, *_):
        pass


class Telegram(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Api)
        self.sent, self.updates, self.count, self.changed = [], [], 0, threading.Condition()
        self.settings = {"token": "$BOT", "user": OWNER, "api": f"http://127.0.0.1:{self.server_port}"}

    def handle_error(self, *_):
        """A dashboard that is stopped leaves its poll unread."""

    def message(self, sender, chat, **fields):
        with self.changed:
            self.count += 1
            parties = {"from": {"id": sender, "is_bot": False, "first_name": "X"}, "chat": {"id": chat}}
            return {"message_id": self.count, "date": 1, **parties, **fields}

    def sendMessage(self, chat_id, text, link_preview_options, reply_parameters=None):
        self.sent.append(message := self.message(123456, chat_id, text=text))
        return message

    def getUpdates(self, offset, timeout, allowed_updates):
        with self.changed:
            self.updates = [update for update in self.updates if update["update_id"] >= offset]
            self.changed.wait_for(lambda: self.updates, timeout)
            return list(self.updates)

    def write(self, text, to, sender=OWNER, chat=OWNER, **fields):
        with self.changed:
            message = self.message(
                sender, chat, text=text, **fields, **({"reply_to_message": to} if to else {})
            )
            self.updates.append({"update_id": message["message_id"], "message": message})
            self.changed.notify_all()

    def says(self, words):
        return eventually(lambda: next((each for each in self.sent if words in each["text"]), None))


@pytest.fixture
def telegram(world):
    world.env["BOT"] = TOKEN
    with Telegram() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def asked(world, telegram, words, count):
    eventually(lambda: len(list(world.state.glob("*/runs/*/telegram/*"))) == count)
    return [each for each in telegram.sent if words in each["text"]][-1]


def test_only_the_owners_reply_to_the_question_answers_it_and_the_run_goes_on(world, telegram):
    hook = world.shared / "notices"
    world.project(notices={"telegram": telegram.settings, "command": f"cat >> {hook}"})
    world.script("coder.a", asks("May I rent a server?", money=True))
    dashboard = Dashboard(world)
    run = world.build(task("a")).json["run"]
    question, link = asked(world, telegram, "rent a server", 1), f"{dashboard.address}/runs/{run}#d1"
    assert f"\n{link}\n" in question["text"]
    assert dashboard.token not in question["text"]
    assert json.loads(eventually(lambda: hook.exists() and hook.read_text()))["link"] == link

    telegram.write("d1a", question, sender=STRANGER)
    telegram.write("d1a", question | {"chat": {"id": STRANGER}}, sender=STRANGER, chat=STRANGER)
    telegram.write("d1a", None)
    telegram.write("d1a", question | {"message_id": 999})
    telegram.write("d1a", question, forward_origin={"type": "hidden_user"})
    for unclear in ("ok", "d2a", "all", "d1a d2a"):
        telegram.write(unclear, question)
    eventually(lambda: sum("Reply with d1a or d1b" in each["text"] for each in telegram.sent) == 4)
    assert (len(telegram.sent), world.events("DecisionAnswered")) == (5, [])

    telegram.write("D1b the small one", question)
    telegram.says("d1: Spaces: the small one. The run goes on.")
    telegram.says("has ended: done")
    (answer,) = [event["answer"] for event in world.events("DecisionAnswered")]
    assert answer == {"by": "human", "channel": "telegram", "option": "b", "note": "the small one"}

    world.answer("--revoke", "d1")
    again = asked(world, telegram, "Or reply", 2)
    telegram.write("a", question)
    telegram.says("reply to the newer message")
    telegram.write("Spaces.", again)
    assert telegram.says("d1: Spaces. ")["text"].endswith(f"towpath resume {run}")


def test_a_reply_in_words_waits_for_the_dashboard(world, telegram):
    world.project(notices={"telegram": telegram.settings}).script("coder.a", asks("Which indentation?"))
    run = world.build(task("a")).json["run"]
    question = asked(world, telegram, "heard once `towpath serve` is up", 1)
    telegram.write("a mix of both", question)

    Dashboard(world).reaches(run, "done")
    assert world.events("DecisionAnswered")[0]["answer"]["note"] == "a mix of both"


def test_a_bad_token_is_refused_or_recorded_and_never_shown(world, telegram):
    world.project(notices={"telegram": telegram.settings | {"token": TOKEN}})
    written = world.build(task("a"))
    world.configure(notices={"telegram": telegram.settings})
    world.env["BOT"] = f"{TOKEN} and more"
    malformed = world.build(task("a"))
    assert code(written) == code(malformed) == (2, "bad_notifier")

    world.env["BOT"] = f"{TOKEN}-revoked"
    world.build(task("a"))
    eventually(lambda: list(world.state.glob("*/runs/*/notices/*/status")))
    later = world.build(task("b"))
    assert "sendMessage failed: Unauthorized" in later.out
    assert "dummy-token" not in f"{written}{malformed}{later}"
