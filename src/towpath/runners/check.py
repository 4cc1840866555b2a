"""One command on one commit, in a workspace that no agent has written."""

import asyncio
import re
from pathlib import Path

from towpath.evidence.results import REPORTING_ENV, read_results
from towpath.guards.redaction import redact_bytes, scrubbed
from towpath.journal import Blobs
from towpath.model import encode
from towpath.model.config import shell_text
from towpath.model.jobs import CheckJob, CheckOutput
from towpath.process import Exit
from towpath.runners.site import Site, argv_of
from towpath.workspaces.disk import remove

JUNIT_FILES = (
    "junit*.xml",
    "reports/*.xml",
    "test-results/**/*.xml",
    "build/test-results/**/*.xml",
    "target/surefire-reports/*.xml",
)


async def run_check(job: CheckJob, site: Site, blobs: Blobs) -> CheckOutput:
    process = site.process("check")
    if process.started and (await process.wait()).ended in ("lost", "stopped"):
        remove(process.directory)
    if not process.started:
        if failed := await site.prepare(job.commit, "check", job.install, job.seconds):
            output = blobs.keep(scrubbed(site.process("install").stdout, site.config.guards))
            how = _unfinished(failed, job) or "failed"
            return CheckOutput(failed.status, failed.seconds, output, incomplete=f"install {how}")
        site.sandbox.furnish(site.cell())
        variables = {"CI": "true", "TOWPATH_JUNIT": str(_junit_path(site))}
        site.start(process, argv_of(job.command), site.cell(), job.seconds, variables, appended=REPORTING_ENV)
    ended = await site.wait(process)
    output = blobs.keep(scrubbed(process.stdout, site.config.guards))
    if why := _unfinished(ended, job):
        return CheckOutput(ended.status, ended.seconds, output, incomplete=why)
    if job.keep_files:
        return CheckOutput(
            ended.status, ended.seconds, output, tree=await asyncio.to_thread(site.workspace.snapshot)
        )
    results = read_results(blobs.text(output), _junit_reports(job, site), str(site.workspace.path))
    return CheckOutput(ended.status, ended.seconds, output, blobs.put(encode(results)) if results else None)


def _unfinished(ended: Exit, job: CheckJob) -> str | None:
    match ended.ended:
        case "exited":
            return "could not start a program" if ended.status in (126, 127) else None
        case "timeout":
            return f"timed out after {job.seconds:g} s"
        case "flooded":
            return "printed without end"
        case _:
            return "was stopped"


def _junit_path(site: Site) -> Path:
    return site.cell().temp / "junit.xml"


def _junit_reports(job: CheckJob, site: Site) -> list[bytes]:
    """Those that the command wrote. One that came with the commit proves nothing."""
    root = site.workspace.path
    named = (root / name for name in re.findall(r"[\w./-]+\.xml\b", shell_text(job.command)))
    usual = (path for pattern in JUNIT_FILES for path in root.glob(pattern))
    found = {path.resolve() for path in (*named, *usual, _junit_path(site)) if path.is_file()}
    return [
        redact_bytes(path.read_bytes(), site.config.guards)
        for path in sorted(found)
        if path == _junit_path(site)
        or (
            path.is_relative_to(root)
            and site.workspace.repo.read(job.commit, str(path.relative_to(root))) is None
        )
    ]
