#include "app/gui/classify_page.h"
#include "app/report/report.h"
#include "engine/io/files.h"
#include "tests/support/annotator_driver.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/moth_fixtures.h"
#include "widgets/common/theme.h"

#include <QAbstractButton>
#include <QAccessible>
#include <QClipboard>
#include <QListView>
#include <QMessageBox>
#include <QSplitter>
#include <QTabWidget>
#include <QTranslator>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

/// Pseudo-localisation: wraps every translatable string in brackets.
class PseudoTranslator : public QTranslator {
    bool isEmpty() const override { return false; }
    QString translate(const char* context, const char* source, const char* /*comment*/, int /*count*/) const override {
        return QStringList{"partscope::Ui", "views"}.contains(context) ? QString("[%1]").arg(source) : QString();
    }
};

void forEachTab(const WindowDriver& driver, const std::function<void()>& visitor) {
    visitor();
    for (const Qt::Key pageKey : {Qt::Key_1, Qt::Key_2, Qt::Key_3}) {
        driver.pressKey(pageKey, Qt::AltModifier);
        auto& tabs = driver.findWidget<QTabWidget>();
        for (int tabIndex = 0; tabIndex < tabs.count(); ++tabIndex) {
            tabs.setCurrentIndex(tabIndex);
            visitor();
        }
    }
}

bool isDarkTheme(const WindowDriver& driver) {
    QApplication::processEvents();
    return Theme::fromPalette(driver.window().palette()).isDark;
}

} // namespace

class DesktopTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        writeHardwareScenes(directory_ / "boxes", 0, 4, 4);
        writeMoths(directory_ / "moths", {0, 4}, 0, 4);
    }
    void init() { Theme::createLight().applyToApplication(); }

    void editMenuTargetsCurrentPage() {
        const AnnotatorDriver driver(directory_ / "boxes");
        const std::string originalBoxes = driver.formatCurrentBoxes();
        driver.triggerMenuItem({"Edit", "Select all"});
        driver.triggerMenuItem({"Edit", "Delete"});
        QCOMPARE(driver.formatCurrentBoxes(), "");
        driver.triggerMenuItem({"Edit", "Undo"});
        QCOMPARE(driver.formatCurrentBoxes(), originalBoxes);
        driver.triggerMenuItem({"Help", "About"});
        VERIFY_CONTAINS(driver.findWidget<QMessageBox>().text(), PARTSCOPE_VERSION);
        QTest::keyClick(&driver.findWidget<QMessageBox>(), Qt::Key_Escape);
        driver.triggerMenuItem({"View", "Welcome"});
        VERIFY_FAILS(driver.triggerMenuItem({"Edit", "Delete"}), "no enabled menu item");
    }

    void copyFromEmptyListPreservesClipboard() {
        const AnnotatorDriver driver(directory_ / "boxes");
        QGuiApplication::clipboard()->setText("unchanged");
        driver.clickTab("Label issues");
        QTest::keyClick(driver.focusWidget("label issues"), Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QGuiApplication::clipboard()->text(), "unchanged");
    }

    void restartRestoresRecentFilesAndLayout() {
        AnnotatorDriver driver(directory_ / "boxes");
        const auto getListWidth = [&] { return driver.findWidget<QSplitter>("panes").sizes().front(); };
        QCOMPARE(getListWidth(), 220);
        driver.window().resize(driver.window().width(), 700);
        QSplitterHandle* splitterHandle = driver.findWidget<QSplitter>("panes").handle(1);
        QTest::mousePress(splitterHandle, Qt::LeftButton, {}, {2, 50});
        QTest::mouseMove(splitterHandle, {62, 50});
        QTest::mouseRelease(splitterHandle, Qt::LeftButton);
        QCOMPARE(getListWidth(), 280);

        driver.restartWindow();
        driver.triggerMenuItem({"File", "Open recent", toQString(directory_ / "boxes")});
        driver.waitForImage("00.jpg");
        QCOMPARE(getListWidth(), 280);
        QCOMPARE(driver.window().height(), 700);
        driver.triggerMenuItem({"View", "Reset layout"});
        WAIT_UNTIL(getListWidth() < 225 && driver.window().height() > 700);
    }

    void themeFollowsSystemUntilOverridden() {
        QApplication::setPalette(QPalette(Qt::darkGray, Qt::black));
        WindowDriver driver;
        QVERIFY(isDarkTheme(driver));
        driver.pressKey(Qt::Key_T, Qt::ControlModifier);
        QVERIFY(!isDarkTheme(driver));
        QApplication::setPalette(QPalette(Qt::darkGray, Qt::black));
        driver.restartWindow();
        QVERIFY(!isDarkTheme(driver));
        driver.triggerMenuItem({"View", "Use system theme"});
        QVERIFY(isDarkTheme(driver));
    }

    void controlsHaveTranslatableAccessibleNames() {
        PseudoTranslator translator;
        QApplication::installTranslator(&translator);
        const WindowDriver driver;
        QStringList violations;
        int controlCount = 0;
        forEachTab(driver, [&] {
            for (QWidget* widget : driver.window().findChildren<QWidget*>()) {
                const auto* button = qobject_cast<QAbstractButton*>(widget);
                // Lesson text comes from lesson files and is not translated.
                if (widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) != 0 && !widget->focusProxy() &&
                    !widget->objectName().startsWith("lesson") && widget->objectName() != "home") {
                    const QString name = button ? QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name)
                                                : widget->accessibleName();
                    violations << (name.startsWith('[')
                                       ? ""
                                       : widget->metaObject()->className() + widget->objectName() + name);
                    ++controlCount;
                }
            }
        });
        violations.removeDuplicates();
        QCOMPARE(violations.join(' ').trimmed(), "");
        QVERIFY(controlCount > 200);
    }

    void imageListMarksTruncatedFile() {
        const TemporaryDirectory directory;
        writeHardwareScenes(directory.path(), 0, 2, 2);
        writeFile(directory / "01.jpg", readFile(directory / "01.jpg").left(5000));
        const AnnotatorDriver driver(directory.path());
        const QAbstractItemModel* listModel = driver.findWidget<QListView>("images").model();
        WAIT_UNTIL(listModel->index(1, 0).data(Qt::AccessibleDescriptionRole) == "cannot be read");
        VERIFY_CONTAINS(listModel->index(1, 0).data(Qt::ToolTipRole).toString(), "truncated");
        VERIFY_CONTAINS(listModel->index(0, 0).data(Qt::AccessibleDescriptionRole).toString(), "boxes");
    }

    void keyboardSelectsNodeAndMenuExportsReport() {
        const WindowDriver driver;
        driver.dropPath(directory_ / "moths");
        WAIT_UNTIL(driver.statusText().contains("2 held out"));
        // Paste with an empty clipboard.
        driver.pressKey(Qt::Key_V, Qt::ControlModifier);
        VERIFY_FAILS(driver.triggerMenuItem({"File", "Export", "HTML report"}), "no enabled menu item");
        // Escape three times: submenu, menu and menu bar.
        for (int level = 0; level < 3; ++level) {
            QTest::keyClick(QApplication::activePopupWidget() ? QApplication::activePopupWidget()
                                                              : QApplication::focusWidget(),
                            Qt::Key_Escape);
        }
        driver.pressKey(Qt::Key_F5);
        WAIT_UNTIL(driver.statusText().startsWith("Trained"));

        driver.clickTab("Hierarchy");
        const auto& viewModel = dynamic_cast<ClassifyPage&>(driver.findWidget<TrainingPage>()).viewModel();
        const NodeId previousNode = viewModel.selectedNode();
        for (int pressCount = 0;
             pressCount < 40 && !driver.findWidget<Page>().activeView().isAncestorOf(QApplication::focusWidget());
             ++pressCount) {
            driver.pressKey(Qt::Key_Tab);
        }
        QCOMPARE(QApplication::focusWidget()->objectName(), "graph");
        driver.pressKey(Qt::Key_Right);
        driver.pressKey(Qt::Key_Return);
        QVERIFY(viewModel.selectedNode() != previousNode);

        exportReport(driver, "moths.html");
        VERIFY_CONTAINS(QString(readFile(directory_ / "moths.html")), " of 2 images");

        driver.dropPath(fs::path(PARTSCOPE_SOURCES) / "tests/stored/detector-1.psm");
        WAIT_UNTIL(driver.statusText().startsWith("Opened"));
        driver.dropPath(directory_ / "boxes");
        WAIT_UNTIL(driver.findWidget<TrainingPage>().createReportTask());
        exportReport(driver, "boxes.html");
        VERIFY_CONTAINS(QString(readFile(directory_ / "boxes.html")), "CRF detector");
    }

private:
    void exportReport(const WindowDriver& driver, const char* name) const {
        driver.triggerMenuItem({"File", "Export", "HTML report"});
        driver.submitFileDialog(directory_ / name);
        WAIT_UNTIL(fs::exists(directory_ / name));
    }

    TemporaryDirectory directory_;
};

QTEST_MAIN(DesktopTest)
#include "desktop_test.moc"
