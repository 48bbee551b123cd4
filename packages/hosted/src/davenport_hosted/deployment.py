"""From the environment to the parts of a running deployment. It contacts no provider."""

from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace

from davenport.config.loading import load_config
from davenport.context import Context
from davenport.plugins import load_plugins
from davenport.registry.catalog import Catalog
from davenport_hosted.leases import AdvisoryLocks
from davenport_hosted.metrics import Metrics
from davenport_hosted.oauth.grants import Grants
from davenport_hosted.people import People, Person
from davenport_hosted.residents import Residents
from davenport_hosted.roster import Roster
from davenport_hosted.scopes import Scopes
from davenport_hosted.services import fixed_services
from davenport_hosted.settings import MCP_PATH, HostedSettings, public_origin
from davenport_hosted.signing_in import SigningIn
from davenport_hosted.store import open_store
from davenport_hosted.workspace import Shared


@dataclass(frozen=True)
class Deployment:
    settings: HostedSettings
    shared: Shared
    people: People
    signing_in: SigningIn
    scopes: Scopes
    grants: Grants
    residents: Residents
    metrics: Metrics

    @property
    def origin(self) -> str:
        return self.shared.origin

    @contextmanager
    def context(
        self, person: Person, scopes: Collection[str], *, linger: bool = True
    ) -> Iterator[Context]:
        with self.residents.visit(person, linger=linger) as workspace:
            yield Context(workspace, self.scopes.catalog(person, scopes))


@asynccontextmanager
async def open_deployment(host: str, port: int) -> AsyncIterator[Deployment]:
    """Raises ConfigError for a wrong setting."""
    plugins, settings = load_plugins(), HostedSettings.load()
    config = load_config(plugins.providers, with_accounts=False)
    origin = public_origin(config.general.public_url, host, port)
    roster = Roster(config.general.allowed_users, settings.allowed_users_file)
    services = fixed_services(plugins.providers, settings.preset)
    samples = [*(service.sample for service in services), *config.accounts]
    catalog = Catalog.build(plugins, replace(config, accounts=samples), hosted=True)
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(open_store(config, settings))
        locks = AdvisoryLocks(store.state.engine) if config.general.database_url else None
        if locks:
            stack.push_async_callback(locks.close)
        shared = Shared(config, origin, {s.name: s for s in services}, store, locks)
        people, residents = People(store, roster), Residents(shared, settings.idle_seconds)
        stack.push_async_callback(residents.close)
        yield Deployment(
            settings,
            shared,
            people,
            SigningIn(shared, people),
            Scopes(catalog, f"{origin}/account"),
            Grants(people, origin + MCP_PATH),
            residents,
            Metrics(catalog.tools, residents.__len__),
        )
