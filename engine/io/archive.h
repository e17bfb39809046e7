#pragma once

// Serialisation of the engine's common types. The field order defines the file format: changing it requires a new
// format version and a migration.

#include "engine/core/error.h"
#include "engine/core/geometry.h"
#include "engine/core/image.h"
#include "engine/core/matrix.h"
#include "engine/core/option_table.h"
#include "engine/data/image_hashes.h"
#include "engine/features/pretrained/pretrained_extractor.h"
#include "engine/io/model_container.h"
#include "engine/numeric/pca.h"

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <filesystem>
#include <format>
#include <sstream>
#include <utility>

namespace partscope {

using Writer = cereal::PortableBinaryOutputArchive;

class Reader : public cereal::PortableBinaryInputArchive {
public:
    Reader(std::istringstream& stream, std::uint32_t version)
        : cereal::PortableBinaryInputArchive(stream), stream_(stream), version_(version) {}

    /// cereal passes the base class to serialisation functions.
    static const Reader& fromArchive(const cereal::PortableBinaryInputArchive& archive) {
        return dynamic_cast<const Reader&>(archive);
    }
    std::uint32_t version() const { return version_; }
    std::streamsize remainingByteCount() const { return stream_.rdbuf()->in_avail(); }

private:
    std::istringstream& stream_;
    std::uint32_t version_;
};

/// The format version of the file being read or written.
template <class Archive>
std::uint32_t getFormatVersion(Archive& archive) {
    if constexpr (Archive::is_loading::value) {
        return Reader::fromArchive(archive).version();
    }
    return kModelFormatVersion;
}

// The checksum detects corruption; these checks prevent out-of-bounds indexing by a malformed file with a valid
// checksum. Their messages name the field and its value.
#define REQUIRE_TRUE(...) ((__VA_ARGS__) ? void() : throw partscope::Error("expected " #__VA_ARGS__))
#define REQUIRE_EQUAL(field, expected) partscope::requireInRange(#field, field, #expected, expected, expected)
#define REQUIRE_RANGE(field, minimum, maximum)                                                                         \
    partscope::requireInRange(#field, field, #minimum " to " #maximum, minimum, maximum)
#define REQUIRE_INDEX(field, count) partscope::requireInRange(#field, field, "an index into " #count, 0, (count) - 1L)

inline void requireInRange(const char* field, std::int64_t value, const char* rule, std::int64_t minimum,
                           std::int64_t maximum) {
    if (value < minimum || value > maximum) {
        const auto range = minimum == maximum ? std::to_string(minimum) : std::format("{} to {}", minimum, maximum);
        throw Error(std::format("{} is {}, expected {} = {}", field, value, rule, range));
    }
}

void serialize(auto& archive, Vec2& v) {
    archive(v.x, v.y);
}

void serialize(auto& archive, Mat2& m) {
    archive(m.xx, m.xy, m.yx, m.yy);
}

void serialize(auto& archive, Matrix& matrix) {
    archive(matrix.rows, matrix.columns, matrix.values);
    REQUIRE_TRUE(matrix.rows >= 0 && matrix.columns >= 0);
    REQUIRE_EQUAL(matrix.values.size(), 1L * matrix.rows * matrix.columns);
}

void serialize(auto& archive, Image& image) {
    archive(image.width, image.height, image.pixels);
    REQUIRE_TRUE(image.width >= 0 && image.height >= 0);
    REQUIRE_EQUAL(image.pixels.size(), 1L * image.width * image.height);
}

void serialize(auto& archive, Projection& projection) {
    archive(projection.mean, projection.axes);
    REQUIRE_EQUAL(projection.mean.size(), projection.axes.columns);
}

void serialize(auto& archive, TrainingImageHashes& hashes) {
    if (getFormatVersion(archive) >= 3) {
        archive(hashes.sortedHashes);
        REQUIRE_TRUE(std::ranges::is_sorted(hashes.sortedHashes));
    }
}

void serialize(auto& archive, WeightsReference& weights) {
    if (getFormatVersion(archive) >= 5) {
        archive(weights.hash, weights.tokenWidth, weights.configKey);
    }
}

/// Options are stored by key, so an option that is absent from an older file keeps its default.
template <class Archive>
void serializeOptions(Archive& archive, const OptionTable& table) {
    std::vector<std::string> assignments = table.listAssignments();
    archive(assignments);
    if constexpr (Archive::is_loading::value) {
        // A model's options are always resolved, including those from before this option.
        table.assign("pretrained.auto=off");
        for (const std::string& assignment : assignments) {
            table.assign(assignment);
        }
    }
}

std::string toBytes(const auto& value) {
    std::ostringstream stream;
    Writer{stream}(value);
    return std::move(stream).str();
}

/// Throws Error naming `file` unless `bytes` deserialises to a T that passes `validate`.
template <class T>
T fromBytes(std::string bytes, std::uint32_t version, const std::filesystem::path& file, const auto& validate) {
    try {
        std::istringstream stream(std::move(bytes));
        T value;
        Reader{stream, version}(value);
        validate(value);
        return value;
    } catch (const std::exception& exception) {
        throw Error(file.string() + ": invalid model file: " + exception.what());
    }
}

} // namespace partscope

// cereal does not validate its input. Overload resolution prefers these functions to its templates.
namespace cereal {

/// A container is resized before its elements are read. Each element takes at least one byte, which bounds `length`.
inline void epilogue(PortableBinaryInputArchive& archive, const SizeTag<size_type&>& length) {
    const std::streamsize remainingByteCount = partscope::Reader::fromArchive(archive).remainingByteCount();
    REQUIRE_RANGE(length.size, 0, remainingByteCount);
}

inline void load(PortableBinaryInputArchive& archive, bool& flag) {
    std::uint8_t byte = 0;
    archive(byte);
    REQUIRE_RANGE(byte, 0, 1);
    flag = byte == 1;
}

} // namespace cereal
