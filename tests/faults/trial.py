"""One seed: a scenario, up to three mishaps, and an owner who does no more than each refusal says."""

import fcntl
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from faults import scenarios
from faults.forked import SKEW, TAKEN, Forked, dials
from support import night
from support.world import World, costs, eventually

MOST_STOPS = 30
REMEDY = re.compile(r"`((?:git branch -m|mv) [^`]+)`")


class Machine(World):
    """The repository and the state are on a small disk of their own."""

    def __init__(self, root, sandbox):
        super().__init__(root)
        self.disk, self.remote, self.sandbox = root / "disk", root / "remote.git", sandbox
        self.repo, self.state = self.disk / "repo", self.disk / "state"
        self.env["TOWPATH_HOME"] = str(self.state)
        agent = self.scripts / "agent"
        agent.write_text(costs(scenarios.PRICE) + agent.read_text())

    def configure(self, **tables):
        return super().configure(sandbox={"mode": self.sandbox}, **tables)

    def towpath(self, *args):
        return Forked(self, args).communicate()


@contextmanager
def machine(root, sandbox="off"):
    world = Machine(root, sandbox)
    world.disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "small", world.disk], check=True)
    dials[SKEW] = 0
    try:
        yield world
    except BaseException:
        subprocess.run(["cp", "-a", world.disk, root / "disk-as-it-was"], check=False)
        raise
    finally:
        night.send(night.jobs(world), signal.SIGKILL)
        subprocess.run(["umount", "--lazy", world.disk], check=True)
    shutil.rmtree(root)


class Host:
    """It resumes the run itself, so that mishaps reach the driver, which `next` would start apart."""

    def __init__(self, world):
        self.world = world

    def follow(self, arguments, done):
        if arguments[0] not in ("next", "submit"):
            return "next", "--timeout", 0
        if arguments[0] == "submit" or done.status:
            return ("resume",)
        if not (turn := done.json["turn"]):
            return ("next", "--again", *done.json["out"]) if done.json["out"] else ("resume",)
        result = self.world.root / "result"
        result.write_text("## No findings" if turn["read_only"] else "{}")
        with suppress(OSError):  # Its workspace is gone, or the disk is full.
            Path(turn["workspace"], "a.txt").write_text("a\n")
        return "submit", turn["id"], "--result", result


class Trial:
    def __init__(self, world, name, chance=None):
        self.world, self.chance = world, chance
        self.command = scenarios.furnish(world, name)
        self.harm, self.excuses, self.owners, self.story = set(), set(), [], []
        self.until_it_stops = ExitStack()
        self.steps, self.stops = 0, []

    def play(self, mishaps=()):
        """`mishaps` are pairs of a step, counted over all the drivers, and what happens there."""
        due, arguments, host = dict(mishaps), self.command, Host(self.world)
        for _ in range(MOST_STOPS):
            struck = len(due)
            done = self._drive(arguments, due)
            self.stops.append(done)
            cause = _cause(done)
            self.story.append(f"[{cause}]")
            assert done.status != -signal.SIGALRM, "it hung"
            if cause == "no_run" and arguments != self.command:
                assert not self.world.turns, "the run is lost"
                arguments = self.command
            elif remedy := REMEDY.search(
                done.json.get("error", {}).get("fix", "") if done.status > 0 else ""
            ):
                assert cause in self.excuses, done
                subprocess.run(shlex.split(remedy[1]), cwd=self.world.repo, env=self.world.env, check=True)
                arguments = ("resume",)
            elif cause == "loop_deadline" and cause in self.excuses:
                arguments = done.json["error"]["fix"].split()[1:]
            elif cause == "host_turn" or arguments[0] in ("next", "submit"):
                arguments = host.follow(arguments, done)
            elif struck == len(due) and done.status >= 0:
                return done
            else:
                arguments = ("resume",)
        raise AssertionError("it never came to rest")

    def _drive(self, arguments, due):
        pauses = [max(step - self.steps, 3 * number) for number, step in enumerate(sorted(due), 1)]
        self.driver = Forked(self.world, arguments, pauses)
        with self.until_it_stops:
            while due and self.driver.paused():
                mishap = due.pop(min(due))
                self.story.append(f"{mishap.__name__}@{self.steps + dials[TAKEN]}")
                mishap(self)
                self.driver.send(signal.SIGCONT)
            done = self.driver.communicate()
        if done.status < 0:  # A child that was forked and has not started its program still holds the lock.
            eventually(lambda: all(map(_is_free, self.world.state.glob("*/runs/*/lock"))))
        self.steps += dials[TAKEN]
        return done


def _is_free(lock):
    with lock.open() as file, suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return True
    return False


def _cause(done):
    if done.status < 0:
        return "killed"
    assert "Traceback" not in done.err, done
    return done.json.get("error", {}).get("code") or done.json.get("state", "submitted")
