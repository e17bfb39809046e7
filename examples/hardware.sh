#!/usr/bin/env bash
# Trains a detector on synthetic data, renders its views and exports YOLO labels.    hardware.sh PARTSCOPE DIRECTORY
set -euo pipefail
partscope=$1
out_dir=$2

"$partscope" demo hardware "$out_dir/hardware"
"$partscope" check "$out_dir/hardware"
"$partscope" train detector "$out_dir/hardware" --out "$out_dir/hardware.psm"
"$partscope" detect "$out_dir/hardware.psm" "$out_dir/hardware/test" >"$out_dir/hardware.csv"
"$partscope" evaluate "$out_dir/hardware.psm" "$out_dir/hardware" --protocol coco
"$partscope" convert "$out_dir/hardware" "$out_dir/hardware-yolo" --to yolo --with-images --force
for view in detections descriptors weights negatives crf objective pr; do
    "$partscope" render "$out_dir/hardware.psm" --view "$view" --data "$out_dir/hardware" \
        --out "$out_dir/hardware-$view.png"
done
