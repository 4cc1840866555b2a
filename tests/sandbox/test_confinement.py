import asyncio
import os
import socket
import subprocess
import time

import pytest

from towpath.process import Process, Spec

CAN_WRITE = 'for path; do (echo new > "$path") && echo "$path"; done; :'
CAN_READ = 'for path; do grep -q secret "$path" && echo "$path"; done; :'
CONNECT = "python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])' \"$1\""


def lines(*paths):
    return "".join(f"{path}\n" for path in paths)


def test_writes_go_only_to_the_cell(anyone):
    cell, extra = anyone.cell, anyone.put(".local/state/towpath/turn/result")
    own = [place / "new" for place in (cell.workspace, cell.home, cell.temp, cell.caches)]
    allowed = [*own, extra, anyone.home / "shared/new", os.devnull]
    others = [anyone.put("repo/code"), anyone.home / "new", anyone.state / "new", extra.with_name("new")]
    script = f"mkdir a b; touch a/x; ln a/x b/x || exit; {CAN_WRITE}"
    assert anyone.output(script, *allowed, *others, setting=("~/shared",), writable=(extra,)) == lines(
        *allowed
    )
    assert others[0].read_text() == "secret"


def test_a_reviewer_cannot_change_the_workspace(anyone):
    code = anyone.put(anyone.cell.workspace / "code")
    assert anyone.output("rm -f code; touch new; cat code", read_only=True, setting=("~",)) == "secret"
    assert list(anyone.cell.workspace.iterdir()) == [code]


def test_secrets_and_state_are_hidden_and_the_rest_is_not(anyone):
    names = ".ssh/id .aws/credentials .config/gh/hosts.yml .netrc .claude.json .codex/auth.json moved/kube"
    hidden = [*map(anyone.put, names.split()), anyone.put(anyone.state / "journal")]
    anyone.environ["KUBECONFIG"] = str(anyone.home / "moved/kube")
    hidden.append(anyone.put("dotfiles/gnupg/key"))
    (anyone.home / ".gnupg").symlink_to("dotfiles/gnupg")
    granted = (anyone.put(".claude/CLAUDE.md"), anyone.put(anyone.state / "turn/prompt"))
    visible = [anyone.put("repo/code"), anyone.put(".config/tool/settings"), *granted]
    assert anyone.output(CAN_READ, *hidden, *visible, readable=granted) == lines(*visible)


def test_a_granted_link_in_a_hidden_place_works(machine):
    link = machine.put(".claude/.credentials.json").with_name("CLAUDE.md")
    link.symlink_to(machine.put("dotfiles/instructions", "be brief"))
    assert machine.output('cat "$1"', link, readable=(link,)) == "be brief"


def test_a_writable_parent_exposes_nothing(anyone):
    hidden = anyone.put(anyone.state / "journal"), anyone.put(".ssh/id")
    code = anyone.put("repo/code")
    script = f'mv "$1/.local" "$1/moved"; echo new > "$1/repo/code"; {CAN_READ}'
    assert anyone.output(script, anyone.home, *hidden, setting=("~",)) == ""
    assert code.read_text() == "new\n" and hidden[0].exists()


def test_a_job_has_no_capabilities_and_the_covers_stay(anyone):
    key = anyone.put(".ssh/id")
    script = 'umount "$1"; cat "$2"; grep -E "CapEff|CapPrm|NoNewPrivs" /proc/self/status | cut -f2'
    assert [int(word, 16) for word in anyone.output(script, key.parent, key).split()] == [0, 0, 1]


def test_another_process_keeps_its_environment(machine):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"KEY": "secret"}) as other:
        assert machine.output(CAN_READ, f"/proc/{other.pid}/environ") == ""


def test_the_ssh_agent_is_out_of_reach_unless_the_backend_says_otherwise(machine):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := str(machine.root / "agent"))
        listener.listen()
        machine.output(CONNECT, address)
        machine.environ["SSH_AUTH_SOCK"] = address
        admitted = "ssh-agent" in (machine.sandbox().unprotected or "")
        assert (machine.run(CONNECT, address).returncode == 0) == admitted


def test_a_job_loses_the_terminal_that_it_was_started_from(machine):
    argv, env = machine.prepare("(: < /dev/tty) 2> /dev/null && echo attached || echo detached")
    ours, terminal = os.openpty()
    for command, expected in ((argv[-4:], b"attached\n"), (argv, b"detached\n")):
        session = ["setsid", "--ctty", "sh", "-c", '"$@"; :', "sh", *command]
        assert subprocess.check_output(session, env=env, stdin=terminal) == expected
    os.close(ours)
    os.close(terminal)


def test_what_test_suites_expect_of_dev_and_proc(anyone):
    program = (
        "import os, multiprocessing; os.openpty(); multiprocessing.Lock(); open('/proc/self/maps').read()"
    )
    assert anyone.output('python3 -c "$1" && echo fine | cat /dev/stdin', program) == "fine\n"


def test_a_missing_program_is_127(machine):
    sandbox = machine.sandbox()
    sandbox.furnish(machine.cell)
    result = subprocess.run(sandbox.confine(["no-such-program"], machine.cell), capture_output=True)
    assert result.returncode == 127 and b"no-such-program" in result.stderr


def test_tmp_is_readable_and_no_write_reaches_it(machine, tmp_path):
    script = machine.put(tmp_path / "script", "kept")
    overlaid = "--tmp-overlay" in machine.prepare("")[0]
    assert machine.output('cat "$1"; echo new > "$1"; cat "$1"', script) == (
        "keptnew\n" if overlaid else "keptkept"
    )
    assert script.read_text() == "kept"


@pytest.mark.parametrize("stopped", [False, True])
def test_a_confined_job_ends_whole_and_is_asked_first(machine, stopped):
    held, prompt = machine.cell.workspace / "held", machine.put(machine.state / "prompt", "hello\n")
    os.mkfifo(held)
    reader = os.open(held, os.O_RDONLY | os.O_NONBLOCK)
    script = 'exec 3> held; setsid sleep 60 & trap "sleep 0.1; echo saved; exit" TERM; cat /dev/stdin'
    argv, env = machine.prepare(script + "; while true; do sleep 0.05; done" * stopped)
    job = Process(machine.state / "job")
    job.start(Spec(argv, machine.cell.workspace, env, stdin=str(prompt), seconds=30))
    if stopped:
        while job.alive and not job.stdout.read_text():
            time.sleep(0.01)
        job.stop()
    asyncio.run(job.wait())
    assert job.stdout.read_text() == "hello\n" + "saved\n" * stopped
    assert os.read(reader, 1) == b""  # it would raise if a process still held the other end
    os.close(reader)
