"""The tools: arguments in, result out. Importing a module declares its tools."""

from davenport_contacts.tools import reading

__all__ = ["reading"]
