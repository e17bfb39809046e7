#pragma once

#include "engine/core/box.h"

#include <QWidget>

#include <filesystem>
#include <functional>

namespace partscope {

/// The main window's interface to the Annotate, Classify and Detect pages.
class Page : public QWidget {
    Q_OBJECT

public:
    using ModelWriter = std::function<void(const std::filesystem::path&)>;

    virtual void openModel(const std::filesystem::path& file) = 0;
    /// A function that saves the current model and may be called from any thread. Empty if there is no model.
    virtual ModelWriter modelWriter() const = 0;
    /// The widget that "Export view" renders.
    virtual QWidget& activeView() const = 0;

Q_SIGNALS:
    void modelChanged();
    /// Requests that `image` be opened on the Annotate page, with `box` selected unless it is empty.
    void labelEditRequested(const std::filesystem::path& image, const partscope::Box& box);
};

} // namespace partscope
