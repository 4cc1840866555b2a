"""Measure the scan on a history made of published releases, and the hook on a one-commit push.

Usage: python benchmarks/scan.py FOLDER [DETECT_SECRETS]

FOLDER keeps the history between runs; npm and pip fetch the releases. DETECT_SECRETS is that program's path.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.repos import ISOLATED, commit, git, make_repo

RELEASES = {
    ("npm", "typescript"): "5.0.4 5.2.2 5.4.5",
    ("npm", "aws-sdk"): "2.1500.0 2.1600.0",
    ("npm", "npm"): "9.8.1 10.2.4 10.8.2",
    ("npm", "@octokit/openapi-types"): "20.0.0 22.2.0",
    ("pip", "django"): "4.0 4.1 4.2 5.0 5.1",
    ("pip", "sqlalchemy"): "2.0.20 2.0.30",
}
TOWPATH = (sys.executable, "-Pm", "towpath")
SAMPLE = 300
ENV = os.environ | ISOLATED


def unpack(client, name, version, into):
    """Nothing in a release is run: npm only packs, and pip takes wheels."""
    with tempfile.TemporaryDirectory() as folder:
        pip = (sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:")
        argv = ("npm", "pack", f"{name}@{version}") if client == "npm" else (*pip, f"{name}=={version}")
        subprocess.run(argv, cwd=folder, check=True, capture_output=True)
        (archive,) = Path(folder).iterdir()
        shutil.rmtree(into, ignore_errors=True)
        if client == "npm":
            with tarfile.open(archive) as release:
                release.extractall(into, filter="data")
        else:
            with zipfile.ZipFile(archive) as release:
                release.extractall(into)


def history(folder):
    repo = folder / "history"
    if not repo.exists():
        aside = make_repo(folder / "unfinished", {})
        for (client, name), versions in RELEASES.items():
            for version in versions.split():
                unpack(client, name, version, aside / name)
                git(aside, "add", "--force", "--all")
                git(aside, "-c", "gc.auto=0", "commit", "-qm", f"{name} {version}")
        git(aside, "gc", "--quiet")
        aside.rename(repo)
    return repo


def timed(argv, cwd, input=None, output=subprocess.DEVNULL, ok=(0,)):
    began = time.perf_counter()
    done = subprocess.run(argv, cwd=cwd, env=ENV, input=input, stdout=output)
    assert done.returncode in ok, argv
    return time.perf_counter() - began


def peak_memory(argv, cwd):
    """Of the command and its children together, sampled from /proc. Also what it printed."""

    def resident(pid):
        try:
            pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        except OSError:
            return 0
        return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident, children))

    with tempfile.TemporaryFile() as output:
        process, peak = subprocess.Popen(argv, cwd=cwd, env=ENV, stdout=output), 0
        while process.poll() is None:
            peak = max(peak, resident(process.pid))
            time.sleep(0.002)
        output.seek(0)
        return peak, output.read()


def scan(repo, detect_secrets):
    ids = git(repo, "rev-list", "--objects", "--no-object-names", "HEAD").encode() + b"\n"
    listed = subprocess.check_output(["git", "cat-file", "--batch-check"], cwd=repo, input=ids, env=ENV)
    objects = [line.split() for line in listed.decode().splitlines()]
    megabytes = sum(int(size) for _, _, size in objects) / 1e6
    ours = (*TOWPATH, "guard", "run", "--only", "secrets", "--json")
    pairs = [
        (timed(("git", "cat-file", "--batch"), repo, ids), timed(ours, repo, ok=(0, 1))) for _ in range(7)
    ]
    floor, taken = map(statistics.median, zip(*pairs, strict=True))
    peak, output = peak_memory(ours, repo)
    print(f"history: {megabytes:.0f} MB in {len(objects):,} objects")
    print(f"git cat-file --batch: {floor:.2f} s, {megabytes / floor:.0f} MB/s")
    print(
        f"scan: {taken:.2f} s, {megabytes / taken:.0f} MB/s, {floor / taken:.0%} of git, {peak / 1e6:.0f} MB"
    )
    (result,) = json.loads(output)["guards"]
    print(f"result: {result['result']}, {len(result['findings'])} findings")
    for finding in result["findings"]:
        print(f"  {finding['rule']} {finding['commit'][:8]} {finding['path']}:{finding['line']}")
    if detect_secrets:
        speed = rival(repo, detect_secrets, {name for name, kind, _ in objects if kind == "blob"})
        print(f"detect-secrets: {speed:.2f} MB/s; the scan is {megabytes / taken / speed:.0f} times as fast")


def rival(repo, program, blobs):
    """MB a second on a seeded sample, under the files' own names, with no call to any service."""
    named = [line.partition(" ") for line in git(repo, "rev-list", "--objects", "HEAD").split("\n")]
    with tempfile.TemporaryDirectory() as folder:
        size = 0
        for name, _, path in random.Random(1).sample([each for each in named if each[0] in blobs], SAMPLE):
            content = subprocess.check_output(["git", "cat-file", "blob", name], cwd=repo, env=ENV)
            size += Path(folder, f"{name[:8]}-{Path(path).name}").write_bytes(content)
        print(f"sample: {SAMPLE} blobs, {size / 1e6:.1f} MB")
        return size / 1e6 / timed((program, "scan", "--all-files", "--no-verify", "."), folder)


def hook(repo):
    with tempfile.TemporaryDirectory() as folder:
        remote, clone = Path(folder, "remote.git"), Path(folder, "clone")
        git(folder, "clone", "-q", "--bare", repo, remote)
        git(folder, "clone", "-q", remote, clone)
        timed((*TOWPATH, "guard", "hook", "install"), clone)

        def push(number, ref, *flags):
            commit(clone, {"notes.txt": f"Change {number} {ref} {flags}\n" * 100})
            return timed(("git", "push", "-q", *flags, "origin", f"HEAD:refs/heads/{ref}"), clone)

        for label, ref in (("an existing branch", "main"), ("a new branch", "topic-{}")):
            rounds = [
                push(n, ref.format(f"a{n}")) - push(n, ref.format(f"b{n}"), "--no-verify") for n in range(9)
            ]
            print(f"hook, one commit to {label}: adds {statistics.median(rounds) * 1000:.0f} ms")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    made = history(Path(sys.argv[1]).resolve())
    scan(made, shutil.which(sys.argv[2]) if sys.argv[2:] else None)
    hook(made)
