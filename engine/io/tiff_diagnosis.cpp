#include "engine/io/tiff_diagnosis.h"

#include <format>
#include <memory>
#include <spanstream>
#include <tiffio.h>
#include <tiffio.hxx>
#include <vector>

namespace partscope {

void silenceTiffLog() {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler(nullptr);
}

std::string diagnoseTiff(std::string_view bytes) {
    constexpr const char* kCorruptMessage = "the image file is corrupt";
    constexpr tmsize_t kMaxBlockBytes = 1 << 30;
    std::ispanstream stream(bytes);
    const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFStreamOpen("", &stream), TIFFClose);
    if (!tiff) {
        return kCorruptMessage;
    }
    const auto getField = [&](ttag_t tag) {
        std::uint16_t value = 0;
        TIFFGetFieldDefaulted(tiff.get(), tag, &value);
        return value;
    };
    if (TIFFIsCODECConfigured(getField(TIFFTAG_COMPRESSION)) == 0) {
        return std::format("TIFF compression scheme {} is not supported", getField(TIFFTAG_COMPRESSION));
    }
    const bool isTiled = TIFFIsTiled(tiff.get()) != 0;
    std::vector<char> block(std::min(kMaxBlockBytes, isTiled ? TIFFTileSize(tiff.get()) : TIFFStripSize(tiff.get())));
    for (std::uint32_t i = 0; i < (isTiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff.get()); ++i) {
        if ((isTiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff.get(), i, block.data(), std::ssize(block)) <
            0) {
            return kCorruptMessage;
        }
    }
    return std::format(
        "a TIFF with {} {}-bit {} samples per pixel is not supported; convert it to 8-bit or 16-bit grey or RGB",
        getField(TIFFTAG_SAMPLESPERPIXEL), getField(TIFFTAG_BITSPERSAMPLE),
        getField(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP ? "floating-point" : "integer");
}

} // namespace partscope
