"""GitHub's documented API on a Unix socket, over bare repositories that real git pushes to.

The real `gh` reaches it through its `http_unix_socket` setting, in a config folder of the test's own. The
host is in the reserved `.invalid` domain, and git may use no protocol but `file`, so nothing can leave.

    with GitHubServer(tmp_path / "github") as github:
        project = github.host(checkout, "acme/shop")     # a bare copy, which becomes its `origin`
        env |= github.env
"""

import itertools
import json
import re
import shutil
import socketserver
import subprocess
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from support.repos import commit, git

HOST, TOKEN, LOGIN = "github.invalid", "dummy", "owner"
LONGEST_BODY = 65_536
ROUTES = []


class Rejection(Exception):
    def __init__(self, status, message, detail=None, headers=None):
        self.status, self.headers = status, headers or {}
        self.body = {"message": message} | (
            {"errors": [{"code": "custom", "message": detail}]} if detail else {}
        )


@dataclass
class Page:
    items: list
    within: str | None = None


@dataclass
class Pull:
    number: int
    branch: str
    target: str
    title: str
    body: str
    state: str = "open"
    merged_as: str | None = None
    auto_merge: str | None = None
    inline: list = field(default_factory=list)
    reviews: list = field(default_factory=list)


def route(method, pattern):
    def register(handler):
        ROUTES.append((method, re.compile(pattern), handler))
        return handler

    return register


class Hosted:
    """One repository. Tests set its fields, and act as other people through its methods."""

    def __init__(self, server, name, description=None, private=True):
        self.server, self.name, self.description, self.private = server, name, description, private
        self.path = server.root / f"{name}.git"
        self.url = f"https://{HOST}/{name}.git"
        self.path.mkdir(parents=True)
        git(self.path, "init", "-q", "--bare", "-b", "main")
        self.pulls, self.issues, self.comments = {}, {}, {}
        self.check_runs, self.statuses, self.logs = {}, {}, {}
        self.permissions = {LOGIN: "admin"}
        self.required, self.ruleset = [], []
        self.lag = 0
        """For this many reads, it has not worked out whether a pull request can be merged."""
        self.settings = {"allow_auto_merge": True, "allow_merge_commit": True, "allow_squash_merge": True}
        self.ids, self.id = itertools.count(1000), next(server.ids)

    def git(self, *args):
        return git(self.path, *args)

    def tip(self, ref):
        return self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{ref}") or None

    def push(self, branch, files, start="main", message="Change files elsewhere"):
        """Somebody else's commit."""
        with tempfile.TemporaryDirectory() as clone:
            git(clone, "clone", "-q", "-b", branch if self.tip(branch) else start, self.path, ".")
            made = commit(clone, files, message)
            git(clone, "push", "-q", "origin", f"HEAD:refs/heads/{branch}")
        return made

    def open_pull(self, branch, target="main", title="Another change", body=""):
        number = len(self.pulls) + len(self.issues) + 1
        self.pulls[number] = Pull(number, branch, target, title, body)
        return self.pulls[number]

    def open_issue(self, title, body, by=LOGIN):
        number = len(self.pulls) + len(self.issues) + 1
        self.issues[number] = self._post(by, body, title=title, html_url=self._page(f"issues/{number}"))
        return number

    def comment(self, number, by, body):
        self.comments.setdefault(number, []).append(post := self._post(by, body))
        return post

    def comment_inline(self, number, by, body, path, line, **more):
        self.pulls[number].inline.append(post := self._post(by, body, path=path, line=line, **more))
        return post

    def review(self, number, by, body, state="CHANGES_REQUESTED"):
        self.pulls[number].reviews.append(self._post(by, body, state=state))

    def report(self, sha, name, conclusion, log=""):
        """An Actions job, which is under way if its conclusion is None. Auto-merge may follow."""
        with self.server.lock:
            run = {"id": next(self.ids), "name": name, "head_sha": sha, "conclusion": conclusion}
            run |= {"status": "completed" if conclusion else "in_progress", "app": {"slug": "github-actions"}}
            self.check_runs.setdefault(sha, {})[name] = run | {"output": {"title": None, "summary": None}}
            self.logs[run["id"]] = log
            for pull in self.pulls.values():
                if pull.auto_merge and self._mergeable(pull) == "clean":
                    self.merge(pull, pull.auto_merge)

    def set_status(self, sha, context, state):
        self.statuses.setdefault(sha, {})[context] = {
            "id": next(self.ids),
            "context": context,
            "state": state,
        }

    def merge(self, pull, method="merge"):
        ours, theirs = self.tip(pull.target), self.tip(pull.branch)
        parents = ["-p", ours, *["-p", theirs] * (method == "merge")]
        tree = self.git("merge-tree", "--write-tree", ours, theirs)
        merged = self.git("commit-tree", *parents, "-m", f"Merge pull request #{pull.number}", tree)
        self.git("update-ref", f"refs/heads/{pull.target}", merged)
        pull.state, pull.auto_merge, pull.merged_as = "closed", None, merged
        return merged

    def _page(self, path):
        return f"https://{HOST}/{self.name}/{path}".rstrip("/")

    def _post(self, by, body, **more):
        id = next(self.ids)
        return {
            "id": id,
            "user": by and {"login": by},
            "body": body,
            "html_url": self._page(f"c/{id}"),
        } | more

    def _pull(self, number):
        if int(number) not in self.pulls:
            raise Rejection(404, "Not Found")
        return self.pulls[int(number)]

    def _mergeable(self, pull):
        if pull.state != "open":
            return "unknown"
        trial = ["git", "merge-tree", "--write-tree", pull.target, pull.branch]
        if subprocess.run(trial, cwd=self.path, capture_output=True).returncode:
            return "dirty"
        runs = self.check_runs.get(self.tip(pull.branch), {})
        passed = {
            name for name, run in runs.items() if run["conclusion"] in ("success", "neutral", "skipped")
        }
        return "clean" if passed >= {*self.required, *self.ruleset} else "blocked"

    def _shown(self, pull):
        return {
            "number": pull.number,
            "node_id": f"{self.name}#{pull.number}",
            "html_url": self._page(f"pull/{pull.number}"),
            "state": pull.state,
            "title": pull.title,
            "body": pull.body or None,
            "head": {"ref": pull.branch, "sha": self.tip(pull.branch) or "0" * 40},
            "base": {"ref": pull.target, "sha": self.tip(pull.target)},
            "merged_at": pull.merged_as and "2030-01-01T00:00:00Z",
            "merge_commit_sha": pull.merged_as or "f" * 40,  # That of a trial merge, until then.
            "auto_merge": pull.auto_merge and {"merge_method": pull.auto_merge},
        }

    @route("GET", "")
    def _facts(self, **_):
        return self.settings | {
            "id": self.id,
            "full_name": self.name,
            "default_branch": self.git("symbolic-ref", "--short", "HEAD"),
            "html_url": self._page(""),
            "clone_url": self.url,
            "description": self.description,
            "private": self.private,
        }

    @route("PATCH", "")
    def _describe(self, description):
        self.description = description or None
        return self._facts()

    @route("GET", "/collaborators/([^/]+)/permission")
    def _permission(self, login):
        if login.endswith("[bot]"):
            raise Rejection(404, f"{login} is not a user")
        return {"permission": self.permissions.get(login, "read")}

    @route("GET", "/branches/([^/]+)")
    def _branch(self, name):
        if not self.tip(name):
            raise Rejection(404, "Branch not found")
        required = {"enforcement_level": "everyone" if self.required else "off", "contexts": self.required}
        return {"name": name, "protection": {"required_status_checks": required}}

    @route("GET", "/rules/branches/([^/]+)")
    def _rules(self, name):
        checks = {"required_status_checks": [{"context": each} for each in self.ruleset]}
        return Page([{"type": "deletion"}, {"type": "required_status_checks", "parameters": checks}])

    @route("GET", "/pulls")
    def _pulls(self, state="open", head=None):
        found = [pull for pull in self.pulls.values() if state in ("all", pull.state)]
        owner = self.name.partition("/")[0]
        return Page([self._shown(pull) for pull in found[::-1] if head in (None, f"{owner}:{pull.branch}")])

    @route("POST", "/pulls")
    def _open(self, head, base, title, body):
        _require_fit(body)
        if not (self.tip(head) and self.tip(base)):
            raise Rejection(422, "Validation Failed", "head or base is invalid")
        if any(
            (pull.branch, pull.target, pull.state) == (head, base, "open") for pull in self.pulls.values()
        ):
            raise Rejection(422, "Validation Failed", f"A pull request already exists for {head}.")
        if not self.git("rev-list", f"{base}..{head}"):
            raise Rejection(422, "Validation Failed", f"No commits between {base} and {head}")
        return self._shown(self.open_pull(head, base, title, body))

    @route("GET", r"/pulls/(\d+)")
    def _one(self, number):
        pull = self._pull(number)
        self.lag -= 1
        return self._shown(pull) | {"mergeable_state": "unknown" if self.lag >= 0 else self._mergeable(pull)}

    @route("PATCH", r"/pulls/(\d+)")
    def _edit(self, number, body):
        _require_fit(body)
        self._pull(number).body = body
        return self._one(number)

    @route("PUT", r"/pulls/(\d+)/merge")
    def _merge(self, number, sha, merge_method):
        pull = self._pull(number)
        if sha != self.tip(pull.branch):
            raise Rejection(409, "Head branch was modified. Review and try the merge again.")
        if self._mergeable(pull) != "clean":
            raise Rejection(405, "Pull Request is not mergeable")
        return {"merged": True, "sha": self.merge(pull, merge_method)}

    @route("GET", r"/pulls/(\d+)/files")
    def _files(self, number):
        pull, words = self._pull(number), {"A": "added", "D": "removed", "M": "modified"}
        items = self.git("diff", "-z", "--no-renames", "--name-status", f"{pull.target}...{pull.branch}")
        pairs = zip(items.split("\0")[:-1:2], items.split("\0")[1::2], strict=True)
        return Page([{"filename": path, "status": words[status]} for status, path in pairs][:3000])

    @route("GET", r"/pulls/(\d+)/(comments|reviews)")
    def _remarks(self, number, kind):
        return Page(self._pull(number).inline if kind == "comments" else self._pull(number).reviews)

    @route("POST", r"/pulls/(\d+)/comments/(\d+)/replies")
    def _reply(self, number, id, body):
        for first in self._pull(number).inline:
            if first["id"] == int(id) and "in_reply_to_id" not in first:
                place = first["path"], first["line"]
                return self.comment_inline(int(number), LOGIN, body, *place, in_reply_to_id=int(id))
        raise Rejection(404, "Not Found")

    @route("GET", r"/issues/(\d+)")
    def _issue(self, number):
        if int(number) not in self.issues:
            raise Rejection(404, "Not Found")
        return self.issues[int(number)]

    @route("GET", r"/issues/(\d+)/comments")
    def _comments(self, number):
        return Page(self.comments.get(int(number), []))

    @route("POST", r"/issues/(\d+)/comments")
    def _comment(self, number, body):
        _require_fit(body)
        return self.comment(int(number), LOGIN, body)

    @route("GET", r"/commits/(\w+)/check-runs")
    def _check_runs(self, sha, filter="latest"):
        return Page(list(self.check_runs.get(sha, {}).values()), "check_runs")

    @route("GET", r"/commits/(\w+)/status")
    def _status(self, sha):
        return Page(list(self.statuses.get(sha, {}).values()), "statuses")

    @route("GET", r"/actions/jobs/(\d+)/logs")
    def _log_address(self, id):
        raise Rejection(
            302, "Found", headers={"Location": f"https://{HOST}/api/v3/repos/{self.name}/log/{id}"}
        )

    @route("GET", r"/log/(\d+)")
    def _log(self, id):
        return self.logs[int(id)]

    def _mutate(self, query, pullRequestId, mergeMethod=None, expectedHeadOid=None):
        pull = self._pull(pullRequestId.partition("#")[2])
        if "disablePullRequestAutoMerge" in query:
            pull.auto_merge = None
        elif not self.settings["allow_auto_merge"]:
            return "Pull request Auto merge is not allowed for this repository"
        elif expectedHeadOid != self.tip(pull.branch):
            return "Pull request head has changed"
        elif self._mergeable(pull) == "clean":
            return "Pull request Pull request is in clean status"
        else:
            pull.auto_merge = mergeMethod.lower()
        return None


class GitHubServer:
    def __init__(self, root):
        assert shutil.which("gh"), "The tests need gh."
        self.root, self.repositories, self.lock = Path(root), {}, threading.RLock()
        self.requests = []
        """Each as `METHOD path?query`."""
        self.page_size, self.ids = 100, itertools.count(1)
        self.organizations = {"acme"}
        self._hooks = []
        self._sockets = tempfile.TemporaryDirectory(
            prefix="gh-", dir="/tmp"
        )  # A socket's path must be short.
        socket = f"{self._sockets.name}/api"
        (self.root / "gh").mkdir(parents=True)
        (self.root / "gh/config.yml").write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
        self.env = {
            "GH_CONFIG_DIR": str(self.root / "gh"),
            "GH_HOST": HOST,
            "GH_ENTERPRISE_TOKEN": TOKEN,
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{self.root}/.insteadOf",
            "GIT_CONFIG_VALUE_0": f"https://{HOST}/",
        }
        self._server = socketserver.ThreadingUnixStreamServer(socket, Handler)
        self._server.daemon_threads, self._server.github = True, self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._sockets.cleanup()

    def create(self, name, **fields):
        self.repositories[name] = Hosted(self, name, **fields)
        return self.repositories[name]

    def host(self, checkout, name="acme/shop", remote="origin"):
        """Publish a checkout's branch, as the default one."""
        hosted, branch = self.create(name), git(checkout, "branch", "--show-current")
        hosted.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        git(checkout, "config", f"url.{self.root}/.insteadOf", f"https://{HOST}/")
        git(checkout, "remote", "add", remote, hosted.url)
        git(checkout, "push", "-q", "-u", remote, branch)
        return hosted

    def fail(self, pattern, status=502, message="Server Error", times=1, headers=None, after=False):
        """Reject requests that match. With `after`, they take effect first, as when an answer is lost."""

        def reject():
            raise Rejection(status, message, headers=headers)

        self.on(pattern, reject, times, after)

    def on(self, pattern, act, times=1, after=False):
        self._hooks += [(pattern, act, after)] * times

    def answer(self, method, path, query, fields):
        request = f"{method} {path}" + (f"?{urlencode(query)}" if query else "")
        self.requests.append(request)
        hook = next((hook for hook in self._hooks if re.search(hook[0], request)), None)
        if hook:
            self._hooks.remove(hook)
        _, act, after = hook or (None, tuple, False)
        if not after:
            act()
        found = self._dispatch(method, path, {k: v for k, v in query.items() if "page" not in k} | fields)
        if after:
            act()
        return found

    def _dispatch(self, method, path, fields):
        if (method, path) == ("GET", "user"):
            return {"login": LOGIN}
        if (method, path) == ("POST", "graphql"):
            given = fields["variables"]["input"]
            error = self.repositories[given["pullRequestId"].partition("#")[0]]._mutate(
                fields["query"], **given
            )
            return {"data": {}} | ({"errors": [{"type": "UNPROCESSABLE", "message": error}]} if error else {})
        owners = {"user/repos": LOGIN} | {f"orgs/{name}/repos": name for name in self.organizations}
        if method == "POST" and path in owners:
            name = f"{owners[path]}/{fields.pop('name')}"
            if name in self.repositories:
                raise Rejection(422, "Repository creation failed.", "name already exists on this account")
            return self.create(name, **fields)._facts()
        found = re.fullmatch(r"repos/([^/]+/[^/]+)(.*)", path)
        for verb, pattern, handler in ROUTES if found and found[1] in self.repositories else ():
            if verb == method and (parts := pattern.fullmatch(found[2])):
                return handler(self.repositories[found[1]], *map(unquote, parts.groups()), **fields)
        raise Rejection(404, "Not Found")


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        github, address = self.server.github, urlsplit(self.path)
        path, query = re.sub("^/api/(v3/)?", "", address.path), dict(parse_qsl(address.query))
        status, headers = 201 if self.command == "POST" and path != "graphql" else 200, {}
        sent = self._body()
        try:
            if self.headers.get("Authorization") != f"token {TOKEN}":
                raise Rejection(401, "Bad credentials")
            with github.lock:
                found = github.answer(self.command, path, query, json.loads(sent or "{}"))
        except Rejection as rejection:
            status, headers, found = rejection.status, rejection.headers, rejection.body
        if isinstance(found, Page):
            size, page = min(int(query.get("per_page", 30)), github.page_size), int(query.get("page", 1))
            last = max(1, -(-len(found.items) // size))
            links = {"prev": page - 1} if page > 1 else {}
            links |= {"next": page + 1, "last": last} if page < last else {}
            if links:
                headers["Link"] = ", ".join(
                    f'<https://{HOST}{address.path}?{urlencode(query | {"page": to})}>; rel="{name}"'
                    for name, to in links.items()
                )
            items = found.items[(page - 1) * size : page * size]
            found = {"total_count": len(found.items), found.within: items} if found.within else items
        is_text = isinstance(found, str)
        body = (found if is_text else json.dumps(found)).encode()
        self.send_response(status)
        kind = "text/plain" if is_text else "application/json; charset=utf-8"
        for name, value in (headers | {"Content-Type": kind, "Content-Length": len(body)}).items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # Some tests kill the caller.
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = handle_any

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, *_):
        pass


def _require_fit(body):
    if len(body) > LONGEST_BODY:
        raise Rejection(422, "Validation Failed", f"body is too long (maximum is {LONGEST_BODY} characters)")
