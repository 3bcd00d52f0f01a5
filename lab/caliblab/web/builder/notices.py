"""The licence notices of everything that the site redistributes."""

from pathlib import Path

from caliblab.web.builder.cache import read_files
from caliblab.web.builder.downloads import SCRIPTS, WHEELS, npm_package, unzip, wheel


def notices() -> bytes:
    texts = {
        name.removesuffix(".txt").removeprefix("0-"): text
        for name, text in read_files(Path(__file__).with_name("licenses")).items()
    }
    for pin in WHEELS:
        for name, text in unzip(wheel(pin)).items():
            _, _, notice = name.partition(".dist-info/")
            if notice.lower().startswith(("licen", "authors")):
                texts[f"{pin.name} {pin.version}: {notice.removeprefix('licenses/')}"] = text
    for pin in SCRIPTS:
        texts[f"{pin.name} {pin.version}: LICENSE"] = (npm_package(pin) / "LICENSE").read_bytes()
    rule = "=" * 79
    parts = [
        f"{rule}\n{title}\n{rule}\n\n{text.decode().strip()}\n" for title, text in texts.items()
    ]
    # The byte order mark tells a browser the encoding, which plain file servers leave out.
    return "\n\n".join(parts).encode("utf-8-sig")
