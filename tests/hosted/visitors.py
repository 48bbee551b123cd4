"""A person's browser and their assistant, as plain HTTP. Chromium has its own test."""

import base64
import hashlib
import secrets
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

import httpx
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from selectolax.lexbor import LexborHTMLParser

from tests.servers.base import PASSWORD
from tests.support.client import Session

CALLBACK = "https://assistant.example/callback"
VERIFIER = secrets.token_urlsafe(48)
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:43]
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def text_of(page):
    return " ".join(LexborHTMLParser(page.text).css_first("main").text().split())


def answer_in(response):
    """The parameters that a redirect takes back to the client."""
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


def local(url):
    """Without its origin, so that it can be sent to any replica."""
    return urlsplit(url)._replace(scheme="", netloc="").geturl()


class Browser(httpx.AsyncClient):
    def __init__(self, url):
        super().__init__(base_url=url, verify=False, trust_env=False, timeout=60)

    async def open(self, url):
        return await self._follow(await self.get(local(url)))

    async def submit(self, page, form="form", /, **fields):
        """Send a form of the page with its hidden and ticked fields, and `fields` over them."""
        node = LexborHTMLParser(page.text).css_first(form)
        data = {}
        for field in node.css("input[type=hidden], input[checked]"):
            data.setdefault(field.attributes["name"], []).append(field.attributes["value"])
        action = node.attributes.get("action") or local(str(page.url))
        return await self._follow(await self.post(action, data=data | fields))

    async def sign_in(self, address, password=PASSWORD):
        return await self.submit(await self.open("/sign-in"), address=address, password=password)

    async def answer(self, verdict):
        return await self.submit(await self.open("/approvals"), verdict=verdict)

    async def signature(self):
        page = LexborHTMLParser((await self.open("/sign-in")).text)
        return page.css_first("input[name=csrf]").attributes["value"]

    async def clients(self):
        """The ids of the grants on the account page."""
        page = LexborHTMLParser((await self.open("/account")).text)
        return [button.attributes["value"] for button in page.css("#clients button")]

    async def register(self, **metadata):
        usual = {
            "client_name": "Assistant",
            "redirect_uris": [CALLBACK],
            "token_endpoint_auth_method": "none",
        }
        return await self.post("/register", json=usual | metadata)

    async def authorize(self, client_id, **parameters):
        """The consent page, or whatever comes instead. A parameter of None is left out."""
        usual = {
            "client_id": client_id,
            "response_type": "code",
            "redirect_uri": CALLBACK,
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "state": "xyz",
        }
        query = {name: value for name, value in (usual | parameters).items() if value is not None}
        return await self._follow(await self.get("/authorize", params=query))

    async def code(self, client_id, **choices):
        allowed = await self.submit(await self.authorize(client_id), verdict="yes", **choices)
        return answer_in(allowed)["code"]

    async def redeem(self, client_id, code, **changed):
        form = {
            "grant_type": "authorization_code",
            "client_id": client_id,
            "code": code,
            "code_verifier": VERIFIER,
            "redirect_uri": CALLBACK,
        }
        return await self.post("/token", data=form | changed)

    async def grant(self, **choices):
        """Let a new client in, with the consent page's defaults unless `scope` lists others."""
        client_id = (await self.register()).json()["client_id"]
        tokens = (await self.redeem(client_id, await self.code(client_id, **choices))).json()
        return Grant(client_id, tokens["access_token"], tokens["refresh_token"], tokens["scope"])

    async def refresh(self, grant, **changed):
        form = {
            "grant_type": "refresh_token",
            "client_id": grant.client_id,
            "refresh_token": grant.refresh_token,
        }
        return await self.post("/token", data=form | changed)

    async def admits(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return (await self.post("/mcp", json=LIST_TOOLS, headers=headers)).status_code != 401

    async def _follow(self, response):
        """Redirects to our own pages, and no further."""
        while response.is_redirect:
            target = response.headers["location"]
            if not target.startswith("/") and "/consent?" not in target:
                break
            response = await self.get(local(target))
        return response


@dataclass(frozen=True)
class Grant:
    client_id: str
    access_token: str
    refresh_token: str
    scope: str

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.access_token}"}


@asynccontextmanager
async def assistant(url, grant=None, *, auth=None, mode="auto", dialog=None):
    """An MCP session over HTTP, with a grant's token or with the SDK's own OAuth client."""
    headers = grant.headers if grant else {}
    options = {"verify": False, "trust_env": False, "timeout": 60}
    try:
        async with httpx2.AsyncClient(headers=headers, auth=auth, **options) as http:
            transport = streamable_http_client(f"{url}/mcp", http_client=http)
            async with Client(transport, mode=mode, elicitation_callback=dialog) as client:
                yield Session(client, None)
    except BaseExceptionGroup as group:
        error = group
        while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
            error = error.exceptions[0]
        raise error from error.__cause__
