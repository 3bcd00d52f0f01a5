"""Where the page's files and the Adult predictions are, in a checkout and in a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries both folders inside the package; a checkout keeps them at its root.
_ROOT = PACKAGE / "assets" if (PACKAGE / "assets").is_dir() else PACKAGE.parent.parent


def site_dir() -> Path:
    return _ROOT / "site"


def artifacts_dir() -> Path:
    return _ROOT / "artifacts"


def adult_features() -> str:
    return (artifacts_dir() / "adult-features.json").read_text("utf-8")
