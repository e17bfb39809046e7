#include "engine/core/random.h"
#include "engine/runner/engine_thread.h"
#include "tests/support/checks.h"

using namespace partscope;
using State = EngineThread::State;
using Kind = EngineThread::Event::Kind;

namespace {

struct CounterSnapshot : Snapshot {
    int value = 0;
};

std::shared_ptr<const Snapshot> countUntilCancelled(const Workers& /*workers*/, Observer& observer) {
    for (CounterSnapshot counter;; ++counter.value) {
        observer.onStepFinished({{{"Counting"}}}, [&] { return std::make_shared<CounterSnapshot>(counter); });
    }
}

/// Polls until `engine` reaches `state`. Returns the accumulated events and the latest snapshot.
EngineThread::News waitForState(EngineThread& engine, State state) {
    EngineThread::News result;
    for (bool hasReachedState = false; !hasReachedState; std::this_thread::yield()) {
        const EngineThread::News status = engine.poll();
        result.snapshot = status.snapshot ? status.snapshot : result.snapshot;
        result.events.append_range(status.events);
        hasReachedState = status.state == state;
    }
    return result;
}

} // namespace

class EngineThreadTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void stepAdvancesOnceAndStopWorksWhilePaused() {
        EngineThread engine;
        engine.start(countUntilCancelled, Workers(1), true);
        for (int step = 0; step < 5; ++step) {
            QCOMPARE(
                std::static_pointer_cast<const CounterSnapshot>(waitForState(engine, State::Paused).snapshot)->value,
                step);
            engine.step();
        }
        waitForState(engine, State::Paused);
        engine.stop();
        QVERIFY(waitForState(engine, State::Idle).events.at(0).kind == Kind::Stopped);
    }

    /// scripts/stress runs this under ThreadSanitizer.
    void runEmitsOneFinalEventUnderRandomCommands() {
        const auto runJob = [](const Workers& workers, Observer& observer) {
            const auto total = std::make_shared<CounterSnapshot>();
            for (int step = 0; step < 20; ++step) {
                total->value += std::ranges::max(workers.map(8, [](int index) { return index; }));
                observer.onStepFinished({{{"Adding"}}}, [&] { return std::make_shared<CounterSnapshot>(*total); });
            }
            return total;
        };
        Random random("commands");
        EngineThread engine;
        for (int runIndex = 0; runIndex < 300; ++runIndex) {
            engine.start(runJob, Workers(3), random.sampleBernoulli(0.5F));
            std::vector<EngineThread::Event> events;
            while (events.empty()) {
                constexpr std::array kCommands{&EngineThread::pause, &EngineThread::resume, &EngineThread::step};
                (engine.*(runIndex % 2 == 1 && random.sampleBernoulli(0.02F) ? &EngineThread::stop
                                                                             : kCommands.at(random.sampleIndex(3))))();
                std::this_thread::yield();
                events = engine.poll().events;
            }
            QCOMPARE(events.size(), 1U);
            QVERIFY(events[0].kind == Kind::Stopped
                        ? runIndex % 2 == 1
                        : std::static_pointer_cast<const CounterSnapshot>(events[0].result)->value == 140);
        }
    }

    void pollDeliversAllEvents() {
        EngineThread engine;
        const auto runJob = [](const Workers&, Observer& observer) -> std::shared_ptr<const Snapshot> {
            for (int i = 0; i < 1000; ++i) {
                observer.onInputSkipped(std::to_string(i));
            }
            throw Error("job failed");
        };
        engine.start(runJob, 1);
        const auto events = waitForState(engine, State::Idle).events;
        QCOMPARE(events.size(), 1001U);
        QCOMPARE(events[999].message, "999");
        QVERIFY(events.back().kind == Kind::Failed && events.back().message == "job failed");
    }
};

QTEST_GUILESS_MAIN(EngineThreadTest)
#include "engine_thread_test.moc"
