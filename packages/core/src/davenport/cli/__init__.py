"""The `davenport` command. Each subcommand has a module, and imports what it needs when run."""

import typer

from davenport.cli import call, doctor, forget, install, rules, serve, setup, sync

app = typer.Typer(
    help="An MCP server for your mail, calendar, contacts and passwords.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    *(setup.setup, install.install, doctor.doctor, forget.forget),
    *(serve.serve, serve.demo, sync.sync, call.tools, call.call),
):
    app.command()(command)
app.add_typer(rules.app, name="rules")
