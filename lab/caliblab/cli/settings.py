"""Flags made from the `Settings` dataclass."""

from argparse import ArgumentParser, Namespace

from caliblab.analysis.settings import SPECS, SettingError, Settings

_PAGE_ONLY = "ship"


def add_settings_flags(parser: ArgumentParser, *names: str) -> None:
    """A flag for each of the named settings, or for all."""
    group, defaults = parser.add_argument_group("settings"), Settings().texts()
    for name in names or [name for name in SPECS if name != _PAGE_ONLY]:
        rules, default = SPECS[name].metadata, SPECS[name].default
        about = rules["about"] + (f": {', '.join(rules['choices'])}" if "choices" in rules else "")
        group.add_argument(
            _flag(name),
            dest=f"setting_{name}",
            nargs="+" if isinstance(default, tuple) else None,
            metavar="N" if "limits" in rules else "NAME" if "choices" in rules else "TEXT",
            help=about + (f" (default {defaults[name]})" if defaults[name] else ""),
        )


def settings_from(arguments: Namespace) -> Settings:
    given = {name: getattr(arguments, f"setting_{name}", None) for name in SPECS}
    texts = {
        name: value if isinstance(value, str) else ",".join(value)
        for name, value in given.items()
        if value is not None
    }
    try:
        return Settings().updated(texts)
    except SettingError as error:
        raise ValueError(f"{_flag(error.name)}: {error}") from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
