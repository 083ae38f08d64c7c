"""Makes the benchmarks' texts out of Debian packages: corpora.py FOLDER. Needs `apt-get`."""

import gettext
import gzip
import html
import json
import re
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory


def decoded(data: bytes) -> str:
    return data.decode(errors="replace")


def dictionary(root: Path) -> Iterator[str]:
    for path in root.glob("usr/share/dictd/*.dict.dz"):
        yield decoded(gzip.decompress(path.read_bytes()))


def help_pages(root: Path) -> Iterator[str]:
    for path in sorted([*root.glob("**/*.page"), *root.glob("**/*.html")]):
        if path.is_file():
            words = html.unescape(re.sub("<[^>]*>", " ", decoded(path.read_bytes()))).split()
            yield " ".join(words)


def messages(root: Path) -> Iterator[str]:
    for path in sorted(root.glob("**/*.mo")):
        with path.open("rb") as file:
            yield "\n".join(vars(gettext.GNUTranslations(file))["_catalog"].values())


def c_sources(root: Path) -> Iterator[str]:
    (archive,) = root.glob("usr/src/glibc/*.tar.xz")
    budget = 40_000_000
    with tarfile.open(archive) as members:
        for member in members:
            if budget > 0 and member.name.endswith(".c") and (file := members.extractfile(member)):
                budget -= member.size
                yield decoded(file.read())


def source_paths(root: Path) -> Iterator[str]:
    with tarfile.open(next(root.glob("usr/src/glibc/*.tar.xz"))) as members:
        yield "\n".join(members.getnames())


def word_lists(root: Path) -> Iterator[str]:
    for path in sorted(root.glob("usr/share/dict/*")):
        if not path.is_symlink():
            yield path.read_text("latin-1" if path.name in ("bokmaal", "nynorsk") else "utf-8")


def browser_data(root: Path) -> Iterator[str]:
    data = json.loads(next(root.glob("**/browser-compat-data/data.json")).read_bytes())
    yield json.dumps(data, ensure_ascii=False, indent=1)


CORPORA: list[tuple[str, str, Callable[[Path], Iterator[str]]]] = [
    ("c", "glibc-source", c_sources),
    ("json", "node-mdn-browser-compat-data", browser_data),
    ("english", "dict-wn", dictionary),
    ("multi", "gnome-user-docs installation-guide-amd64", help_pages),
    ("arabic", "libreoffice-l10n-ar", messages),
    ("words", "wbulgarian wcatalan wnorwegian wukrainian", word_lists),
    ("paths", "glibc-source", source_paths),
]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, packages, documents in CORPORA:
        if (target := folder / f"{name}.txt").exists():
            continue
        with TemporaryDirectory(dir=folder) as work:
            unpack = f"apt-get download {packages} && for deb in *.deb; do dpkg -x $deb .; done"
            subprocess.run(unpack, shell=True, cwd=work, check=True)
            draft = Path(work, target.name)
            draft.write_bytes("\n\n".join(documents(Path(work))).encode())
            draft.rename(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
