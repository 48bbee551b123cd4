"""JSON Schema from type annotations, in the flat form that every client accepts.

One type a property; no `$ref`, `anyOf` or `const`. Limits are enforced but, to save tokens, not
listed: the error for one that is exceeded states it.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import is_dataclass
from datetime import date
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from davenport.registry.paging import Page
from davenport.registry.results import Image, Merged
from davenport.registry.signature import REQUIRED, Parameter, fields_of

Schema = dict[str, Any]

_SCALARS: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    date: "string",
}
_PAGE = {"count": "integer", "total": "integer", "next_cursor": "string", "complete": "boolean"}


def input_schema(arguments: Iterable[Parameter]) -> Schema:
    properties, required = {}, []
    for argument in arguments:
        properties[argument.key] = _describe(argument.annotation, ())
        if argument.default is REQUIRED:
            required.append(argument.key)
        elif argument.default and isinstance(argument.default, bool | int | str):
            properties[argument.key]["default"] = argument.default
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


def output_schema(kind: Any, inside: tuple[type, ...] = ()) -> Schema:
    """Nothing is required, since empty fields are left out, and the envelope adds its own."""
    kind = get_origin(kind) or kind
    if not (isinstance(kind, type) and is_dataclass(kind)) or kind in (*inside, Merged):
        return {"type": "object"}
    properties: Schema = {}
    for field in fields_of(kind):
        if Image in (field.annotation, *get_args(field.annotation)):
            continue
        properties[field.key] = _describe(field.annotation, (*inside, kind))
        if get_origin(field.annotation) is Page:
            properties |= {name: {"type": json_type} for name, json_type in _PAGE.items()}
    return {"type": "object", "properties": properties}


def _describe(annotation: Any, inside: tuple[type, ...]) -> Schema:
    """`inside` holds the results that enclose this value; for an argument it is empty."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        texts = [note for note in parts[1:] if isinstance(note, str)]
        return _describe(parts[0], inside) | ({"description": texts[-1]} if texts else {})
    if origin in (Union, UnionType):
        first, *others = (_describe(part, inside) for part in parts if part is not NoneType)
        return first if all(other == first for other in others) else {}
    if origin is Literal:
        return _describe(type(parts[0]), inside) | ({} if inside else {"enum": list(parts)})
    kind = origin or getattr(annotation, "__supertype__", annotation)
    if not isinstance(kind, type):
        return {}
    for scalar, name in _SCALARS.items():
        if issubclass(kind, scalar):
            return {"type": name}
    if issubclass(kind, Page | Sequence | Set):
        return {"type": "array", "items": _describe(parts[0], inside) if parts else {}}
    if hasattr(kind, "__dataclass_fields__"):
        return output_schema(kind, inside) if inside else input_schema(fields_of(kind))
    return {"type": "object"} if issubclass(kind, Mapping) else {}
