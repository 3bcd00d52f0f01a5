"""Spiegelhalter's test."""

from caliblab.metrics.line import spiegelhalter as spiegelhalter
from caliblab.metrics.line import spiegelhalter_of as spiegelhalter_of
