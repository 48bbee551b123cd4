"""From the environment to a Context that can answer calls. It touches no network."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from davenport.config.loading import load_config
from davenport.context import Context
from davenport.logs import start_logging
from davenport.plugins import load_plugins
from davenport.registry.catalog import Catalog
from davenport.workspace import Workspace


@asynccontextmanager
async def open_context(alone: str = "", *, logging: bool = False) -> AsyncIterator[Context]:
    """`alone` names the one provider to serve. Raises ConfigError for a wrong setting."""
    if logging:
        start_logging()
    plugins = load_plugins()
    config = load_config(plugins.providers, alone=alone)
    if logging and config.bare.debug:
        start_logging(debug=True)
    catalog = Catalog.build(plugins, config, alone)
    workspace = Workspace(config)
    try:
        yield Context(workspace, catalog)
    finally:
        await workspace.close()
