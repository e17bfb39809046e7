#include "app/session/model_type.h"

#include "engine/crf/trainer.h"
#include "engine/hierarchy/trainer.h"
#include "engine/io/classifier_file.h"
#include "engine/io/demo_files.h"
#include "engine/io/detector_file.h"
#include "engine/io/image_file.h"

namespace partscope {
namespace {

template <class Trainer, class Request, auto GetDataset, auto Load, auto Save>
ModelType bindModelCallbacks(ModelType type) {
    using Options = decltype(Request::options);
    using Model = decltype(Load({}))::element_type;
    type.createOptions = OptionTable::createOwning<Options>;
    type.listOptions = [](const Snapshot& model) { return listAssignments(dynamic_cast<Model&>(model).model.options); };
    type.usesPretrained = [](const Snapshot& model) {
        return dynamic_cast<Model&>(model).model.options.usesPretrained();
    };
    type.loadModel = [](const std::filesystem::path& file) -> std::shared_ptr<const Snapshot> { return Load(file); };
    type.saveModel = [](const std::filesystem::path& file, const Snapshot& model) {
        Save(file, dynamic_cast<Model&>(model));
    };
    type.createJob = [trainer = std::make_shared<Trainer>(readImage)](DatasetSession& dataset,
                                                                      const Assignments& options) {
        // Evaluates every level or round, for the live curves.
        const Request request{(dataset.*GetDataset)(), parseOptions<Options>("default", options), 0, true};
        return [=, loadEncoder = dataset.weights().encoderLoader()](const Workers& workers, Observer& observer) {
            Request completeRequest = request;
            completeRequest.encoder = request.options.mayUsePretrained() ? loadEncoder() : nullptr;
            return trainer->train(completeRequest, workers, observer);
        };
    };
    return type;
}

} // namespace

ModelType createClassifierType() {
    return bindModelCallbacks<ClassifierTrainer, ClassifierRequest, &DatasetSession::classData, loadClassifier,
                              saveClassifier>({"classifier", DatasetForm::Classes, "moths", writeMothsDemo});
}

ModelType createDetectorType() {
    return bindModelCallbacks<DetectorTrainer, DetectorRequest, &DatasetSession::boxData, loadDetector, saveDetector>(
        {"detector", DatasetForm::Boxes, "hardware", writeHardwareDemo});
}

} // namespace partscope
