"""Every failure that a caller is told about. A message says what happened and what to do next.

DavenportError
├── InvalidInput     the arguments are wrong
├── NotFound         no such item, or none inside the allow-list
├── Conflict         the item changed, or something is in the way
├── Forbidden        the server, a setting or a guard says no
├── AuthFailed       the server refused the login
├── Unreachable      the server gave no usable answer, and nothing was written
│   └── MirrorUnusable  the local disk is at fault; in a write, it may have landed
├── OutcomeUnknown   a write was sent and its answer was lost
├── TooLarge         past a stated limit
└── NotConfigured    an account, a credential, a key or an extra is missing
    └── ConfigError  a setting is wrong, which stops start-up
"""

from typing import ClassVar


class DavenportError(Exception):
    code: ClassVar[str]


class InvalidInput(DavenportError):
    code = "invalid_input"


class NotFound(DavenportError):
    code = "not_found"


class Conflict(DavenportError):
    code = "conflict"


class Forbidden(DavenportError):
    code = "forbidden"


class AuthFailed(DavenportError):
    code = "auth_failed"


class Unreachable(DavenportError):
    code = "unreachable"


class MirrorUnusable(Unreachable):
    pass


class OutcomeUnknown(DavenportError):
    code = "outcome_unknown"


class TooLarge(DavenportError):
    code = "too_large"


class NotConfigured(DavenportError):
    code = "not_configured"


class ConfigError(NotConfigured):
    pass


class MirrorLost(Exception):
    """A mirror was deleted or damaged. Nobody is told: core connects anew and calls again."""
