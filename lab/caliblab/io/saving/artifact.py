"""Artifacts are in `caliblab.io.formats.artifact`."""

from caliblab.io.formats.artifact import artifact_json, read_artifact

__all__ = ["artifact_json", "read_artifact"]
