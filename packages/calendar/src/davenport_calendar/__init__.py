"""Calendars, tasks and notes over CalDAV."""

from davenport_calendar import answers, tools
from davenport_calendar.plugin import provider

main = provider.main

__all__ = ["answers", "main", "provider", "tools"]
