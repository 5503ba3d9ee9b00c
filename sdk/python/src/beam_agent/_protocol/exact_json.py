"""JSON whose spelling is under control, because a signature covers the spelling.

The standard library cannot keep a number as it was written, or order keys as JavaScript does.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from json.encoder import encode_basestring, encode_basestring_ascii
from typing import Any, NoReturn

MAX_DEPTH = 64

_ARRAY_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,37}")
# JavaScript's array indices end just below this.
_NO_INDEX = 2**32 - 1


@dataclass(slots=True)
class Number:
    """A number as its sender wrote it."""

    text: str


class NotJSONError(ValueError):
    """A value has no JSON form. `path` leads to it, as in `['items'][2]`."""

    path = ""


def read(text: str) -> Any:
    """Parses `text`, with every number as a `Number`. Raises `ValueError`."""
    try:
        return _decoder.decode(text)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def plain(value: Any) -> Any:
    """What `json.loads` gives for the text that `read` turned into `value`."""
    kind = type(value)
    if kind is dict:
        return {key: plain(item) for key, item in value.items()}
    if kind is list:
        return [plain(item) for item in value]
    if kind is Number:
        return int(value.text) if value.text.lstrip("-").isdigit() else float(value.text)
    return value


def _unique_members(members: list[tuple[str, Any]]) -> dict[str, Any]:
    unique = dict(members)
    if len(unique) < len(members):
        raise NotJSONError("has a key twice")
    return unique


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_decoder = json.JSONDecoder(
    object_pairs_hook=_unique_members,
    parse_int=Number,
    parse_float=Number,
    parse_constant=_refuse_constant,
)


@dataclass(frozen=True, slots=True)
class Spelling:
    """One way to turn a value into compact JSON."""

    order: Callable[[Iterable[str]], Iterable[str]] = iter
    quote: Callable[[str], str] = encode_basestring
    respell: Callable[[str], str] = str

    def write(self, value: object, depth: int = 0) -> str:
        """The text of `value`, which lies inside `depth` others. Raises `NotJSONError`."""
        if isinstance(value, str):
            return self.quote(value)
        if isinstance(value, dict):
            return self._write_object(value, depth)
        if isinstance(value, Number):
            return self.respell(value.text)
        if value is None:
            return "null"
        if isinstance(value, bool):
            return "true" if value else "false"
        # Not `repr`, which an enum overrides.
        if isinstance(value, int):
            try:
                return int.__repr__(value)
            except ValueError:
                raise NotJSONError("has more digits than Python prints") from None
        if isinstance(value, float):
            if not math.isfinite(value):
                raise NotJSONError(f"is {value}")
            return float.__repr__(value)
        if isinstance(value, list | tuple):
            _check_depth(depth)
            return f"[{','.join([self._write_part(value, at, depth) for at in range(len(value))])}]"
        if isinstance(value, Mapping):
            return self._write_object(value, depth)
        raise NotJSONError(f"is of type {type(value).__name__}")

    def _write_object(self, members: Mapping[Any, object], depth: int) -> str:
        _check_depth(depth)
        if set(map(type, members)) - {str}:
            members = _unique_members([(_text_key(key), value) for key, value in members.items()])
        written = [
            f"{self.quote(key)}:{self._write_part(members, key, depth)}"
            for key in self.order(members)
        ]
        return f"{{{','.join(written)}}}"

    def _write_part(self, whole: Any, key: str | int, depth: int) -> str:
        try:
            return self.write(whole[key], depth + 1)
        except NotJSONError as error:
            error.path = f"[{key!r}]{error.path}"
            raise


def encode(text: str) -> bytes:
    """JSON text as UTF-8, with half of a surrogate pair escaped as JavaScript escapes it."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        # A string may hold the two halves side by side, which every reader takes as one character.
        joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return joined.encode(errors="backslashreplace")


def _check_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        raise NotJSONError(f"contains itself, or is nested over {MAX_DEPTH} levels deep")


def _text_key(key: object) -> str:
    if isinstance(key, str):
        return key
    if type(key) is int:
        return str(key)
    raise NotJSONError(f"has a key of type {type(key).__name__}")


def _array_index(key: str) -> int:
    return min(int(key), _NO_INDEX) if _ARRAY_INDEX.fullmatch(key) else _NO_INDEX


def _indices_first(keys: Iterable[str]) -> Iterable[str]:
    return sorted(keys, key=_array_index) if any(map(str.isdigit, keys)) else keys


def _by_utf16_unit(keys: Iterable[str]) -> Iterable[str]:
    if all(map(str.isascii, keys)):
        return _indices_first(sorted(keys))
    return _indices_first(sorted(keys, key=lambda key: key.encode("utf-16-be", "surrogatepass")))


def _integers_by_value(keys: Iterable[str]) -> Iterable[str]:
    return sorted(keys, key=int) if all(map(_INTEGER.fullmatch, keys)) else sorted(keys)


def _as_javascript_prints(text: str) -> str:
    number = float(text)
    if not math.isfinite(number):
        return "null"
    if number == 0:
        return "0"
    # Both languages pick the shortest digits that read back the same, and differ only in layout.
    layout = "f" if 1e-6 <= abs(number) < 1e21 else "e"
    return format(Decimal(repr(number).removesuffix(".0")), layout)


AS_GIVEN = Spelling()
AS_GIVEN_ASCII = Spelling(quote=encode_basestring_ascii)
JAVASCRIPT = Spelling(_indices_first)
JAVASCRIPT_REBUILT = Spelling(_indices_first, respell=_as_javascript_prints)
JAVASCRIPT_SORTED = Spelling(_by_utf16_unit)
PYTHON_SORTED = Spelling(sorted, encode_basestring_ascii)
PYTHON_SORTED_INTEGERS = Spelling(_integers_by_value, encode_basestring_ascii)
PYTHON_SORTED_RAW = Spelling(sorted)
