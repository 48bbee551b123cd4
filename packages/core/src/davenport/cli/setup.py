"""`davenport setup`."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from davenport.cli.running import explaining
from davenport.cli.sync import fill_mirrors

if TYPE_CHECKING:
    from davenport.config.loading import Config
    from davenport.plugins import Plugins


def _option(panel: str, text: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(
        *flags, help=text, metavar=metavar, rich_help_panel=panel, show_default=False
    )


def _server(text: str, *flags: str, metavar: str | None = "URL") -> Any:
    return _option("Servers", text, *flags, metavar=metavar)


def _login(text: str, *flags: str, metavar: str | None = None) -> Any:
    return _option("Signing in", text, *flags, metavar=metavar)


def _oauth(text: str, metavar: str) -> Any:
    return _option("OAuth, for Google and Microsoft", text, metavar=metavar)


def setup(
    address: Annotated[str, typer.Argument(help="Your mail address.", show_default=False)] = "",
    name: Annotated[str, typer.Option(help="What to call the account, like work.")] = "",
    preset: Annotated[str, _server("A known provider, like fastmail.", metavar="NAME")] = "",
    server: Annotated[str, _server("With --preset nextcloud or synology: its address.")] = "",
    imap: Annotated[str, _server("The mail server.", metavar="HOST[:PORT]")] = "",
    caldav: Annotated[str, _server("The calendar server.")] = "",
    carddav: Annotated[str, _server("The contacts server.")] = "",
    nextcloud: Annotated[str, _server("Short for --preset nextcloud --server URL.")] = "",
    vault: Annotated[bool | None, _server("Add Nextcloud's Passwords app.", metavar=None)] = None,
    skip: Annotated[list[str] | None, _server("Leave it out.", metavar="SERVICE")] = None,
    assignments: Annotated[
        list[str] | None,
        _server(
            "Any other setting, like mail.tls=starttls.", "--set", metavar="SERVICE.NAME=VALUE"
        ),
    ] = None,
    ca_file: Annotated[Path | None, _server("Also trust this authority.", metavar="FILE")] = None,
    nameserver: Annotated[str, _server("Ask it for SRV and MX records.", metavar="IP[:PORT]")] = "",
    user: Annotated[str, _login("The user name, if it is not the address.", metavar="NAME")] = "",
    password_file: Annotated[
        Path | None, _login("Holds the password; - is standard input.", metavar="FILE")
    ] = None,
    master_password_file: Annotated[
        Path | None, _login("Holds the vault's master passphrase.", metavar="FILE")
    ] = None,
    sign_in: Annotated[
        Literal["browser", "password"] | None, _login("Where a server offers both.")
    ] = None,
    secret_files: Annotated[
        bool, _login("Keep secrets in private files, not the keyring.", "--secret-files")
    ] = False,
    client_id: Annotated[str, _oauth("Your own OAuth client.", "ID")] = "",
    client_secret_file: Annotated[Path | None, _oauth("Holds its secret.", "FILE")] = None,
    tenant: Annotated[str, _oauth("Microsoft's tenant, for a client of just one.", "ID")] = "",
    authorize_url: Annotated[str, _oauth("For a national cloud.", "URL")] = "",
    token_url: Annotated[str, _oauth("For a national cloud.", "URL")] = "",
    sync: Annotated[bool, typer.Option(help="Fill the mirror at the end.")] = True,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing, and trust the servers found.")
    ] = False,
) -> None:
    """Add an account, or set one up again. All that it needs is your address and a password."""
    from davenport.logs import start_logging
    from davenport.plugins import load_plugins
    from davenport.setup.options import Options
    from davenport.setup.wizard import add_account

    typed = {"mail": imap, "calendar": caldav, "contacts": carddav}
    files = {
        "password": password_file,
        "master_password": master_password_file,
        "oauth_client_secret": client_secret_file,
    }
    options = Options(
        address=address,
        name=name,
        preset="nextcloud" if nextcloud else preset,
        server=nextcloud or server,
        typed={provider: text for provider, text in typed.items() if text.strip()},
        skip=[word.strip().lower() for words in skip or () for word in words.split(",")],
        vault=vault,
        assignments=assignments or (),
        user=user.strip(),
        sign_in=sign_in,
        client_id=client_id,
        tenant=tenant,
        authorize_url=authorize_url,
        token_url=token_url,
        files={secret: path for secret, path in files.items() if path},
        secret_files=secret_files,
        ca_file=ca_file,
        nameserver=nameserver,
        yes=yes,
    )
    start_logging()
    with explaining():
        plugins = load_plugins()
        config = add_account(plugins, options)
        typer.echo("Next, add Davenport to your assistant: davenport install CLIENT")
        if sync:
            typer.echo("\nFilling the mirror. Ctrl-C is safe: the server does the rest by itself.")
            if not asyncio.run(_fill(plugins, config)):
                typer.echo("The account works all the same. `davenport sync` tries that again.")
            typer.echo("Done. To see your day: davenport call briefing")


async def _fill(plugins: Plugins, config: Config) -> bool:
    from davenport.context import Context
    from davenport.registry.catalog import Catalog
    from davenport.workspace import Workspace

    workspace = Workspace(config)
    try:
        return await fill_mirrors(Context(workspace, Catalog.build(plugins, config)))
    finally:
        await workspace.close()
