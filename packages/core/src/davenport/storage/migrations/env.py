"""Run by Alembic, on the connection that State.open passes it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
