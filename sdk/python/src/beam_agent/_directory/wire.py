"""From a directory's JSON to records."""

import re
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields
from typing import Any, ClassVar, Protocol, TypeVar

from .._protocol.times import parse_time


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]


_Record = TypeVar("_Record", bound=_Dataclass)


def to_record(kind: type[_Record], members: Mapping[str, Any]) -> _Record:
    """Fills each field from its camelCase member. What a later directory adds is ignored."""
    values = {}
    for field in fields(kind):
        value = members.get(field.metadata.get("wire") or camel_case(field.name))
        if value is None and field.default is not MISSING:
            continue
        is_time = field.name == "at" or field.name.endswith("_at")
        values[field.name] = parse_time(value) if value and is_time else value
    return kind(**values)


def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda letter: letter[1].upper(), name)


def without_none(members: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}
