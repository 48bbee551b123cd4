"""The settings that belong to no single account."""

from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, SecretStr

from davenport.config.base import Settings
from davenport.config.values import CommaList, Guard, Url

KEY_CHARACTERS = 16


def _zone_name(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except KeyError, ValueError, OSError:
        for known in available_timezones():
            if known.lower() == name.lower().replace(" ", "_"):
                return known
        raise ValueError("must be an IANA zone, like Europe/Berlin") from None


def _existing_file(path: Path) -> Path:
    if not path.is_file():
        raise ValueError("names a file that does not exist")
    return path


def _long_enough(key: SecretStr) -> SecretStr:
    if len(key) < KEY_CHARACTERS:
        raise ValueError(f"needs at least {KEY_CHARACTERS} random characters")
    return key


_Word = BeforeValidator(lambda word: str(word).strip().lower())
_Path = Annotated[Path, BeforeValidator(lambda path: Path(str(path).strip()).expanduser())]


class ToolSettings(Settings):
    """The filter, under `DAVENPORT_` for all providers or under one provider's prefix."""

    allow_tools: CommaList = ()
    deny_tools: CommaList = ()
    read_only: Guard = False
    readonly: Guard = False
    """The spelling of PASSWORDS_READONLY, honoured everywhere: a typo never removes a guard."""


class GeneralSettings(ToolSettings):
    """`DAVENPORT_*`, over the top level of config.toml."""

    email: CommaList = ()
    timezone: Annotated[str, AfterValidator(_zone_name)] | None = None
    confirm: Annotated[Literal["auto", "page", "token"], _Word] = "auto"
    mirror: Annotated[Literal["disk", "memory"], _Word] = "disk"
    key: Annotated[SecretStr, AfterValidator(_long_enough)] | None = None
    ca_file: Annotated[_Path, AfterValidator(_existing_file)] | None = None
    files_dir: _Path | None = None
    recall_model: str = ""
    public_url: Url | None = None
    allowed_users: CommaList = ()
    database_url: SecretStr | None = None


class BareSettings(Settings):
    """The variables without a prefix."""

    elicitation: Guard = True
    debug: str = ""
