"""Follow commands through package scripts, Makefile recipes and shell scripts to the files that they run."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import pairwise

from towpath.model.config import Command, shell_text

Read = Callable[[str], bytes | None]

TOKEN = re.compile(r"""(?:'[^']*'|"[^"]*"|\\.|[^\s;&|()`'"\\])+|[;&|()`\n]""", re.DOTALL)
LEAD_IN = re.compile(
    r"\w+=.*|-.*|\d+\w?|[!{]|if|then|else|do|exec|env|time|timeout|npx|cross-env|c8|nyc", re.DOTALL
)
INTERPRETER = re.compile(r"(ba|da|z)?sh|\.|source|python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl")
LOADS_A_FILE = ("-c", "-r", "--config", "--require", "--import", "--loader", "--test-reporter", "--rcfile")
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all")
RULE = re.compile(r"^([^\s:=#][^:=\n]*)::?(?!=)([^;\n]*);?(.*(?:\n(?:\t.*|#.*|))*)", re.MULTILINE)
VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?]*= *(.*)", re.MULTILINE)


def named_by(commands: Mapping[str, Command] | Iterable[Command], read: Read) -> set[str]:
    """The files that the commands run or take settings from; not those that they only lint or compile."""
    follower = _Follower(read)
    for command in commands.values() if isinstance(commands, Mapping) else commands:
        follower.follow(shell_text(command), ".")
    while follower.pending:
        follower.shell(*follower.pending.pop())
    return follower.files


class _Follower:
    def __init__(self, read: Read) -> None:
        self.read = read
        self.files: set[str] = set()
        self.pending: list[tuple[str, str]] = []
        self.seen: set[tuple[str, str]] = set()

    def follow(self, script: str, folder: str) -> None:
        if (script, folder) not in self.seen and folder.count("/") < 10:
            self.seen.add((script, folder))
            self.pending.append((script, folder))

    def shell(self, script: str, start: str) -> None:
        folder = start
        for words in _simple_commands(script):
            program, arguments = posixpath.basename(words[0]), words[1:]
            if program == "cd" and arguments and "$" not in arguments[0]:
                folder = _join(folder, arguments[0])
            elif program == ")":
                folder = start
            elif "/" in words[0]:
                self.take(words[0], folder)
            if program in ("make", "gmake"):
                self.make(arguments, folder)
            elif program in PACKAGE_MANAGERS:
                self.package_scripts(arguments, folder)
            elif program in ("uv", "poetry", "pdm", "go") and arguments[:1] == ["run"]:
                self.follow(shell_text(tuple(arguments[1:])), folder)
            if INTERPRETER.fullmatch(program):
                self.interpreter(program, arguments, folder)
            for flag, value in pairwise(part for word in arguments for part in word.split("=", 1)):
                if flag in LOADS_A_FILE and (
                    flag.startswith("--") or program in ("node", "pytest", "jest", "mocha")
                ):
                    self.take(value, folder)

    def interpreter(self, program: str, arguments: list[str], folder: str) -> None:
        for flag, word in pairwise(["", *arguments]):
            if word.startswith("-") or flag in ("-W", "-X", "-o", *LOADS_A_FILE[1:]):
                continue
            if program.endswith("sh") and re.fullmatch(r"-\w*c", flag):
                self.follow(word, folder)
            elif flag == "-m":
                for ending in (".py", "/__main__.py"):
                    self.take(word.replace(".", "/") + ending, folder)
            else:
                self.take(word, folder, is_shell=program.endswith(("sh", ".", "source")))
            return

    def take(self, word: str, folder: str, is_shell: bool = False) -> None:
        path = _join(folder, word)
        if (text := self.text(path)) is not None:
            self.files.add(path)
            if is_shell or path.endswith(".sh") or re.match(r"#!.*sh\b", text):
                here = r'"?\$\(dirname "?\$\{?(0|BASH_SOURCE)[^)]*\)"?'
                from_folder = posixpath.relpath(posixpath.dirname(f"/{path}"), f"/{folder}")
                self.follow(re.sub(here, lambda found: _requoted(found[0], from_folder), text), folder)

    def text(self, path: str) -> str | None:
        is_inside = not path.startswith(("/", "../")) and path not in (".", "..") and path.isprintable()
        content = self.read(path) if is_inside else None
        return None if content is None else content.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def package_scripts(self, arguments: list[str], folder: str) -> None:
        try:
            scripts = dict(json.loads(self.text(_join(folder, "package.json")) or "{}")["scripts"])
        except (ValueError, KeyError, TypeError):
            return
        wanted = [{"t": "test", "ci": "install"}.get(word, word) for word in arguments]
        for name, script in scripts.items():
            if any(fnmatchcase(name, hook + word) for word in wanted for hook in ("", "pre", "post")):
                self.follow(str(script), folder)

    def make(self, arguments: list[str], folder: str) -> None:
        options = dict(pairwise(arguments))
        folder = _join(folder, options.get("-C", "."))
        if "-f" in options:
            self.take(options["-f"], folder)
        names = [options["-f"]] if "-f" in options else ["GNUmakefile", "makefile", "Makefile"]
        makefile = next(filter(None, (self.text(_join(folder, name)) for name in names)), "")
        rules = RULE.findall(_expanded(makefile.replace("\\\n", " ")))
        goals = {word for flag, word in pairwise(["", *arguments]) if flag not in ("-C", "-f", "-j")}
        goals = {goal for goal in goals if not goal.startswith("-") and "=" not in goal}
        goals = goals or set([targets.split()[0] for targets, _, _ in rules if targets[0] != "."][:1])
        while due := [rule for rule in rules if goals.intersection(rule[0].split())]:
            for rule in due:
                rules.remove(rule)
                goals.update(rule[1].split())
                for line in rule[2].splitlines():
                    self.follow(line.lstrip("\t @+-"), folder)


def _requoted(original: str, text: str) -> str:
    return text + '"' * (original.count('"') % 2)


def _expanded(makefile: str) -> str:
    values = {"MAKE": "make", "CURDIR": ".", "SHELL": "sh"} | dict(VARIABLE.findall(makefile))
    for _ in range(2):
        makefile = re.sub(r"\$[({](\w+)[)}]", lambda name: values.get(name[1], "")[:500], makefile)
    return makefile


def _join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def _simple_commands(script: str) -> Iterator[list[str]]:
    """Each command's words from its program on, and `)` where a subshell ends."""
    words: list[str] = []
    script = re.sub(r"(?m)^[ \t]*#.*|\\\n", " ", script)
    for token in TOKEN.findall(script + "\n"):
        if token in ";&|()`\n":
            yield from filter(None, [words, [")"] * (token == ")")])
            words = []
        elif words or not LEAD_IN.fullmatch(token):
            words.append(re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", r"\1\2\3", token))
