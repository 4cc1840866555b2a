"""Node: the package's own scripts, run by the manager that its lock file names."""

import json
import re
import shlex
from pathlib import Path

from towpath.project.stacks import Commands, by_package, members, table, text_of

MANIFESTS = ("package.json",)
LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
INSTALLS = {  # With a lock file, and without one.
    "npm": ("npm ci", "npm install --no-package-lock"),
    "pnpm": ("pnpm install --frozen-lockfile", "pnpm install --no-lockfile"),
    "yarn": ("yarn install --frozen-lockfile", "yarn install --no-lockfile"),
    "berry": ("yarn install --immutable", "yarn install"),
    "bun": ("bun install --frozen-lockfile", "bun install --no-save"),
}
EXECUTE = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}
PROVIDERS = {"tsc": "typescript", "biome": "@biomejs/biome", "run-s": "npm-run-all", "run-p": "npm-run-all"}


def detect(root: Path) -> Commands:
    if not (root / "package.json").is_file():
        return {}
    package = _package(root / "package.json")
    scripts = {name: str(script) for name, script in table(package, "scripts").items()}
    dependencies = {*table(package, "dependencies"), *table(package, "devDependencies")}
    manager, install = _manager(root, str(package.get("packageManager", "")))
    is_workspace = "workspaces" in package or (root / "pnpm-workspace.yaml").is_file()
    # Even with no dependency yet: the install must be there for the task that adds the first.
    commands = {"install": install}
    if _has_tests(package):
        flags = _flags(scripts["test"], manager)
        commands["test"] = ("bun run test" if manager == "bun" else f"{manager} test") + flags
        if "pretest" not in scripts and (scoped := _related(scripts["test"], EXECUTE[manager])):
            commands["test_scoped"] = scoped
    if is_workspace:
        commands |= _workspace_tests(root, package, manager)
    if "test" not in commands and "build" in scripts:
        commands["build"] = f"{manager} run build"
    if "lint" in scripts and _can_lint(scripts["lint"], dependencies | {manager, "node"}):
        commands["lint"] = f"{manager} run lint"
    if install == INSTALLS["pnpm"][1]:  # Else pnpm installs again before each script, and writes a lock file.
        unverified = "pnpm --config.verify-deps-before-run=false "
        commands = {name: command.replace("pnpm ", unverified) for name, command in commands.items()}
    return commands


def _package(path: Path) -> dict[str, object]:
    try:
        return table(json.loads(text_of(path)))
    except ValueError:
        return {}


def _has_tests(package: dict[str, object]) -> bool:
    script = str(table(package, "scripts").get("test") or "").strip()
    return not re.fullmatch(r"(echo [^&;|]*)?( *(&&|;)? *(exit \d|true))?", script)


def _manager(root: Path, declared: str) -> tuple[str, str]:
    locked = [manager for lock, manager in LOCKS.items() if (root / lock).is_file()]
    hints = [
        declared.partition("@")[0],
        *locked,
        "pnpm" if (root / "pnpm-workspace.yaml").is_file() else "npm",
    ]
    manager = next(hint for hint in hints if hint in EXECUTE)
    berry = re.match(r"yarn@(?!1\.)", declared) or (root / ".yarnrc.yml").is_file()
    with_lock, without = INSTALLS["berry" if manager == "yarn" and berry else manager]
    return manager, with_lock if manager in locked else without


def _flags(script: str, manager: str) -> str:
    """What makes the script's runner name each test, and not watch."""
    dashes = " --" if manager == "npm" else ""
    if re.fullmatch(r"vitest( [^&;|]*)?", script) and "--reporter" not in script:
        return f"{dashes} --reporter=verbose"
    if re.fullmatch(r"jest( [^&;|]*)?", script) and "--verbose" not in script:
        return f"{dashes} --verbose"
    return ""


def _related(script: str, execute: str) -> str | None:
    """Only for a script that is the runner alone: any other may set up what the tests need."""
    match = re.fullmatch(r"(jest|vitest)(?: run)?((?: (?:-c |--config )?(?:--?[\w=./-]+|\S+\.\w+))*)", script)
    if not match:
        return None
    options = re.sub(r" --(coverage|run|passWithNoTests|verbose)\b(?!\.)(=\S*)?", "", match[2])
    if match[1] == "vitest":
        return f"{execute} vitest related --run --passWithNoTests --reporter=verbose{options} {{paths}}"
    return f"{execute} jest --passWithNoTests --verbose{options} --findRelatedTests {{paths}}"


def _workspace_tests(root: Path, package: dict[str, object], manager: str) -> Commands:
    listed = re.findall(r"""^ *- *["']?([^"'\s#]+)""", text_of(root / "pnpm-workspace.yaml"), re.MULTILINE)
    manifests = members(root, listed if manager == "pnpm" else package.get("workspaces"), "package.json")
    script = str(table(package, "scripts").get("test", ""))
    recursive = re.fullmatch(r"pnpm (run )?(-r|--recursive) (run )?test", script)
    if (_has_tests(package) and not recursive) or not any(_has_tests(_package(path)) for path in manifests):
        return {}
    if manager == "npm":
        return {"test": "npm test --workspaces --if-present"}
    if manager == "bun":
        return {"test": "bun run --filter '*' test"}
    if manager == "yarn":
        each = "foreach --all" if (root / ".yarnrc.yml").is_file() else ""
        return {"test": " ".join(filter(None, ["yarn workspaces", each, "run test"]))}
    each = "pnpm -r --no-bail --if-present --workspace-concurrency=1"  # At once, their lines would be mixed.
    full = f"{each} run test"
    flags = {
        path.parent: shlex.quote(f"--filter=...{{./{path.parent.relative_to(root)}}}") for path in manifests
    }
    scoped = by_package(root, flags, each, full) + " run test"
    return {"test": full, "test_scoped": scoped}


def _can_lint(script: str, provided: set[str]) -> bool:
    """Its program comes with the install, and it rewrites nothing."""
    program = next(iter(script.split()), "")
    return PROVIDERS.get(program, program) in provided and not re.search(r"--(fix|write)\b", script)
