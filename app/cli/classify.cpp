#include "app/cli/apply.h"

#include "engine/core/text.h"
#include "engine/hierarchy/classifier.h"
#include "engine/io/classifier_file.h"
#include "engine/io/csv.h"

namespace partscope {

void runClassify(const InferenceArguments& arguments, const CommandContext& context) {
    const Classifier classifier(loadClassifierModel(arguments.modelPath));
    const std::vector<std::string> classes = classifier.model().classes();
    const auto formatRow = [&](const std::string& name, const Image& image) {
        const Classification result = classifier.classify(image);
        return formatCsvRow({name, classes[result.label], formatFixed(result.probabilities[result.label], 4)});
    };
    printRowsForImages(arguments.paths, {"image", "class", "score"}, formatRow, context);
}

} // namespace partscope
