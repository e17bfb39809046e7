// Trains on a thread of its own, and watches as the window does: by asking now and then what is new.

#include "engine/hierarchy/trainer.h"
#include "engine/io/demo_files.h"
#include "engine/io/image_file.h"
#include "engine/runner/engine_thread.h"

#include <iostream>

using namespace partscope;

int main(int argc, char** argv) {
    const std::filesystem::path folder = argc > 1 ? argv[1] : "moths";
    const auto job = [folder](const Workers& workers, Observer& observer) {
        writeMothsDemo(folder, 0, workers, observer);
        ClassifierRequest request{openClassFolders(folder)};
        request.options.graph.levels = 2;
        return ClassifierTrainer(readImage).train(request, workers, observer);
    };
    EngineThread engine;
    engine.start(job, 0);

    // This is also the place to call pause(), step() or stop().
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
        const EngineThread::News news = engine.poll();
        if (news.progress) {
            std::cout << news.progress->step << '\n';
        }
        if (news.state == EngineThread::State::Idle) {
            const EngineThread::Event& ending = news.events.back();
            std::cout << (ending.result ? "Finished" : ending.message) << '\n';
            return ending.result ? 0 : 1;
        }
    }
}
