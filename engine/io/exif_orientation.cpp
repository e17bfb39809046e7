#include "engine/io/exif_orientation.h"

#include <QtEndian>

#include <array>
#include <libexif/exif-data.h>
#include <memory>
#include <string>

namespace partscope {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExifHeader = "Exif\0\0"sv;

/// Returns the payload of the chunk of `type`, or an empty view. A PNG chunk is length, type, payload and CRC; a RIFF
/// chunk is type, length and payload, padded to an even size.
std::string_view findChunk(std::string_view bytes, std::string_view type, bool isPng) {
    for (std::size_t offset = isPng ? 8 : 12; offset + 8 <= bytes.size();) {
        const std::size_t length =
            isPng ? qFromBigEndian<quint32>(&bytes[offset]) : qFromLittleEndian<quint32>(&bytes[offset + 4]);
        if (bytes.substr(offset + (isPng ? 4 : 0), 4) == type) {
            return bytes.substr(offset + 8, length);
        }
        offset += 8 + length + (isPng ? 4 : length % 2);
    }
    return {};
}

std::string_view findJpegExifSegment(std::string_view bytes) {
    for (std::size_t offset = 2;
         offset + 4 <= bytes.size() && bytes[offset] == '\xFF' && bytes[offset + 1] != '\xDA';) {
        const std::size_t length = qFromBigEndian<quint16>(&bytes[offset + 2]);
        if (bytes[offset + 1] == '\xE1' && bytes.substr(offset + 4).starts_with(kExifHeader)) {
            return bytes.substr(offset + 4, length - 2);
        }
        offset += bytes[offset + 1] == '\xFF' ? 1 : 2 + length;
    }
    return {};
}

} // namespace

Orientation readExifOrientation(std::string_view fileBytes) {
    const bool isPng = fileBytes.starts_with("\x89PNG");
    const std::string_view payload = isPng || fileBytes.starts_with("RIFF")
                                         ? findChunk(fileBytes, isPng ? "eXIf" : "EXIF", isPng)
                                         : findJpegExifSegment(fileBytes);
    if (payload.empty()) {
        return {};
    }
    const std::string segment =
        std::string(payload.starts_with(kExifHeader) ? "" : kExifHeader).append(payload.substr(0, 0xFFFF));
    const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
        exif_data_new_from_data(reinterpret_cast<const unsigned char*>(segment.data()), segment.size()),
        exif_data_unref);
    const ExifEntry* entry = data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (entry == nullptr || (entry->format != EXIF_FORMAT_SHORT && entry->format != EXIF_FORMAT_LONG)) {
        return {};
    }
    const ExifByteOrder order = exif_data_get_byte_order(data.get());
    const unsigned value =
        entry->format == EXIF_FORMAT_SHORT ? exif_get_short(entry->data, order) : exif_get_long(entry->data, order);
    constexpr std::array<Orientation, 9> kOrientations{{{},
                                                        {},
                                                        {true, false, false},
                                                        {true, true, false},
                                                        {false, true, false},
                                                        {false, true, true},
                                                        {false, false, true},
                                                        {true, false, true},
                                                        {true, true, true}}};
    return kOrientations.at(value < kOrientations.size() ? value : 0);
}

} // namespace partscope
