"""Typed formulas. They also arrive in links, so they are data: parsed, walked, and never run."""

import ast
import math
import re
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.measures.catalogue import MEASURES
from caliblab.measures.measure import BinaryMeasure, Function, vectorised

# Far more than any real measure needs, and far less than would strain Python's parser.
MAX_LENGTH = 300
MAX_DEPTH = 40
NAME = r"[A-Za-z_][A-Za-z0-9_]*(?:\.[0-9]+)?"  # as in f0.5
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = rf"(?P<number>{_NUMBER})|(?P<name>{NAME})|\*\*|\S"
_SIGNS = {sign: sign for sign in ("+", "-", "*", "/", "**", "(", ")", ",")}
_SIGNS |= {"^": "**", "−": "-", "×": "*", "·": "*", "÷": "/"}

COUNTS: dict[str, Function] = {
    "tp": lambda tp, fp, fn, tn: tp,
    "fp": lambda tp, fp, fn, tn: fp,
    "fn": lambda tp, fp, fn, tn: fn,
    "tn": lambda tp, fp, fn, tn: tn,
    "n": lambda tp, fp, fn, tn: tp + fp + fn + tn,
}
FUNCTIONS: dict[str, np.ufunc] = {
    "sqrt": np.sqrt,
    "log": np.log,
    "log2": np.log2,
    "exp": np.exp,
    "abs": np.absolute,
    "min": np.minimum,
    "max": np.maximum,
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: lambda top, bottom: top / np.where(bottom == 0, np.nan, bottom),
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}

# A name or an alias, a formula, a measure, or any callable of (tp, fp, fn, tn).
MeasureLike = str | Callable[..., Any]
_Term = Callable[[dict[str, Floats]], Any]


class FormulaError(ValueError):
    """A formula breaks `rule` at `text[start:stop]`."""

    def __init__(self, rule: str, text: str, start: int, stop: int) -> None:
        super().__init__(rule, text, start, stop)
        self.rule, self.start, self.stop = rule, start, stop
        self.text = "".join(c if c.isprintable() else " " for c in text[: MAX_LENGTH + 1])

    def __str__(self) -> str:
        pointer = " " * self.start + "^" * (self.stop - self.start)
        return f"{self.rule}\n  {self.text}\n  {pointer}"


class _Parser:
    """Python's parser sees only signs and a stand-in for each name or number.

    So `for`, `f0.5` and `^` mean what users mean by them, and none of Python's keywords or
    literals can be written. Each token takes three columns, which leads a node back to its token.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = list(re.finditer(_TOKEN, text))
        self.names: dict[str, Function] = {}

    def refuse(self, rule: str, token: re.Match[str]) -> NoReturn:
        raise FormulaError(rule, self.text, *token.span())

    def check_tokens(self) -> None:
        opened = []
        for token in self.tokens:
            if not token.lastgroup and token[0] not in _SIGNS:
                self.refuse(f"{token[0]!r} is not allowed: the signs are + - * / ^ ( )", token)
            if token[0] == "(":
                opened.append(token)
                self.check_depth(len(opened), token)
            elif token[0] == ")" and not (opened and opened.pop()):
                self.refuse("this bracket closes nothing", token)
        if opened:
            self.refuse("this bracket is never closed", opened[-1])
        for left, right in pairwise(self.tokens):
            ends, starts = left.lastgroup or left[0] == ")", right.lastgroup or right[0] == "("
            if ends and starts and (left.lastgroup, right[0]) != ("name", "("):
                self.refuse(f"a sign such as * is missing before {right[0]!r}", right)

    def check_depth(self, depth: int, token: re.Match[str]) -> None:
        if depth > MAX_DEPTH:
            self.refuse(f"a formula may nest or chain at most {MAX_DEPTH} operations", token)

    def parse(self) -> _Term:
        self.check_tokens()
        source = "".join(f"{_SIGNS.get(token[0], 'x'):3}" for token in self.tokens)
        try:
            tree = ast.parse(source, mode="eval")
        except SyntaxError as error:
            token = self.tokens[min(((error.offset or 0) - 1) // 3, len(self.tokens) - 1)]
            self.refuse(f"a count, measure or number is missing next to {token[0]!r}", token)
        return self.term(tree.body, 0)

    def term(self, node: ast.expr, depth: int) -> _Term:
        token = self.tokens[node.col_offset // 3]
        self.check_depth(depth, token)
        match node:
            case ast.Name():
                return self.number(token) if token.lastgroup == "number" else self.name(token)
            case ast.UnaryOp(op, operand):
                apply, parts = _OPERATORS[type(op)], [operand]
            case ast.BinOp(left, op, right):
                apply, parts = _OPERATORS[type(op)], [left, right]
            case ast.Call(ast.Name(), parts, []):
                apply = self.function(token, len(parts))
            case _:
                last = self.tokens[((node.end_col_offset or 1) - 1) // 3]
                rule = "this part must be one value; a decimal takes a point, not a comma"
                raise FormulaError(rule, self.text, token.start(), last.end())
        terms = [self.term(part, depth + 1) for part in parts]
        return lambda known: apply(*[term(known) for term in terms])

    def number(self, token: re.Match[str]) -> _Term:
        value = np.float64(token[0])
        if math.isinf(value):
            self.refuse(f"a number must be below 1e308, got {token[0]}", token)
        return lambda known: value

    def name(self, token: re.Match[str]) -> _Term:
        name = token[0].lower()
        if name in FUNCTIONS:
            self.refuse(f"{token[0]!r} is a function, and needs brackets after it", token)
        if name not in COUNTS and name not in MEASURES:
            close = [known for known in MEASURES if known[:3] == name[:3]]
            hint = f"did you mean {close[0]}?" if close else "the counts are tp, fp, fn and tn"
            self.refuse(f"{token[0]!r} is not a count or a measure: {hint}", token)
        self.names[name] = COUNTS.get(name) or MEASURES[name].fn
        return lambda known: known[name]

    def function(self, token: re.Match[str], given: int) -> Callable[..., Any]:
        function = FUNCTIONS.get(token[0].lower())
        if function is None:
            rule = f"{token[0]!r} is not one of {', '.join(FUNCTIONS)}; to multiply, write *"
            self.refuse(rule, token)
        if given < function.nin or given > function.nin == 1:
            wanted = "one value" if function.nin == 1 else "two or more values"
            self.refuse(f"{token[0]!r} takes {wanted}, got {given}", token)
        return function if given == 1 else lambda *values: reduce(function, values)


def parse_formula(text: str) -> Function:
    """The function that a formula denotes, on arrays of counts. It runs under `evaluate`."""
    if len(text) > MAX_LENGTH:
        rule = f"a formula may have at most {MAX_LENGTH} characters, got {len(text):,}"
        raise FormulaError(rule, text[: MAX_LENGTH + 1], MAX_LENGTH, MAX_LENGTH + 1)
    parser = _Parser(text)
    if not parser.tokens:
        raise FormulaError("a formula is needed, such as 2*tp/(2*tp+fp+fn)", "", 0, 0)
    term, names = parser.parse(), parser.names

    def function(*counts: Floats) -> Floats:
        known = {name: part(*counts) for name, part in names.items()}
        return np.broadcast_to(term(known), counts[0].shape)

    return function


def named(measure: MeasureLike) -> BinaryMeasure | None:
    """The measure that this is or names, if there is one."""
    if isinstance(measure, str):
        return MEASURES.get(measure.strip().lower())
    return measure if isinstance(measure, BinaryMeasure) else None


def function_of(measure: MeasureLike) -> Function:
    if known := named(measure):
        return known.fn
    if isinstance(measure, str):
        return parse_formula(measure)
    if not callable(measure):
        raise ValueError(f"a measure must be a name, a formula or a callable, got {measure!r}")
    return vectorised(measure)
