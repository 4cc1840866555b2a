import os

import pytest

from towpath.agents import adapter_for, check_agent, installed
from towpath.model.config import Agent
from towpath.model.errors import Refused
from towpath.model.turns import Usage


@pytest.fixture
def run(invoke, play):
    def run(script, **changes):
        return play(invoke(Agent("command", ("sh", "-c", script), env=("WANTED",)), **changes))

    return run


def test_the_contract(run):
    script = """grep -q summary $TOWPATH_SCHEMA || exit 1
    given="$(cat) $TOWPATH_RUN $TOWPATH_ROLE $TOWPATH_TASK $TOWPATH_ATTEMPT $WANTED$OTHER"
    printf '{"summary": "%s"}' "$given" > $TOWPATH_RESULT
    echo '{"usd": 0.12, "input": 7}' > $TOWPATH_USAGE
    printf 'rate limit\\033[2J\\377\\n'"""
    turn = run(script, environ={"WANTED": "yes", "OTHER": "no"})

    assert turn.report.result == {"summary": "Do the task. r1 coder t1 1 yes"}
    assert (turn.report.failure, turn.report.usage) == (None, Usage(0.12, input=7))
    assert turn.adapter.activity.startswith("rate limit")
    assert turn.adapter.activity.isprintable()


def test_silence_is_no_result_and_no_price(run):
    report = run('test -z "${TOWPATH_TASK+set}"', task=None).report
    assert (report.result, report.failure, report.usage.usd) == (None, None, None)


def test_a_crash_keeps_its_cost_and_its_last_words(run):
    report = run("""echo '{"usd": 1}' > $TOWPATH_USAGE; echo broken >&2; exit 3""").report
    assert (report.failure.kind, report.failure.detail) == ("crash", "exit status 3\nbroken")
    assert report.usage.usd == 1


@pytest.mark.parametrize(
    "make",
    [
        "echo '{' >",
        "mkfifo",
        "mkdir",
        """echo '{"usd": 1}' > real; ln -s $PWD/real""",
        "head -c 5000000 /dev/zero >",
        "head -c 100000 /dev/zero | tr '\\0' '[' >",
    ],
)
def test_anything_in_place_of_its_files(run, make):
    report = run(f"{make} $TOWPATH_RESULT; {make} $TOWPATH_USAGE").report
    assert (report.result, report.failure.kind, report.usage.usd) == (None, "malformed", None)


@pytest.mark.parametrize("usd", ["-1", "NaN", "1e999", '"1"'])
def test_impossible_dollars_are_unknown(invoke, usd):
    turn = invoke(Agent("command", ("true",)))
    (turn.exchange / "usage.json").write_text(f'{{"usd": {usd}}}')
    assert adapter_for(turn).spent().usd is None


def test_finding_programs(tmp_path):
    for name in ("opencode", "codex"):
        (tmp_path / name).touch(mode=0o755)
    environ = {"PATH": os.fspath(tmp_path)}

    assert list(installed(environ)) == ["codex", "opencode"]
    check_agent("main", Agent("codex"), environ)
    check_agent("mine", Agent("command", ("./in-the-workspace",)), environ)
    for missing in (Agent("claude"), Agent("command"), Agent("acp", (str(tmp_path / "absent"),))):
        with pytest.raises(Refused) as refusal:
            check_agent("main", missing, environ)
        assert refusal.value.problem.code == "agent_missing"
        assert "[agents.main]" in refusal.value.problem.fix
