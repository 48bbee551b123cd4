"""Turns what a model sent into a handler's typed values, or says what is wrong with it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from davenport.errors import InvalidInput, TooLarge
from davenport.registry.schemas import Schema, input_schema
from davenport.registry.signature import REQUIRED, Parameter
from davenport.untrusted import contains_marker, one_line

MAX_CHARACTERS = 3_000_000
MAX_VALUES = 10_000
MAX_DEPTH = 8

_RULES = ConfigDict(
    extra="forbid",
    coerce_numbers_to_str=True,
    allow_inf_nan=False,
    alias_generator=lambda name: name.removesuffix("_"),
)
_NOTHING: tuple[object, ...] = (None, "", [], {})


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


class Arguments:
    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self._parameters = parameters
        self.schema = input_schema(parameters)
        self._clearable: list[str] = []
        if clear := self.schema["properties"].get("clear"):
            # The names are those of the other arguments, so listing them again wastes tokens.
            self._clearable = clear["items"].pop("enum")
            clear.setdefault("description", "Fields to empty")

    def tidy(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as they were meant: JSON inside strings read, and fillers dropped."""
        known = self.schema["properties"]
        if unknown := given.keys() - known.keys():
            raise InvalidInput(
                f"There is no argument {one_line(min(unknown), 40)}. "
                f"This tool takes: {', '.join(known) or 'none'}."
            )
        _check_size(dict(given))
        tidied: dict[str, Any] = _tidy(dict(given), self.schema)
        if nulls := [name for name in self._clearable if given.get(name, "") is None]:
            named = tidied.get("clear", [])
            tidied["clear"] = [*named, *nulls] if isinstance(named, list) else named
        for text in strings_in(tidied):
            _check_text(text)
        return tidied

    def validate(self, tidied: Mapping[str, Any]) -> dict[str, Any]:
        """Typed values by parameter name."""
        try:
            values = dict(self._model.model_validate(tidied))
        except ValidationError as error:
            problems = (
                f"{one_line('.'.join(map(str, problem['loc'])), 60)}: "
                f"{_reason(problem['type'], problem['msg'])}."
                for problem in error.errors(include_input=False)[:3]
            )
            raise InvalidInput(" ".join(problems)) from None
        if both := [name for name in tidied.get("clear", ()) if name in tidied]:
            raise InvalidInput(f"{both[0]} is both given and cleared. Choose one.")
        return values

    @cached_property
    def _model(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is REQUIRED else p.default)
            for p in self._parameters
        }
        return create_model("Arguments", __config__=_RULES, **fields)


def _reason(kind: str, message: str) -> str:
    if kind == "dataclass_type":  # Pydantic's own words would name a Python class.
        return "must be an object with the properties that the schema lists"
    return message.removeprefix("Value error, ").rstrip(".")


def _tidy(value: Any, schema: Schema) -> Any:
    expected = schema.get("type")
    if isinstance(value, str) and value and expected in ("array", "object"):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value), list | dict):
                _check_size(value := parsed)
    if expected == "array" and value not in _NOTHING:
        items = (_tidy(v, schema["items"]) for v in (value if isinstance(value, list) else [value]))
        return [item for item in items if item not in _NOTHING]
    if expected == "object" and isinstance(value, dict):
        properties = schema.get("properties", {})
        pairs = ((name, _tidy(part, properties.get(name, {}))) for name, part in value.items())
        return {name: part for name, part in pairs if part not in _NOTHING}
    if isinstance(value, str) and "enum" in schema:
        return next((c for c in schema["enum"] if str(c).lower() == value.strip().lower()), value)
    return value


def _check_size(value: object) -> None:
    """Level by level, so that nothing past a limit is walked."""
    level, values, characters = [value], 0, 0
    for _ in range(MAX_DEPTH):
        nested = [each for each in level if isinstance(each, list | dict)]
        values += sum(map(len, nested))
        characters += sum(len(each) for each in level if isinstance(each, str))
        if values > MAX_VALUES or characters > MAX_CHARACTERS:
            raise TooLarge(
                f"A call's arguments may hold {MAX_CHARACTERS:,} characters in {MAX_VALUES:,} "
                "values. Send less at a time."
            )
        inner = (each.values() if isinstance(each, dict) else each for each in nested)
        if not (level := list(chain.from_iterable(inner))):
            return
    raise TooLarge(f"Arguments may be nested at most {MAX_DEPTH} deep.")


def _check_text(text: str) -> None:
    if contains_marker(text):
        raise InvalidInput(
            "An argument holds the marks that Davenport puts around untrusted content. Send only "
            "the text that is meant, without them; to add to a long text, use its append argument."
        )
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidInput("An argument holds half of a Unicode surrogate pair.") from None
