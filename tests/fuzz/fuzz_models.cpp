// The input is a model file. Its checksum is recomputed, so that mutations reach the parser.

#include "engine/core/result.h"
#include "engine/io/classifier_file.h"
#include "engine/io/detector_file.h"
#include "engine/io/files.h"
#include "engine/io/model_container.h"

#include <QCryptographicHash>
#include <QTemporaryDir>

using namespace partscope;

// NOLINTNEXTLINE(readability-identifier-naming): name required by libFuzzer.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const QTemporaryDir directory;
    const std::filesystem::path file = toPath(directory.filePath("model.psm"));
    const QByteArray body(data, std::max<qsizetype>(0, static_cast<qsizetype>(size) - 16));
    writeFile(file, body + QCryptographicHash::hash(body, QCryptographicHash::Md5));
    std::ignore = tryInvoke([&] {
        if (readModelKind(file) == ModelKind::Detector) {
            loadDetector(file);
        } else {
            loadClassifier(file);
        }
    });
    return 0;
}
