"""The tools: arguments in, result out. Importing a module declares its tools."""

from davenport_calendar.tools import collections, events, reading, tasks

__all__ = ["collections", "events", "reading", "tasks"]
