"""Makes the benchmarks' texts out of Debian packages: corpora.py FOLDER. Needs `apt-get`."""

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


def handbook(language: str) -> Callable[[Path], Iterator[str]]:
    def pages(root: Path) -> Iterator[str]:
        for path in sorted(root.glob(f"**/{language}/*.html")):
            words = html.unescape(re.sub("<[^>]*>", " ", decoded(path.read_bytes()))).split()
            yield " ".join(words)

    return pages


def c_sources(root: Path) -> Iterator[str]:
    (archive,) = root.glob("usr/src/binutils/*.tar.xz")
    budget = 40_000_000
    with tarfile.open(archive) as members:
        for member in members:
            if budget > 0 and member.name.endswith(".c") and (file := members.extractfile(member)):
                budget -= member.size
                yield decoded(file.read())


def source_paths(root: Path) -> Iterator[str]:
    with tarfile.open(next(root.glob("usr/src/binutils/*.tar.xz"))) as members:
        yield "\n".join(members.getnames())


def polish_words(root: Path) -> Iterator[str]:
    yield decoded((root / "usr/share/dict/polish").read_bytes())


def service_models(root: Path) -> Iterator[str]:
    models = [json.loads(path.read_bytes()) for path in sorted(root.glob("**/*.json"))]
    yield json.dumps(models, ensure_ascii=False, indent=1)


CORPORA: list[tuple[str, str, Callable[[Path], Iterator[str]]]] = [
    ("c", "binutils-source", c_sources),
    ("json", "python3-botocore", service_models),
    ("english", "dict-gcide", dictionary),
    ("multi", "debian-handbook", handbook("*")),
    ("arabic", "debian-handbook", handbook("ar-MA")),
    ("words", "wpolish", polish_words),
    ("paths", "binutils-source", source_paths),
]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, package, documents in CORPORA:
        if (target := folder / f"{name}.txt").exists():
            continue
        with TemporaryDirectory(dir=folder) as work:
            subprocess.run(
                f"apt-get download {package} && dpkg -x *.deb .", shell=True, cwd=work, check=True
            )
            draft = Path(work, target.name)
            draft.write_bytes("\n\n".join(documents(Path(work))).encode())
            draft.rename(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
