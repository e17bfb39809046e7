#pragma once

#include "engine/io/labels/label_set.h"

#include <QByteArray>
#include <QByteArrayList>

namespace partscope {

/// Pairs of relative path and content. A path with an image extension and no content is a grey 200 x 100 image.
using FileTree = std::vector<std::pair<std::string, QByteArray>>;

void writeTree(const std::filesystem::path& root, const FileTree& files);
Dataset openDataset(const std::filesystem::path& path);
/// One "SPLIT NAME: BOXES" per record, joined by " | ". SPLIT is omitted if the dataset has no split. BOXES is
/// "unlabelled" for an unfinished image without boxes, and proposals follow a "?".
std::string formatRecords(const Dataset& dataset);
/// The errors, warnings and ignored files, one per line.
std::string formatDiagnostics(const Dataset& dataset);

/// A VOC file in pixel edges, with one box at 20, 10, 60, 50.
QByteArray createVocFile(const QByteArray& label, const QByteArray& extraXml = {});
/// A COCO file. Image ids start at 101.
QByteArray createCocoFile(const QByteArrayList& images, const QByteArray& categories, const QByteArray& annotations);

} // namespace partscope
