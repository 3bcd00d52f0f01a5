"""Settings in a link. The browser turns these fields into the URL's fragment, and back."""

from collections.abc import Mapping

from caliblab.analysis.settings import SPECS, Settings

VERSION = "1"
EXAMPLES = {"adult": "UCI Adult", "subgroups": "Subgroup example"}
DEFAULT_EXAMPLE = "adult"


def link_fields(settings: Settings, example: str | None) -> dict[str, str]:
    """What differs from the defaults. For a user's file, nothing that could name its contents."""
    defaults = Settings().texts()
    fields = {
        name: text
        for name, text in settings.texts().items()
        if text != defaults[name] and (example or not SPECS[name].metadata.get("names_data"))
    }
    if example not in (None, DEFAULT_EXAMPLE):
        fields["data"] = str(example)
    return {"v": VERSION, **fields} if fields else {}


def read_link(fields: Mapping[str, str]) -> tuple[str, dict[str, str], list[str]]:
    """The example, every setting's text, and complaints about what had to be left out."""
    texts, rest = Settings().texts(), dict(fields)
    if (version := rest.pop("v", VERSION)) != VERSION:
        return DEFAULT_EXAMPLE, texts, [f"this page reads version {VERSION}, got {version!r:.40}"]
    complaints = []
    if (example := rest.pop("data", DEFAULT_EXAMPLE)) not in EXAMPLES:
        complaints.append(f"there is no example called {example!r:.40}")
        example = DEFAULT_EXAMPLE
    if unknown := [name for name in rest if name not in SPECS]:
        complaints.append(f"there is no setting called {unknown[0]!r:.40}")
    return example, texts | {name: rest[name] for name in rest if name in SPECS}, complaints
