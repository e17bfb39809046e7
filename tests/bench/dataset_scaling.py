"""The time of check, convert and evaluate on generated datasets of two sizes. speed.py writes the table."""
import json
from collections.abc import Callable
from pathlib import Path

from harness import Table, run_partscope

IMAGE = b"P5 64 64 255\n" + bytes(64 * 64)
DETECTIONS_HEADER = "image,class,score,x0,y0,x1,y1\n"


def write_file(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def write_yolo_images(root: Path, count: int) -> str:
    """Each of these functions writes a dataset, and returns detections for it as CSV rows."""
    write_file(root / "data.yaml", "train: images/train\nval: images/val\nnames: [cat]\n")
    names = [f"{'val' if i % 2 else 'train'}/{i}" for i in range(count)]
    for name in names:
        write_file(root / f"images/{name}.pgm", IMAGE)
        write_file(root / f"labels/{name}.txt", "0 0.5 0.5 0.5 0.5\n")
    return "".join(f"images/{name}.pgm,cat,0.9,16,16,48,48\n" for name in names[1::2])


def write_same_names(root: Path, count: int) -> str:
    names = [f"sequence{i}/image.pgm" for i in range(count)]
    for name in names:
        write_file(root / name, IMAGE)
    write_file(root / "labels.csv", "".join(f"/old/{name},16,16,48,48,cat\n" for name in names))
    return "".join(f"{name},cat,0.9,16,16,48,48\n" for name in names)


def write_dense_boxes(root: Path, count: int) -> str:
    write_file(root / "a.pgm", b"P5 2000 2000 255\n" + bytes(2000 * 2000))
    corners = [(8 * (i % 250), 8 * (i // 250)) for i in range(count)]
    write_file(root / "labels.json", json.dumps({
        "images": [{"id": 1, "file_name": "a.pgm"}], "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{"id": i + 1, "image_id": 1, "category_id": 1, "bbox": [x, y, 7, 7]}
                        for i, (x, y) in enumerate(corners)]}))
    return "".join(f"a.pgm,cat,{1 - i / count},{x},{y},{x + 7},{y + 7}\n" for i, (x, y) in enumerate(corners))


def time_commands(write_dataset: Callable[[Path, int], str], count: int, directory: Path) -> list[float]:
    """The least CPU time of three runs of each command."""
    data = directory / "data"
    write_file(directory / "detections.csv", DETECTIONS_HEADER + write_dataset(data, count))
    commands: list[list[str | Path]] = [
        ["check", data],
        ["convert", data, directory / "out/labels.json", "--to", "coco", "--force"],
        ["evaluate", "--detections", directory / "detections.csv", data]]
    return [min(run_partscope(*command, "--threads", "1").cpu_seconds for _ in range(3)) for command in commands]


def measure_dataset_scaling(_data: Path, temp_dir: Path) -> Table:
    table = [["One thread: CPU time at 5,000 and 50,000, and the ratio", "`check`", "`convert`", "`evaluate`"]]
    for title, write_dataset in (("Images, YOLO", write_yolo_images), ("Files of one name, CSV", write_same_names),
                                 ("Boxes in one image, COCO", write_dense_boxes)):
        small, large = (time_commands(write_dataset, count, temp_dir / f"{write_dataset.__name__}{count}")
                        for count in (5_000, 50_000))
        table.append([title] + [f"{a:.2f} s, {b:.2f} s: {b / a:.1f}" for a, b in zip(small, large)])
    return table
