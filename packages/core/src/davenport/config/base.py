"""What all settings classes share: how they are read, and how their errors are worded."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from pydantic import ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from davenport.errors import ConfigError


class Settings(BaseSettings):
    """Built only from the values that it is given, so that accounts never mix their sources."""

    model_config = SettingsConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)

    @classmethod
    def in_environment(cls, prefix: str) -> dict[str, Any]:
        """The variables that are set. An empty one is unset, unless it is an allow-list."""
        found = EnvSettingsSource(cls, env_prefix=prefix)()
        return {
            name: value for name, value in found.items() if str(value).strip() or cls._limits(name)
        }

    @classmethod
    def build(cls, values: Mapping[str, Any], label: Callable[[str], str]) -> Self:
        """Validate, or raise an error that names the setting by `label` and never its value."""
        if unknown := sorted(values.keys() - cls.model_fields.keys()):
            known = ", ".join(cls.model_fields)
            raise ConfigError(f"{label(unknown[0])} is not a setting. There are: {known}.")
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
            name = label(str(problem["loc"][0])) if problem["loc"] else label("*") + ":"
            reason = {
                "missing": "is required",
                "value_error": problem["msg"].removeprefix("Value error, ").rstrip("."),
            }.get(problem["type"], f"is not valid: {problem['msg']}")
            raise ConfigError(f"{name} {reason}.") from None

    @classmethod
    def _limits(cls, name: str) -> bool:
        return False
