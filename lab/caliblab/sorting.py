"""Goes when held_out.py imports this from arrays."""

from caliblab.arrays import is_sorted as is_sorted
