#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "engine/synthetic/moths.h"
#include "tests/support/checks.h"

#include <QBuffer>
#include <QImageWriter>
#include <QPainter>
#include <QtEndian>

using namespace partscope;

class ImageFileTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void readConvertsEachPixelFormat() {
        const TemporaryDirectory directory;
        for (const auto format : {QImage::Format_RGB888, QImage::Format_Grayscale8, QImage::Format_Grayscale16,
                                  QImage::Format_Indexed8, QImage::Format_RGBA64}) {
            QImage image(4, 3, QImage::Format_RGB32);
            image.fill(0xFF646464);
            QVERIFY(image.convertToFormat(format).save(toQString(directory / "wrong extension.JPG"), "png"));
            QCOMPARE(readImage(directory / "wrong extension.JPG").at(3, 2), 0xFF646464U);
        }
    }

    void readDetectsFormatFromContent() {
        const TemporaryDirectory directory;
        QImage image(16, 16, QImage::Format_RGB32);
        image.fill(0xFF646464);
        for (const char* format : {"webp", "tiff", "bmp", "jpeg"}) {
            QVERIFY(image.save(toQString(directory / "a.PNG"), format, 100));
            QCOMPARE(readImage(directory / "a.PNG").at(3, 2), 0xFF646464U);
            QCOMPARE(readImageHeader(directory / "a.PNG").storedSize.width, 16);
        }
    }

    void readCompositesAlphaOverWhite() {
        const TemporaryDirectory directory;
        QImage image(2, 2, QImage::Format_ARGB32);
        image.fill(Qt::transparent);
        QVERIFY(image.save(toQString(directory / "clear.png")));
        QCOMPARE(readImage(directory / "clear.png").at(0, 0), 0xFFFFFFFFU);
    }

    void readAppliesMainExifOrientationOnly() {
        QImage image(40, 20, QImage::Format_RGB32);
        image.fill(Qt::black);
        QPainter(&image).fillRect(0, 0, 8, 8, Qt::white);
        const auto encode = [&](const char* format) {
            QBuffer buffer;
            image.save(&buffer, format, 100);
            return buffer.data();
        };
        const auto createJpeg = [&](const QByteArray& exif) {
            return encode("jpeg").insert(2, QByteArray::fromHex("ffe100") + static_cast<char>(exif.size() + 8) +
                                                QByteArray("Exif\0\0", 6) + exif);
        };
        const TemporaryDirectory directory;
        // Per EXIF value, the corner that the stored top left corner moves to.
        const std::array<std::array<int, 2>, 8> corners{
            {{0, 0}, {39, 0}, {39, 19}, {0, 19}, {0, 0}, {19, 0}, {19, 39}, {0, 39}}};
        for (int value = 1; value <= 8; ++value) {
            const QByteArray exif = QByteArray::fromHex("49492a0008000000010012010300010000000" +
                                                        QByteArray::number(value) + "00000000000000");
            // libpng discards a chunk with a wrong CRC, but the pixels remain readable.
            const QByteArray png = encode("png").insert(33, QByteArray::fromHex("0000001a") + "eXIf" + exif + "crc!");
            for (const QByteArray& bytes : {createJpeg(exif), png}) {
                writeFile(directory / "a.jpg", bytes);
                const Image upright = readImage(directory / "a.jpg");
                const auto [x, y] = corners.at(value - 1);
                QVERIFY(Colour::unpack(upright.at(x, y)).red > 200);
                const Box box =
                    readImageHeader(directory / "a.jpg").orientation.toUpright({0, 0, 1, 1}, upright.size());
                QCOMPARE(box, Box(x, y, x + 1, y + 1));
            }
        }
        // Only IFD1, which describes the thumbnail, has an orientation.
        writeFile(directory / "a.jpg", createJpeg(QByteArray::fromHex("49492a0008000000"
                                                                      "01002801030001000000020000001a000000"
                                                                      "010012010300010000000800000000000000")));
        QCOMPARE(readImage(directory / "a.jpg").width, 40);
        QCOMPARE(readImageHeader(directory / "a.jpg").uprightSize().width, 40);
    }

    void readStretches16BitPgm() {
        const Image image = decodeImage(std::string_view("P5\n# sensor\n3 1\n65535\n\0\0\0\x32\0\x64", 28));
        QCOMPARE(image.at(0, 0), 0xFF000000U);
        VERIFY_NEAR(Colour::unpack(image.at(1, 0)).green, 127.5, 1);
        QCOMPARE(image.at(2, 0), 0xFFFFFFFFU);
    }

    void readNamesUnsupportedTiff() {
        QByteArray bytes = QByteArray::fromHex("49492a00080000000a00");
        for (const auto& [tag, value] : std::map<quint16, quint16>{{256, 4},
                                                                   {257, 4},
                                                                   {258, 32},
                                                                   {259, 1},
                                                                   {262, 1},
                                                                   {273, 134},
                                                                   {277, 1},
                                                                   {278, 4},
                                                                   {279, 64},
                                                                   {339, 3}}) {
            const std::array<quint16_le, 6> entry{quint16_le(tag), quint16_le(3),     quint16_le(1),
                                                  quint16_le(0),   quint16_le(value), quint16_le(0)};
            bytes.append(reinterpret_cast<const char*>(entry.data()), sizeof(entry));
        }
        bytes.append(4 + 64, '\0');
        VERIFY_FAILS(decodeImage(bytes.toStdString()), "32-bit floating-point samples per pixel is not supported");
        VERIFY_FAILS(decodeImage(bytes.chopped(40).toStdString()), "corrupt");
    }

    void readAppliesOrientationTag() {
        const TemporaryDirectory directory;
        QImage image(40, 20, QImage::Format_RGB32);
        image.fill(Qt::black);
        image.setPixel(0, 0, 0xFFFFFFFF);
        {
            QImageWriter writer(toQString(directory / "turned.tif"));
            writer.setTransformation(QImageIOHandler::TransformationRotate90);
            QVERIFY(writer.write(image));
        }
        const Image orientedImage = readImage(directory / "turned.tif");
        QCOMPARE(orientedImage.width, 20);
        QCOMPARE(orientedImage.at(19, 0), 0xFFFFFFFFU);
    }

    void readStretches16BitContrast() {
        const TemporaryDirectory directory;
        QImage image(2, 1, QImage::Format_Grayscale16);
        std::ranges::copy(std::array<quint16, 2>{10, 200}, reinterpret_cast<quint16*>(image.bits()));
        QVERIFY(image.save(toQString(directory / "deep.tif")));
        QCOMPARE(readImage(directory / "deep.tif").at(0, 0), 0xFF000000U);
        QCOMPARE(readImage(directory / "deep.tif").at(1, 0), 0xFFFFFFFFU);
    }

    void decodeConvertsCmykBlack() {
        // A TIFF of two CMYK pixels, cyan and black.
        QByteArray tiff;
        QDataStream stream(&tiff, QIODevice::WriteOnly);
        stream << quint32{0x4D4D002A} << quint32{16} << quint32{0xFF000000} << quint32{0xFF} << quint16{8};
        for (const auto& [tag, value] : {std::pair<quint16, quint16>(256, 2),
                                         {257, 1},
                                         {258, 8},
                                         {262, 5},
                                         {273, 8},
                                         {277, 4},
                                         {278, 1},
                                         {279, 8}}) {
            stream << tag << quint16{3} << quint32{1} << value << quint16{0};
        }
        stream << quint32{0};
        QCOMPARE(decodeImage(tiff.toStdString()).at(0, 0), 0xFF00FFFFU);
        QCOMPARE(decodeImage(tiff.toStdString()).at(1, 0), 0xFF000000U);
    }

    void decodeEnforcesOnlyMegapixelLimit() {
        QCOMPARE(decodeImage("P5 9000 8000 255\n" + std::string(std::size_t{9000} * 8000, 'x')).width, 9000);
        VERIFY_FAILS(decodeImage("P5 20000 20000 255\nx"), "exceeds the limit of 128 megapixels");
    }

    void readRejectsTruncatedFiles() {
        const TemporaryDirectory directory;
        for (const char* name : {"cut.jpg", "cut.png", "cut.webp", "cut.tiff", "cut.bmp", "cut.ppm"}) {
            writeImage(directory / name, drawMoth(0, 0, 0).image);
            const QByteArray bytes = readFile(directory / name);
            writeFile(directory / name, bytes.left(bytes.size() / 2));
            QVERIFY2(tryInvoke([&] { readImage(directory / name); }).error_or("").contains(name), name);
        }
        // Qt has no GIF encoder, so the file is embedded.
        const std::string gif =
            QByteArray::fromBase64("R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUQAOw==").toStdString();
        QCOMPARE(decodeImage(gif).width, 1);
        QCOMPARE(decodeImage(gif + std::string(512, '\0')).width, 1);
        VERIFY_FAILS(decodeImage(gif.substr(0, gif.size() - 3)), "truncated");
    }
};

QTEST_GUILESS_MAIN(ImageFileTest)
#include "image_file_test.moc"

#include <map>
