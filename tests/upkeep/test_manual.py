"""What messages and pages name has to exist, and the pages' examples have to load."""

import ast
import re
import tomllib
from itertools import pairwise
from pathlib import Path

import click
import pytest
import tomlkit
from markdown_it import MarkdownIt

from towpath.cli import towpath
from towpath.phases.ratchet.cases import read_cases
from towpath.project.config import load_config
from towpath.project.plans import load_plan

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "src/towpath"
MODULES = {path: ast.parse(path.read_text()) for path in SOURCE.rglob("*.py")}
NODES = [node for module in MODULES.values() for node in ast.walk(module)]
ROWS = re.findall(r"^\| `(\w+)` \| ([\d, ]+) \| .+ \| .+ \|$", (ROOT / "docs/errors.md").read_text(), re.M)
PAGES = {
    path: MarkdownIt().enable("table").parse(path.read_text())
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
EXAMPLES = [
    pytest.param(token.content, id=f"{path.name}:{token.map[0] + 1}")
    for path, tokens in PAGES.items()
    for token in tokens
    if token.info == "toml" and not token.content.startswith("# pyproject.toml")
]
AGENTS = {"main": {"kind": "claude"}, "second": {"kind": "codex"}}
"""Those of the configuration page, which any other example may name."""

SET_BY_MAIN = {"interrupted": 130, "internal_error": 1, "host_turn": 4, "bad_call": 2}
MENTION = re.compile(r"(?<![\w./-])(?<!inject )(?<!install )towpath +([a-z-][^\n`#&;|<]*)")


def error_classes():
    """The exit status of each, by name."""
    statuses = {"Failed": 1, "BadInput": 2, "Refused": 3}
    classes = [node for node in NODES if isinstance(node, ast.ClassDef)]
    statuses |= {
        node.name: int(own[1])
        for node in classes
        if (own := re.search(r"exit_status = (\d)", ast.unparse(node)))
    }
    bases = {(node.name, ast.unparse(base)) for node in classes for base in node.bases}
    while new := {name: statuses[base] for name, base in bases if base in statuses and name not in statuses}:
        statuses |= new
    return statuses | {"TowpathError": None, "Problem": None, "refusal": 3}


def raised():
    """Each code with its exit status."""
    statuses = error_classes()
    for module in MODULES.values():
        for call in (node for node in ast.walk(module) if isinstance(node, ast.Call) and node.args):
            if (name := ast.unparse(call.func).rpartition(".")[2]) in statuses:
                for code in values_of(call.args[0], module):
                    yield code, SET_BY_MAIN.get(code, statuses[name])


def values_of(code, module):
    """A literal, or each that the module assigns to that variable."""
    if isinstance(code, ast.Name):
        return re.findall(rf"(?m)^ *\(?{code.id}(?:, \w+)*\)? = \(?'(\w+)'", ast.unparse(module))
    return [code.value] if isinstance(code, ast.Constant) else []


def texts():
    """Every string in the source, with a placeholder for what is filled in, and every prompt and page."""
    for path, module in MODULES.items():
        for node in ast.walk(module):
            if isinstance(node, ast.JoinedStr):
                yield (
                    path,
                    "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values),
                )
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield path, node.value
    templates = (path for path in SOURCE.rglob("*") if path.is_file() and ".py" not in path.suffix)
    for path in (*templates, *ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        yield path, path.read_text()


def unknown_in(text):
    for mention in MENTION.findall(text):
        command, words = towpath, mention.split()
        context = click.Context(command, **towpath.context_settings)
        if not words[0].startswith("-"):
            command = towpath.get_command(context, re.match(r"[\w-]+", words[0])[0])
        if command is None:
            yield f"towpath {words[0]}"
            continue
        for word in words[1:]:
            if isinstance(command, click.Group) and word in command.list_commands(context):
                command = command.get_command(context, word)
        flags = {
            flag for option in command.get_params(context) for flag in option.opts + option.secondary_opts
        }
        named = re.findall(r"(?<![\w-])--?[a-z][\w-]*", re.sub(r'".*?"', "", mention))
        yield from (f"towpath {words[0]} {flag}" for flag in named if flag not in flags)


def links(page):
    """Each relative link or image, as a path and an anchor."""
    for span in (span for token in PAGES[page] for span in token.children or ()):
        if (link := span.attrGet("href") or span.attrGet("src")) and "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = (text for mark, text in pairwise(PAGES.get(page, ())) if mark.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.content.lower()).replace(" ", "-") for heading in headings}


def test_every_link_resolves():
    assert [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ] == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {target for target, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_example_loads(example, tmp_path):
    written, path = tomllib.loads(example), tmp_path / "towpath.toml"
    if "case" in written:
        path.write_text(example)
        assert read_cases(path, written["role"])
    elif "task" in written or "goal" in written:
        path.write_text(tomlkit.dumps({"task": [{"id": "a", "title": "A", "brief": "Do a."}]} | written))
        assert load_plan(path).tasks
    else:
        path.write_text(tomlkit.dumps({"agents": AGENTS} | written))
        assert load_config(tmp_path).agents


def test_every_code_has_one_entry_with_its_exit_status_and_no_entry_is_stale():
    assert {(code, int(each)) for code, statuses in ROWS for each in statuses.split(",")} == set(raised())
    assert len(dict(ROWS)) == len(ROWS)


def test_every_command_and_flag_that_is_named_exists():
    assert {(path.name, unknown) for path, text in texts() for unknown in unknown_in(text)} == set()


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        ("Then `towpath restart X`.", ["towpath restart"]),
        ("towpath gc --days 1 && towpath resume X --days 1", ["towpath resume --days"]),
        ('`towpath run "Add --force" --on X`, or `git log --all`', []),
    ],
)
def test_what_does_not_exist_is_noticed(text, unknown):
    assert list(unknown_in(text)) == unknown
