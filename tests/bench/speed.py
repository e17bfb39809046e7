#!/usr/bin/python3
"""Times Partscope and the baseline implementations in peers/, and rewrites the tables of docs/performance.md."""
import csv
import json
import re
import statistics
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import cv2

from dataset_scaling import measure_dataset_scaling
from harness import (BUILD, ROOT, Argument, ProcessResult, Table, create_subset, link_files, main, run_evaluation,
                     run_partscope, run_process)

PEERS = ROOT / "tests/bench/peers"
SINGLE_THREAD = ["--threads", "1"]
HEADER = ["One thread", "Partscope", "Baseline", "Speedup", "Accuracy: Partscope, baseline"]


def run_library_bench(*args: Argument) -> list[float]:
    return [float(line) for line in run_process(BUILD / "tests/library_bench", *args).stdout.split()]


def format_row(task: str, time: float, baseline_time: float, unit: str, accuracy: str = "") -> list[str]:
    return [task, f"{time:.1f} {unit}", f"{baseline_time:.1f} {unit}", f"{baseline_time / time:.1f}", accuracy]


def parse_time(unit: str, result: ProcessResult) -> float:
    return float(re.findall(rf"([\d.]+) {unit}", result.stderr)[0])


def compare_with_dlib(data: Path, temp_dir: Path) -> Table:
    dlib, model, dlib_model = temp_dir / "dlib_peer", temp_dir / "model.psm", temp_dir / "model.dat"
    run_process("c++", "-std=c++17", "-include", "cstdint", "-O3", "-march=native", "-DNDEBUG",
                PEERS / "dlib_peer.cpp", "-o", dlib, "-ldlib", "-llapack", "-lblas", "-pthread")
    bccd40, bccd10 = (create_subset(data / "bccd/train", count, temp_dir / str(count)) for count in (40, 10))
    table = [HEADER]
    for name, train_set, test_set, class_flags, train_flags, detect_flags in (
            ("chess, 12 classes", data / "chess/train", data / "chess/test", [], [], []),
            ("bccd's first 40, 3 classes", bccd40, data / "bccd/test", [], [], []),
            ("red cells in bccd's first 10, dlib's fastest settings", bccd10, data / "bccd/test", ["--class", "RBC"],
             ["--nuclear", "9"], ["--prune", "0.2"])):
        training = run_partscope("train", "detector", train_set, "--out", model, *class_flags, *SINGLE_THREAD)
        dlib_training = run_process(dlib, "train", train_set, dlib_model, *class_flags, *train_flags)
        # Median of 3 interleaved runs: detection is short enough for other processes to distort one measurement.
        runs = [(run_library_bench("detect", model, test_set)[0],
                 run_partscope("detect", model, test_set, "--all", *SINGLE_THREAD),
                 run_process(dlib, "detect", dlib_model, test_set, *detect_flags)) for _ in range(3)]
        (temp_dir / "detections.csv").write_text(runs[0][2].stdout)
        result = run_evaluation(model, test_set, *class_flags)
        class_names = [entry["name"] for entry in result["classes"]]
        dlib_map = statistics.mean(entry["ap"] for entry in
                                   run_evaluation("--detections", temp_dir / "detections.csv", test_set)["classes"]
                                   if entry["name"] in class_names and entry["ap"] is not None)
        image_ms, total_seconds, dlib_image_ms, dlib_total_seconds = map(statistics.median, zip(*(
            (run[0], run[1].cpu_seconds, parse_time("CPU ms", run[2]), run[2].cpu_seconds) for run in runs)))
        table += [format_row(f"Train: {name}", training.cpu_seconds, dlib_training.cpu_seconds, "s",
                             f"mAP {result['map']:.1f}, {dlib_map:.1f}"),
                  format_row("... detect, per image, excluding decoding", image_ms, dlib_image_ms, "ms"),
                  format_row("... end to end, on the test set", total_seconds, dlib_total_seconds, "s")]
    return table


def compare_with_fisher_vectors(data: Path, temp_dir: Path) -> Table:
    dataset, model = data / "butterflies", temp_dir / "model.psm"
    training = run_partscope("train", "classifier", dataset / "train", "--out", model, *SINGLE_THREAD)
    inference = run_partscope("classify", model, dataset / "test", *SINGLE_THREAD)
    baseline = run_process("/usr/bin/python3", PEERS / "bow_peer.py", dataset / "train", dataset / "test")
    is_correct = [[Path(row["image"]).parent.name == row["class"] for row in csv.DictReader(run.stdout.splitlines())]
                  for run in (inference, baseline)]
    return [HEADER,
            format_row("Train: butterflies", training.cpu_seconds, parse_time("CPU s", baseline), "s",
                       ", ".join(f"{100 * statistics.mean(values):.1f}%" for values in is_correct)),
            format_row("... classify, per image, including decoding", 1000 * inference.cpu_seconds / len(is_correct[0]),
                       parse_time("CPU ms", baseline), "ms")]


def measure_thread_scaling(data: Path, temp_dir: Path) -> Table:
    model = temp_dir / "model.psm"
    table = [["Task", "One thread", "Two threads", "Speedup"]]
    for name, args in (("Train on chess", ["train", "detector", data / "chess/train", "--out", model]),
                       ("Detect in its 31 test images", ["detect", model, data / "chess/test"]),
                       ("Train on soccer", ["train", "classifier", data / "soccer/train", "--out", model]),
                       ("Classify its 105 test images", ["classify", model, data / "soccer/test"])):
        seconds = [run_partscope(*args, "--threads", count).wall_seconds for count in (1, 2)]
        table.append([name, f"{seconds[0]:.1f} s", f"{seconds[1]:.1f} s", f"{seconds[0] / seconds[1]:.2f}"])
    return table


def measure_retraining_and_startup(data: Path, temp_dir: Path) -> Table:
    table = [["Task", "Time"]]
    for kind, name in (("detector", "chess"), ("classifier", "soccer")):
        full_seconds, retrain_seconds = run_library_bench(f"{kind}-again", data / name)
        table.append([f"Retrain on {name} with one more image, one thread",
                      f"{retrain_seconds:.1f} s, {100 * retrain_seconds / full_seconds:.0f}% of a full run"])
    startup_seconds = statistics.median(run_partscope("--help").wall_seconds for _ in range(9))
    return table + [["`partscope --help`", f"{1000 * startup_seconds:.0f} ms"]]


def measure_voc(data: Path, temp_dir: Path) -> Table:
    dataset, model = data / "voc2007-part", temp_dir / "model.psm"
    training = run_partscope("train", "detector", dataset / "train", "--out", model, "--threads", 2)
    inference = run_partscope("evaluate", model, dataset, "--json", "--threads", 2)
    result = json.loads(inference.stdout)
    return [["20 classes, 1,000 images, two threads", "Peak memory", "Model", "CPU time per image",
             "mAP at IoU 0.5, 0.7", "F1, best F1"],
            [f"{training.wall_seconds / 60:.1f} min", f"{training.peak_memory_gb:.1f} GB",
             f"{model.stat().st_size / 1e6:.0f} MB", f"{1000 * inference.cpu_seconds / result['images']:.0f} ms",
             f"{result['map']:.1f}, {result['map70']:.1f}", f"{result['f1']:.1f}, {result['best_f1']:.1f}"]]


def scale_dataset(source: Path, directory: Path, zoom: float = 1, tile_count: int = 1, subclass_count: int = 1) -> Path:
    """Resizes each image by `zoom`, tiles it `tile_count` times in x, and splits each class into `subclass_count`."""
    directory.mkdir()
    for path in sorted(source.glob("*.xml")):
        image = cv2.resize(cv2.imread(str(path.with_suffix(".jpg"))), None, fx=zoom, fy=zoom)
        cv2.imwrite(str(directory / f"{path.stem}.jpg"), cv2.hconcat([image] * tile_count))
        objects, xml = ElementTree.parse(path).findall("object"), ""
        for i, node in enumerate(objects * tile_count):
            edges = {edge.tag: zoom * float(edge.text or "") for edge in node.findall("bndbox/*")}
            offset = image.shape[1] * (i // len(objects))
            box = "".join(f"<{tag}>{value + offset * (tag[0] == 'x'):.0f}</{tag}>" for tag, value in edges.items())
            xml += f"<object><name>{node.findtext('name')}{i % subclass_count}</name><bndbox>{box}</bndbox></object>"
        (directory / path.name).write_text(f"<annotation><filename>{path.stem}.jpg</filename>{xml}</annotation>")
    return directory


def measure_data_scaling(data: Path, temp_dir: Path) -> Table:
    base, model = create_subset(data / "bccd/train", 20, temp_dir / "base"), temp_dir / "model.psm"
    table = [["Two threads", "Training", "Peak memory", "Inference per image", "Peak memory"]]

    def append_row(name: str, kind: str, subcommand: str, dataset: Path) -> None:
        training = run_partscope("train", kind, dataset, "--out", model)
        inference = run_partscope(subcommand, model, dataset)
        table.append([name, f"{training.wall_seconds:.1f} s", f"{training.peak_memory_gb:.2f} GB",
                      f"{1000 * inference.wall_seconds / len(list(dataset.rglob('*.jpg'))):.0f} ms",
                      f"{inference.peak_memory_gb:.2f} GB"])

    for name, dataset in (("Detector: 20 images of bccd", base),
                          ("... 10 times the images", create_subset(data / "bccd/train", 200, temp_dir / "images")),
                          ("... the classes", scale_dataset(base, temp_dir / "classes", subclass_count=10)),
                          ("... the boxes, in wider images", scale_dataset(base, temp_dir / "boxes", tile_count=10)),
                          ("... the pixels", scale_dataset(base, temp_dir / "pixels", zoom=10 ** 0.5))):
        append_row(name, "detector", "detect", dataset)
    for name, image_count, subclass_count in (("Classifier: 2 classes of 6 butterflies", 6, 1),
                                              ("... 10 times the images", 60, 1),
                                              ("... the classes, of 6 images each", 60, 10)):
        dataset = temp_dir / f"{image_count}-{subclass_count}"
        for species in ("admiral", "peacock"):
            images = sorted((data / "butterflies/test" / species).iterdir())[:image_count]
            for i in range(subclass_count):
                link_files(images[i::subclass_count], dataset / f"{species}{i}")
        append_row(name, "classifier", "classify", dataset)
    return table


def measure_kernels(*_: Path) -> Table:
    names = ("Filter correlation", "Node kernel", "Word matching", "Cell histograms")
    units = ["multiply-adds"] * 3 + ["pixels"]
    return [["Kernel", "Billions per second"]] + [
        [name, f"{rate:.2g} {unit}"] for name, rate, unit in zip(names, run_library_bench("kernels"), units)]


def measure_gui_latency(*_: Path) -> Table:
    lines = run_process(BUILD / "tests/window_bench").stdout.splitlines()
    return [["Operation", "Latency"]] + [
        [line[0].upper() + line[1:line.index(": ")], line.partition(": ")[2]] for line in lines if line.endswith(" ms")
        and not line.startswith("Totals")]


if __name__ == "__main__":
    main(__doc__, "performance.md", {
        "dlib": compare_with_dlib, "fisher-vectors": compare_with_fisher_vectors, "threads": measure_thread_scaling,
        "other-work": measure_retraining_and_startup, "voc": measure_voc, "growth": measure_data_scaling,
        "datasets": measure_dataset_scaling, "kernels": measure_kernels, "window": measure_gui_latency})
