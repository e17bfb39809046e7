#include "tests/support/checks.h"
#include "tests/support/window_driver.h"
#include "widgets/base/task_queue.h"

#include <latch>

using namespace partscope;

class TaskQueueTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyExceptionReachesErrorHandler() {
        QStringList log;
        TaskQueue queue([&](const QString& message) { log << message; });
        queue.enqueue([](const Workers&) { throw std::length_error("failed"); }, [&] { log << "unexpected"; });
        queue.enqueue([](const Workers&) { return 7; }, [&](int value) { log << QString::number(value); });
        WAIT_UNTIL(!queue.isBusy());
        QCOMPARE(log, (QStringList{"failed", "7"}));
    }

    void cancelStopsRunningTaskAndDropsResults() {
        QStringList log;
        std::latch started(1);
        TaskQueue queue([&](const QString& message) { log << message; });
        queue.enqueue([](const Workers&) {}, [&] { log << "finished before cancel()"; });
        const auto runUntilCancelled = [&, report =
                                               queue.wrapCallback([&] { log << "progress"; })](const Workers& workers) {
            report();
            for (started.count_down();;) {
                workers.throwIfCancelled();
            }
        };
        queue.enqueue(runUntilCancelled, [&] { log << "running"; });
        queue.enqueue([](const Workers&) { throw Error("pending"); }, [] {});
        started.wait();
        queue.cancel();
        QVERIFY(!queue.isBusy());
        queue.enqueue([](const Workers& workers) { workers.throwIfCancelled(); }, [&] { log << "latest"; });
        WAIT_UNTIL(!queue.isBusy());
        QCOMPARE(log, QStringList{"latest"});
    }

    void discardKeepsRunningTask() {
        QStringList log;
        std::latch started(1);
        std::latch released(1);
        TaskQueue queue([&](const QString& message) { log << message; });
        queue.enqueue([&](const Workers&) { started.count_down(), released.wait(); }, [&] { log << "running"; });
        queue.enqueue([](const Workers&) {}, [&] { log << "superseded"; });
        started.wait();
        queue.discardPendingTasks();
        queue.enqueue([](const Workers&) {}, [&] { log << "back"; });
        queue.enqueue([](const Workers&) {}, [&] { log << "front"; }, TaskQueue::Position::Front);
        released.count_down();
        WAIT_UNTIL(!queue.isBusy());
        QCOMPARE(log, (QStringList{"running", "front", "back"}));
    }
};

QTEST_MAIN(TaskQueueTest)
#include "task_queue_test.moc"
