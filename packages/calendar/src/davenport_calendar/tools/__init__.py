"""The tools: arguments in, result out. Importing a module declares its tools."""

from davenport_calendar.tools import collections, reading

__all__ = ["collections", "reading"]
