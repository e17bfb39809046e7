#pragma once

#include "engine/core/sequences.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace partscope {

/// An immutable copy of the state of a training run. Each model type derives its own.
struct Snapshot {
    virtual ~Snapshot() = default;
};
using SnapshotFactory = std::function<std::shared_ptr<const Snapshot>()>;

struct Stage {
    std::string name;
    /// The stage's expected cost, relative to the others.
    double cost = 1;
};

struct Progress {
    std::vector<Stage> stages;
    int stageIndex = 0;
    double stageFraction = 0;
    /// A user-facing description of the last step.
    std::string step;

    /// The completed fraction of the run, weighted by stage cost.
    double computeFraction() const {
        const double completedCost = sumOf(std::views::iota(0, sizeOf(stages)), 0.0, [this](int i) {
            return stages[i].cost * std::clamp(stageIndex + stageFraction - i, 0.0, 1.0);
        });
        return completedCost > 0 ? completedCost / sumOf(stages, 0.0, &Stage::cost) : 0;
    }
    /// Returns nullopt before 3% of the run and 0.5 s have elapsed.
    std::optional<double> estimateRemainingSeconds(double elapsedSeconds) const {
        const double fraction = computeFraction();
        const bool isReliable = fraction >= 0.03 && elapsedSeconds >= 0.5;
        return isReliable ? std::optional(elapsedSeconds * (1 - fraction) / fraction) : std::nullopt;
    }
};

/// Receives the callbacks of a trainer, on the trainer's thread only.
class Observer {
public:
    virtual ~Observer() = default;
    /// Called after every step; blocking here pauses the run. The snapshot is built only if `createSnapshot` is called,
    /// which is empty for tasks that have none.
    virtual void onStepFinished(const Progress& /*progress*/, const SnapshotFactory& /*snapshot*/) {}
    /// Called when an input is skipped; `message` names the input and the cause.
    virtual void onInputSkipped(const std::string& /*message*/) {}
};

/// Forwards progress and skipped inputs to functions, and ignores snapshots.
class ProgressObserver : public Observer {
public:
    explicit ProgressObserver(std::function<void(const Progress&)> onProgress) : onProgress_(std::move(onProgress)) {}
    void onStepFinished(const Progress& progress, const SnapshotFactory& /*unused*/) override { onProgress_(progress); }
    void onInputSkipped(const std::string& message) override { onSkipped(message); }

    std::function<void(const std::string&)> onSkipped = [](const std::string& /*message*/) {};

private:
    std::function<void(const Progress&)> onProgress_;
};

} // namespace partscope
