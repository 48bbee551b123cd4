"""Download and upload links. They work for their own person, by session or by access token."""

from dataclasses import replace
from urllib.parse import quote

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from davenport.errors import TooLarge
from davenport.storage.files import FILE_BYTES, Staged, check_size
from davenport_hosted.files import LinkedFiles
from davenport_hosted.pages.site import Site
from davenport_hosted.people import Person

_SCOPE = "mail:write"
"""That of the tools which make the links."""
_MULTIPART_BYTES = 8 << 10


class Links:
    def __init__(self, site: Site) -> None:
        self._site = site

    async def download(self, request: Request) -> Response:
        if not (person := await self._person(request)):
            return self._unknown(request)
        if not (file := await self._files(person).download(request.path_params["link"])):
            return self._gone()
        # Never shown in the browser, where a stranger's HTML would run on our origin.
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
            "Content-Security-Policy": "default-src 'none'; sandbox",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(file.content, headers=headers, media_type=file.type)

    async def upload(self, request: Request) -> Response:
        """A form for a browser; a PUT of the bare content for a program."""
        if not (person := await self._person(request)):
            return self._unknown(request)
        files = self._files(person)
        if not (staged := await files.awaited(request.path_params["link"])):
            return self._gone()
        try:
            if request.method == "PUT":
                return await self._put(request, files)
            return await self._form(request, files, staged)
        except TooLarge as error:
            return self._site.pages.notice("That is too large", str(error), status=413)

    async def _put(self, request: Request, files: LinkedFiles) -> Response:
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            check_size(len(content))
        if not (staged := await files.upload(request.path_params["link"], bytes(content))):
            return self._gone()
        return JSONResponse({"id": staged.id, "name": staged.name, "bytes": staged.bytes}, 201)

    async def _form(self, request: Request, files: LinkedFiles, staged: Staged) -> Response:
        site = self._site
        if not (visit := await site.visit(request)):
            return site.to_sign_in(request)
        page = visit.render("upload.html", name=staged.name, megabytes=FILE_BYTES >> 20)
        if request.method != "POST":
            return page
        if "content-length" not in request.headers or "transfer-encoding" in request.headers:
            return Response(status_code=411)
        check_size(int(request.headers["content-length"]) - _MULTIPART_BYTES)
        async with request.form(max_files=1, max_fields=1) as form:
            if not site.is_genuine(replace(visit, form=form)):
                return site.forged()
            if not isinstance(file := form.get("file"), UploadFile) or not file.filename:
                return page
            if not await files.upload(request.path_params["link"], await file.read()):
                return self._gone()
        return site.pages.notice("Uploaded", "Tell your assistant that the file is there.")

    async def _person(self, request: Request) -> Person | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            access = await self._site.deployment.grants.access(token)
            return access.person if access and _SCOPE in access.scopes else None
        # No other site can make a browser PUT here: there is no answer to its preflight.
        visit = await self._site.visit(request)
        return visit.person if visit else None

    def _files(self, person: Person) -> LinkedFiles:
        deployment = self._site.deployment
        return LinkedFiles(deployment.shared.store, person.id, deployment.origin)

    def _unknown(self, request: Request) -> Response:
        if request.method == "PUT" or "authorization" in request.headers:
            return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
        return self._site.to_sign_in(request)

    def _gone(self) -> Response:
        text = "It is used up, over an hour old, or someone else's. Ask your assistant for another."
        return self._site.pages.notice("This link leads nowhere", text, status=404)


def routes(site: Site) -> list[Route]:
    links = Links(site)
    return [
        Route("/downloads/{link}", links.download),
        Route("/uploads/{link}", links.upload, methods=["GET", "POST", "PUT"]),
    ]
