"""As much of Apache Thrift's compact protocol as a Parquet footer uses, read and written back."""

from typing import IO, Any

_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = 1, 2, 3, 7, 8, 9, 10, 12
_INTEGERS = 4, 5, 6  # of 16, 32 and 64 bits
# The sizes of values that are kept as they are. In a list, a boolean takes a byte.
_RAW = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}
_LONG_LIST = 15


class Struct(dict[int, Any]):
    """Values by their fields' numbers. A boolean is told by its field's type, and holds None."""

    def __init__(self) -> None:
        self.types: dict[int, int] = {}


class Items(list[Any]):
    """A list, with the type of its items."""

    type = 0


def read_struct(stream: IO[bytes]) -> Struct:
    struct, number = Struct(), 0
    while header := stream.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else _read(stream, _INTEGERS[0])
        struct[number] = None if kind in (_TRUE, _FALSE) else _read(stream, kind)
        struct.types[number] = kind
    return struct


def struct_bytes(struct: Struct) -> bytes:
    parts, last = [], 0
    for number, value in struct.items():
        kind = struct.types[number]
        if 0 < number - last < 16:
            parts.append(bytes([16 * (number - last) + kind]))
        else:
            parts.append(bytes([kind]) + _bytes(number, _INTEGERS[0]))
        parts.append(b"" if value is None else _bytes(value, kind))
        last = number
    return b"".join(parts) + b"\0"


def _read(stream: IO[bytes], kind: int) -> Any:
    if kind in _INTEGERS:
        half, negative = divmod(_read_varint(stream), 2)  # "zigzag": 0, -1, 1, -2...
        return -half - 1 if negative else half
    if kind in _RAW:
        return stream.read(_RAW[kind])
    if kind == _BINARY:
        return stream.read(_read_varint(stream))
    if kind in (_LIST, _SET):
        items = Items()
        size, items.type = divmod(stream.read(1)[0], 16)
        size = _read_varint(stream) if size == _LONG_LIST else size
        items.extend(_read(stream, items.type) for _ in range(size))
        return items
    if kind == _STRUCT:
        return read_struct(stream)
    raise ValueError(f"the Parquet footer has a field of the unknown type {kind}")


def _bytes(value: Any, kind: int) -> bytes:
    if kind in _INTEGERS:
        return _varint(2 * value if value >= 0 else -2 * value - 1)
    if kind in _RAW:
        return bytes(value)
    if kind == _BINARY:
        return _varint(len(value)) + bytes(value)
    if kind == _STRUCT:
        return struct_bytes(value)
    header = bytes([16 * min(len(value), _LONG_LIST) + value.type])
    if len(value) >= _LONG_LIST:
        header += _varint(len(value))
    return header + b"".join(_bytes(item, value.type) for item in value)


def _read_varint(stream: IO[bytes]) -> int:
    """Seven bits to a byte, the lowest first. The eighth says that more follow."""
    value, shift, more = 0, 0, 1
    while more:
        more, bits = divmod(stream.read(1)[0], 128)
        value, shift = value + (bits << shift), shift + 7
    return value


def _varint(value: int) -> bytes:
    rest, bits = divmod(value, 128)
    return bytes([bits + 128]) + _varint(rest) if rest else bytes([bits])
