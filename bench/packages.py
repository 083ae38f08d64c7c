"""Times whole programs on Lark and under `python -m lexloom.lark`: packages.py [NAME...]

Each program is a package doing a job from `package_jobs.py`, which also says how the time in the
parser is measured. Lark's cache is warm, where a package asks for one.
"""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import lark
import published
from published import HOME, files, source_archive

JOBS = Path(__file__).with_name("package_jobs.py")
ENGINES = {"Lark": [], "Lexloom": ["-m", "lexloom.lark"]}
ROUNDS = 2


class Package(NamedTuple):
    version: str
    # Finds the texts, given the package's unpacked source archive.
    texts: Callable[[Path], list[str]]
    repeats: int = 1
    # What the job imports, beyond the development environment.
    needs: str = ""


def strings(where: str, pattern: str) -> Callable[[Path], list[str]]:
    """Finds the string literals in some Python files that begin with a match of `pattern`."""

    def find(home: Path) -> list[str]:
        nodes = [node for source in files(home, where) for node in ast.walk(ast.parse(source))]
        pieces = {it for node in nodes if isinstance(node, ast.JoinedStr) for it in node.values}
        values = (it.value for it in nodes if isinstance(it, ast.Constant) and it not in pieces)
        return sorted({it for it in values if isinstance(it, str) and re.match(pattern, it, re.S)})

    return find


def matches(where: str, pattern: str) -> Callable[[Path], list[str]]:
    return lambda home: [it for text in files(home, where) for it in re.findall(pattern, text)]


def requirements(_home: Path) -> list[str]:
    return published.requirements().texts


def eql_queries(home: Path) -> list[str]:
    cases = tomllib.loads(files(home, "eql/etc/test_queries.toml")[0])["queries"]
    return [case["query"] for case in cases]


def storm_queries(home: Path) -> list[str]:
    module = ast.parse(files(home, "synapse/tests/test_lib_grammar.py")[0])
    queries = next(node for node in module.body if isinstance(node, ast.Assign))
    return list(ast.literal_eval(queries.value))


def iris(home: Path) -> list[str]:
    cases = json.loads(files(home, "tests/valid_syntax.json")[0])
    return [
        case["value"] for kind in ("iri", "absolute_iri", "iri_reference") for case in cases[kind]
    ]


def workflows(home: Path) -> list[str]:
    downloads = strings("WDL/runtime/download.py", r"\s*task \w+ \{")(home)
    return files(home, "**/*.wdl") + [f"version development\n{task}" for task in downloads]


PACKAGES = {
    "python-hcl2": Package("8.4.0", lambda _: published.hcl().texts),
    "cel-python": Package(
        "0.5.0",
        lambda _: published.cel().texts,
        1,
        "google-re2==1.1.20261208 jmespath==1.1.0 pendulum==3.3.0",
    ),
    "poetry-core": Package("2.5.0", requirements, 3),
    "vyper": Package(
        "0.4.3",
        strings("tests/**/venom/**/*.py", r"\s*function \w+ \{.*\}\s*$"),
        40,
        "asttokens==3.0.2 cbor2==6.4.1 immutables==0.21 pycryptodome==4.8.1",
    ),
    "gdtoolkit": Package("4.5.0", lambda _: published.gdscript().texts),
    "pycep-parser": Package("0.7.1", lambda _: published.bicep().texts, 10),
    "firepit": Package(
        "2.3.35", strings("tests/test_stix_patterns.py", r"\(?\[[\w-]+:"), 3, "ujson==6.1.0"
    ),
    "eql": Package("1.0.1", eql_queries, 3),
    "kestrel-lang": Package(
        "1.7.6",
        strings("tests/test_parser.py", r"(?i)\s*(\w+ = (get|new|find)|apply|disp) "),
        2,
        "anytree==2.13.0 firepit==2.3.35 ijson==3.6.0 typeguard==4.8.0 ujson==6.1.0",
    ),
    "miniwdl": Package("1.16.0", workflows, 100, "python-json-logger==4.3.0"),
    "decaylanguage": Package(
        "1.1.2",
        lambda home: files(home, "src/decaylanguage/data/DECAY_LHCB.DEC"),
        1,
        "attrs==26.2.0 graphviz==0.21 hepunits==2.5.0 particle==1.1.2",
    ),
    "pygeofilter": Package(
        "0.4.0",
        matches("tests/test_optimize.py", r'parse\("(.*?)"\)'),
        300,
        "dateparser==1.5.1 pygeoif==1.6.0 pytz==2026.6 tzlocal==5.4.5",
    ),
    "gotranx": Package(
        "2.9.0",
        strings("tests/test_*_codegen.py", r"\s*(parameters|states)\(.*_dt *="),
        1,
        "attrs==26.2.0 flexcache==0.3 flexparser==0.4 mpmath==1.3.0 pint==0.25.3 "
        "platformdirs==4.17.0 structlog==26.1.0 sympy==1.14.0",
    ),
    "synapse": Package(
        "2.256.0",
        storm_queries,
        3,
        "aiohappyeyeballs==2.7.1 aiohttp==3.14.5 aiohttp-socks==0.12.0 aiosignal==1.4.0 "
        "attrs==26.2.0 base58==2.2.0 bech32==1.2.0 cbor2==5.9.0 cffi==2.1.1 cryptography==51.0.1 "
        "fastjsonschema==2.23.0 frozenlist==1.8.0 lmdb==3.1.0 more-itertools==11.2.1 "
        "multidict==7.3.0 propcache==0.5.4 pycryptodome==4.8.1 python-bitcoinlib==0.12.2 "
        "python-socks==3.2.2 pytz==2026.6 scalecodec==1.2.12 vtx-yyjson==4.4.0 yarl==1.25.1",
    ),
    "rfc3987-syntax": Package("1.1.0", iris, 2),
    "sympy": Package(
        "1.14.0",
        strings("sympy/parsing/tests/test_latex_lark.py", r"\\(frac|sqrt|sin|lim|sum|binom|log)"),
        1,
        "mpmath==1.3.0",
    ),
    "pymlir": Package(
        "0.5", strings("tests/test_syntax.py", r"\s*(module|func).*\}"), 1, "parse==1.22.4"
    ),
    "qastle": Package("0.19.0", strings("tests/test_ast_language.py", r"\([a-zA-Z]+ .*\)$"), 15),
}


def installed(name: str) -> Path:
    """Installs a package in a folder of its own. Lark must not come with it."""
    package = PACKAGES[name]
    folder = HOME / f"{name}-{package.version}-installed"
    if not folder.exists():
        HOME.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=HOME) as work:
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
            wanted = [f"{name}=={package.version}", *package.needs.split()]
            subprocess.run([*pip, Path(work, "files"), *wanted], check=True)
            Path(work, "files").rename(folder)
    return folder


def prepare(name: str, work: Path) -> dict[str, str]:
    """Writes a job's texts into `work`, and returns the environment to run it in."""
    package = PACKAGES[name]
    texts = package.texts(source_archive(name, package.version))
    if not texts:
        raise RuntimeError(f"no texts were found for {name}")
    (work / "texts.json").write_text(json.dumps(texts * package.repeats), encoding="utf-8")
    # Hides it from Lark, for the reason in `published.py`.
    (work / "interegular.py").write_text("raise ImportError\n", encoding="utf-8")
    paths = [str(work), str(installed(name)), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(paths),
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "",
        # Some of the packages warn about their inputs or their dependencies.
        "PYTHONWARNINGS": "ignore::UserWarning",
        # Where the packages keep Lark's cache.
        "HOME": str(work),
        "TMPDIR": str(work),
    }


def measure(name: str, work: Path) -> str:
    environment = prepare(name, work)
    whole: dict[str, list[float]] = {engine: [] for engine in ENGINES}
    parser: dict[str, list[float]] = {engine: [] for engine in ENGINES}
    digests = set()
    for _ in range(ROUNDS):
        for engine, switch in ENGINES.items():
            line = [sys.executable, *switch, str(JOBS), name, "texts.json", "report.json"]
            start = perf_counter()
            subprocess.run(line, cwd=work, env=environment, stdout=subprocess.DEVNULL, check=True)
            whole[engine].append(perf_counter() - start)
            report = json.loads((work / "report.json").read_bytes())
            if report["lark"] != lark.__file__:
                raise RuntimeError(f"{name} imported {report['lark']}")
            parser[engine].append(report["seconds"])
            digests.add(report["digest"])
    if len(digests) > 1:
        raise RuntimeError(f"the outputs of {name} differ: {sorted(digests)}")
    return f"| {name} {PACKAGES[name].version} | {cells(whole)} | {cells(parser)} |"


def cells(times: dict[str, list[float]]) -> str:
    theirs, ours = min(times["Lark"]), min(times["Lexloom"])
    return f"{theirs:.2f} | {ours:.3f} | {theirs / ours:.1f}x"


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in PACKAGES]:
        sys.exit(f"no job for {', '.join(unknown)}; there are jobs for {', '.join(PACKAGES)}")
    print("| package | process: Lark, s | Lexloom, s | ratio ", end="")
    print("| in the parser: Lark, s | Lexloom, s | ratio |")
    print("|---|---|---|---|---|---|---|", flush=True)
    for name in names or PACKAGES:
        with TemporaryDirectory() as work:
            print(measure(name, Path(work)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
