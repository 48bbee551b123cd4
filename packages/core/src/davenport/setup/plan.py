"""The account being set up: which servers it has, and the settings that each one gets."""

import asyncio
import ssl
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

from davenport.config.loading import Config, Table
from davenport.errors import ConfigError, InvalidInput, NotConfigured
from davenport.net.tls import https_context
from davenport.provider import Provider
from davenport.setup import presets, servers
from davenport.setup.config_file import without_secrets
from davenport.setup.discovery import Discovery, nameserver
from davenport.setup.options import Options
from davenport.setup.presets import Preset, Values
from davenport.setup.servers import Address, Server
from davenport.setup.terminal import Terminal, explain, say
from davenport.setup.trial import Service

_QUESTIONS = {
    "mail": "Mail server, like imap.example.org (Enter for none)",
    "calendar": "Calendar server: a CalDAV or Nextcloud address (Enter for none)",
    "contacts": "Contacts server: a CardDAV address (Enter for none)",
}


@dataclass
class Plan:
    address: Address
    options: Options
    terminal: Terminal
    config: Config
    providers: Mapping[str, Provider]
    earlier: Table
    """The account's table, if it is being set up again."""

    @property
    def tls(self) -> ssl.SSLContext:
        return https_context(self.config.general.ca_file)

    def servers(self) -> list[Server]:
        """Those that the flags name or, if they name none, those that can be found."""
        given = [self.typed(provider, text) for provider, text in self.options.typed.items()]
        if preset := self._named_preset():
            found = self._of_preset(preset)
        elif given or self._only_assigned:
            found = []
        elif preset := presets.for_domain(self.address.domain):
            found = self._of_preset(preset)
        else:
            found = self._search()
        chosen = {server.provider: server for server in (*self._only_assigned, *found)}
        for server in given:
            # Another host of a preset's service, such as a regional one, signs in the same way.
            known = chosen.get(server.provider) if self.options.preset else None
            chosen[server.provider] = replace(server, preset=known.preset) if known else server
        wanted = [server for server in self._with_vault(chosen) if self._wants(server.provider)]
        if not wanted:
            raise NotConfigured(
                f"No server was found for {self.address.domain}. Check the address's spelling, or "
                "name the servers with --imap, --caldav, --carddav, --nextcloud or --preset."
            )
        return sorted(wanted, key=lambda server: (server.provider != "mail", server.provider))

    def typed(self, provider: str, text: str) -> Server:
        server = servers.typed(provider, text)
        self.service(server)
        return asyncio.run(self._discovery.located(server))

    def logins(self, server: Server) -> list[str]:
        settings = self.providers[server.provider].settings
        assert settings
        given = self._assigned.get(server.provider, {}).get(settings.login_field, self.options.user)
        return [str(given)] if given else self.address.logins(server.logins)

    def service(self, server: Server, login: str = "", more: Values | None = None) -> Service:
        """Raises ConfigError for settings that the provider does not take."""
        provider = self.providers.get(server.provider)
        if not (provider and (settings := provider.settings)):
            raise InvalidInput(f"{server.provider} is none of {', '.join(self.providers)}.")
        assigned = self._assigned.get(provider.name, {})
        if without_secrets(assigned, settings) != assigned:
            raise InvalidInput("--set takes no secret. Use --password-file and its like.")
        values = server.values | assigned | (more or {})
        values[settings.login_field] = login or self.logins(server)[0]

        def label(name: str) -> str:
            return f"{provider.name}.{name}".removesuffix(".*")

        return Service(provider, settings.build(self._kept(provider, values) | values, label))

    def _kept(self, provider: Provider, values: Values) -> Table:
        """Setting up again never drops a guard, and never carries a waiver to another server."""
        settings = provider.settings
        assert settings
        earlier = without_secrets(self.earlier.get(provider.name, {}), settings)
        if earlier.get(settings.server_field) != values.get(settings.server_field):
            guards = ("read_only", settings.allow_list_field)
            return {key: value for key, value in earlier.items() if key in guards}
        located = ("port", "tls") if values.keys() & {"port", "tls"} else ()
        return {
            key: value
            for key, value in earlier.items()
            if key not in located and not key.startswith("oauth_")
        }

    @cached_property
    def _assigned(self) -> dict[str, Values]:
        assigned = self.options.assigned()
        if unknown := {*assigned, *self.options.skip} - self.providers.keys():
            raise InvalidInput(f"{min(unknown)} is none of {', '.join(self.providers)}.")
        return assigned

    @property
    def _only_assigned(self) -> list[Server]:
        """Servers that --set describes, as it must a third party's provider."""
        return [
            Server(name, values, "as given")
            for name, values in self._assigned.items()
            if (settings := self.providers[name].settings) and settings.server_field in values
        ]

    @cached_property
    def _discovery(self) -> Discovery:
        chosen = nameserver(self.options.nameserver) if self.options.nameserver else None
        warned: set[str] = set()

        def warn(text: str) -> None:
            if text not in warned:
                warned.add(text)
                explain(text, indent=2)

        return Discovery(self.address, self.tls, chosen, self._usable, warn)

    def _usable(self, server: Server) -> bool:
        try:
            settings = self.providers[server.provider].settings
            assert settings
            settings.build(server.values | {settings.login_field: self.logins(server)[0]}, str)
        except ConfigError, KeyError:
            return False
        return True

    def _wants(self, provider: str) -> bool:
        return provider in self.providers and provider not in self.options.skip

    def _named_preset(self) -> Preset | None:
        if self.options.server and not self.options.preset:
            raise InvalidInput("--server goes with --preset nextcloud or --preset synology.")
        return presets.named(self.options.preset) if self.options.preset else None

    def _of_preset(self, preset: Preset) -> list[Server]:
        at = partial(servers.of_preset, preset, self.address)
        if not preset.self_hosted:
            return at()
        if self.options.server:
            return at(self.options.server)
        return self.terminal.ask(f"The address of your {preset.title}", "--server", at)

    def _search(self) -> list[Server]:
        say(f"Looking for the servers of {self.address.domain} ...")
        found = {server.provider: server for server in asyncio.run(self._discovery.servers())}
        if any(server.preset for server in found.values()):
            return list(found.values())
        missing = [name for name in _QUESTIONS if name not in found and self._wants(name)]
        if missing and self.terminal.interactive:
            say(f"No server was found for {', '.join(missing)}.")
        for name in missing:
            clouds = [server.nextcloud for server in found.values() if server.nextcloud]
            if name == "contacts" and clouds:
                found[name] = self._of_nextcloud(clouds[0])[name]
            elif server := self.terminal.offer(_QUESTIONS[name], partial(self.typed, name)):
                found[name] = server
        return list(found.values())

    def _of_nextcloud(self, url: str) -> dict[str, Server]:
        found = servers.of_preset(presets.named("nextcloud"), self.address, url)
        return {server.provider: server for server in found}

    def _with_vault(self, chosen: dict[str, Server]) -> Iterable[Server]:
        """A vault is never added unasked."""
        clouds = [server.nextcloud for server in chosen.values() if server.nextcloud]
        if clouds and self._wants("passwords") and "url" not in self._assigned.get("passwords", {}):
            chosen.pop("passwords", None)
            wanted = self.options.vault
            if wanted is None:
                question = "Also let the assistant use your vault in Nextcloud's Passwords app?"
                wanted = self.terminal.choose(question, default=False)
            if wanted:
                chosen["passwords"] = self._of_nextcloud(clouds[0])["passwords"]
        return chosen.values()
