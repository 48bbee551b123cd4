"""`davenport rules run`."""

from collections import Counter

import typer

from davenport.cli.running import with_context
from davenport.context import Context
from davenport.errors import NotConfigured

app = typer.Typer(help="The mail rules.", no_args_is_help=True)


@app.command()
def run() -> None:
    """Apply the rules to new mail, once. For cron or a timer."""
    from davenport.jobs import jobs_of, run_job

    async def one_pass(context: Context) -> None:
        if not (jobs := list(jobs_of(context))):
            raise NotConfigured(
                "No rule can run: there is no mail account, or read-only mode or the filter leaves "
                "out mail_add_rule."
            )
        made = [change for job in jobs for change in await run_job(context, *job)]
        counts = Counter(change.action for change in made)
        print(
            "\n".join(f"{count} x {action}" for action, count in counts.items()) or "Nothing to do."
        )

    with_context(one_pass)
