"""Derives the bundle's dependencies, extras and entry points from the workspace members.

The members' names are not registered on any index, so the bundle never depends on them: an
extra lists the third-party packages of its member and of the members that one needs.
"""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

Project = dict[str, Any]


def third_party(requirements: list[str], members: dict[str, Project]) -> set[str]:
    found = set()
    for text in requirements:
        requirement = Requirement(text)
        if member := members.get(requirement.name):
            extras = (member["optional-dependencies"][extra] for extra in requirement.extras)
            for group in (member["dependencies"], *extras):
                found |= third_party(group, members)
        else:
            found.add(text)
    return found


class Bundle(MetadataHookInterface):
    def update(self, metadata: Project) -> None:
        files = sorted(Path(self.root).glob("packages/*/pyproject.toml"))
        projects = [tomllib.loads(file.read_text("utf-8"))["project"] for file in files]
        members = {project["name"]: project for project in projects}
        core = third_party(["davenport-core"], members)
        extras = {**self.config["extras"], "all": list(self.config["extras"].values())}

        metadata["dependencies"] = sorted(core)
        metadata["optional-dependencies"] = {
            extra: sorted(third_party([needs] if isinstance(needs, str) else needs, members) - core)
            for extra, needs in extras.items()
        }
        metadata["scripts"], metadata["entry-points"] = {}, {}
        for project in projects:
            metadata["scripts"].update(project.get("scripts", {}))
            for group, points in project.get("entry-points", {}).items():
                metadata["entry-points"].setdefault(group, {}).update(points)
