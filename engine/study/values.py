"""Frozen settings to JSON and back, by their type annotations. Nothing in a file can name a class or run code."""

import types
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from enum import Enum
from typing import Any, Literal, TypeAliasType, cast, get_args, get_origin, get_type_hints

import numpy as np


def encoded(value: Any) -> Any:
    if is_dataclass(value):
        return {one.name: encoded(getattr(value, one.name)) for one in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): encoded(one) for key, one in value.items()}
    if isinstance(value, tuple | list | frozenset):
        return list(map(encoded, sorted(value) if isinstance(value, frozenset) else value))
    if isinstance(value, date):
        return value.isoformat()
    return value.item() if isinstance(value, np.generic) else value


def decoded[Value](kind: type[Value], data: Any) -> Value:
    """A field that the file lacks takes its default. Anything else that does not fit raises `ValueError`."""
    return cast(Value, _decoded(kind, data))


def _decoded(kind: Any, data: Any) -> Any:
    if isinstance(kind, TypeAliasType):
        return _decoded(kind.__value__, data)
    origin, inner = get_origin(kind), get_args(kind)
    if kind is Any:
        return data
    if origin is types.UnionType:
        return None if data is None and types.NoneType in inner else _decoded(inner[0], data)
    if origin is Literal and data in inner:
        return data
    if origin is tuple and isinstance(data, list):
        kinds = [inner[0]] * len(data) if inner[-1] is Ellipsis else inner
        return tuple(_decoded(own, one) for own, one in zip(kinds, data, strict=True))
    if origin is frozenset and isinstance(data, list):
        return frozenset(_decoded(inner[0], one) for one in data)
    if origin in (Mapping, dict) and isinstance(data, dict):
        return {key: _decoded(inner[1], one) for key, one in data.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(data, dict):
        hints = get_type_hints(kind)
        return kind(**{name: _decoded(hints[name], one) for name, one in data.items()})
    if kind is date:
        return date.fromisoformat(data)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(data)
    if type(data) is kind or (kind is float and type(data) is int):
        return data
    raise ValueError(f"not a {kind}")
