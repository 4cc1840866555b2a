"""Every other command, on an input of the usual size and on one ten times as large."""

import json
import subprocess
from pathlib import Path

from graphs import independent
from measuring import new_world, row, source_files, time_build, time_command, timed

READERS = (
    "status",
    "log",
    "why",
    "cost",
    "runs",
    "report",
    "report --html ../report.html",
    "verify",
    "resume",
    "gc --dry-run",
    "doctor --quick",
)


def after_a_run(size):
    with new_world() as world:
        time_build(world.project(source_files(100 * size)), independent(10 * size).tasks())
        branch = world.towpath("status", "--json").json["branch"]
        for command in READERS:
            yield (
                f"`{command.removesuffix(' ../report.html')}`",
                time_command(world, *command.split(), times=3),
            )
        yield "`guard run`", time_command(world, "guard", "run", "--range", f"main..{branch}", times=3)
        yield "`review`", time_command(world, "review", f"main..{branch}")
        yield from _over_mcp(world)
        yield "`tell`", time_command(world, "tell", "t0", "Be brief.", "--run", branch.split("/")[1][:11])
        (world.repo / "towpath.toml").unlink()
        yield "`init`", time_command(world, "init")


def _over_mcp(world):
    server = world.start("mcp", stdin=subprocess.PIPE)

    def ask(method, **params):
        print(json.dumps({"id": 1, "method": method, "params": params}), file=server.stdin, flush=True)
        assert not json.loads(server.stdout.readline())["result"].get("isError")

    yield "`mcp`, to its list of tools", timed(lambda: ask("tools/list"))[0]
    yield "`mcp`, a call of `status`", timed(lambda: ask("tools/call", name="status", arguments={}))[0]


def driven(size):
    with new_world() as world:
        world.project(source_files(100 * size), agents={"me": {"kind": "host"}})
        plan = world.plan(*independent(10 * size).tasks())
        yield "driven mode, `run`", time_command(world, "run", "--plan", plan, status=4)
        seconds, handed = timed(lambda: world.towpath("next", "--json").json["turn"])
        yield "driven mode, `next`", seconds
        Path(handed["workspace"], f"{handed['task']}.txt").write_text("Made.\n")
        yield "driven mode, `submit`", time_command(world, "submit", handed["id"])


def imported(size):
    numbers, brief = range(1, 100 * size + 1), "Build it, and show that it works."
    master = [
        {"id": n, "title": f"Part {n}", "description": brief, "dependencies": [n - 1] * (n > 1)}
        for n in numbers
    ]
    ralph = [{"id": f"US-{n}", "title": f"Part {n}", "description": brief, "priority": n} for n in numbers]
    files = {
        "Spec Kit": ("tasks.md", "".join(f"- [ ] T{n:03} [P] Create src/part{n}.py\n" for n in numbers)),
        "a checklist": ("TODO.md", "".join(f"### Task {n}: Part {n}\n- [ ] {brief}\n" for n in numbers)),
        "Task Master": ("tasks.json", json.dumps({"tasks": master})),
        "Ralph": ("prd.json", json.dumps({"project": "Parts", "userStories": ralph})),
    }
    with new_world() as world:
        plans = {"TOML": world.project().plan(*independent(len(numbers)).tasks())}
        for label, (name, text) in files.items():
            plans[label] = world.root / name
            plans[label].write_text(text)
        for label, plan in plans.items():
            yield f"`run --dry-run` of {label}", time_command(world, "run", "--plan", plan, "--dry-run")


INPUTS = {after_a_run: "10 tasks; 100", driven: "10 tasks; 100", imported: "100 tasks; 1,000"}


def doors():
    for measure, sizes in INPUTS.items():
        small, large = dict(measure(1)), dict(measure(10))
        for label, seconds in small.items():
            value = f"{seconds:.2f} s; {large[label]:.2f} s"
            row(f"{label}: {sizes}", value, "at most 10x", large[label] <= 10 * seconds)
