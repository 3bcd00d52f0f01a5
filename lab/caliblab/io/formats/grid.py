"""The fast way through delimited text: cells are found, and decimals read, by array operations."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from caliblab.arrays import Bools, Floats, Indices, blocks
from caliblab.io.formats.cells import numbers

_NEWLINE, _RETURN, _QUOTE, _MINUS, _ZERO = b'\n\r"-0'
_MAX_DIGITS = 20
# Digits are loaded in words of 8 that end where the cell does, so they may start before the text.
_MARGIN = "\0" * 23 + "\n"
_POWERS = np.array([float(10**digits) for digits in range(_MAX_DIGITS + 1)])
_EACH_BYTE = 0x0101010101010101
# Row n keeps the last n bytes of three words.
_LAST_BYTES = np.frombuffer(
    b"".join((b"\xff" * count).rjust(24, b"\0") for count in range(_MAX_DIGITS + 1)), "<u8"
).reshape(-1, 3)


class Grid:
    """Lines that are one full row each: cell (i, j) is `text[starts[i, j] : ends[i, j]]`."""

    def __init__(self, text: str, data: NDArray[np.uint8], starts: Indices, ends: Indices) -> None:
        self.text, self.data, self.starts, self.ends = text, data, starts, ends

    @classmethod
    def of(cls, lines: str, delimiter: str, width: int) -> Self | None:
        """None if there is a blank, short or long row, or any but the plainest use of quotes."""
        text = f"{_MARGIN}{lines.removesuffix(chr(10))}\n\0\0"
        # One byte for each character, so that positions hold for both.
        data = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
        line_ends = data == _NEWLINE
        separators = line_ends | (data == ord(delimiter))
        edges = np.flatnonzero(separators)
        if '"' in text:
            quotes = np.flatnonzero(data == _QUOTE)
            after = quotes[1::2] + 1
            opened, closed = (
                separators[quotes[::2] - 1],
                separators[after] | (data[after] == _RETURN),
            )
            if len(quotes) % 2 or not (opened.all() and closed.all()):
                return None
            edges = edges[np.searchsorted(quotes, edges) % 2 == 0]
        rows = int(np.count_nonzero(line_ends)) - 1
        if len(edges) != rows * width + 1 or not line_ends[edges[::width]].all():
            return None
        starts, ends = (edges[:-1] + 1).reshape(rows, width), edges[1:].reshape(rows, width)
        if "\r" in text:
            returns = data[ends[:, -1] - 1] == _RETURN
            if np.count_nonzero(returns) != np.count_nonzero(data == _RETURN):
                return None
            ends[:, -1] -= returns
        if (ends[:, -1] - starts[:, 0] < width).any() or (
            delimiter == " " and (starts == ends).any()
        ):
            return None
        if '"' in text:
            enclosed = data[starts] == _QUOTE
            starts += enclosed
            ends -= enclosed
        return cls(text, data, starts, ends)

    def texts(self, column: int) -> Sequence[str]:
        starts, ends = self.starts[:, column], self.ends[:, column]
        if (ends - starts == 1).all() and self.text.isascii():
            return self.data[starts].tobytes().decode()  # a string is a sequence of 1-letter cells
        return self._cut(starts, ends)

    def numbers(self, columns: Sequence[int], decimal: str) -> list[Floats | Sequence[str]]:
        """Each column as floats, or as text if something in it is no plain, finite number."""
        starts, ends = self.starts.T[list(columns)].ravel(), self.ends.T[list(columns)].ravel()
        values = np.empty(len(starts))
        for part in blocks(len(starts)):
            values[part], done = _decimals(self.data, starts[part], ends[part], decimal or ".")
            if len(rest := np.flatnonzero(~done) + part.start):
                cells = self._cut(starts[rest], ends[rest])
                # What a % sign means depends on whether percentages are declared.
                values[rest] = np.inf if "%" in "".join(cells) else numbers(cells, decimal)
        parsed = zip(columns, values.reshape(len(columns), len(self.starts)), strict=True)
        return [self.texts(at) if np.isinf(column).any() else column for at, column in parsed]

    def _cut(self, starts: Indices, ends: Indices) -> list[str]:
        text = self.text
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _decimals(
    data: NDArray[np.uint8], starts: Indices, ends: Indices, mark: str
) -> tuple[Floats, Bools]:
    """The nearest float to each cell such as 0.125 or -3.5, and which cells are of that form."""
    negative = data.take(starts) == _MINUS
    if negative.any():
        starts = starts + negative
    units, digits = data.take(starts) - np.uint8(_ZERO), ends - starts - 2
    pointed = (data.take(starts + 1) == ord(mark)) & (digits > 0) & (digits <= _MAX_DIGITS)
    done = (units < 10) & (pointed | (digits == -1))
    digits *= done & pointed
    longest = int(digits.max())
    size = 8 * max(1, -(-longest // 8))
    windows = np.ndarray((len(data) - size + 1,), f"V{size}", data, strides=(1,))
    words = windows[ends - size].view("<u8").reshape(len(starts), -1)
    words ^= np.uint64(_ZERO * _EACH_BYTE)
    words &= _LAST_BYTES[:, -size // 8 :].take(digits, axis=0)
    # Adding 118 sets a byte's top bit unless it is a digit.
    strays = (words + np.uint64(118 * _EACH_BYTE)) & np.uint64(128 * _EACH_BYTE)
    _join_digits(words)
    whole = np.zeros(len(starts), np.uint64)
    for word, stray in zip(words.T, strays.T, strict=True):
        done &= stray == 0
        whole = whole * np.uint64(10**8) + word
    if longest > 17:  # the number must fit in 62 bits
        done &= (words[:, 0] < 400) & ((units == 0) | (digits < 18))
    exact, scale = whole.view(np.int64), _POWERS.take(digits)
    if units.any():
        exact += (units * np.minimum(scale, 1e17)).astype(np.int64)
    exact *= done
    # Up to 15 digits are an exact float, so that one division rounds correctly.
    values = exact / scale if longest < 15 else _quotient(exact, scale)
    np.negative(values, out=values, where=negative)
    return values, done


def _join_digits(words: NDArray[np.uint64]) -> None:
    """Turn 8 digits, the first in the lowest byte, into their number: by twos, fours and eights."""
    for bits, mask in (8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF):
        words *= np.uint64((10 ** (bits // 8) << bits) + 1)
        words >>= np.uint64(bits)
        words &= np.uint64(mask)


def _quotient(whole: NDArray[np.int64], scale: Floats) -> Floats:
    """A first quotient, corrected by its remainder, which Dekker's product gives exactly.

    The sum errs by about 2**-104 before it is rounded. No decimal under 10 with at most 20
    places lies that close to the midpoint of two floats, so the rounding is right.
    """
    rounded = whole.astype(np.float64)
    quotient = rounded / scale
    product = quotient * scale
    (a, b), (c, d) = _halves(quotient), _halves(scale)
    lost = ((a * c - product) + a * d + b * c) + b * d
    remainder = (rounded - product) - lost + (whole - rounded.astype(np.int64))
    corrected: Floats = quotient + remainder / scale
    return corrected


def _halves(values: Floats) -> tuple[Floats, Floats]:
    """Two floats of 26 bits that sum to each value."""
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high
