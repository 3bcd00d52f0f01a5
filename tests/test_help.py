"""`help()` is enough to work from."""

import inspect
import re

import pytest

import caliblab as cl
from caliblab.analysis.settings import SPECS


def documented(doc):
    """The names that head an entry of a NumPy-style docstring."""
    heads = re.findall(r"^(\*{0,2}\w+(?:, \*{0,2}\w+)*)(?: :.*)?\n {4}\S", doc, re.MULTILINE)
    return {name.lstrip("*") for head in heads for name in head.split(", ")}


def undocumented(function, doc):
    return set(inspect.signature(function).parameters) - documented(doc or "") - {"self", "cls"}


def methods_of(kind):
    for name, member in inspect.getmembers(kind, inspect.isroutine):
        if not name.startswith("_") and (member.__module__ or "").startswith("caliblab"):
            yield name, member


def test_a_parameter_that_is_only_mentioned_is_not_documented():
    doc = "Adds `b`.\n\nParameters\n----------\na, c : int\n    Those.\n"
    assert undocumented(lambda a, b, c: None, doc) == {"b"}


@pytest.mark.parametrize("name", cl.__all__)
def test_every_parameter_is_documented(name):
    public = getattr(cl, name)
    assert undocumented(public, inspect.getdoc(public)) == set()
    if inspect.isclass(public):
        lacking = {
            method: missing
            for method, member in methods_of(public)
            if (missing := undocumented(member, inspect.getdoc(member)))
        }
        assert lacking == {}


@pytest.mark.parametrize("name", cl.__all__)
def test_there_is_an_example_and_a_function_says_what_it_returns(name):
    public = getattr(cl, name)
    assert ">>> " in inspect.getdoc(public)
    if inspect.isfunction(public) and public.__annotations__["return"] != "None":
        assert "\nReturns\n" in inspect.getdoc(public)


@pytest.mark.parametrize("name", cl.__all__)
def test_a_signature_prints_its_types_by_name(name):
    assert "numpy." not in str(inspect.signature(getattr(cl, name)))


def test_analyze_lists_every_setting():
    assert documented(cl.analyze.__doc__) >= SPECS.keys()
