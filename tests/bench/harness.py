"""Helpers shared by the benchmarks: timed subprocesses, dataset subsets, and Markdown table updates in docs/."""
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PARTSCOPE_BUILD", ROOT / "build"))
Table = list[list[str]]
Argument = str | Path | int


@dataclass
class ProcessResult:
    stdout: str
    stderr: str
    wall_seconds: float
    cpu_seconds: float
    peak_memory_gb: float


def run_process(*args: Argument) -> ProcessResult:
    """Limits OpenBLAS and OpenMP to one thread, so that only the program's own options set its thread count."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "QT_QPA_PLATFORM": "offscreen"}
    start = time.perf_counter()
    # Uses GNU time, because the peak RSS of a direct child would include this script's memory.
    process = subprocess.run(["/usr/bin/time", "--format", "\n%U %S %M", *map(str, args)], capture_output=True,
                             text=True, env=environment)
    wall_seconds = time.perf_counter() - start
    if process.returncode != 0:
        sys.exit(f"{' '.join(map(str, args))} failed:\n{process.stderr}")
    user_seconds, system_seconds, peak_kb = map(float, process.stderr.split()[-3:])
    return ProcessResult(process.stdout, process.stderr, wall_seconds, user_seconds + system_seconds, peak_kb / 1e6)


def run_partscope(*args: Argument) -> ProcessResult:
    return run_process(BUILD / "partscope", *args)


def run_evaluation(*args: Argument) -> dict[str, Any]:
    return json.loads(run_partscope("evaluate", *args, "--json").stdout)


def to_set_flags(*assignments: str) -> list[str]:
    return [arg for assignment in assignments for arg in ("--set", assignment)]


def link_files(files: Iterable[Path], directory: Path) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    for file in files:
        if not (directory / file.name).exists():
            (directory / file.name).symlink_to(file)
    return directory


def create_subset(source: Path, image_count: int, directory: Path) -> Path:
    """Links the first `image_count` images in name order, with their VOC files, into `directory`."""
    label_paths = sorted(source.glob("*.xml"))[:image_count]
    return link_files(label_paths + [path.with_suffix(".jpg") for path in label_paths], directory)


def create_random_split(source: Path, train_count: int, seed: int, directory: Path, splits: str = "*") -> Path:
    """Shuffles each class's images in `splits`, then links `train_count` into train/ and the rest into test/."""
    for name in sorted(path.name for path in (source / "train").iterdir()):
        images = sorted(source.glob(f"{splits}/{name}/*"))
        random.Random(f"{seed} {name}").shuffle(images)
        link_files(images[:train_count], directory / "train" / name)
        link_files(images[train_count:], directory / "test" / name)
    return directory


def replace_table(page: Path, name: str, table: Table) -> None:
    """Replaces the table that follows `<!-- name -->` in `page`."""
    lines = ["| " + " | ".join(row) + " |" for row in table]
    lines.insert(1, "|---" * len(table[0]) + "|")
    text = "\n".join(lines) + "\n"
    print(text, flush=True)
    marker = f"<!-- {name} -->\n"
    page.write_text(re.sub(re.escape(marker) + r"(\|.*\n)*", lambda _: marker + text, page.read_text()))


def main(description: str | None, page: str, benchmarks: Mapping[str, Callable[[Path, Path], Table]],
         uses_weights: bool = False) -> None:
    """`benchmarks` maps a table's marker name to a function of the dataset root and a temporary directory.

    Each starts with an empty feature cache. Unless `uses_weights`, no weights are installed, so `default` is `fast`.
    """
    parser = ArgumentParser(description=description, epilog="Tables: " + ", ".join(benchmarks))
    parser.add_argument("data", type=Path, help="the root directory of the datasets described in docs/results.md")
    parser.add_argument("tables", nargs="*", help="the tables to measure (default: all)")
    arguments = parser.parse_args()
    for name in set(arguments.tables) - set(benchmarks):
        parser.error(f"unknown table {name}")
    for name in arguments.tables or benchmarks:
        with tempfile.TemporaryDirectory() as temp_dir:
            data_home = str(BUILD / "weights") if uses_weights else temp_dir
            os.environ.update(XDG_CACHE_HOME=temp_dir, XDG_DATA_HOME=data_home, PARTSCOPE_WEIGHTS="")
            replace_table(ROOT / "docs" / page, name, benchmarks[name](arguments.data.resolve(), Path(temp_dir)))
