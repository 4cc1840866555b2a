"""Go modules."""

from pathlib import Path

from towpath.project.stacks import Commands, find

MANIFESTS = ("go.mod",)
SCOPED = (
    'packages=$(for p in {paths}; do case $p in *.go) dirname "./$p";; *.md) ;; *) echo ./...;; esac; done'
    " | xargs go list -e -f '{{if not .Error}}{{.ImportPath}}{{end}}'); go test -v ${packages:-./...}"
)


def detect(root: Path) -> Commands:
    if not (root / "go.mod").is_file():
        return {}
    if not find(root, "*_test.go"):
        return {"install": "go mod download", "build": "go build -o /dev/null ./..."}
    return {"install": "go mod download", "test": "go test -v ./...", "test_scoped": SCOPED}
