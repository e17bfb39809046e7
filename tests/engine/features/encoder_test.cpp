#include "engine/features/pretrained/attention.h"
#include "engine/features/pretrained/token_statistics.h"
#include "engine/features/pretrained/transformer.h"
#include "engine/io/files.h"
#include "engine/io/weights/disk_cache.h"
#include "engine/io/weights/download.h"
#include "engine/io/weights/safetensors.h"
#include "engine/numeric/statistics.h"
#include "tests/support/checks.h"
#include "tests/support/samples.h"
#include "tests/support/weights_fixtures.h"

#include <QScopeGuard>

#include <numeric>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

float computeCosine(std::span<const float> a, std::span<const float> b) {
    return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

/// Each row of `projections` has a query, a key and a value.
Matrix computeReferenceAttention(const Matrix& projections, int headCount) {
    const int width = projections.columns / 3;
    const int headWidth = width / headCount;
    Matrix output(projections.rows, width);
    for (int i = 0; i < output.rows * headCount; ++i) {
        const auto [row, head] = std::div(i, headCount);
        const auto getPart = [&](int token, int part) {
            return projections.row(token).subspan(part * width + head * headWidth, headWidth);
        };
        const auto logits = mapIndices(output.rows, [&](int token) { return dot(getPart(row, 0), getPart(token, 1)); });
        for (const auto [token, weight] : std::views::enumerate(softmax(logits, 1 / std::sqrt(1.F * headWidth)))) {
            addScaled(output.row(row).subspan(head * headWidth, headWidth), weight, getPart(token, 2));
        }
    }
    return output;
}

/// The forward pass in floats, for an image whose patches coincide with the position grid.
struct ReferenceTransformer {
    std::vector<float> applyLinear(const std::string& name, std::span<const float> input) const {
        std::vector<float> output = tensors.at(name + ".bias");
        for (int r = 0; r < sizeOf(output); ++r) {
            output[r] += dot(std::span(tensors.at(name + ".weight")).subspan(r * input.size(), input.size()), input);
        }
        return output;
    }

    std::vector<float> applyNorm(const std::string& name, std::span<const float> input) const {
        Moments moments;
        std::ranges::for_each(input, [&](float value) { moments.add(value); });
        return mapIndices(sizeOf(input), [&](int i) -> float {
            return (input[i] - moments.mean()) / moments.standardDeviation() * tensors.at(name + ".weight")[i] +
                   tensors.at(name + ".bias")[i];
        });
    }

    std::vector<float> applyFeedForward(const std::string& layer, std::span<const float> input) const {
        if (!tensors.contains(layer + "mlp.fc1.bias")) {
            const std::vector<float> x = applyLinear(layer + "mlp.weights_in", input);
            return applyLinear(layer + "mlp.weights_out", mapIndices(sizeOf(x) / 2, [&](int i) {
                                   return x[i] * computeSigmoid(x[i]) * x[i + x.size() / 2];
                               }));
        }
        return applyLinear(layer + "mlp.fc2", mapToVector(applyLinear(layer + "mlp.fc1", input), [](float x) {
                               return x * std::erfc(-x / std::numbers::sqrt2_v<float>) / 2;
                           }));
    }

    void applyLayer(const std::string& layer, Matrix& tokens) const {
        Matrix projections;
        for (int t = 0; t < tokens.rows; ++t) {
            std::vector<float> row;
            for (const char* name : {"query", "key", "value"}) {
                row.append_range(
                    applyLinear(layer + "attention.attention." + name, applyNorm(layer + "norm1", tokens.row(t))));
            }
            projections.appendRow(row);
        }
        const Matrix attended = computeReferenceAttention(projections, 3);
        for (int t = 0; t < tokens.rows; ++t) {
            const auto addResidual = [&](const char* name, const std::vector<float>& residual) {
                for (auto [value, scale, term] : std::views::zip(tokens.row(t), tensors.at(layer + name), residual)) {
                    value += scale * term;
                }
            };
            addResidual("layer_scale1.lambda1", applyLinear(layer + "attention.output.dense", attended.row(t)));
            addResidual("layer_scale2.lambda1", applyFeedForward(layer, applyNorm(layer + "norm2", tokens.row(t))));
        }
    }

    Matrix computeTokens(const Image& image) const {
        Matrix tokens;
        for (int p = 0; p < 9; ++p) {
            const auto pixels = mapIndices(48, [&](int i) {
                const Colour c = Colour::unpack(image.at(p % 3 * 4 + i % 4, p / 3 * 4 + i / 4 % 4));
                return std::array{(c.red / 255 - 0.485F) / 0.229F, (c.green / 255 - 0.456F) / 0.224F,
                                  (c.blue / 255 - 0.406F) / 0.225F}[i / 16];
            });
            tokens.appendRow(applyLinear("embeddings.patch_embeddings.projection", pixels));
        }
        tokens.appendRow(tensors.at("embeddings.cls_token"));
        for (int t = 0; t < 10; ++t) {
            addScaled(tokens.row(t), 1,
                      std::span(tensors.at("embeddings.position_embeddings")).subspan((t + 1) % 10 * tokens.columns));
        }
        applyLayer("encoder.layer.0.", tokens);
        applyLayer("encoder.layer.1.", tokens);
        for (int t = 0; t < 10; ++t) {
            tokens.setRow(t, applyNorm("layernorm", tokens.row(t)));
        }
        return tokens;
    }

    Tensors tensors;
};

Image createNoiseImage(int width, int height, int seed = 0) {
    Random random(seed);
    return renderImage(width, height, [&](Vec2) { return Colour::unpack(random.nextBits()); });
}

} // namespace

class EncoderTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void attentionMatchesBruteForce() {
        forEachInstructionSet([] {
            for (const auto& [tokenCount, gain] : {std::pair(5, 1.F), {32, 4.F}, {131, 2.F}}) {
                Random random(tokenCount);
                Matrix projections = sampleNormalMatrix(random, tokenCount, 3 * 128);
                scaleValues(projections.values, gain);
                Matrix output(tokenCount, 128);
                computeAttention(projections, 2, output);
                addScaled(output.values, -1, computeReferenceAttention(projections, 2).values);
                QVERIFY(std::ranges::all_of(output.values,
                                            [&](float error) { return std::abs(error) < 0.01F * gain * gain; }));
            }
        });
    }

    void transformerMatchesFloatReference() {
        for (const bool usesSwiGlu : {false, true}) {
            const TemporaryDirectory directory;
            const Image image = createNoiseImage(12, 12);
            const Matrix expected =
                ReferenceTransformer{writeRandomWeights(directory.path(), usesSwiGlu)}.computeTokens(image);
            const VisionTransformer transformer(*openWeightFiles(directory.path()));
            forEachInstructionSet([&] {
                VERIFY_NEAR(computeCosine(transformer.computeTokens(image).values, expected.values), 1, 0.003);
            });
        }
    }

    /// The expected values are every 24th channel of a float32 forward pass in ONNX Runtime.
    void realWeightsMatchIndependentImplementation() {
        SKIP_WITHOUT_REAL_WEIGHTS();
        const Image image = renderImage(126, 84, [](Vec2 point) {
            const auto x = static_cast<int>(point.x);
            const auto y = static_cast<int>(point.y);
            const int checker = (x / 7 + y / 7) % 2;
            return (x - 50) * (x - 50) + (y - 40) * (y - 40) < 900 ? Colour{230, 40.F + checker * 120, 30}
                                                                   : Colour{2.F * x, 3.F * y, 255.F - x - y};
        });
        const std::map<int, std::vector<float>> expectedTokens{
            {0,
             {-1.77, 0.30, 2.98, -1.99, -1.92, 5.46, -1.31, -4.01, 4.14, 1.41, -1.04, 2.15, -3.26, 0.66, 2.83, 0.00}},
            {21,
             {-1.96, 1.61, 2.92, 1.72, 0.07, 3.89, -2.37, -3.88, 3.91, 0.80, 0.90, 12.59, -0.09, -0.64, 3.44, 1.23}},
            {44,
             {-1.98, 0.72, 3.04, -0.85, 0.73, 4.14, -1.36, -3.78, 3.66, -0.72, 0.27, 0.02, -3.14, 0.61, 2.30, 2.43}},
            {54,
             {-2.67, 2.14, 1.71, 1.18, 0.07, 1.02, -0.71, -4.38, 0.61, 3.00, 3.00, 3.87, -9.91, -0.30, 2.52, -0.85}}};
        const Matrix tokens = VisionTransformer(*openWeightFiles(getRealWeightsDirectory())).computeTokens(image);
        QCOMPARE(tokens.rows, 55);
        for (const auto& [tokenIndex, expected] : expectedTokens) {
            const std::vector actual(std::from_range, tokens.row(tokenIndex) | std::views::stride(24));
            VERIFY_NEAR(computeCosine(actual, expected), 1, 0.01);
            VERIFY_NEAR(dot(actual, actual) / dot(expected, expected), 1, 0.15);
        }
    }

    void samplerAveragesTokensOfRegion() {
        const TemporaryDirectory directory;
        writeRandomWeights(directory.path());
        const PretrainedExtractor extractor(std::make_shared<TokenEncoder>(openWeightFiles(directory.path()), nullptr),
                                            96);
        const FeatureSource source(createNoiseImage(120, 80));
        const TokenMap& tokens = extractor.getTokens(source);
        QVERIFY(tokens.gridSize == Size(12, 8));
        const FeatureSampler& sampler = source.getSampler(extractor);
        VERIFY_NEAR(computeCosine(sampler.describeRegions(listTokenRegions(tokens.gridSize, source.size())).values,
                                  tokens.decodePatchTokens().values),
                    1, 1e-4);
        // The second region lies beyond the bottom right corner.
        const Matrix means = sampler.describeRegions(
            std::array{Box{20, 10, 40, 30}.scaled(1.5).toFrame(), Box{200, 200, 230, 230}.toFrame()});
        VERIFY_NEAR(computeCosine(means.row(0), computeColumnMeans(tokens.decodeTokens({14, 15, 26, 27}))), 1, 1e-4);
        VERIFY_NEAR(dot(means.row(1), tokens.decodeTokens({95}).values), 1, 1e-2);
    }

    void findRegionRecoversPlantedRectangle() {
        Random random(1);
        Matrix rows = sampleNormalMatrix(random, 20 * 10 + 1, 64);
        const Matrix directions = sampleNormalMatrix(random, 2, 64);
        // The second rectangle is similar, but not connected to the first.
        for (int t = 0; t < 200; ++t) {
            const auto [y, x] = std::div(t, 20);
            addScaled(rows.row(t), 2, directions.row(y >= 2 && y < 7 && ((x >= 3 && x < 9) || x >= 17) ? 1 : 0));
        }
        QVERIFY(TokenSimilarity(TokenMap::fromTokens({20, 10}, rows)).findRegion(4 * 20 + 5) == Box(3, 2, 9, 7));
    }

    void openRejectsInvalidWeights_data() {
        QTest::addColumn<QString>("fileName");
        QTest::addColumn<QByteArray>("original");
        QTest::addColumn<QByteArray>("replacement");
        QTest::addColumn<QString>("cause");
        const auto addRow = [](const char* name, const char* fileName, const QByteArray& original,
                               const QByteArray& replacement, const char* cause) {
            QTest::newRow(name) << fileName << original << replacement << cause;
        };
        addRow("model type", "config.json", "dinov2", "vit", R"(config.json: model_type is "vit")");
        addRow("head width", "config.json", "heads\": 3", "heads\": 2", "num_attention_heads (2)");
        addRow("layer count", "config.json", "layers\": 2", "layers\": 3",
               "layer.2.attention.attention.query.weight is missing");
        addRow("width", "config.json", "96", "192", "values that config.json implies");
        addRow("header", "model.safetensors", "{", "<", "model.safetensors: not a safetensors file");
        addRow("type", "model.safetensors", "F32", "I32", R"(has the type "I32")");
        addRow("truncated", "model.safetensors", "", "", "truncated");
    }

    void openRejectsInvalidWeights() {
        QFETCH(const QString, fileName);
        QFETCH(const QByteArray, original);
        QFETCH(const QByteArray, replacement);
        QFETCH(const QString, cause);
        const TemporaryDirectory directory;
        writeRandomWeights(directory.path());
        const fs::path path = directory / toPath(fileName);
        writeFile(path, original.isEmpty() ? readFile(path).chopped(9) : readFile(path).replace(original, replacement));
        VERIFY_FAILS(VisionTransformer(*openWeightFiles(directory.path())), cause);
    }

    void cacheIsKeyedByPixelsAndWeights() {
        const TemporaryDirectory directory;
        const auto encodeImage = [&](int weightsSeed, int imageSeed) {
            writeRandomWeights(directory / "weights", false, weightsSeed);
            return TokenEncoder(openWeightFiles(directory / "weights"),
                                std::make_shared<DiskCache>(directory / "cache"))
                .encodeImage(createNoiseImage(40, 40, imageSeed), 100)
                .codes;
        };
        const auto expected = encodeImage(0, 0);
        const fs::path entry = fs::directory_iterator(directory / "cache")->path();
        QVERIFY(encodeImage(0, 0) == expected && encodeImage(0, 1) != expected && encodeImage(1, 0) != expected);
        QCOMPARE(std::distance(fs::directory_iterator(directory / "cache"), {}), 3);

        const QByteArray intactBytes = readFile(entry);
        writeFile(entry, QByteArray(intactBytes).replace(0, 4, "torn"));
        QVERIFY(encodeImage(0, 0) == expected);
        QCOMPARE(readFile(entry), intactBytes);
    }

    void cacheEvictsLeastRecentlyUsed() {
        const TemporaryDirectory directory;
        DiskCache cache(directory.path(), 10'000);
        const std::string bytes(1000, 'x');
        for (int i = 0; i < 30; ++i) {
            cache.writeEntry(computeFingerprint(i), bytes);
            // The resolution of file times is a few milliseconds.
            for (const fs::directory_entry& file : fs::directory_iterator(directory.path())) {
                fs::last_write_time(file, file.last_write_time() - std::chrono::minutes(1));
            }
            QVERIFY(cache.readEntry(computeFingerprint(0)) == bytes);
            QVERIFY(std::distance(fs::directory_iterator(directory.path()), {}) < 10);
        }
        QVERIFY(cache.readEntry(computeFingerprint(29)) && !cache.readEntry(computeFingerprint(1)));
    }

    void downloadVerifiesFilesAndLeavesNothingOnFailure() {
        const TemporaryDirectory directory;
        const std::string configHash = computeSha256("{}");
        const PublishedWeights weights{
            "owner/model",
            "revision",
            "",
            {{{"config.json", 2, configHash},
              {"model.safetensors", 3, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}}}};
        const auto download = [&] { downloadWeights(weights, directory / "weights", [](double) {}); };
        MockWeightsServer server;
        server.serveFile("config.json", "{}");
        VERIFY_FAILS(download(), "Not Found");
        for (const QByteArray& body : {QByteArray("abd"), QByteArray("ab"), QByteArray(1'000'000, 'a')}) {
            server.serveFile("model.safetensors", body);
            VERIFY_FAILS(download(), "corrupt");
        }
        server.responses["model.safetensors"] = "HTTP/1.0 302 Found\r\nLocation: /mirror\r\n\r\n";
        server.serveFile("mirror", "abc");
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 downloadWeights(weights, directory / "weights", [](double) { throw Cancelled(); }));
        qputenv("HF_HUB_OFFLINE", "True");
        VERIFY_FAILS(download(), "HF_HUB_OFFLINE");
        qputenv("HF_HUB_OFFLINE", "0");
        QVERIFY(fs::is_empty(directory.path()));

        download();
        QCOMPARE(readFile(directory / "weights/model.safetensors"), "abc");
        QCOMPARE(server.requestedTargets.first(), "/owner/model/resolve/revision/config.json");
        // A request for the intact file would now fail.
        server.responses.remove("model.safetensors");
        writeFile(directory / "weights/config.json", "[]");
        download();
        QCOMPARE(readFile(directory / "weights/config.json"), "{}");
        QVERIFY(removeWeights(weights, directory / "weights") && fs::is_empty(directory.path()));
    }
};

QTEST_GUILESS_MAIN(EncoderTest)
#include "encoder_test.moc"
