"""The tree of folders: paths, and finding a folder by its name or path."""

from collections.abc import Iterable, Iterator

from davenport import InvalidInput, NotFound, fold
from davenport_passwords.metadata import ROOT, Folder

NO_SUCH_FOLDER = "The vault has no such folder. passwords_list_folders lists them."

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

    def below(self, folder_id: str) -> set[str]:
        """The ids of a folder and of all that it holds."""
        return {folder_id} | {
            folder.id
            for folder in self.folders.values()
            if any(above.id == folder_id for above in self.lineage(folder))
        }

    def resolve(self, name: str) -> str:
        """The id of the folder with this path or label."""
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
        raise NotFound(NO_SUCH_FOLDER)


def _plain(path: str) -> str:
    return "/".join(step for part in fold(path).split("/") if (step := part.strip()))
