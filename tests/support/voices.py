"""Scripted voices for a plan review."""

import json

ROLES = ("plan_reviewer", "second_voice")
VOICE = """
lens=$(sed -n 's/^# Your lens: \\([a-z]*\\).*/\\1/p' "$PROMPT" | tail -n 1)
name="$TOWPATH_ROLE.$lens.$TOWPATH_ATTEMPT"
echo "$name" >> "$SHARED/voices"
cp "$PROMPT" "$SHARED/$name.prompt"
echo '{"findings": []}' > "$TOWPATH_RESULT"
echo '{"usd": USD}' > "$TOWPATH_USAGE"
[ ! -f "$SCRIPTS/$name.says" ] || . "$SCRIPTS/$name.says"
"""


def finding(title, place, **fields):
    usual = {"severity": "high", "action": "add", "target": title, "resolution": f"Mend this: {title}."}
    return {"title": title, "place": place, **usual, **fields}


class Voices:
    """Both find nothing, except where they are given words. A lens goes by its first word."""

    def __init__(self, world, usd=0):
        self.world, self._seen = world, 0
        for role in ROLES:
            world.script(role, VOICE.replace("USD", str(usd)))

    def do(self, voice, lens, version, *lines):
        self.world.script(f"{ROLES[voice - 1]}.{lens}.{version}.says", *lines)

    def say(self, lens, version, first=(), second=()):
        for voice, findings in enumerate((first, second), 1):
            said = json.dumps({"findings": list(findings)})
            self.do(voice, lens, version, "cat > \"$TOWPATH_RESULT\" <<'SAID'", said, "SAID")

    def prompt(self, voice, lens, version):
        return (self.world.shared / f"{ROLES[voice - 1]}.{lens}.{version}.prompt").read_text()

    def new_turns(self):
        """ROLE.LENS.VERSION of each turn since the last call, sorted."""
        path = self.world.shared / "voices"
        turns = path.read_text().split() if path.exists() else []
        new, self._seen = turns[self._seen :], len(turns)
        return sorted(new)


def both(version, *lenses):
    return sorted(f"{role}.{lens}.{version}" for role in ROLES for lens in lenses)


def outcomes(done):
    return {each["id"]: each["outcome"] for each in done.json["plan_review"]["findings"]}


def decision_on(done, item):
    name = next(each["decision"] for each in done.json["plan_review"]["findings"] if each["id"] == item)
    return next(each for each in done.json["decisions"] if each["id"] == name)
