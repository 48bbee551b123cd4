"""The page on which a person's questions wait."""

from dataclasses import replace
from typing import cast, get_args

from starlette.responses import Response

from davenport.confirm.approvals import Verdict
from davenport.context import Context
from davenport.errors import DavenportError
from davenport.topics import LABELS
from davenport_hosted.approvals import Pending
from davenport_hosted.pages.site import Visit, see_other

_UNLABELLED = "(The vault did not say which entry this is. If in doubt, decline.)"


async def show(visit: Visit) -> Response:
    deployment, person = visit.deployment, visit.person
    with deployment.residents.visit(person) as workspace:
        context = Context(workspace, deployment.scopes.catalog(person, deployment.scopes.all))
        waiting = [await _labelled(context, each) for each in await workspace.approvals.waiting()]
    answered = visit.request.query_params.get("answered", "")
    return visit.render("approvals.html", waiting=waiting, answered=answered)


async def submit(visit: Visit) -> Response:
    verdict = visit.field("verdict")
    with visit.deployment.residents.visit(visit.person) as workspace:
        taken = verdict in get_args(Verdict) and await workspace.approvals.answer(
            visit.field("id"), cast(Verdict, verdict)
        )
    return see_other(f"/approvals?answered={verdict if taken else 'late'}")


async def _labelled(context: Context, pending: Pending) -> Pending:
    if not (pending.abridged and pending.question.ids):
        return pending
    try:
        answers = await context.ask(LABELS, pending.question.ids)
    except DavenportError:
        answers = []
    about = "\n".join(label for labels in answers for label in labels) or _UNLABELLED
    return replace(pending, question=replace(pending.question, about=about))
