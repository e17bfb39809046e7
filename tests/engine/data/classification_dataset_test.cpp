#include "engine/data/classification_dataset.h"
#include "engine/io/files.h"
#include "tests/support/checks.h"

using namespace partscope;
using Names = std::vector<std::string>;

namespace {

void createFiles(const TemporaryDirectory& directory, const Names& files) {
    for (const std::string& file : files) {
        writeFile(directory / file, "x");
    }
}

Names listNames(const std::vector<LabelledImage>& images) {
    Names names;
    std::ranges::transform(images, std::back_inserter(names), &LabelledImage::name);
    return names;
}

} // namespace

class ClassificationDatasetTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void openSkipsHiddenFilesAndSymlinkCycles() {
        const TemporaryDirectory directory;
        createFiles(directory, {"b é/1.JPG", "b é/deep/2.png", "b é/._1.JPG", "b é/Thumbs.db", "a/3.jpeg",
                                ".hidden/4.jpg", "empty/notes.txt", "loose.jpg"});
        std::filesystem::create_directory_symlink(directory / "a", directory / "a/loop");
        std::filesystem::create_directory_symlink(directory.path(), directory / "a/up");
        const ClassData dataset = openClassFolders(directory.path());
        QCOMPARE(dataset.classes, (Names{"a", "b é"}));
        QCOMPARE(listNames(dataset.train), (Names{"a/3.jpeg", "b é/1.JPG", "b é/deep/2.png"}));
        QCOMPARE(dataset.warnings.size(), 2U);
        VERIFY_CONTAINS(dataset.warnings[0], "empty");
    }

    void holdoutPreservesExistingSplit() {
        const TemporaryDirectory directory;
        createFiles(directory, {"Train/cat/1.jpg", "Train/dog/2.jpg", "val/Dog/3.jpg", "val/bird/4.jpg"});
        ClassData dataset = openClassFolders(directory.path());
        createHoldoutSplit(dataset, 0.5F, 0);
        QCOMPARE(listNames(dataset.heldOut), Names{"Dog/3.jpg"});
        QCOMPARE(dataset.heldOut.front().label, 1);
        VERIFY_CONTAINS(dataset.warnings.at(0), "bird");
    }

    void openRecognisesSplitDirectories() {
        for (const auto& [train, test] : {std::pair("training_set/%1", "test_set/%1"),
                                          {"seg_train/seg_train/%1", "seg_test/seg_test/%1"},
                                          {"zip/train/%1", "zip/eval/%1"},
                                          {"%1/train", "%1/val"}}) {
            const TemporaryDirectory directory;
            for (const char* className : {"cat", "dog"}) {
                createFiles(directory, {QString(train).arg(className).toStdString() + "/1.jpg",
                                        QString(test).arg(className).toStdString() + "/2.jpg"});
            }
            const ClassData dataset = openClassFolders(directory.path());
            QCOMPARE(dataset.classes, (Names{"cat", "dog"}));
            QCOMPARE(dataset.train.size(), 2U);
            QCOMPARE(dataset.heldOut.at(1).path.filename(), "2.jpg");
        }
    }

    void unlabelledTestDirectoryDoesNotHideValidation() {
        const TemporaryDirectory directory;
        createFiles(directory, {"train/cat/1.jpg", "valid/cat/2.jpg", "valid/bird/3.jpg", "test/4.jpg"});
        const ClassData dataset = openForEvaluation(directory.path(), {"cat"});
        QCOMPARE(listNames(dataset.heldOut), (Names{"bird/3.jpg", "cat/2.jpg"}));
        QCOMPARE(dataset.classes, (Names{"cat", "bird"}));
    }

    void openAppliesSplitLists() {
        const TemporaryDirectory directory;
        createFiles(directory, {"cat/1.jpg", "cat/2 b.jpg", "dog/2 b.jpg"});
        writeFile(directory / "val.txt", "./cat/2 b.jpg 0\r\n");
        QCOMPARE(listNames(openClassFolders(directory.path()).train), (Names{"cat/1.jpg", "dog/2 b.jpg"}));
        QCOMPARE(listNames(openForEvaluation(directory.path(), {"cat", "dog"}).heldOut), Names{"cat/2 b.jpg"});
    }

    void openAcceptsClassNamedTrain() {
        const TemporaryDirectory directory;
        createFiles(directory, {"train/1.jpg", "bus/2.jpg"});
        QCOMPARE(openClassFolders(directory.path()).classes, (Names{"bus", "train"}));
    }

    void holdoutKeepsOneTrainingImagePerClass() {
        const TemporaryDirectory directory;
        createFiles(directory, {"a/1.jpg", "b/1.jpg", "b/2.jpg", "b/3.jpg", "b/4.jpg"});
        ClassData dataset = openClassFolders(directory.path());
        createHoldoutSplit(dataset, 0.75F, 0);
        QCOMPARE(dataset.train.size(), 2U);
        QCOMPARE(dataset.train.front().name, "a/1.jpg");
        QCOMPARE(dataset.heldOut.size(), 3U);
    }

    void openRejectsInvalidDirectories() {
        const TemporaryDirectory directory;
        createFiles(directory, {"1.jpg"});
        VERIFY_FAILS(openClassFolders(directory.path()), "subdirectory");
        VERIFY_FAILS(openClassFolders(directory / "missing"), "missing");
    }
};

QTEST_GUILESS_MAIN(ClassificationDatasetTest)
#include "classification_dataset_test.moc"
