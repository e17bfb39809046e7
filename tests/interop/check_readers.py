"""Loads Partscope's exports and in-place edits with Ultralytics, pycocotools, labelme and torchvision.

Usage: check_readers.py BUILD_DIRECTORY. Exits with 1 if a reader finds other boxes, classes or splits than expected.
"""

import contextlib
import io
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

os.environ.update(YOLO_OFFLINE="true", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=tempfile.mkdtemp())

import labelme  # noqa: E402
import ultralytics.data.utils  # noqa: E402
from loguru import logger  # noqa: E402
from PIL import Image  # noqa: E402
from pycocotools.coco import COCO  # noqa: E402
from pycocotools.cocoeval import COCOeval  # noqa: E402
from torchvision.datasets import CocoDetection, VOCDetection  # noqa: E402
from ultralytics.data.dataset import YOLODataset  # noqa: E402

BUILD = Path(sys.argv[1]).resolve()
CLASSES = ["cat", "no", "007", "a, b", "größe"]
STEMS = ["1", "a b", "x.JPG", "a&b", "猫", "v1.2"]
SPLITS = ["train", "val", "test"]
ADDED_BOX = ("added", 1, 2, 11, 12)

logger.disable("labelme")
# Ultralytics downloads a font for its plots when it opens a dataset.
ultralytics.data.utils.check_font = lambda *_: None


def run_partscope(*arguments):
    return subprocess.run([BUILD / "partscope", *arguments], check=True, capture_output=True, text=True).stdout


def round_box(label, *corners):
    return (label, *(round(float(value), 2) for value in corners))


def generate_source(root, has_split):
    """Writes VOC files, and returns {image width: (split, boxes)}. The upright width identifies an image."""
    generator = random.Random(0)
    expected = {}
    for split in SPLITS:
        directory = root / (split if has_split else f"day{len(expected)}")
        directory.mkdir(parents=True)
        for stem in STEMS:
            width = 200 + len(expected)
            exif = Image.Exif()
            exif[0x0112] = 6 if stem == "v1.2" else 1
            stored_size = (120, width) if stem == "v1.2" else (width, 120)
            Image.new("RGB", stored_size).save(directory / f"{stem}.jpg", exif=exif)
            boxes = []
            for _ in range(0 if stem == "1" else generator.randint(1, 4)):
                x, y = generator.randint(15, 100), generator.randint(15, 60)
                size = generator.randint(10, 50), generator.randint(10, 50)
                boxes.append((generator.choice(CLASSES), x, y, x + size[0], y + size[1]))
            objects = "".join(
                f"<object><name>{escape(label)}</name><bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin>"
                f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>" for label, x0, y0, x1, y1 in boxes)
            (directory / f"{stem}.xml").write_text(f"<annotation>{objects}</annotation>")
            expected[width] = (split, boxes)
    return expected


def read_yolo(root, task="detect"):
    data = ultralytics.data.utils.check_det_dataset(str(root / "data.yaml"), autodownload=False)
    for cache in root.rglob("*.cache"):
        cache.unlink()
    found = {}
    for split in (name for name in SPLITS if data.get(name)):
        for label in YOLODataset(data[split], data=data, task=task, augment=False).labels:
            height, width = label["shape"]
            assert width not in found, f"{label['im_file']} is in two splits"
            found[width] = (split, [
                round_box(data["names"][int(index[0])], (x - w / 2) * width, (y - h / 2) * height,
                          (x + w / 2) * width, (y + h / 2) * height)
                for index, (x, y, w, h) in zip(label["cls"], label["bboxes"])])
    return found


def read_coco(root):
    found = {}
    for split in SPLITS:
        dataset = CocoDetection(root, root / f"all_{split}.json")
        for image_id, (_, annotations) in zip(dataset.ids, dataset):
            found[dataset.coco.imgs[image_id]["width"]] = (split, [
                round_box(dataset.coco.cats[each["category_id"]]["name"], *each["bbox"][:2],
                          each["bbox"][0] + each["bbox"][2], each["bbox"][1] + each["bbox"][3])
                for each in annotations])
    return found


def read_labelme(root):
    found = {}
    for path in root.glob("*/*.json"):
        if path.parent.name in SPLITS:
            file = labelme.LabelFile(str(path))
            found[Image.open(io.BytesIO(file.image_data)).width] = (path.parent.name, [
                round_box(shape["label"], *shape["points"][0], *shape["points"][1]) for shape in file.shapes])
    return found


def read_voc(root):
    found = {}
    for split in SPLITS:
        for _, target in VOCDetection(root.parent.parent, "2007", split):
            boxes = [(each["name"], each["bndbox"]) for each in target["annotation"]["object"]]
            found[int(target["annotation"]["size"]["width"])] = (split, [
                round_box(name, int(box["xmin"]) - 1, int(box["ymin"]) - 1, box["xmax"], box["ymax"])
                for name, box in boxes])
    return found


def apply_edit(expected):
    """The effect of edit_labels."""
    return {width: (split, [(*box[:3], box[3] + 3, box[4]) for box in boxes[:1]] + boxes[1:] + [ADDED_BOX])
            for width, (split, boxes) in expected.items()}


def sort_boxes(images):
    return {width: (split, sorted(boxes)) for width, (split, boxes) in images.items()}


def check_exports(directory):
    expected = generate_source(directory / "source", True)
    for key, root, reader in (("yolo", directory / "yolo", read_yolo), ("coco", directory / "coco", read_coco),
                              ("labelme", directory / "labelme", read_labelme),
                              ("voc", directory / "VOCdevkit/VOC2007", read_voc)):
        run_partscope("convert", directory / "source", root / "all.json" if key == "coco" else root, "--to", key,
                      "--with-images")
        yield f"{key} export", sort_boxes(expected), sort_boxes(reader(root))
        subprocess.run([BUILD / "tests/edit_labels", root], check=True)
        yield f"{key} edit", sort_boxes(apply_edit(expected)), sort_boxes(reader(root))
    run_partscope("convert", directory / "source", directory / "paths", "--to", "labelme")
    yield "labelme export without images", sort_boxes(expected), sort_boxes(read_labelme(directory / "paths"))


def check_new_split(directory):
    expected = generate_source(directory / "source", False)
    run_partscope("convert", directory / "source", directory / "yolo", "--to", "yolo", "--with-images")
    found = read_yolo(directory / "yolo")
    yield ("yolo export with a new split", ({width: sorted(boxes) for width, (_, boxes) in expected.items()},
                                            {"train", "val"}),
           ({width: sorted(boxes) for width, (_, boxes) in found.items()}, {split for split, _ in found.values()}))


def check_polygon_edits(directory):
    root = directory / "yolo"
    for name in ("images", "labels"):
        (root / name).mkdir(parents=True)
    Image.new("RGB", (200, 100)).save(root / "images/a.jpg")
    (root / "labels/a.txt").write_text("0 0.1 0.1 0.3 0.1 0.2 0.5\n")
    (root / "data.yaml").write_text("# A comment\ntrain: 'images'\nval: 'images'\nnames:\n  0: cat\n")
    run_partscope("convert", root / "labels/a.txt", directory / "coco/all.json", "--to", "coco", "--with-images")
    for edited in (root, directory / "coco"):
        subprocess.run([BUILD / "tests/edit_labels", edited], check=True)
    data = ultralytics.data.utils.check_det_dataset(str(root / "data.yaml"), autodownload=False)
    segments = YOLODataset(data["train"], data=data, task="segment", augment=False).labels[0]["segments"]
    yield ("yolo box among polygons", [round_box("", 20, 10, 60, 50), round_box("", 1, 2, 11, 12)],
           [round_box("", *(each.min(0) * (200, 100)), *(each.max(0) * (200, 100))) for each in segments])
    coco = COCO(directory / "coco/all.json")
    yield "coco box among masks", [800, 100], [int(coco.annToMask(each).sum()) for each in coco.anns.values()]


def check_coco_metrics(directory):
    generate_source(directory / "source", False)
    run_partscope("convert", directory / "source", directory / "coco/all.json", "--to", "coco", "--with-images")
    truth = COCO(directory / "coco/all.json")
    generator = random.Random(1)
    # Few distinct scores and integer boxes produce ties and IoUs that equal a threshold.
    results = [{"image_id": each["image_id"], "category_id": each["category_id"], "score": generator.choice((0.5, 0.9)),
                "bbox": [value + generator.randint(0, 5) for value in each["bbox"]]}
               for each in truth.anns.values() for _ in range(2)]
    generator.shuffle(results)
    (directory / "results.json").write_text(json.dumps(results))
    evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    ours = json.loads(run_partscope("evaluate", "--detections", directory / "results.json", directory / "coco",
                                    "--protocol", "coco", "--json"))
    keys = "map ap50 ap75 ap_small ap_medium ap_large ar1 ar10 ar100 ar_small ar_medium ar_large".split()
    yield ("coco metrics", [round(100 * value, 6) for value in evaluation.stats],
           [round(ours.get(key, -100), 6) for key in keys])


def main():
    failure_count = 0
    for check in (check_exports, check_new_split, check_polygon_edits, check_coco_metrics):
        with tempfile.TemporaryDirectory() as directory, contextlib.redirect_stdout(io.StringIO()):
            comparisons = list(check(Path(directory).resolve()))
        for name, expected, actual in comparisons:
            print(f"ok      {name}" if expected == actual else f"FAILED  {name}\n{expected=}\n{actual=}")
            failure_count += expected != actual
    return min(failure_count, 1)


if __name__ == "__main__":
    sys.exit(main())
