#include "tests/support/annotator_driver.h"

#include "tests/support/hardware_fixtures.h"

#include <QInputDialog>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace partscope {

AnnotatorDriver::AnnotatorDriver(const std::filesystem::path& directory, const QString& classes) {
    dropPath(directory);
    WAIT_UNTIL(qobject_cast<BoxCanvas*>(&findWidget("canvas")) && page().document().isLoaded());
    if (const auto classList = tryInvoke([&] { return &findWidget<QPlainTextEdit>("class list"); }); classList) {
        for (const QString& name : classes.split(' ')) {
            QTest::keyClicks(focusWidget("class list"), name);
            QTest::keyClick(*classList, Qt::Key_Return);
        }
        clickWidget("confirm");
    }
    WAIT_UNTIL(page().editor().imageIndex() >= 0 && page().document().isLoaded() &&
               !page().document().getReadOnlyReason(0).starts_with("The labels"));
}

const AnnotationRecord& AnnotatorDriver::record() const {
    if (page().editor().imageIndex() < 0) {
        throw Error("no image is selected");
    }
    return page().document().getRecord(page().editor().imageIndex());
}

std::string AnnotatorDriver::formatCurrentBoxes() const {
    return formatBoxes(record().objects);
}

std::vector<BoxCanvas::Item> AnnotatorDriver::listProposals() const {
    std::vector<BoxCanvas::Item> items = canvas().items();
    std::erase_if(items, [](const BoxCanvas::Item& item) { return item.kind != BoxCanvas::Item::Kind::Proposal; });
    return items;
}

void AnnotatorDriver::dragMouse(QPointF from, QPointF to, Qt::KeyboardModifiers modifiers,
                                Qt::MouseButton button) const {
    const QTransform toScreen = canvas().viewport().toScreen();
    QTest::mousePress(&canvas(), button, modifiers, toScreen.map(from).toPoint());
    QTest::mouseMove(&canvas(), toScreen.map(to).toPoint());
    QTest::mouseRelease(&canvas(), button, modifiers, toScreen.map(to).toPoint());
}

void AnnotatorDriver::drawBox(const Box& box) const {
    pressKey(Qt::Key_W);
    dragMouse({box.x0, box.y0}, {box.x1, box.y1});
}

void AnnotatorDriver::submitInputDialog(const QString& text) const {
    WAIT_UNTIL(QApplication::activeWindow() == &findWidget<QInputDialog>());
    auto* field = findWidget<QInputDialog>().findChild<QLineEdit*>();
    for (QLineEdit* lineEdit : findWidget<QInputDialog>().findChildren<QLineEdit*>()) {
        field = lineEdit->isVisible() ? lineEdit : field;
    }
    field->selectAll();
    QTest::keyClicks(field, text);
    QTest::keyClick(&findWidget<QInputDialog>(), Qt::Key_Return);
}

void AnnotatorDriver::waitForImage(const std::string& imageName) const {
    WAIT_UNTIL(record().name == imageName);
}

void AnnotatorDriver::waitForProposals() const {
    WAIT_UNTIL(page().proposalController().isUpToDate());
}

} // namespace partscope
