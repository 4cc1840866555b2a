"""Drive Bernstein with a scripted agent, under an empty HOME, in a private network and PID namespace."""

import json
import subprocess
from dataclasses import dataclass

from measuring import LANES, SCRATCH

from support.repos import make_repo

VERSION = "3.23.0"
PREFIX = SCRATCH / f"bernstein-{VERSION}"
BRANCH = "work"

AGENT = r"""#!/bin/sh
# The prompt comes last. It lists up to two tasks, each twice.
for prompt; do :; done
tasks=$(printf '%s\n' "$prompt" | sed -n 's/^### Task [0-9]*: Add \(.*\) (id=\(.*\))$/\1:\2/p' | sort -u)
for task in $tasks; do
    name=${task%:*}
    [ ! -f "$ROOT/scripts/coder.$name" ] || sh "$ROOT/scripts/coder.$name"
    echo "$name" >> "$ROOT/shared/turns"
    echo "$name" > "$name.txt" && git add "$name.txt" && git commit -qm "Add $name"
done
# Only now, since it is ended as soon as one of them is reported.
for task in $tasks; do
    curl -s -H "Authorization: Bearer $BERNSTEIN_AUTH_TOKEN" -H "Content-Type: application/json" \
        -d '{"result_summary": "Done."}' "http://127.0.0.1:8052/tasks/${task#*:}/complete" &
done
wait
"""


@dataclass(frozen=True)
class Tuning:
    """No setting lifts its limit of two spawns in 10 s, past which it rests for 30 s. Slow ticks dodge it."""

    tick_seconds: int
    agents: int = LANES


def install():
    if not (PREFIX / "bin/bernstein").exists():
        python = ("micromamba", "create", "-qy", "-p", PREFIX, "-c", "conda-forge", "python=3.12", "pip")
        for argv in (python, (PREFIX / "bin/pip", "install", "-q", f"bernstein=={VERSION}")):
            subprocess.run(argv, check=True, capture_output=True)


def prepare(world, graph, files, tuning):
    """JSON is YAML too."""
    settings = {
        "goal": "Try it out",
        "cli": "generic",
        "model": "fake",
        "max_agents": tuning.agents,
        "internal_llm_provider": "none",
        "evolution_enabled": False,
        "auto_decompose": False,
        "quality_gates": {"enabled": True, "lint": False, "tests": True, "test_command": "true"},
        "tuning": {
            "orchestrator": {
                "tick_interval_s": tuning.tick_seconds,
                "normal_tick_phase": 1,
                "spawn_backoff_base_s": 1,
            },
        },
    }
    stages = [{"name": t["id"], "depends_on": t["needs"], "steps": [_step(t)]} for t in graph.tasks()]
    plan = {"name": "plan", "cli": "generic", "max_agents": tuning.agents, "stages": stages}
    ours = {".gitignore": ".sdd/\n", "bernstein.yaml": json.dumps(settings), "plan.yaml": json.dumps(plan)}
    make_repo(world.repo, files | ours | {".sdd/runtime/run_config.json": '{"merge_strategy": "direct"}'})
    world.git("switch", "-qc", BRANCH)
    world.git("config", "user.name", "Owner")
    world.git("config", "user.email", "owner@example.invalid")
    for name in ("generic", "generic-cli"):
        (world.root / "bin" / name).write_text(AGENT.replace("$ROOT", str(world.root)))
        (world.root / "bin" / name).chmod(0o755)
    graph.script(world)


def start(world):
    """Killing what this returns ends it all. With `--wait`, it may shut down before its last merge."""
    env = {
        "HOME": str(world.home),
        "LANG": "C.UTF-8",
        "PATH": f"{world.root}/bin:{PREFIX}/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        "DO_NOT_TRACK": "1",
        "BERNSTEIN_TELEMETRY": "0",
        "BERNSTEIN_QUIESCENCE_SETTLE_S": "0",
    }
    apart = ("unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child")
    run = "bernstein run plan.yaml --cli generic --model fake --auto-approve"
    stay = "until [ -e .sdd/runtime/spawner-deliberate-stop ]; do sleep 1; done; sleep 5"
    with (world.root / "bernstein.log").open("a") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        argv = (*apart, "sh", "-c", f"ip link set lo up && {run} && {stay}")
        world.started.append(subprocess.Popen(argv, cwd=world.repo, env=env, **streams))
    return world.started[-1]


def _step(task):
    return {
        "title": task["title"],
        "description": task["brief"],
        "role": "backend",
        "scope": "small",
        "complexity": "low",
        "files": task["files"],
    }
