"""The owner's login works in a turn, and a refresh gets back to them."""

import base64
import json
import os

import pytest

from support.model_server import Error, Result, Shell, UsageLimit
from towpath.agents import KNOWN, adapter_for
from towpath.model.config import Agent
from towpath.model.errors import Refused

DONE = Result({"summary": "Done."})
LATER = 4_000_000_000


def claude_login(token, expires=LATER):
    login = {"accessToken": token, "refreshToken": f"for {token}", "expiresAt": expires * 1000}
    return {"claudeAiOauth": login | {"scopes": ["user:inference"], "subscriptionType": "max"}}


def jwt(**claims):
    return "e30." + base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=") + ".c2ln"


def test_a_claude_subscription_in_a_moved_directory(owner_of):
    owner = owner_of("claude")
    del owner.environ["ANTHROPIC_API_KEY"]
    assert owner.turn(DONE).report.failure.kind == "login"

    owner.environ["CLAUDE_CONFIG_DIR"] = str(owner.home / "moved")
    owner.write(owner.home / "moved/.credentials.json", claude_login("subscribed"))
    failure = owner.turn(UsageLimit(LATER)).report.failure

    assert owner.server.requests[0].headers["authorization"] == "Bearer subscribed"
    assert (failure.kind, failure.resets_at) == ("limit", LATER)


def test_a_claude_key_helper_runs_with_the_owners_home(owner_of):
    owner = owner_of("claude")
    del owner.environ["ANTHROPIC_API_KEY"]
    owner.environ |= {"AWS_SECRET_ACCESS_KEY": "not for this", "OPENAI_API_KEY": "nor this"}
    owner.write(owner.home / ".claude/key.sh", "echo helped")
    owner.write(owner.home / ".claude/settings.json", {"apiKeyHelper": "sh ~/.claude/key.sh"})
    launch = owner.turn(DONE).launch

    assert owner.server.requests[0].headers["x-api-key"] == "helped"
    assert (owner.home / ".claude/key.sh").resolve() in launch.readable
    assert not {"AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY"} & launch.env.keys()


def test_cloud_credentials_pass_only_with_that_clouds_switch(invoke):
    environ = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work", "GOOGLE_CLOUD_PROJECT": "other"}
    turn = invoke(Agent("claude"), environ=environ)
    (turn.owner_home / ".aws").mkdir()
    launch = adapter_for(turn).launch()

    assert environ.keys() & launch.env.keys() == {"CLAUDE_CODE_USE_BEDROCK", "AWS_PROFILE"}
    assert launch.readable == ((turn.owner_home / ".aws").resolve(),)


@pytest.fixture
def openai_user(owner_of):
    """Codex on its built-in provider, from a moved directory."""
    owner = owner_of("codex")
    url = owner.server.url
    owner.environ |= {
        "CODEX_HOME": str(owner.home / "moved"),
        "CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{url}/token",
    }
    config = f'openai_base_url = "{url}/v1"\nchatgpt_base_url = "{url}/"\nanalytics.enabled = false'
    owner.write(owner.home / "moved/config.toml", f"{config}\nfeatures.enable_request_compression = false")
    return owner


@pytest.mark.parametrize("in_file", [True, False])
def test_a_codex_api_key(openai_user, in_file):
    if in_file:
        openai_user.write(openai_user.home / "moved/auth.json", {"OPENAI_API_KEY": "dummy"})
    else:
        openai_user.environ["CODEX_API_KEY"] = "dummy"
    assert openai_user.turn(Error(500)).report.failure.kind == "server"
    assert [request.headers["authorization"] for request in openai_user.server.requests] == ["Bearer dummy"]


def test_codex_refreshes_a_subscription_and_the_owner_gets_the_new_token(openai_user):
    owner, path = openai_user, openai_user.home / "moved/auth.json"
    identity = jwt(
        **{"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}
    )
    tokens = {"id_token": identity, "access_token": jwt(exp=1), "refresh_token": "old", "account_id": "a"}
    owner.write(path, {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"})
    owner.server.pages["/token"] = {
        "id_token": identity,
        "access_token": jwt(exp=LATER),
        "refresh_token": "new",
    }
    report = owner.turn(Shell("true"), UsageLimit(LATER)).report
    failure = report.failure

    assert json.loads(path.read_text())["tokens"]["refresh_token"] == "new"
    assert owner.server.requests[0].headers["authorization"] == f"Bearer {jwt(exp=LATER)}"
    assert (failure.kind, failure.resets_at) == ("limit", LATER)
    assert report.usage.usd > 0


@pytest.fixture
def lent(invoke):
    """A launched turn, the owner's login file and the turn's copy."""
    turn = invoke(Agent("claude"))
    owners = turn.owner_home / ".claude/.credentials.json"
    owners.parent.mkdir()
    owners.write_text(json.dumps(claude_login("old", 1)))
    os.utime(owners, (0, 0))
    adapter_for(turn).launch()
    return adapter_for(turn), owners, turn.home / ".claude/.credentials.json"


@pytest.mark.parametrize("by_rename", [True, False])
def test_a_refresh_reaches_the_owner_during_the_turn(lent, by_rename):
    adapter, owners, copy = lent
    written = copy.with_suffix(".tmp") if by_rename else copy
    written.write_text(json.dumps(claude_login("new", 2) | {"planted": "x"}))
    written.replace(copy)
    adapter.spent()

    assert json.loads(owners.read_text()) == claude_login("new", 2)
    assert owners.stat().st_mode & 0o777 == 0o600


def test_a_newer_token_of_the_owners_wins_and_the_turn_may_try_again(lent):
    adapter, owners, copy = lent
    refused = b'{"type": "result", "subtype": "success", "is_error": true, "api_error_status": 401}'
    adapter.hear(refused)
    assert adapter.report(1, "").failure.kind == "login"

    copy.write_text(json.dumps(claude_login("new", 2)))
    owners.write_text(json.dumps(claude_login("newest", 3)))
    os.utime(owners, (LATER, LATER))

    assert adapter.report(1, "").failure.kind == "server"
    assert json.loads(owners.read_text()) == json.loads(copy.read_text()) == claude_login("newest", 3)


@pytest.mark.parametrize(
    "junk",
    [
        "",
        "{",
        "[]",
        "{}",
        json.dumps(claude_login("", 9)),
        json.dumps(claude_login("new", float("inf"))),
        json.dumps({"claudeAiOauth": {"expiresAt": 9e12}}),
    ],
)
def test_junk_never_reaches_the_owner(lent, junk):
    adapter, owners, copy = lent
    copy.write_text(junk)
    adapter.report(0, "")
    assert json.loads(owners.read_text()) == claude_login("old", 1)


def test_an_owner_who_logged_out_stays_out(lent):
    adapter, owners, copy = lent
    owners.unlink()
    copy.write_text(json.dumps(claude_login("new", 2)))
    adapter.report(0, "")
    assert not owners.exists()


def test_broken_settings_are_refused_by_name(invoke):
    turn = invoke(Agent("codex"))
    (turn.owner_home / ".codex").mkdir()
    (turn.owner_home / ".codex/config.toml").write_text("model = ")
    with pytest.raises(Refused, match=r"config\.toml"):
        adapter_for(turn).launch()


def test_settings_may_have_comments_and_name_variables(invoke):
    turn = invoke(Agent("acp", ("opencode", "acp")), environ={"WANTED": "1", "OTHER": "2"})
    path = turn.owner_home / ".config/opencode/opencode.jsonc"
    path.parent.mkdir(parents=True)
    path.write_text('{ // mine\n"provider": {"p": "http://x/*,}*/{env:WANTED}", /* last */ }, }')
    launch = adapter_for(turn).launch()

    written = json.loads((turn.home / ".config/opencode/opencode.json").read_text())
    assert written == {"provider": {"p": "http://x/*,}*/{env:WANTED}"}}
    assert launch.env.keys() & turn.environ.keys() == {"WANTED"}


@pytest.mark.parametrize("kind", KNOWN)
def test_nothing_is_written_through_a_link_to_the_owners_home(owner):
    def contents():
        return {path: path.is_file() and path.stat().st_mtime_ns for path in owner.home.rglob("*")}

    owner.write(owner.home / ".claude.json", {"projects": {}})
    turn, before = owner.invoke(owner.agent), contents()
    for path in owner.home.iterdir():
        (turn.home / path.name).symlink_to(path)
    adapter_for(turn).launch()

    assert contents() == before
    assert (turn.home / ".local/bin").resolve() == (owner.home / ".local/bin").resolve()
