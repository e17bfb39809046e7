#include "engine/io/image_file.h"

#include "engine/core/error.h"
#include "engine/core/result.h"
#include "engine/io/exif_orientation.h"
#include "engine/io/files.h"
#include "engine/io/limits.h"
#include "engine/io/tiff_diagnosis.h"

#include <QBuffer>
#include <QImage>
#include <QImageReader>
#include <QLoggingCategory>
#include <QPainter>
#include <QRegularExpression>
#include <QtEndian>

namespace partscope {
namespace {

/// The decoder pads a truncated JPEG with grey and reports success. A complete file has an EOI marker after its first
/// scan; earlier segments are skipped because an embedded thumbnail has its own markers.
bool isTruncatedJpeg(std::string_view bytes) {
    const auto getByte = [&](std::size_t i) { return static_cast<std::size_t>(static_cast<unsigned char>(bytes[i])); };
    constexpr std::size_t kStartOfScan = 0xDA;
    std::size_t offset = 2;
    while (offset + 3 < bytes.size() && getByte(offset) == 0xFF && getByte(offset + 1) != kStartOfScan) {
        offset += getByte(offset + 1) == 0xFF ? 1 : 2 + (getByte(offset + 2) << 8U) + getByte(offset + 3);
    }
    return bytes.find("\xFF\xD9", offset) == std::string_view::npos;
}

/// The BMP, GIF and JPEG decoders accept truncated data; the other decoders report an error.
bool isTruncated(const QByteArray& format, std::string_view bytes) {
    using namespace std::string_view_literals;
    if (format == "bmp") {
        return bytes.size() < 6 || bytes.size() < qFromLittleEndian<quint32>(&bytes[2]);
    }
    if (format == "gif") {
        constexpr std::size_t kMaxTrailingBytes = 16;
        const std::string_view unpadded = bytes.substr(0, bytes.find_last_not_of("\0\xFF \r\n"sv) + 1);
        return !unpadded.substr(unpadded.size() - std::min(unpadded.size(), kMaxTrailingBytes)).contains("\0;"sv);
    }
    return format == "jpeg" && isTruncatedJpeg(bytes);
}

/// 16-bit sensor data often spans a small range, which would lose its contrast in 8 bits. A range below 0x4000 is
/// stretched linearly to [0, 0xFFFF].
QImage stretch16BitRange(QImage qImage) {
    if (qImage.format() != QImage::Format_Grayscale16 && qImage.format() != QImage::Format_RGBX64) {
        return qImage;
    }
    const int channelCount = qImage.depth() / 16;
    const auto forEachSample = [&](const auto& visitor) {
        for (int y = 0; y < qImage.height(); ++y) {
            auto* samples = reinterpret_cast<quint16*>(qImage.scanLine(y));
            for (int i = 0; i < qImage.width() * channelCount; ++i) {
                if (channelCount == 1 || i % 4 != 3) {
                    visitor(samples[i]);
                }
            }
        }
    };
    unsigned minSample = 0xFFFF;
    unsigned maxSample = 0;
    forEachSample([&](unsigned sample) {
        std::tie(minSample, maxSample) = std::pair(std::min(minSample, sample), std::max(maxSample, sample));
    });
    if (maxSample > minSample && maxSample - minSample < 0x4000) {
        forEachSample([&](quint16& sample) { sample = (sample - minSample) * 0xFFFFU / (maxSample - minSample); });
    }
    return qImage;
}

QImage compositeOverWhite(QImage qImage) {
    if (!qImage.hasAlphaChannel()) {
        return std::move(qImage).convertToFormat(QImage::Format_RGB32);
    }
    QImage background(qImage.size(), QImage::Format_RGB32);
    background.fill(Qt::white);
    QPainter(&background).drawImage(background.rect(), qImage);
    return background;
}

/// Qt reduces a 16-bit PGM or PPM file to 8 bits before it could be stretched. Returns a null image for any other file.
QImage decode16BitPnm(std::string_view bytes) {
    static const QRegularExpression headerPattern(R"(^P([56])((?:\s|#.*\n)+)(\d{1,6})(?2)(\d{1,6})(?2)(\d{3,5})\s)");
    const auto header = headerPattern.match(QString::fromLatin1(bytes.substr(0, 1024)));
    const unsigned maxValue = header.captured(5).toUInt();
    const int channelCount = header.captured(1) == "5" ? 1 : 3;
    const QSize size(header.captured(3).toInt(), header.captured(4).toInt());
    if (maxValue < 256 ||
        std::ssize(bytes) < header.capturedLength() + 2L * channelCount * size.width() * size.height()) {
        return {};
    }
    QImage image(size, channelCount == 1 ? QImage::Format_Grayscale16 : QImage::Format_RGBX64);
    image.fill(Qt::white);
    const char* source = bytes.data() + header.capturedLength();
    for (int y = 0; y < image.height(); ++y) {
        auto* samples = reinterpret_cast<quint16*>(image.scanLine(y));
        for (int i = 0; i < image.width() * channelCount; ++i, source += 2) {
            samples[channelCount == 1 ? i : i + i / 3] =
                std::min(0xFFFFU, qFromBigEndian<quint16>(source) * 0xFFFFU / maxValue);
        }
    }
    return image;
}

/// Applies process-wide settings once.
void configureDecoders() {
    [[maybe_unused]] static const bool isConfigured = [] {
        // Qt's default allocation limit would reject a 48-megapixel image.
        QImageReader::setAllocationLimit(8 * kMaxMegapixels);
        // These messages name no file. A failure is reported as an Error instead.
        QLoggingCategory::setFilterRules("qt.gui.icc=false\nqt.gui.imageio*=false\nqt.imageformats*=false");
        silenceTiffLog();
        return true;
    }();
}

Orientation readOrientation(const QImageReader& reader, std::string_view bytes) {
    if (reader.format() != "tiff" && reader.format() != "tif") {
        return readExifOrientation(bytes);
    }
    const auto transformation = reader.transformation();
    return {transformation.testFlag(QImageIOHandler::TransformationMirror),
            transformation.testFlag(QImageIOHandler::TransformationFlip),
            transformation.testFlag(QImageIOHandler::TransformationRotate90)};
}

} // namespace

Image decodeImage(std::string_view bytes) {
    configureDecoders();

    QByteArray data = QByteArray::fromRawData(bytes.data(), static_cast<qsizetype>(bytes.size()));
    QBuffer buffer(&data);
    QImageReader reader(&buffer);
    reader.setAutoTransform(false);
    if (!reader.canRead()) {
        throw Error(bytes.empty() ? "the file is empty"
                                  : "not an image in a supported format (JPEG, PNG, TIFF, WebP, BMP, GIF or PNM)");
    }
    if (isTruncated(reader.format(), bytes)) {
        throw Error("the image file is truncated");
    }
    if (const QSize size = reader.size(); 1e-6 * size.width() * size.height() > kMaxMegapixels) {
        throw Error("the image exceeds the limit of " + std::to_string(kMaxMegapixels) + " megapixels");
    }
    const QByteArray format = reader.format();
    const Orientation orientation = readOrientation(reader, bytes);
    QImage qImage = format == "pgm" || format == "ppm" ? decode16BitPnm(bytes) : QImage();
    qImage = compositeOverWhite(stretch16BitRange(qImage.isNull() ? reader.read() : std::move(qImage)));
    if (qImage.isNull()) {
        throw Error(format.startsWith("tif") ? diagnoseTiff(bytes) : "the image file is corrupt");
    }
    qImage = std::move(qImage).mirrored(orientation.isMirrored, orientation.isFlipped);
    if (orientation.isRotated90) {
        qImage = qImage.transformed(QTransform().rotate(90));
    }
    Image image;
    image.width = qImage.width();
    image.height = qImage.height();
    const auto* pixels = reinterpret_cast<const std::uint32_t*>(qImage.constBits());
    image.pixels.assign(pixels, pixels + static_cast<std::size_t>(image.width) * image.height);
    return image;
}

std::string encodeImage(const Image& image, const char* format) {
    constexpr int kJpegQuality = 92;
    const QImage qImage(reinterpret_cast<const uchar*>(image.pixels.data()), image.width, image.height,
                        QImage::Format_RGB32);
    QBuffer buffer;
    if (!qImage.save(&buffer, format, qstricmp(format, "png") == 0 ? -1 : kJpegQuality)) {
        throw Error(std::string("cannot encode an image as ") + format);
    }
    return buffer.data().toStdString();
}

Image readImage(const std::filesystem::path& path) {
    return parseFile(path, [](const QByteArray& bytes) { return decodeImage({bytes.begin(), bytes.end()}); });
}

ImageHeader readImageHeader(const std::filesystem::path& path) {
    configureDecoders();
    const auto file = tryInvoke([&] { return openFile(path); });
    if (!file) {
        return {};
    }
    // Mapping reads only the pages that the header occupies.
    const auto* address = reinterpret_cast<const char*>((*file)->map(0, (*file)->size()));
    QByteArray data = address ? QByteArray::fromRawData(address, (*file)->size()) : (*file)->readAll();
    QBuffer buffer(&data);
    QImageReader reader(&buffer);
    return {{std::max(0, reader.size().width()), std::max(0, reader.size().height())},
            readOrientation(reader, {data.constData(), static_cast<std::size_t>(data.size())})};
}

void writeImage(const std::filesystem::path& path, const Image& image) {
    const std::string extension = path.extension().string();
    writeFile(path, QByteArray::fromStdString(encodeImage(image, extension.empty() ? "png" : &extension[1])));
}

} // namespace partscope
