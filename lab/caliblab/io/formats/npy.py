"""A NumPy array in a file."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caliblab.io.formats.files import NPY_START, File, damaged


def is_npy(file: File) -> bool:
    return file.head.startswith(NPY_START)


def load_array(file: File) -> NDArray[Any]:
    """A file on disk is mapped, not copied. Pickles are never run."""
    with damaged(file, "a NumPy array"), file.open() as stream:
        if isinstance(file.source, Path) and not file.gzipped:
            return np.asarray(np.load(file.source, mmap_mode="r"))
        return np.asarray(np.load(stream))
