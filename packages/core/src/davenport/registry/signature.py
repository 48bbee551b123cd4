"""Reads a handler's parameters as a tool's arguments.

- `Annotated[T, "text"]` describes an argument, and `annotated_types` constrains it.
- A trailing underscore is dropped, so `from_` is the argument `from`.
- `Annotated[SomeDataclass, Spread]` makes each field an argument, for sets that tools share.
- `Paging` becomes `limit` and `cursor`.
- `clear: Sequence[Literal[...]]` also receives the names of those arguments that are null.
"""

import dataclasses
import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from annotated_types import Ge, Le

from davenport.registry.paging import MAX_LIMIT, Paging

REQUIRED: Any = inspect.Parameter.empty


class Spread:
    """Marks a dataclass parameter whose fields are arguments of their own."""


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Any
    default: Any = REQUIRED

    @property
    def key(self) -> str:
        """Its name on the wire."""
        return self.name.removesuffix("_")


@cache
def fields_of(kind: type) -> tuple[Parameter, ...]:
    hints = get_type_hints(kind, include_extras=True)

    def default(field: dataclasses.Field[Any]) -> Any:
        if field.default_factory is not dataclasses.MISSING:
            return field.default_factory()
        return REQUIRED if field.default is dataclasses.MISSING else field.default

    return tuple(Parameter(f.name, hints[f.name], default(f)) for f in dataclasses.fields(kind))


_PAGING = (
    Parameter("limit", Annotated[int, Ge(1), Le(MAX_LIMIT)], None),
    Parameter("cursor", str, None),
)


def _spread(parameter: Parameter) -> type | None:
    if get_origin(parameter.annotation) is Annotated and Spread in get_args(parameter.annotation):
        kind: type = get_args(parameter.annotation)[0]
        return kind
    return None


class Signature:
    def __init__(self, handler: Callable[..., Any]) -> None:
        signature = inspect.signature(handler, annotation_format=Format.FORWARDREF)

        def resolve(annotation: Any) -> Any:
            # One by one, so that the first parameter's type may be imported only for checking.
            return eval(annotation, handler.__globals__) if type(annotation) is str else annotation

        self.returns = resolve(signature.return_annotation)
        self._parameters = [
            Parameter(parameter.name, resolve(parameter.annotation), parameter.default)
            for parameter in list(signature.parameters.values())[1:]
        ]
        self.arguments = tuple(self._flatten())

    def bind(self, values: dict[str, Any], query: str) -> dict[str, Any]:
        """The handler's keyword arguments, from validated values by parameter name."""
        bound: dict[str, Any] = {}
        for parameter in self._parameters:
            if parameter.annotation is Paging:
                bound[parameter.name] = Paging.resume(values["limit"], values["cursor"], query)
            elif kind := _spread(parameter):
                bound[parameter.name] = kind(**{f.name: values[f.name] for f in fields_of(kind)})
            else:
                bound[parameter.name] = values[parameter.name]
        return bound

    def _flatten(self) -> Iterator[Parameter]:
        for parameter in self._parameters:
            if parameter.annotation is Paging:
                yield from _PAGING
            elif kind := _spread(parameter):
                yield from fields_of(kind)
            else:
                yield parameter
