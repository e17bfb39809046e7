#pragma once

#include <QColor>

class QPalette;

namespace partscope {

struct Theme {
    QColor window;
    QColor card;
    QColor text;
    QColor muted;
    QColor faint;
    QColor border;
    QColor accent;
    /// A tint of `accent`, used as the selection background.
    QColor highlight;
    QColor success;
    QColor error;
    bool isDark = false;

    static Theme createLight();
    static Theme createDark();
    /// The light or dark theme, according to the text colour of `palette`.
    static Theme fromPalette(const QPalette& palette);

    /// Sets the application's style, font, palette and style sheet.
    void applyToApplication() const;
    /// A categorical palette that is safe for common colour vision deficiencies; it repeats after eight colours.
    QColor getCategoryColour(int index) const;
};

/// The viridis colour map for `value` in [0, 1]. Its lightness is monotonic, so it is readable in greyscale.
QColor getHeatColour(double value);
QColor applyAlpha(QColor colour, double alpha);

} // namespace partscope
