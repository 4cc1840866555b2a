"""Seeded damage to a text or a JSON value, for fuzzing."""

SCRAPS = (
    "",
    "\n",
    "\t",
    "\x0c",
    "\u2028",
    "- [ ]",
    "- [x] T004",
    "#",
    "```",
    ">",
    "[P]",
    "(depends on T1",
    "---\n",
)
VALUES = (
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    " ",
    "\0",
    "\ud800",
    "2.1",
    "done",
    [],
    [[]],
    [None],
    {},
    {"tasks": 1},
)


def spoilt_text(chance, text, scraps=SCRAPS):
    for _ in range(chance.randint(1, 6)):
        at, source = chance.randrange(len(text) + 1), chance.randrange(len(text) + 1)
        scrap = chance.choice((*scraps, text[source : source + 40]))
        text = text[:at] + scrap + text[at + chance.choice((0, 1, 30)) :]
    return text


def spoilt_value(chance, value):
    if chance.random() < 0.03:
        return chance.choice(VALUES)
    if isinstance(value, dict):
        return {key: spoilt_value(chance, each) for key, each in value.items() if chance.random() > 0.02}
    return [spoilt_value(chance, each) for each in value] if isinstance(value, list) else value
