"""Files that leave and arrive by links. A link is looked up among its holder's own, for an hour."""

import asyncio
import base64
import secrets
from dataclasses import asdict

from davenport.errors import NotFound, TooLarge
from davenport.storage.files import (
    STAGED_SECONDS,
    Files,
    Saved,
    Staged,
    check_size,
    new_file_id,
    safe_name,
)
from davenport.topics import File
from davenport.untrusted import Exact
from davenport_hosted.store import Store
from davenport_hosted.tickets import hashed

QUOTA_BYTES = 200 << 20
QUOTA_FILES = 200


class LinkedFiles(Files):
    def __init__(self, store: Store, person: str, origin: str) -> None:
        super().__init__(store.records(person, "staged"))
        self._downloads = store.records(person, "downloads")
        self._uploads = store.records(person, "uploads")
        self._sizes = store.records(person, "file-sizes")
        self._origin = origin

    async def save(self, file: File) -> Saved:
        await self._charge(len(file.content))
        link, name = secrets.token_hex(16), safe_name(file.name)
        content = (await asyncio.to_thread(base64.b64encode, file.content)).decode()
        value = {"name": name, "content": content}
        await self._downloads.put(hashed(link), value, seconds=STAGED_SECONDS)
        return Saved(name, link=Exact(f"{self._origin}/downloads/{link}"))

    async def download(self, link: str) -> File | None:
        if not (value := await self._downloads.get(hashed(link))):
            return None
        content = await asyncio.to_thread(base64.b64decode, value["content"])
        return File(value["name"], "application/octet-stream", content)

    async def stage_named(self, name: str) -> Staged:
        link, staged = secrets.token_hex(16), Staged(new_file_id(), safe_name(name))
        await self._uploads.put(hashed(link), asdict(staged), seconds=STAGED_SECONDS)
        return Staged(staged.id, staged.name, upload_link=Exact(f"{self._origin}/uploads/{link}"))

    async def awaited(self, link: str) -> Staged | None:
        value = await self._uploads.get(hashed(link))
        return Staged(**value) if value else None

    async def upload(self, link: str, content: bytes) -> Staged | None:
        """A link takes one file, so what a draft attaches cannot be swapped afterwards."""
        await self._charge(len(content))
        if not (value := await self._uploads.take(hashed(link))):
            return None
        return await super().stage(value["name"], content, id=value["id"])

    async def stage(self, name: str, content: bytes, *, id: str = "") -> Staged:
        await self._charge(len(content))
        return await super().stage(name, content, id=id)

    async def staged(self, id: str) -> File:
        if any(upload["id"] == id for upload in (await self._uploads.all()).values()):
            raise NotFound("That file is not uploaded yet. Give the person its upload_link.")
        return await super().staged(id)

    async def _charge(self, size: int) -> None:
        check_size(size)
        entry = secrets.token_hex(8)
        # Entered before it is summed, so that files arriving together see each other.
        await self._sizes.put(entry, size, seconds=STAGED_SECONDS)
        sizes = (await self._sizes.all()).values()
        if sum(sizes) > QUOTA_BYTES or len(sizes) > QUOTA_FILES:
            await self._sizes.take(entry)
            raise TooLarge(
                f"A person may move {QUOTA_FILES} files or {QUOTA_BYTES >> 20} MB an hour through "
                "Davenport. Try again later."
            )
