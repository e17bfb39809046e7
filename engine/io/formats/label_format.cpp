#include "engine/io/formats/label_format.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/formats/yolo.h"

#include <array>

namespace partscope {

namespace {

/// Indexed by LabelFormat, which needs enumerators only for the formats that other code refers to.
constexpr std::array kFormats{&kVocFormat,    &kLabelmeFormat,  &kCocoFormat, &kYoloFormat, &kCvatFormat,
                              &kImglabFormat, &kCreateMlFormat, &kCsvFormat,  &kViaFormat,  &kLabelStudioFormat};

std::optional<LabelFormat> findFormat(const auto& predicate) {
    const auto* it = std::ranges::find_if(kFormats, [&](const FormatTraits* traits) { return predicate(*traits); });
    return it == kFormats.end() ? std::nullopt : std::optional(static_cast<LabelFormat>(it - kFormats.begin()));
}

bool hasExtension(const FormatTraits& traits, const std::string& extension) {
    return traits.extension == (toLowerCase(extension) == ".tsv" ? ".csv" : toLowerCase(extension));
}

} // namespace

const FormatTraits& getTraits(LabelFormat format) {
    return *kFormats.at(static_cast<int>(format));
}

std::vector<LabelFormat> listLabelFormats() {
    return mapIndices(sizeOf(kFormats), [](int index) { return static_cast<LabelFormat>(index); });
}

std::vector<LabelFormat> listWritableFormats() {
    return filterToVector(listLabelFormats(), [](LabelFormat format) { return getTraits(format).write != nullptr; });
}

LabelFile parseLabels(LabelFormat format, const QByteArray& utf8, YoloDialect yoloDialect) {
    return format == LabelFormat::Yolo ? readYolo(utf8, yoloDialect.keypointValueCount) : getTraits(format).read(utf8);
}

std::vector<Fingerprint> LabelFile::computeEntryHashes() const {
    return mapToVector(entries, [&](const LabelEntry& entry) {
        Fingerprint hash = computeFingerprint(entry.objects.size());
        for (const Annotation& object : entry.objects) {
            const auto id = classIds.byName.find(object.label);
            hash = id == classIds.byName.end() ? hash.combine(object.label) : hash.combine(id->second);
            for (const double coordinate : {object.box.x0, object.box.y0, object.box.x1, object.box.y1}) {
                hash = hash.combine(std::llround(coordinate * 1e6));
            }
            hash = computeFingerprint(hash, object.isDifficult ? 1 : 0, object.isCrowd ? 1 : 0);
        }
        return hash;
    });
}

std::optional<LabelFormat> findFormatByKey(std::string_view key) {
    return findFormat([&](const FormatTraits& traits) { return traits.key == toLowerCase(key); });
}

bool isLabelExtension(const std::string& extension) {
    return findFormat([&](const FormatTraits& traits) { return hasExtension(traits, extension); }).has_value();
}

std::optional<LabelFormat> detectFormat(const std::string& extension, const QByteArray& bytes) {
    const QString prefix = QString::fromUtf8(bytes.left(4096));
    return findFormat([&](const FormatTraits& traits) {
        return hasExtension(traits, extension) && traits.matchesContent(prefix, bytes);
    });
}

} // namespace partscope
