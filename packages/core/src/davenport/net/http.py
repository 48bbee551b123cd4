"""The HTTP client. Reads are retried; a write is sent once; credentials stay at their origin."""

import asyncio
import base64
import io
import logging
import random
import ssl
import time
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.parse import urljoin, urlsplit

import httpx

from davenport.config.values import is_loopback
from davenport.errors import (
    AuthFailed,
    Forbidden,
    MirrorLost,
    OutcomeUnknown,
    TooLarge,
    Unreachable,
)
from davenport.net.credentials import Credential
from davenport.net.failures import unreachable
from davenport.net.origins import may_receive_credentials

log = logging.getLogger(__name__)

RESPONSE_BYTES = 256 << 20
SILENCE_SECONDS = 20.0
CONNECT_SECONDS = 8.0
RETRY_AFTER_SECONDS = 30.0
READ_ATTEMPTS = 3
REDIRECTS = 5

_FETCH_BYTES = 1 << 20
_UNPACKED_AT_ONCE = 1 << 18
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_BUSY = {429, 502, 503, 504}
MOVED = {301, 302, 303, 307, 308}
_SEE_OTHER = 303  # To a write it says "done, now look there" (RFC 9110 15.4.4).
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


@dataclass(frozen=True)
class Response:
    status: int
    url: str
    """After any redirect: what the hrefs inside are relative to."""
    headers: Mapping[str, str]
    """With names in lower case."""
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class _Request:
    method: str
    url: str
    headers: Mapping[str, str]
    content: bytes
    seconds: float
    limit: int = RESPONSE_BYTES


SignIn = Callable[[Callable[[Credential], Awaitable[Response]]], Awaitable[Response]]


class Http:
    """Give readers only `read`. Any status that neither method raises for is the caller's."""

    def __init__(
        self,
        url: str,
        sign_in: SignIn,
        tls_context: Callable[[], ssl.SSLContext],
        redirects: bool,
        refuses_login: Callable[[Response], bool],
    ) -> None:
        self._url = url
        self._host = urlsplit(url).netloc
        self._sign_in = sign_in
        self._tls_context = tls_context
        self._redirects = redirects
        self._refuses_login = refuses_login
        self._closed = False
        self._client: httpx.AsyncClient | None = None
        self._under_way: Counter[httpx.AsyncClient] = Counter()

    async def read(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        content: bytes = b"",
        seconds: float = SILENCE_SECONDS,
        limit: int = RESPONSE_BYTES,
    ) -> Response:
        """Send a request that changes nothing. A server that stays busy raises Unreachable."""
        request = _Request(method, urljoin(self._url, url), headers or {}, content, seconds, limit)
        failure, patience = Unreachable(), RETRY_AFTER_SECONDS
        for attempt in range(1, READ_ATTEMPTS + 1):
            pause = random.uniform(0.05, 0.15) * attempt**2
            try:
                response = await self._follow(request)
            except httpx.TimeoutException:
                raise unreachable(self._host, TimeoutError()) from None
            except (httpx.RequestError, ssl.SSLError) as error:
                failure = unreachable(self._host, error)
            else:
                if response.status not in _BUSY:
                    return response
                failure = self._busy(response)
                if (asked := response.headers.get("retry-after", "")).isdecimal():
                    pause = min(float(asked), RETRY_AFTER_SECONDS)
            patience -= pause
            if attempt == READ_ATTEMPTS or patience < 0:
                break
            await asyncio.sleep(pause)
        raise failure

    async def write(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        content: bytes = b"",
        seconds: float = SILENCE_SECONDS,
    ) -> Response:
        """Send a request once. Unreachable means that nothing was written."""
        request = _Request(method, urljoin(self._url, url), headers or {}, content, seconds)
        try:
            response = await self._follow(request, MOVED - {_SEE_OTHER})
        except _NEVER_SENT as error:
            raise unreachable(self._host, error) from None
        except httpx.RequestError, ssl.SSLError, TooLarge:
            raise OutcomeUnknown(f"The answer of {self._host} to a write was lost.") from None
        if response.status == 429:
            raise self._busy(response)
        if response.status == _SEE_OTHER or (
            response.status >= 500 and response.status not in (501, 507)
        ):
            raise OutcomeUnknown(f"{self._host} answered a write with HTTP {response.status}.")
        return response

    async def close(self) -> None:
        self._closed = True
        if self._client:
            await self._client.aclose()

    async def _exchange(self, request: _Request) -> Response:
        """What silenced one connection, such as a change of network, has silenced the idle ones.

        httpx cannot close just those, so its client is replaced, and closed by its last request.
        """
        if self._closed:
            raise MirrorLost  # Its account was closed under this call, which can run again.
        if not self._client:
            self._client = _new_client(self._url, self._tls_context())
        client = self._client
        self._under_way[client] += 1
        try:
            return await _send(client, request)
        except httpx.TimeoutException:
            if client is self._client:
                self._client = None
            raise
        finally:
            self._under_way[client] -= 1
            if client is not self._client and not self._under_way[client]:
                del self._under_way[client]
                await client.aclose()

    async def _follow(self, request: _Request, moved: Container[int] = MOVED) -> Response:
        """Redirects are followed here because httpx would turn PROPFIND into GET."""
        for _ in range(REDIRECTS):
            response = await self._signed(request)
            if response.status not in moved or "location" not in response.headers:
                return response
            if not self._redirects:
                raise Forbidden(f"{self._host} redirects elsewhere. Configure the final address.")
            request = replace(request, url=urljoin(request.url, response.headers["location"]))
        raise Unreachable(f"{self._host} redirects in a loop. Check the configured address.")

    async def _signed(self, request: _Request) -> Response:
        if not may_receive_credentials(request.url, self._url):
            raise Forbidden(
                f"{self._host} points to another origin, and credentials go only to the configured "
                "one. If the other is right, configure its address."
            )

        async def attempt(credential: Credential) -> Response:
            headers = {**request.headers, "Authorization": _authorization(credential)}
            response = await self._exchange(replace(request, headers=headers))
            if self._refuses_login(response):
                raise AuthFailed(
                    f"{self._host} refused the login. Ask the person to check the user name and "
                    "the app password, or to run `davenport doctor`."
                )
            return response

        return await self._sign_in(attempt)

    def _busy(self, response: Response) -> Unreachable:
        return Unreachable(f"{self._host} is busy (HTTP {response.status}). Try again later.")


async def fetch(
    method: str,
    url: str,
    tls: ssl.SSLContext,
    headers: Mapping[str, str] | None = None,
    content: bytes = b"",
) -> Response:
    """One small request on the way to a sign-in: no account, no retry and no redirect."""
    request = _Request(method, url, headers or {}, content, SILENCE_SECONDS, _FETCH_BYTES)
    host = urlsplit(url).netloc
    try:
        async with asyncio.timeout(SILENCE_SECONDS), _new_client(url, tls) as client:
            return await _send(client, request)
    except httpx.TimeoutException:
        raise unreachable(host, TimeoutError()) from None
    except (httpx.RequestError, httpx.InvalidURL, ssl.SSLError, TimeoutError) as error:
        raise unreachable(host, error) from None


def _new_client(url: str, tls: ssl.SSLContext) -> httpx.AsyncClient:
    parts = urlsplit(url)
    return httpx.AsyncClient(
        verify=tls,
        # A proxy must see no plaintext credentials, and cannot reach our loopback.
        trust_env=parts.scheme == "https" and not is_loopback(parts.hostname or ""),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        # Compression makes servers alter ETags, and lets a small body fill the memory.
        headers={"User-Agent": "Davenport", "Accept-Encoding": "identity"},
        limits=httpx.Limits(max_connections=8, keepalive_expiry=240),
    )


async def _send(client: httpx.AsyncClient, request: _Request) -> Response:
    started = time.perf_counter()
    async with client.stream(
        request.method,
        request.url,
        headers=request.headers,
        content=request.content,
        timeout=httpx.Timeout(request.seconds, connect=CONNECT_SECONDS, pool=None),
    ) as reply:
        body = await _body(reply, request.limit)
    milliseconds = (time.perf_counter() - started) * 1000
    log.debug("%s %d %.0f ms", request.method, reply.status_code, milliseconds)
    return Response(reply.status_code, request.url, dict(reply.headers), body)


async def _body(reply: httpx.Response, limit: int) -> bytes:
    """Servers compress unasked. httpx would unpack a chunk whole, and layers of gzip multiply."""
    encoding = reply.headers.get("content-encoding", "").lower()
    packed = "gzip" in encoding or "deflate" in encoding
    if packed and "," in encoding:
        raise httpx.DecodingError("The body is compressed more than once.")
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB) if packed else None
    body = io.BytesIO()
    async for chunk in reply.aiter_raw():
        while chunk:
            try:
                body.write(unpacker.decompress(chunk, _UNPACKED_AT_ONCE) if unpacker else chunk)
            except zlib.error:
                raise httpx.DecodingError("The body is not compressed as stated.") from None
            if max(body.tell(), reply.num_bytes_downloaded) > limit:
                raise TooLarge(f"{reply.url.netloc.decode()} sent more than {limit:,} bytes.")
            chunk = unpacker.unconsumed_tail if unpacker and not unpacker.eof else b""
    if unpacker and reply.num_bytes_downloaded and not unpacker.eof:
        raise httpx.DecodingError("The compressed body is cut short.")
    return body.getvalue()


def _authorization(credential: Credential) -> str:
    if credential.bearer:
        return f"Bearer {credential.secret}"
    pair = f"{credential.login}:{credential.secret}".encode()
    return f"Basic {base64.b64encode(pair).decode()}"
