#include "engine/hierarchy/image_analysis.h"
#include "engine/io/classifier_file.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "tests/support/checks.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/window_driver.h"
#include "widgets/common/crop_grid.h"
#include "widgets/common/image_list.h"
#include "widgets/common/thumbnail_cache.h"
#include "widgets/views/classifier/view_model.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QListView>

#include <set>

using namespace partscope;

class ViewsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void viewIdsAreUnique() {
        for (const ViewDefinitions& views : {listViews(ViewUsage::Classifier), listViews(ViewUsage::Detector)}) {
            QCOMPARE(std::set<std::string>(std::from_range, mapToVector(views, &ViewDefinition::id)).size(),
                     views.size());
        }
    }

    void visibleViewsAllFollowSelection() {
        const auto snapshot = loadClassifier(PARTSCOPE_SOURCES "/tests/stored/classifier-2.psm");
        ClassifierViewModel viewModel;
        QWidget window;
        std::map<std::string, View*> views;
        for (const ViewDefinition* definition : listViews(ViewUsage::Classifier)) {
            (views[definition->id] = definition->create(viewModel))->setParent(&window);
        }
        window.show();
        viewModel.setSnapshot(snapshot);
        viewModel.setSelectedImage(
            {analyseImage({snapshot, 0}, readImage(PARTSCOPE_SOURCES "/tests/stored/moth.jpg")), "moth.jpg"});
        for (const int nodeIndex : {viewModel.graph().wordCount, viewModel.graph().wordCount + 1}) {
            viewModel.selectNodeByUser({0, nodeIndex});
            for (const char* id : {"relations", "variance", "belief", "messages"}) {
                VERIFY_CONTAINS(views[id]->accessibleName(), QString::number(nodeIndex));
            }
        }
        VERIFY_CONTAINS(views["why"]->accessibleName(), "moth.jpg");
    }

    void thumbnailFollowsRewrittenFile() {
        const TemporaryDirectory directory;
        ThumbnailCache cache(readImage, {40, 40}, 10, nullptr);
        for (const Size size : {Size{200, 100}, Size{50, 200}}) {
            writeBlankImage(directory / "pasted.png", size);
            WAIT_UNTIL(!cache.getThumbnail(directory / "pasted.png").isNull());
            QCOMPARE(cache.getThumbnail(directory / "pasted.png").width(), size.width > size.height ? 80 : 20);
        }
    }

    void itemModelsSatisfyModelContract() {
        ImageList list(readImage, {"First", "Second"});
        CropGrid grid(readImage);
        const QAbstractItemModel* listModel = list.findChild<QListView*>("images")->model();
        const QAbstractItemModelTester listTester(list.findChild<QListView*>("images")->model());
        const QAbstractItemModelTester gridTester(grid.model());
        list.setEntries({{"a.png", "", 1}, {"b.png", "", 2}, {"c.png", "", 2}});
        list.updateEntry(0, {"a.png", "edited", 2});
        list.showSubset({"b.png", "c.png"});
        QCOMPARE(listModel->rowCount(), 2);
        list.setPredicate([](int index) { return index == 0; });
        QCOMPARE(listModel->rowCount(), 1);
        grid.setCrops({{"a.png", {0, 0, 5, 5}}, {"b.png", {0, 0, 5, 5}}});
        QCOMPARE(grid.model()->rowCount(), 2);
        grid.setCrops({});
        QCOMPARE(grid.model()->rowCount(), 0);
    }
};

QTEST_MAIN(ViewsTest)
#include "views_test.moc"
