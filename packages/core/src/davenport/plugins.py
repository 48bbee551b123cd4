"""Finds the installed providers."""

import logging
from dataclasses import dataclass
from importlib import metadata

from davenport.provider import Provider

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plugins:
    providers: list[Provider]
    broken: dict[str, str]
    """Why each of the others failed to load."""


def entry_points() -> dict[str, metadata.EntryPoint]:
    """By name, which also merges the twins that a development checkout has."""
    return {point.name: point for point in metadata.entry_points(group="davenport.providers")}


def load_plugins() -> Plugins:
    plugins = Plugins([], {})
    for name, point in sorted(entry_points().items()):
        try:
            provider = point.load()
            if not isinstance(provider, Provider):
                raise TypeError(f"{point.value} is not a Provider")
            plugins.providers.append(provider)
        except Exception as error:
            plugins.broken[name] = f"{type(error).__name__}: {error}"
            log.warning("The provider %s failed to load: %s", name, plugins.broken[name])
    return plugins
