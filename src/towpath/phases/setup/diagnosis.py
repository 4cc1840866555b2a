"""Tell a base that cannot be checked here from one that is merely red, and name what is missing."""

import re
from pathlib import PurePosixPath

from towpath.engine.run import Run
from towpath.evidence.errors import first_error, missing_program
from towpath.model.config import shell_text
from towpath.model.errors import Refused
from towpath.phases.judge.verdict import Verdict
from towpath.phases.setup.paths import off_path
from towpath.project.detect import setup_files
from towpath.project.globs import covers

ABSENT = re.compile(
    r"(?i)no such file|ENOENT|not found|(cannot|can't|could not|unable to) (open|find|read)|missing"
)
DEPENDENCY_FOLDERS = ("node_modules", ".venv", "venv", "vendor")
NOT_LOADED = re.compile(
    r"No module named|Cannot find (module|package)|ERR_MODULE_NOT_FOUND|not found|No such file"
)


def refusal_for(run: Run, verdict: Verdict) -> Refused | None:
    if verdict.passed:
        return None
    receipt = verdict.receipt
    output = run.blobs.text(receipt.output)
    stage = "install" if (receipt.incomplete or "").startswith("install") else verdict.name
    cause = first_error(output) or "it printed nothing"
    cause += f"\nThe whole output is in {run.blobs.path(receipt.output)}"
    then = f"then `towpath resume {run.id}`."
    ignored = [path for path in run.repo.ignored_files() if not covers(run.config.workspace.copy or (), path)]

    folder = next((path for path in ignored if PurePosixPath(path).name in DEPENDENCY_FOLDERS), None)
    if folder and "install" not in run.config.commands and NOT_LOADED.search(output):
        message = f"{stage} fails in a clean workspace, which lacks your ignored {folder}: {cause}"
        fix = f'Set `install = "COMMAND"` under [commands] in towpath.toml, {then}'
        return Refused("file_missing", message, fix=fix)
    if needed := _needed_files(run, ignored, output):
        message = f"{stage} fails in a clean workspace, which lacks your ignored {', '.join(needed)}: {cause}"
        listed = ", ".join(f'"{path}"' for path in (*(run.config.workspace.copy or ()), *needed))
        fix = f"Set `copy = [{listed}]` under [workspace] in towpath.toml (or `copy = []` for none), {then}"
        return Refused("file_missing", message, fix=fix)
    if not verdict.ran and (program := missing_program(output, receipt.status)):
        fix = f"Install {program}, or mend `{stage}` under [commands] in towpath.toml, {then}"
        message = f"{stage} needs {program}, which was not found: {cause}"
        return off_path([program]) or Refused("program_missing", message, fix=fix)
    if receipt.incomplete:
        what = receipt.incomplete if stage == "install" else f"{stage} {receipt.incomplete}"
        fix = f"Mend `{stage}` under [commands] in towpath.toml, or what it needs, {then}"
        return Refused("base_unusable", f"Before any change, {what}: {cause}", fix=fix)
    return None


def uses(run: Run, text: str) -> bool:
    """Whether the commands or the code mention it."""
    if any(text in shell_text(command) for command in run.config.commands.values()):
        return True
    found = run.repo.git.run("grep", "-lzF", "-e", text, run.state.started.base, ok=(0, 1)).stdout.split(
        b"\0"
    )
    return any(path and not path.endswith((b"ignore", b".md", b".rst", b".example")) for path in found)


def _needed_files(run: Run, ignored: list[str], output: str) -> list[str]:
    if run.config.workspace.copy == ():
        return []
    complaints = "\n".join(line for line in output.splitlines() if ABSENT.search(line))
    files = [path for path in ignored if not path.endswith("/") or path.rstrip("/") not in DEPENDENCY_FOLDERS]
    named = [path for path in files if re.search(rf"(?<![\w.-]){re.escape(path)}", complaints)]
    return named or [path for path in setup_files(ignored) if _is_wanted(run, path, output)]


def _is_wanted(run: Run, path: str, output: str) -> bool:
    file = run.repo.root / path
    text = file.read_text(errors="replace") if file.is_file() else ""
    variables = re.findall(r"(?m)^(?:export )?(\w{3,})=", text)
    return any(name in output for name in variables) or uses(run, file.name) or uses(run, "dotenv")
