"""Play seeds, and print a line for each. From `tests/`: python -m faults FIRST LAST [--log FILE]

With a log it skips the seeds that are in it. The folder of a seed that fails is kept, and named.
"""

import argparse
import os
import random
import sys
import tempfile
from functools import cache
from pathlib import Path

from faults import oracle
from faults.forked import preload
from faults.mishaps import ODDS
from faults.scenarios import SCENARIOS
from faults.trial import Trial, machine

ITS_OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")
MISHAPS = {each.__name__: each for each in ODDS}


@cache
def usual(name):
    with machine(Path(tempfile.mkdtemp(prefix="faults-"))) as world:
        trial = Trial(world, name)
        return oracle.outcome(trial, name, trial.play())


def play(seed, only, mishap):
    chance = random.Random(seed)
    (name,) = chance.choices(list(SCENARIOS), [each.weight for each in SCENARIOS.values()])
    name, story = only or name, []
    root = Path(tempfile.mkdtemp(prefix=f"faults-{seed}-"))
    try:
        measure = usual(name)
        mishaps = chance.choices(list(ODDS), list(ODDS.values()), k=chance.choice([1, 2, 2, 3]))
        mishaps[0] = MISHAPS.get(mishap, mishaps[0])
        due = [(1 + int(chance.random() * measure.steps), each) for each in mishaps]
        with machine(root, "auto" if seed % 10 == 0 else "off") as world:
            trial = Trial(world, name, chance)
            story = trial.story
            return f"{seed} {oracle.judge(trial, name, trial.play(due), measure)} {name} {' '.join(story)}"
    except Exception as error:
        return f"{seed} FAILED {name} {' '.join(story)} in {root}: {error!r:.1500}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--log", type=Path, default=os.devnull)
    parser.add_argument(
        "--only", choices=SCENARIOS, nargs="+", default=[None], help="scenarios, taken in turn"
    )
    parser.add_argument(
        "--mishap", choices=MISHAPS, nargs="+", default=[None], help="each seed gets the next"
    )
    given = parser.parse_args()
    if not os.environ.get("FAULTS_UNSHARED"):
        os.execvpe("unshare", [*ITS_OWN_MOUNTS, *sys.orig_argv], os.environ | {"FAULTS_UNSHARED": "1"})
    preload()
    given.log.open("a").close()
    played, failed = {line.partition(" ")[0] for line in given.log.read_text().splitlines()}, False
    for seed in range(given.first, given.last + 1):
        if str(seed) not in played:
            only, mishap = (names[seed % len(names)] for names in (given.only, given.mishap))
            print(line := play(seed, only, mishap))
            with given.log.open("a") as log:
                print(line, file=log)
            failed |= " FAILED " in line
    sys.exit(failed)


main()
