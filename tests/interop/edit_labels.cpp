// edit_labels DATA: edits every image in place, as the window does. Moves the right edge of its first box by 3 pixels,
// and adds the box 1, 2, 11, 12 of the class "added".

#include "engine/io/labels/label_placement.h"
#include "engine/io/labels/label_set.h"
#include "engine/io/labels/label_writer.h"

#include <print>

using namespace partscope;

int main(int argc, char** argv) try {
    Dataset dataset = openLabels({argc > 1 ? argv[1] : ""}, Workers());
    for (AnnotationRecord& record : dataset.records) {
        record.source = resolveEditableSource(dataset, {}, record);
        if (!record.objects.empty()) {
            record.objects.front().box.x1 += 3;
        }
        record.objects.push_back({"added", {1, 2, 11, 12}});
    }
    const auto report = LabelWriter(dataset).saveRecords(dataset.records, LabelWriter::Mode::WriteAllFiles);
    for (const std::string& error : report.errors) {
        std::println(stderr, "{}", error);
    }
    return report.errors.empty() && report.conflicts.empty() ? 0 : 1;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
