"""MCP elicitation as a Dialog, in both protocol generations."""

from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from davenport.confirm.dialogs import Dialog, InputRequired, LiveDialog, RepeatedDialog

_NAME = "confirm"
# Some clients accept a form without fields by themselves, so it has one.
_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {_NAME: {"type": "boolean", "title": "Yes, go ahead", "default": True}},
}


def dialog_of(
    request: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
) -> Dialog | None:
    """None for a client that shows no forms."""
    session = request.session
    offered = session.client_capabilities and session.client_capabilities.elicitation
    if not offered or (offered.url is not None and offered.form is None):
        return None
    if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        answer = (params.input_responses or {}).get(_NAME)
        if isinstance(answer, types.ElicitResult) and params.request_state:
            return RepeatedDialog(params.request_state, _is_yes(answer))
        return RepeatedDialog()

    async def ask(question: str) -> bool | None:
        try:
            return _is_yes(await session.elicit_form(question, _FORM, request.request_id))
        except MCPError:
            return None

    return LiveDialog(ask) if session.can_send_request else None


def input_required(needed: InputRequired) -> types.InputRequiredResult:
    form = types.ElicitRequestFormParams(message=needed.question, requested_schema=_FORM)
    return types.InputRequiredResult(
        input_requests={_NAME: types.ElicitRequest(params=form)}, request_state=needed.state
    )


def _is_yes(answer: types.ElicitResult) -> bool:
    return answer.action == "accept" and (answer.content or {}).get(_NAME, True) is True
