"""The tools. Importing a module here declares its tools on the provider."""

from davenport_passwords.tools import editing, finding, folders, revealing

__all__ = ["editing", "finding", "folders", "revealing"]
