import pytest
import tomlkit

from main_job.conftest import install  # noqa: F401

JUDGE = """
side=current; grep -q CANDIDATE "$PROMPT" && side=candidate
name=$(sed -n 's/^plea //p' "$PROMPT")
n=1; until mkdir "$SHARED/$name.$side.$n" 2>/dev/null; do n=$((n + 1)); done
set -- $(cat "$SCRIPTS/$name.$side"); while [ $n -gt 1 ] && [ $# -gt 1 ]; do shift; n=$((n - 1)); done
[ "$1" = wait ] && { until [ -e "$SHARED/go" ]; do sleep 0.02; done; set -- excuse; }
[ "$1" = crash ] && exit 1
echo "{\\"verdict\\": \\"$1\\", \\"reason\\": \\"\\"}" > "$TOWPATH_RESULT"
"""


@pytest.fixture
def trial(world):
    """Gives the arguments of an eval. Each case expects `excuse`, and says what each side will answer."""

    def arrange(*first_lines, **answers):
        world.script("stop_judge", *first_lines, JUDGE)
        cases = []
        for name, (current, candidate) in answers.items():
            world.script(f"{name}.current", current)
            world.script(f"{name}.candidate", candidate)
            given = {"goal": "Go", "words": f"plea {name}", "work_left": "All"}
            cases.append({"id": name, "expect": "Excuse", "given": given})
        (world.root / "cases.toml").write_text(tomlkit.dumps({"role": "stop_judge", "case": cases}))
        (world.root / "new.md").write_text('CANDIDATE\n{% include "stop_judge.md" %}')
        return "eval", "stop_judge", "--against", "../new.md", "--cases", "../cases.toml", "--json"

    return arrange
