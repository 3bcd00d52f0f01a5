"""Compile sources to bytecode, putting off imports that would slow the start.

This file runs inside Pyodide, since bytecode belongs to one version of Python.
"""

import ast
import marshal
from collections.abc import Iterator, Sequence
from importlib.util import MAGIC_NUMBER
from pathlib import Path

_IMPORT_ON_ACCESS = """
def __getattr__(name, _fallback=globals().get("__getattr__")):
    if name in _DEFERRED:
        # `from . import name` asks for the attribute first, and must not end up here again.
        statement = _DEFERRED.pop(name)
        try:
            exec(statement, globals())
        finally:
            _DEFERRED[name] = statement
        return globals()[name]
    if _fallback:
        return _fallback(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
"""
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def _run_at_import(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes outside function bodies."""
    yield node
    skipped = node.body if isinstance(node, _FUNCTIONS) else []
    for child in ast.iter_child_nodes(node):
        if child not in skipped:
            yield from _run_at_import(child)


def _names(nodes: Sequence[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _take_imports(tree: ast.Module, prefixes: Sequence[str]) -> dict[str, str]:
    """Remove the imports that start with a prefix, and return each by the name that it binds."""
    taken = {}
    for node in list(_run_at_import(tree)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            kept = []
            for alias in list(node.names):
                node.names = [alias]
                if (statement := ast.unparse(node)).startswith(tuple(prefixes)):
                    taken[alias.asname or alias.name] = statement
                else:
                    kept.append(alias)
            node.names = kept
            if not kept:
                node.__class__ = ast.Pass  # type: ignore[assignment]
    for prefix in prefixes:
        if not any(statement.startswith(prefix) for statement in taken.values()):
            raise ValueError(f"no import starts with {prefix!r}")
    return taken


def defer_imports(tree: ast.Module, prefixes: Sequence[str]) -> None:
    """Move imports into the functions that use them; other modules get them on first access."""
    deferred = _take_imports(tree, prefixes)
    nodes = list(_run_at_import(tree))
    if early := deferred.keys() & {*_names(nodes), "*"}:
        raise ValueError(f"{sorted(early)} cannot be deferred: the module needs them to load")
    for function in (node for node in nodes if isinstance(node, _FUNCTIONS)):
        parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
        for name in sorted(deferred.keys() & _names(list(ast.walk(function))) - parameters):
            function.body[:0] = ast.parse(deferred[name]).body
    tree.body += ast.parse(f"_DEFERRED = {deferred!r}{_IMPORT_ON_ACCESS}").body


def compile_folder(folder: Path, optimize: int, deferred: dict[str, Sequence[str]]) -> None:
    """Replace each source by its bytecode."""
    for path in list(folder.rglob("*.py")):
        name = path.relative_to(folder).as_posix()
        source: bytes | ast.Module = path.read_bytes()
        if name in deferred:
            source = ast.parse(path.read_bytes(), name)
            try:
                defer_imports(source, deferred[name])
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        code = compile(source, name, "exec", optimize=optimize, dont_inherit=True)
        path.with_suffix(".pyc").write_bytes(MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
        path.unlink()
