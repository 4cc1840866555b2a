"""A small sample project, and scripted agents that work on it."""

import sys
import tomllib
from pathlib import Path

from towpath.git import Identity, Repository
from towpath.model.config import Agent, Config
from towpath.project.config import FILE_NAME
from towpath.project.render import render_config

HERE = Path(__file__).parent
GOAL = "Export the expenses as CSV, with a total"


def lay_out(folder: Path) -> Repository:
    """Make the sample into a repository with one commit."""
    config = Config(
        commands={"test": (sys.executable, "-m", "unittest", "-v")},
        agents={"scripted": Agent("command", (sys.executable, "-I", str(HERE / "agent.py")))},
    )
    files = tomllib.loads((HERE / "script.toml").read_text(encoding="utf-8"))["project"]
    repo = Repository.create(folder)
    for name, text in (files | {FILE_NAME: render_config(config)}).items():
        (folder / name).write_text(text, encoding="utf-8")
    repo.git("add", "--force", ".")
    author = Identity("Towpath demo", "demo@towpath.invalid")
    repo.git("update-ref", "HEAD", repo.commit(repo.git.line("write-tree"), [], "Track expenses", author))
    return repo
