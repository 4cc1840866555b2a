"""One branch, one pull request, whose body is the report."""

from msgspec.structs import replace

from towpath.engine.run import Run
from towpath.github import PullRequest
from towpath.guards.redaction import redact, redact_within
from towpath.model.errors import Failed, Refused
from towpath.model.shipping import PullSeen
from towpath.phases.receipts.coverage import cover
from towpath.phases.receipts.reckoning import Reckoning
from towpath.phases.receipts.source import Source
from towpath.phases.ship.route import Route, upstream
from towpath.views.dossier import dossier_of
from towpath.views.report import report_of
from towpath.views.report.render import as_markdown

LONGEST_BODY = 65_000
"""In bytes. GitHub takes 65,536 characters."""


def find(route: Route) -> PullRequest | None:
    """As GitHub has it now. One that was closed is never replaced by a second."""
    if route.shipment.pull:
        number = route.shipment.pull.number
    elif earlier := route.github.pull_requests_from(route.branch):
        number = min(earlier, key=lambda each: each.state != "open").number
    else:
        return None
    pull = route.github.pull_request(number)
    if pull.state == "closed" and not pull.merged_at:
        fix = f"Reopen it with `gh pr reopen {number}`, then `towpath ship {route.run.id}`."
        raise Failed("pull_request_closed", f"{pull.html_url} was closed without a merge.", fix=fix)
    if pull.base.ref != route.target:
        fix = f'Set target = "{pull.base.ref}" in [ship], then `towpath ship {route.run.id}`.'
        raise Refused("no_target", f"{pull.html_url} goes to {pull.base.ref}, not {route.target}.", fix=fix)
    return pull


async def propose(route: Route, pull: PullRequest | None) -> PullRequest:
    """The body is written again only when the branch has changed, so that an edit to it may last."""
    known = route.shipment.pull
    if not (pull and known and known.commit == route.run.state.tip):
        title, body = _describe(route.run)
        await route.heed()
        if pull is None:
            pull = route.github.open_pull_request(route.branch, route.target, title, body)
        elif pull.body != body:
            route.github.set_body(pull.number, body)
        pull = route.github.pull_request(pull.number)
    return seen(route, pull)


def seen(route: Route, pull: PullRequest) -> PullRequest:
    event = PullSeen(route.branch, pull.number, pull.html_url, pull.head.sha, pull.auto_merge is not None)
    if event != route.shipment.pull:
        route.run.record(event)
    return pull


def _describe(run: Run) -> tuple[str, str]:
    """Redacted before it is drawn, since escaping would hide a secret from the scanner."""
    dossier, policy = dossier_of(run.ledger, unstopped="done"), run.config.guards
    coverage = cover(Reckoning(Source(run.project, dossier, run.ledger)))
    report = report_of(replace(dossier, goal=redact(dossier.goal, policy)), coverage)
    text = _to_merge_first(run) + as_markdown(redact_within(report, policy))
    body = redact(text, policy).encode(errors="replace")
    if len(body) > LONGEST_BODY:
        notice = f"*This is cut short. `towpath report {run.id}` gives all of it.*\n\n"
        body = notice.encode() + body[:LONGEST_BODY].rpartition(b"\n")[0]
    return report.title, body.decode()


def _to_merge_first(run: Run) -> str:
    text = ""
    for state in (line.state for line in upstream(run)):
        pull = state.shipment.pull
        what = pull.url if pull else f"`{state.started.branch}` in `{state.name}`"
        text += f"This needs {what}, which is to be merged first.\n\n"
    return text
