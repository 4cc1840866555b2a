"""An owner's machine in a folder: a repository, an empty HOME, a scripted agent and the real command.

The agent is a `command` agent. For each turn it runs the first shell script that exists of
ROLE.TASK.ATTEMPT, ROLE.TASK and ROLE. With none, a coder writes TASK.txt and a reviewer approves.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from support.repos import git, make_repo

AGENT = """
name="$TOWPATH_ROLE.${TOWPATH_TASK:-run}.${TOWPATH_ATTEMPT:-1}"
NTH=1; until mkdir "$SHARED/$name.$NTH" 2>/dev/null; do NTH=$((NTH + 1)); done
export NTH PROMPT="$SHARED/$name.$NTH/prompt"
cat > "$PROMPT"
echo "$name" >> "$SHARED/turns"
for script in "$name" "${name%.*}" "$TOWPATH_ROLE"; do
    [ -f "$SCRIPTS/$script" ] && exec sh -e "$SCRIPTS/$script"
done
case "$TOWPATH_ROLE" in
    coder) echo "$TOWPATH_TASK" >> "$TOWPATH_TASK.txt" ;;
    reviewer) echo '{"findings": []}' > "$TOWPATH_RESULT" ;;
esac
"""
TOOLS = ("git", "node", "npm", "make", "bwrap", "git-lfs", "gh")


def task(id, **fields):
    return {"id": id, "title": f"Add {id}", "brief": f"Build {id}.", **fields}


def result(value):
    """A line of script that gives this result."""
    return f'printf %s {shlex.quote(json.dumps(value))} > "$TOWPATH_RESULT"\n'


def costs(usd, **tokens):
    return f'printf %s {shlex.quote(json.dumps({"usd": usd, **tokens}))} > "$TOWPATH_USAGE"\n'


def writes(files):
    """Lines of script that write these files. None deletes one."""
    return "".join(
        f"rm -r -- {shlex.quote(path)}\n"
        if text is None
        else f"mkdir -p -- {shlex.quote(str(Path(path).parent))}\n"
        f"printf %s {shlex.quote(text)} > ./{shlex.quote(path)}\n"
        for path, text in files.items()
    )


def awaits(name):
    """A line of script that waits until `world.release(name)`."""
    return f'until [ -e "$SHARED/{name}" ]; do sleep 0.02; done\n'


def eventually(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := holds()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def tasks(self):
        return {each["id"]: each for each in self.json["tasks"]}

    @property
    def states(self):
        return {name: each["state"] for name, each in self.tasks.items()}

    def __repr__(self):
        return f"exit {self.status}\n{self.out}\n{self.err}"


class World:
    def __init__(self, root):
        self.root, self.repo = root, root / "repo"
        self.home, self.state, self.scripts, self.shared = (
            root / name for name in ("home", "state", "scripts", "shared")
        )
        for folder in (self.home, self.scripts, self.shared):
            folder.mkdir(parents=True)
        (self.scripts / "agent").write_text(f"export SHARED='{self.shared}' SCRIPTS='{self.scripts}'{AGENT}")
        tools = root / "bin"
        tools.mkdir()
        for name in TOOLS:
            found = shutil.which(name)
            assert found, f"The tests need {name}."
            (tools / name).symlink_to(found)
        self.env = {
            "HOME": str(self.home),
            "TOWPATH_HOME": str(self.state),
            "PATH": os.pathsep.join((str(Path(sys.executable).parent), str(tools), "/usr/bin", "/bin")),
            "LANG": "C.UTF-8",
        }
        self.started = []

    def project(self, files=None, **tables):
        """A repository with one commit, and an untracked config."""
        make_repo(self.repo, files or {"README.md": "A project.\n"})
        with (self.repo / ".git/info/exclude").open("a") as exclude:
            exclude.write("/towpath.toml\n")
        return self.configure(**tables)

    def configure(self, **tables):
        agent = {"kind": "command", "command": ["/bin/sh", str(self.scripts / "agent")]}
        config = {"commands": {"test": "true"}, "agents": {"main": agent}, **tables}
        config["sandbox"] = {"writable": [str(self.shared)], **tables.get("sandbox", {})}
        (self.repo / "towpath.toml").write_text(tomlkit.dumps(config))
        return self

    def script(self, name, *lines):
        (self.scripts / name).write_text("\n".join(lines) + "\n")

    def plan(self, *tasks, **fields):
        path = self.root / "plan.toml"
        path.write_text(tomlkit.dumps({"goal": "Try it out", **fields, "task": list(tasks)}))
        return path

    def start(self, *args, **options):
        """The command, in the background. `finish` waits for it."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.repo, "env": self.env, "text": True, **pipes, **options}
        self.started.append(subprocess.Popen([sys.executable, "-Pm", "towpath", *map(str, args)], **options))
        return self.started[-1]

    def finish(self, process, seconds=240):
        out, err = process.communicate(timeout=seconds)
        assert "Traceback" not in (err or ""), err
        return Done(process.returncode, out, err)

    def towpath(self, *args, **options):
        return self.finish(self.start(*args, **options))

    def build(self, *tasks, flags=()):
        return self.towpath("run", "--plan", self.plan(*tasks), "--json", *flags)

    def resume(self, *flags):
        return self.towpath("resume", "--json", *flags)

    def answer(self, *tokens, by="human"):
        return self.towpath("answer", *tokens, "--by", by, "--json")

    def events(self, kind):
        return [event for event in self.towpath("log", "--json").json["events"] if event["type"] == kind]

    @property
    def turns(self):
        """ROLE.TASK.ATTEMPT of each turn that began, in order."""
        path = self.shared / "turns"
        return path.read_text().split() if path.exists() else []

    def prompt(self, turn, nth=1):
        return (self.shared / f"{turn}.{nth}" / "prompt").read_text()

    def release(self, name):
        (self.shared / name).touch()

    def git(self, *args):
        return git(self.repo, *args)

    def files(self, rev):
        return set(self.git("ls-tree", "-r", "-z", "--name-only", rev).split("\0")[:-1])

    def close(self):
        """End the drivers that a test started, and through `cancel` whatever they left running."""
        for process in self.started:
            if process.poll() is None:
                process.kill()
                process.communicate()
        for jobs in self.state.glob("*/runs/*/jobs"):
            if any(jobs.iterdir()):
                self.towpath("cancel", jobs.parent.name)
