#!/usr/bin/env bash
# Trains a classifier on synthetic data and renders its views.    moths.sh PARTSCOPE DIRECTORY
set -euo pipefail
partscope=$1
out_dir=$2

"$partscope" demo moths "$out_dir/moths"
"$partscope" train classifier "$out_dir/moths" --out "$out_dir/moths.psm"
"$partscope" classify "$out_dir/moths.psm" "$out_dir/moths/test" >"$out_dir/moths.csv"
"$partscope" evaluate "$out_dir/moths.psm" "$out_dir/moths"
for view in codebook relations variance hierarchy belief pr confusion; do
    "$partscope" render "$out_dir/moths.psm" --view "$view" --data "$out_dir/moths" --out "$out_dir/moths-$view.png"
done
