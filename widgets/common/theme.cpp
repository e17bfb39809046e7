#include "widgets/common/theme.h"

#include <QApplication>
#include <QFile>
#include <QFont>
#include <QPalette>

#include <array>
#include <cmath>
#include <map>

// Q_INIT_RESOURCE cannot be used inside a namespace.
static void loadResources() { // NOLINT(misc-use-anonymous-namespace)
    Q_INIT_RESOURCE(resources);
}

namespace partscope {

Theme Theme::createLight() {
    return {0xF2F4F7, 0xFFFFFF, 0x1C2330, 0x5D6779, 0xA5ADBB, 0xDDE2E9, 0x0F7B8A, 0xE3F3F5, 0x14795A, 0xC2491D, false};
}

Theme Theme::createDark() {
    return {0x13161B, 0x1D2128, 0xE6E9EF, 0x9BA5B5, 0x5F6979, 0x313844, 0x4CC2D1, 0x20373D, 0x4FD1A1, 0xFF9466, true};
}

Theme Theme::fromPalette(const QPalette& palette) {
    return palette.color(QPalette::Active, QPalette::WindowText).lightness() > 128 ? createDark() : createLight();
}

void Theme::applyToApplication() const {
    loadResources();
    QPalette palette(card, window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, faint);
    }
    palette.setColor(QPalette::Base, card);
    palette.setColor(QPalette::AlternateBase, window);
    palette.setColor(QPalette::PlaceholderText, muted);
    palette.setColor(QPalette::Highlight, accent);
    palette.setColor(QPalette::HighlightedText, card);
    palette.setColor(QPalette::Link, accent);

    QFile file(":/style.qss");
    file.open(QIODevice::ReadOnly);
    QString styleSheet = QString::fromUtf8(file.readAll());
    const std::map<QString, QColor> colours{{"@card", card},           {"@text", text},     {"@muted", muted},
                                            {"@faint", faint},         {"@border", border}, {"@accent", accent},
                                            {"@highlight", highlight}, {"@error", error}};
    for (const auto& [name, colour] : colours) {
        styleSheet.replace(name, colour.name());
    }
    QFont font(QStringList{"Inter", "DejaVu Sans"});
    font.setPixelSize(13);
    QApplication::setStyle("Fusion");
    QApplication::setFont(font);
    QApplication::setPalette(palette);
    qApp->setStyleSheet(styleSheet);
}

QColor Theme::getCategoryColour(int index) const {
    // The Okabe-Ito palette, with darker yellow and lighter black for contrast on both backgrounds.
    constexpr std::array<QRgb, 8> kColours{0x0072B2, 0xE69F00, 0x009E73, 0xD55E00,
                                           0xCC79A7, 0x56B4E9, 0xA89C1F, 0x7A7F8C};
    return QColor(kColours[index % kColours.size()]).lighter(isDark ? 122 : 100);
}

QColor getHeatColour(double value) {
    constexpr std::array<QRgb, 9> kStops{0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C,
                                         0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};
    const double position = (value > 0 ? std::min(value, 1.0) : 0) * (kStops.size() - 1);
    const auto index = std::min(static_cast<std::size_t>(position), kStops.size() - 2);
    const auto interpolateChannel = [&](int (*getChannel)(QRgb)) {
        return qRound(std::lerp(getChannel(kStops[index]), getChannel(kStops[index + 1]), position - index));
    };
    return {interpolateChannel(qRed), interpolateChannel(qGreen), interpolateChannel(qBlue)};
}

QColor applyAlpha(QColor colour, double alpha) {
    colour.setAlphaF(static_cast<float>(alpha));
    return colour;
}

} // namespace partscope
