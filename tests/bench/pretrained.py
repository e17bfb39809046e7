#!/usr/bin/python3
"""Compares `default` and `fast` with the weights of scripts/test, and rewrites the tables of docs/pretrained.md."""
import shutil
from pathlib import Path
from typing import Any

from harness import Table, create_subset, link_files, main, run_evaluation, run_partscope


def train_and_evaluate(kind: str, subset: Path, dataset: Path, temp_dir: Path,
                       preset: str, *flags: str) -> tuple[dict[str, Any], list[str]]:
    """Returns the evaluation, and table cells for the selected descriptors and the cost of training."""
    cache, saved_cache, model = temp_dir / "partscope", temp_dir / "saved cache", temp_dir / "model.psm"
    # Training starts with an empty cache. Evaluation keeps its own.
    training = run_partscope("train", kind, subset, "--out", model, "--preset", preset, "--threads", 2, *flags)
    shutil.rmtree(cache, ignore_errors=True)
    saved_cache.mkdir(exist_ok=True)
    saved_cache.rename(cache)
    result = run_evaluation(model, dataset)
    cache.rename(saved_cache)
    descriptors = "pretrained" if "Descriptors: pretrained" in training.stderr else "handcrafted"
    return result, [descriptors, f"{training.wall_seconds:.0f} s, {training.peak_memory_gb:.1f} GB"]


def compare_detectors(data: Path, temp_dir: Path, subsets: dict[str, tuple[int, ...]]) -> Table:
    table = [["Dataset (training images)", "`default`: mAP at 0.5 / 0.7", "F1, best F1", "Selected", "Training",
              "`fast`"]]
    for name, counts in subsets.items():
        for count in counts:
            subset = create_subset(data / name / "train", count, temp_dir / f"{name}-{count}")
            result, cells = train_and_evaluate("detector", subset, data / name, temp_dir, "default")
            if cells[0] == "handcrafted":
                fast_text = "the same model"
            elif count > 200:
                fast_text = "see [performance](performance.md#twenty-classes-in-clutter)"
            else:
                fast, _ = train_and_evaluate("detector", subset, data / name, temp_dir, "fast")
                fast_text = f"{fast['map']:.1f} / {fast['map70']:.1f}"
            table.append([f"{name} ({count:,})", f"{result['map']:.1f} / {result['map70']:.1f}",
                          f"{result['f1']:.0f}, {result['best_f1']:.0f}", *cells, fast_text])
    return table


def compare_classifiers(data: Path, temp_dir: Path) -> Table:
    table = [["Dataset (training images per class)", "`default`: accuracy, %", "Selected", "Training",
              "Without compounds", "`fast`"]]
    for name, count in (("dogs", 1), ("dogs", 6), ("dogs", 20), ("flowers", 26), ("butterflies", 6),
                        ("butterflies", 26), ("soccer", 6), ("soccer", 25)):
        subset = temp_dir / f"{name}-{count}"
        for directory in (data / name / "train").iterdir():
            link_files(sorted(directory.iterdir())[:count], subset / directory.name)
        result, cells = train_and_evaluate("classifier", subset, data / name, temp_dir, "default")
        words_text, fast_text = "", "the same model"
        if cells[0] == "pretrained":
            fast_text = f"{train_and_evaluate('classifier', subset, data / name, temp_dir, 'fast')[0]['accuracy']:.1f}"
            words, _ = train_and_evaluate("classifier", subset, data / name, temp_dir, "default",
                                          "--set", "graph.levels=1")
            words_text = f"{words['accuracy']:.1f}"
        table.append([f"{name} ({count})", f"{result['accuracy']:.1f}", *cells, words_text, fast_text])
    return table


if __name__ == "__main__":
    main(__doc__, "pretrained.md", {
        "detector": lambda data, temp_dir: compare_detectors(
            data, temp_dir, {"raccoons": (1, 3, 10, 100), "chess": (1, 3, 10, 41), "bccd": (1, 3, 5, 10, 40)}),
        "voc": lambda data, temp_dir: compare_detectors(data, temp_dir, {"voc2007-part": (200, 1000)}),
        "classifier": compare_classifiers}, uses_weights=True)
