"""`davenport forget`."""

from typing import Annotated

import typer

from davenport.cli.running import explaining
from davenport.errors import InvalidInput

_WHAT = "secrets, mirror, rules and undo history"


def forget(
    account: Annotated[str, typer.Argument(help="Its name or address.", show_default=False)] = "",
    everything: Annotated[
        bool, typer.Option("--all", help="Every account, and the key, even a lost one.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Remove an account from this computer. Its servers and your saved files are not touched."""
    from davenport.config.home import Home
    from davenport.plugins import load_plugins
    from davenport.setup import forgetting
    from davenport.setup.terminal import Terminal, explain
    from davenport.text import counted

    terminal, home, providers = Terminal.attach(yes), Home.locate(), load_plugins().providers
    with explaining():
        if everything and account:
            raise InvalidInput("Name an account or give --all, not both.")
        if everything:
            terminal.confirm(f"Remove every account, with its {_WHAT}, and the key?", False)
            forgotten, what = forgetting.forget_everything(home, providers), "every account"
        else:
            name = forgetting.find_account(home, providers, account)
            terminal.confirm(f"Remove the account `{name}`, with its {_WHAT}?", False)
            forgotten, what = forgetting.forget_account(home, providers, name), f"`{name}`"
    entries = counted(forgotten.keyring_entries, "keyring entry", "keyring entries")
    explain(f"Removed {what}, and {entries}. Restart any assistant that uses Davenport.")
    explain("An app password or OAuth grant stays valid until you revoke it at the provider.")
    for note in forgotten.notes:
        explain(note)
