#pragma once

#include "engine/io/formats/label_format.h"

#include <filesystem>

namespace partscope {

/// The outcome of reading one candidate label file.
struct ParsedFile {
    std::filesystem::path path;
    Fingerprint signature;
    /// nullopt if the file is not a label file.
    std::optional<LabelFormat> format;
    /// If `format` is nullopt, only its warnings and ignoredContent are set.
    LabelFile labels;
    std::vector<Fingerprint> entryHashes;
    std::string errorMessage;
    bool hasEncodingError = false;
    /// Whether a box has a confidence, which makes it a proposal.
    bool hasScores = false;
    long boxCount = 0;
};

struct ParseContext {
    std::string encoding;
    YoloDialect yoloDialect;
    /// Whether the user named the file, and whether an image has its stem. Either makes a read failure an error.
    bool isNamed = false;
    bool hasImageStem = false;
};

/// Detects the format of `file` and parses it. Never throws Error.
ParsedFile parseLabelFile(const std::filesystem::path& file, const ParseContext& context);

} // namespace partscope
