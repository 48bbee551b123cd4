"""The tree of folders: paths, and finding a folder by its id, name or path."""

from collections.abc import Iterable, Iterator

from davenport import InvalidInput, NotFound, fold
from davenport_passwords.metadata import ROOT, Folder, as_id

_ROOT_NAMES = ("", "home", "root")


class Tree:
    def __init__(self, folders: Iterable[Folder]) -> None:
        self.folders = {folder.id: folder for folder in folders}

    def lineage(self, folder: Folder) -> Iterator[Folder]:
        """The folder and those above it. The server permits cycles, so it stops at a repeat."""
        seen: set[str] = set()
        current: Folder | None = folder
        while current and current.id not in seen:
            seen.add(current.id)
            yield current
            current = self.folders.get(current.parent)

    def path(self, folder: Folder) -> str:
        return "/".join(reversed([above.label for above in self.lineage(folder)]))

    def resolve(self, name: str) -> str:
        """The id that is meant. One that is given as an id may be of an unlisted folder."""
        if folder_id := as_id(name):
            return folder_id
        wanted = _plain(name)
        everything = self.folders.values()
        found = (
            [folder for folder in everything if self.path(folder) == name]
            or [folder for folder in everything if _plain(self.path(folder)) == wanted]
            or [folder for folder in everything if _plain(folder.label) == wanted]
        )
        if len(found) > 1:
            ids = ", ".join(sorted(folder.id for folder in found)[:5])
            raise InvalidInput(f"Several folders have that name. Give its path, or an id: {ids}.")
        if found:
            return found[0].id
        if wanted in _ROOT_NAMES:
            return ROOT
        raise NotFound("The vault has no such folder. passwords_list_folders lists them.")


def _plain(path: str) -> str:
    return "/".join(step for part in fold(path).split("/") if (step := part.strip()))
