"""Moved to `data.strata`."""

from caliblab.data.strata import coarsened as coarsened
