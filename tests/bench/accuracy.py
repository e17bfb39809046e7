#!/usr/bin/python3
"""Measures accuracy, and rewrites the tables of docs/results.md."""
import random
import statistics
import xml.etree.ElementTree as ElementTree
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2

from harness import (Argument, Table, create_random_split, create_subset, link_files, main, run_evaluation,
                     run_partscope, to_set_flags)

SEEDS = range(3)
PAPER_FLAGS = ["--preset", "paper"]
METHODS = {"H+": "paper", "H-": "paper-fixed", "B+": "bag-adaptive", "B-": "bag"}
# Scalzo and Piater's tables 1 and 2, in the order of METHODS. The keys are class directory names.
SOCCER = {"acmilan": (80, 80, 73, 67), "barcelona": (93, 93, 93, 87), "chelsea": (67, 67, 53, 73),
          "juventus": (93, 87, 93, 80), "liverpool": (87, 80, 87, 73), "madrid": (87, 87, 87, 80),
          "psv": (67, 60, 60, 60), "All": (82, 79, 78, 74)}
BUTTERFLIES = {"admiral": (91, 81, 59, 73), "black_swallowtail": (81, 75, 81, 94), "machaon": (95, 84, 72, 67),
               "monarch_closed": (67, 65, 73, 65), "monarch_open": (84, 79, 85, 69), "peacock": (98, 94, 76, 68),
               "zebra": (92, 83, 63, 55), "All": (89.4, 83, 71, 68)}
# Zhu, Pan and Chai's table 1: the complete model, HOG only, and the finest level only.
VOC = {"aeroplane": (35.4, 33.5, 32.3), "bicycle": (57.2, 57.0, 56.6), "bird": (9.7, 7.6, 4.4),
       "boat": (15.3, 14.8, 13.1), "bottle": (27.4, 26.8, 26.6), "bus": (45.7, 45.1, 43.9), "car": (49.0, 47.5, 47.0),
       "cat": (24.8, 23.7, 23.1), "chair": (15.9, 13.0, 10.6), "cow": (20.5, 20.2, 20.8),
       "diningtable": (24.3, 23.5, 23.2), "dog": (12.6, 11.8, 11.6), "horse": (49.5, 47.9, 47.1),
       "motorbike": (43.0, 41.3, 40.9), "person": (36.2, 35.8, 35.6), "pottedplant": (14.9, 13.7, 13.2),
       "sheep": (21.6, 19.9, 20.4), "sofa": (26.2, 25.9, 24.5), "train": (41.4, 39.3, 39.5),
       "tvmonitor": (45.5, 42.4, 43.6)}
SIX_VOC_CLASSES = ("bicycle", "car", "horse", "motorbike", "train", "tvmonitor")
HOG_ONLY = to_set_flags("descriptors.lbp=off", "descriptors.colour=off", "descriptors.bice=off")


def format_mean_std(values: Sequence[float]) -> str:
    return f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}"


def train_model(kind: str, dataset: Path, temp_dir: Path, *flags: Argument) -> Path:
    """`dataset` is a training split, so no evaluation runs."""
    run_partscope("train", kind, dataset, "--out", temp_dir / "model.psm", *flags)
    return temp_dir / "model.psm"


def train_and_evaluate(kind: str, dataset: Path, temp_dir: Path, *flags: Argument) -> dict[str, Any]:
    return run_evaluation(train_model(kind, dataset / "train", temp_dir, *flags), dataset)


def measure_classifier(data: Path, temp_dir: Path) -> Table:
    table = [["Dataset", "Accuracy, %", "At seed 0", "Published"]]
    for name, published in (("butterflies", "89.4"), ("soccer", "82"), ("flowers", "")):
        scores = [train_and_evaluate("classifier", data / name, temp_dir, "--seed", seed)["accuracy"] for seed in SEEDS]
        table.append([name, format_mean_std(scores), f"{scores[0]:.1f}", published])
    splits = (create_random_split(data / "soccer", 25, seed, temp_dir / str(seed)) for seed in range(5))
    scores = [train_and_evaluate("classifier", split, temp_dir)["accuracy"] for split in splits]
    return table + [["soccer, five splits of 25 and 15", format_mean_std(scores), "", ""]]


def compare_with_paper(dataset: Path, temp_dir: Path, published: dict[str, tuple[float, ...]]) -> Table:
    """H+ is the mean of three seeds; the other methods run once."""
    table = [["Accuracy, % (published)", *METHODS]] + [[name] for name in [*published, "Training time"]]
    for column, (method, preset) in enumerate(METHODS.items()):
        runs, seconds = [], []
        for seed in SEEDS if method == "H+" else [0]:
            model = temp_dir / "model.psm"
            seconds.append(run_partscope("train", "classifier", dataset / "train", "--out", model, "--preset", preset,
                                         "--seed", seed).wall_seconds)
            result = run_evaluation(model, dataset)
            runs.append({entry["name"]: 100 * entry["right"] / entry["images"] for entry in result["classes"]}
                        | {"All": result["accuracy"]})
        for row, (name, references) in zip(table[1:], published.items()):
            digit_count = 1 if name == "All" else 0
            row.append(f"{statistics.mean(run[name] for run in runs):.{digit_count}f} ({references[column]})")
        table[-1].append(f"{statistics.mean(seconds):.0f} s")
    return table


def ablate_classifier(data: Path, temp_dir: Path) -> Table:
    """Uses only the training split, and trains on 6 images per class: with more, too few errors remain to compare."""
    variants = {"`fast`": [], "No compounds, and as many words as `fast` has nodes": ["graph.levels=1",
                                                                                      "codebook.words=484"],
                "No negative images": ["graph.negatives=0"], "No pose agreement": ["beliefs.pose=0"],
                "Fixed patch size": ["patch.steps=1", "patch.smallest=2"], "Downward messages": ["beliefs.downward=on"],
                "No texture": ["svm.texture-weight=0"]}
    splits = {name: [create_random_split(data / name, 6, seed, temp_dir / f"{name}-{seed}", "train") for seed in SEEDS]
              for name in ("butterflies", "soccer")}
    return [["Accuracy, %", *splits]] + [
        [variant] + [format_mean_std([train_and_evaluate("classifier", split, temp_dir, *to_set_flags(*options))
                                      ["accuracy"] for split in dataset_splits]) for dataset_splits in splits.values()]
        for variant, options in variants.items()]


def measure_moths(_: Path, temp_dir: Path) -> Table:
    demos = [temp_dir / f"moths-{seed}" for seed in SEEDS]
    for seed, demo in enumerate(demos):
        run_partscope("demo", "moths", demo, "--seed", seed)
    level_counts = (1, 2, 4)
    return [["Levels", *map(str, level_counts)], ["Accuracy, %"] + [
        format_mean_std([train_and_evaluate("classifier", demo, temp_dir, *to_set_flags(f"graph.levels={count}"))
                         ["accuracy"] for demo in demos]) for count in level_counts]]


def measure_detector(data: Path, temp_dir: Path) -> Table:
    table = [["Dataset (training images)", "mAP at IoU 0.5", "At 0.7", "F1 at the default threshold", "Best F1"]]
    for name, count in (("chess", 1), ("chess", 3), ("chess", 10), ("chess", 41), ("bccd", 10), ("bccd", 40),
                        ("bccd", 292), ("raccoons", 100)):
        subset = create_subset(data / name / "train", count, temp_dir / f"{name}-{count}")
        results = [run_evaluation(train_model("detector", subset, temp_dir, "--seed", seed), data / name)
                   for seed in SEEDS]
        table.append([f"{name} ({count})", *(format_mean_std([result[key] for result in results])
                                             for key in ("map", "map70", "f1", "best_f1"))])
    return table


def measure_uiuc(data: Path, temp_dir: Path) -> Table:
    cars = data / "uiuc-cars"
    crops = [f"pos-{i}.pgm" for i in range(300)] + [f"neg-{i}.pgm" for i in range(250)]
    subset = link_files((cars / "TrainImages" / crop for crop in crops), temp_dir / "subset" / "TrainImages")
    table = [["True positives at equal error rate", "Multi-scale, of 139", "Single-scale, of 200"]]
    for name, dataset, flags in (("`fast`", cars / "TrainImages", []),
                                 ("`paper`, on the paper's 300 and 250 crops", subset, PAPER_FLAGS),
                                 ("`paper`, on all crops", cars / "TrainImages", PAPER_FLAGS)):
        true_positive_counts: tuple[list[int], ...] = ([], [])
        for seed in SEEDS:
            model = train_model("detector", dataset, temp_dir, "--seed", seed, *flags)
            for counts, test_set in zip(true_positive_counts, ("TestImages_Scale", "TestImages")):
                counts.append(run_evaluation(model, cars / test_set)["found"])
        table.append([name, *(", ".join(map(str, counts)) for counts in true_positive_counts)])
    return table + [["Published", "133", ""]]


def measure_voc(data: Path, temp_dir: Path) -> Table:
    variants = {"Complete": [], "HOG only": HOG_ONLY, "Finest level only": to_set_flags("blocks.hierarchy=off"),
                "Global node only": to_set_flags("crf.local-nodes=off")}
    rows = {name: [name] for name in VOC} | {"Six classes": SIX_VOC_CLASSES, "Mean": list(VOC)}
    table = [["AP (published)", *variants]] + [[name] for name in [*rows, "F1"]]
    for column, flags in enumerate(variants.values()):
        result = train_and_evaluate("detector", data / "voc2007-part", temp_dir, *PAPER_FLAGS, *flags)
        measured_ap = {entry["name"]: entry["ap"] for entry in result["classes"]}
        for row, names in zip(table[1:], rows.values()):
            published = f" ({statistics.mean(VOC[name][column] for name in names):.1f})" if column < 3 else ""
            row.append(f"{statistics.mean(measured_ap[name] for name in names):.1f}{published}")
        table[-1].append(f"{result['f1']:.1f}")
    return table


def create_occluded_copy(source: Path, directory: Path) -> Path:
    """Occludes the top or bottom third of each object with a random patch of the same image."""
    link_files(source.glob("*.xml"), directory)
    for label_path in sorted(source.glob("*.xml")):
        image = cv2.imread(str(label_path.with_suffix(".jpg")))
        original, rng = image.copy(), random.Random(label_path.name)
        for box in ElementTree.parse(label_path).iter("bndbox"):
            x0, y0, x1, y1 = (int(float(box.findtext(edge, ""))) for edge in ("xmin", "ymin", "xmax", "ymax"))
            top = (y0, y1 - (y1 - y0) // 3)[rng.randrange(2)]
            target = image[top:top + (y1 - y0) // 3, x0:x1]
            height, width = target.shape[:2]
            y, x = rng.randrange(image.shape[0] - height + 1), rng.randrange(image.shape[1] - width + 1)
            target[:] = original[y:y + height, x:x + width]
        cv2.imwrite(str(directory / f"{label_path.stem}.jpg"), image)
    return directory


def ablate_detector(data: Path, temp_dir: Path) -> Table:
    variants = {"`fast`": [], "The star only": ["crf.rounds=0"], "Global node only": ["crf.local-nodes=off"],
                "Filters only": ["answer.filter-weight=1", "crf.local-nodes=off"]}
    chess, bccd, raccoons = (create_subset(data / name / "train", 10, temp_dir / name)
                             for name in ("chess", "bccd", "raccoons"))
    test_sets = {chess: [data / "chess/test", create_occluded_copy(data / "chess/test", temp_dir / "occluded")],
                 bccd: [data / "bccd/test"], raccoons: [data / "raccoons/test"]}
    table = [["mAP (F1) from 10 images", "chess", "chess, one third occluded", "bccd", "raccoons"]]
    for variant, options in variants.items():
        results: dict[Path, list[dict[str, Any]]] = {path: [] for paths in test_sets.values() for path in paths}
        for seed in SEEDS:
            for training_set, paths in test_sets.items():
                model = train_model("detector", training_set, temp_dir, "--seed", seed, *to_set_flags(*options))
                for path in paths:
                    results[path].append(run_evaluation(model, path))
        table.append([variant] + [format_mean_std([run["map"] for run in runs])
                                  + f" ({statistics.mean(run['f1'] for run in runs):.0f})"
                                  for runs in results.values()])
    return table


if __name__ == "__main__":
    main(__doc__, "results.md", {
        "classifier": measure_classifier, "detector": measure_detector, "uiuc": measure_uiuc,
        "soccer": lambda data, temp_dir: compare_with_paper(data / "soccer", temp_dir, SOCCER),
        "butterflies": lambda data, temp_dir: compare_with_paper(data / "butterflies", temp_dir, BUTTERFLIES),
        "voc": measure_voc, "moths": measure_moths, "classifier-ideas": ablate_classifier,
        "detector-ideas": ablate_detector})
