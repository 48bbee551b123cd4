"""Signs in to each server by password, OAuth or Login Flow, until it works or is left out."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from davenport.errors import InvalidInput, NotConfigured
from davenport.net.oauth import OAuthClient
from davenport.setup import nextcloud
from davenport.setup.authorization import authorize
from davenport.setup.diagnosis import Failure
from davenport.setup.plan import Plan
from davenport.setup.presets import Authority, Preset, Values
from davenport.setup.servers import Server
from davenport.setup.terminal import explain, open_page, say
from davenport.setup.trial import Service, Trial
from davenport.topics import Health

_TRUST = "Check the host name. For a private authority, name its certificate with --ca-file."
_APP_PASSWORD = "Many providers need an app password here, not the one of their website."


def flag_for(secret: str) -> str:
    return f"--{secret.removeprefix('oauth_').replace('_', '-')}-file"


@dataclass
class SigningIn:
    plan: Plan
    trial: Trial
    given: Mapping[str, str] = field(repr=False)
    """The secrets that flags gave, by setting."""
    working: list[Service] = field(default_factory=list)
    _password: str = field(default="", repr=False)
    _login: str = ""
    """The last one that worked, which is the likeliest for the next server too."""

    def run(self, servers: Sequence[Server]) -> list[Service]:
        rest = list(servers)
        if preset := next((s.preset for s in rest if s.preset and s.preset.authority), None):
            theirs = [server for server in rest if server.preset is preset]
            rest = [server for server in rest if server not in theirs]
            rest = self._by_oauth(preset, theirs) + rest
        for cloud in dict.fromkeys(server.nextcloud for server in rest if server.nextcloud):
            if self._prefers_browser("Sign in to Nextcloud with your browser?"):
                self._by_login_flow(cloud, [server for server in rest if server.nextcloud == cloud])
                rest = [server for server in rest if server.nextcloud != cloud]
        for server in rest:
            self._by_password(server)
        return self.working

    def _prefers_browser(self, question: str) -> bool:
        if chosen := self.plan.options.sign_in:
            return chosen == "browser"
        return "password" not in self.given and self.plan.terminal.choose(question, default=True)

    def _by_oauth(self, preset: Preset, servers: list[Server]) -> list[Server]:
        """Returns those that are left for a password."""
        with_password = [s for s in servers if s.provider not in preset.needs_oauth]
        if not (client_id := self._client_id(preset, required=not with_password)):
            for server in servers:
                if server not in with_password:
                    _report(server.provider, f"left out: {preset.title} takes only OAuth here.")
            return with_password
        authority = self._authority(preset)
        secret = self.given.get("oauth_client_secret", "").strip()
        if authority.has_client_secret and not secret:
            flag = flag_for("oauth_client_secret")
            secret = self.plan.terminal.secret("OAuth client secret", flag).strip()
        oauth: Values = {"oauth_token_url": authority.token_url, "oauth_client_id": client_id}
        login = self.plan.logins(servers[0])[0]
        services = [self.plan.service(server, login, oauth) for server in servers]
        client = OAuthClient(authority.token_url, client_id, secret or None, self.plan.tls)
        token = authorize(client, authority, [s.provider for s in servers], login, open_page)
        self.trial.hold(services[0], "oauth_refresh_token", token)
        if secret:
            self.trial.hold(services[0], "oauth_client_secret", secret)
        for service in services:
            self._settle(service, self._try(service))
        return []

    def _client_id(self, preset: Preset, *, required: bool) -> str:
        options, terminal = self.plan.options, self.plan.terminal
        assert preset.authority
        if options.client_id:
            return options.client_id.strip()
        if not required and (options.sign_in == "password" or "password" in self.given):
            return ""
        what = " and ".join(preset.needs_oauth)
        explain(
            f"For {what}, {preset.title} takes no password, only OAuth with a client id of your "
            f"own. {preset.authority.register}"
        )
        if required or options.sign_in == "browser":
            return terminal.ask("OAuth client id", "--client-id", str)
        return terminal.offer("OAuth client id (Enter for mail alone, by app password)", str) or ""

    def _authority(self, preset: Preset) -> Authority:
        options, authority = self.plan.options, preset.authority
        assert authority
        tenant = options.tenant.strip() or "common"
        urls = (
            options.authorize_url or authority.authorize_url,
            options.token_url or authority.token_url,
        )
        authorize_url, token_url = (url.strip().replace("{tenant}", tenant) for url in urls)
        if not authorize_url.startswith("https://"):
            raise InvalidInput("--authorize-url must start with https://.")
        return replace(authority, authorize_url=authorize_url, token_url=token_url)

    def _by_login_flow(self, cloud: str, servers: list[Server]) -> None:
        login = asyncio.run(nextcloud.sign_in(cloud, self.plan.tls, open_page))
        for server in servers:
            service = self.plan.service(server, login.user)
            self.trial.hold(service, service.settings.password_field, login.app_password)
            self._settle(service, self._try(service))

    def _by_password(self, server: Server) -> None:
        terminal, logins = self.plan.terminal, self._logins(server)
        password = self._password = self._password or self._first_password(server)
        while True:
            service, outcome = self._try_logins(server, logins, password)
            if isinstance(outcome, Health):
                self._password, self._login = password, service.settings.login
            if isinstance(outcome, Health) or not terminal.interactive:
                break
            _report_failure(service, outcome)
            if outcome.stage == "login" and not self.trial.further_secrets(service):
                question = f"Password for {service.settings.endpoint} (Enter to leave it out)"
                if not (password := _tidy(terminal.secret(question, "", optional=True))):
                    return
                login = terminal.ask("User name", "--user", str, default=logins[0])
                logins = logins if login == logins[0] else [login]
            else:
                question = f"Another address for {server.provider} (Enter to leave it out)"
                other = terminal.offer(question, partial(self.plan.typed, server.provider))
                if not other:
                    return
                server = replace(other, logins=server.logins)
                terminal.confirm(f"Sign in at {self.plan.service(server).settings.endpoint}?", True)
        self._settle(service, outcome)

    def _logins(self, server: Server) -> list[str]:
        return sorted(self.plan.logins(server), key=lambda login: login != self._login)

    def _first_password(self, server: Server) -> str:
        if "password" in self.given:
            return self.given["password"].strip()
        say()
        explain(server.preset.password_help if server.preset else _APP_PASSWORD)
        question = f"Password for {self.plan.logins(server)[0]}"
        return _tidy(self.plan.terminal.secret(question, flag_for("password")))

    def _try_logins(
        self, server: Server, logins: Sequence[str], password: str
    ) -> tuple[Service, Health | Failure]:
        for login in logins:
            service = self.plan.service(server, login)
            self.trial.hold(service, service.settings.password_field, password)
            outcome = self._try(service)
            refused = isinstance(outcome, Failure) and outcome.stage == "login"
            if not refused or self.trial.further_secrets(service):
                break
        return service, outcome

    def _try(self, service: Service) -> Health | Failure:
        """Asks for any further secret that the provider wants, such as a master passphrase."""
        terminal, outcome = self.plan.terminal, self.trial.run(service)
        while isinstance(outcome, Failure) and outcome.stage in ("login", "service"):
            if not (names := self.trial.further_secrets(service)):
                break
            name, words = names[0], names[0].replace("_", " ")
            tried = service.entries[name] in self.trial.held
            if tried and not terminal.interactive:
                break
            if tried:
                _report(service.provider.name, outcome.cause)
            question = f"The {words} of {service.provider.name}"
            secret = None if tried else self.given.get(name)
            if not (secret := secret or terminal.secret(question, flag_for(name), optional=True)):
                break
            self.trial.hold(service, name, secret)
            outcome = self.trial.run(service)
        return outcome

    def _settle(self, service: Service, outcome: Health | Failure) -> None:
        name = service.provider.name
        if isinstance(outcome, Health):
            _report(name, f"works, as {service.settings.login}")
            self.working.append(service)
            return
        _report_failure(service, outcome)
        if not self.plan.terminal.interactive:
            raise NotConfigured(f"Nothing was saved. Mend that, or leave it out: --skip {name}")


def _tidy(pasted: str) -> str:
    """Web pages show app passwords in groups, with no-break spaces. RFC 8265 maps them too."""
    return pasted.strip().replace("\xa0", " ")


def _report(provider: str, text: str) -> None:
    say(f"  {provider:10}{text}")


def _report_failure(service: Service, failure: Failure) -> None:
    settings, text = service.settings, failure.message
    if failure.stage == "TLS" and "DAVENPORT_CA_FILE" in text:
        text = f"{failure.cause} {_TRUST}"
    elif failure.stage == "login" and not settings.grant:
        text = f"{failure.cause} Check the password and the user name."
    variable = f"{service.provider.prefix}{settings.server_field.upper()}"
    _report(service.provider.name, f"failed: {text.replace(variable, settings.server)}")
