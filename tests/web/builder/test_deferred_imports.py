import ast
import sys

import pytest

from caliblab.web.builder.bytecode import defer_imports
from caliblab.web.builder.downloads import WHEELS, pyodide_dir, unzip, wheel
from caliblab.web.builder.trims import EDITS, trimmed


def deferred(source, *prefixes):
    tree = ast.parse(source)
    defer_imports(tree, prefixes)
    module = type(sys)("example")
    exec(compile(tree, "example.py", "exec"), vars(module))
    return module


def test_an_import_waits_for_the_function_that_uses_it():
    module = deferred("import math, absent\ndef call(): return absent.x", "import absent")
    assert module.math.floor(1.5) == 1
    with pytest.raises(ModuleNotFoundError):
        module.call()


def test_methods_and_closures_see_the_name_and_parameters_shadow_it():
    source = """
from math import sqrt as root
class A:
    def closure(self): return lambda: root(9)
def shadowed(root): return root
"""
    module = deferred(source, "from math")
    assert (module.A().closure()(), module.shadowed(1)) == (3, 1)


def test_other_modules_get_the_name_on_access_and_the_old_hook_still_answers():
    module = deferred("from math import pi\ndef __getattr__(name): return name", "from math")
    assert "pi" not in vars(module)
    assert (round(module.pi, 2), module.other) == (3.14, "other")
    assert not hasattr(deferred("import math", "import math"), "other")


@pytest.mark.parametrize(
    "source",
    ["import math\nx = math.pi", "import math\ndef f(x=math.pi): pass", "from math import *"],
)
def test_an_import_that_loading_needs_is_refused(source):
    with pytest.raises(ValueError, match="cannot be deferred"):
        deferred(source, source[:11])


def test_a_trim_that_no_longer_fits_stops_the_build():
    with pytest.raises(ValueError, match="no import starts with 'import gone'"):
        deferred("import math", "import gone")
    with pytest.raises(ValueError, match="library must have"):
        trimmed({})


@pytest.mark.parametrize("name", EDITS)
def test_any_change_to_an_edited_file_stops_the_build(name):
    files = unzip(pyodide_dir() / "python_stdlib.zip") | unzip(wheel(WHEELS[0]))
    assert trimmed(files)[name] != files[name]
    with pytest.raises(ValueError, match=f"{name} has changed"):
        trimmed(files | {name: files[name] + b"\n"})
