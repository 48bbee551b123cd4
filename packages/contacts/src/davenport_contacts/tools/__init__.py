"""The tools: arguments in, result out. Importing a module declares its tools."""

from davenport_contacts.tools import groups, reading, writing

__all__ = ["groups", "reading", "writing"]
