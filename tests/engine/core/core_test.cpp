#include "engine/core/lru_cache.h"
#include "engine/core/option_table.h"
#include "engine/core/random.h"
#include "engine/core/workers.h"
#include "tests/support/checks.h"

#include <atomic>
#include <set>
#include <thread>

using namespace partscope;

namespace {

struct Block {
    std::size_t size;
    std::size_t byteCount() const { return size; }
};

} // namespace

class CoreTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void mat2InverseAndSquareRootRoundTrip() {
        Random random(1);
        for (int trial = 0; trial < 100; ++trial) {
            const Mat2 matrix = Mat2::outerProduct(random.sampleNormalPair()) + Mat2::scaling(0.2F);
            const Vec2 v = random.sampleNormalPair();
            VERIFY_NEAR((matrix.inverse() * (matrix * v) - v).length(), 0, 1e-4);
            VERIFY_NEAR((matrix.squareRoot() * (matrix.squareRoot() * v) - matrix * v).length(), 0, 1e-4);
        }
    }

    void assignParsesAndValidatesOptions() {
        int count = 1;
        float fraction = 0;
        bool flag = false;
        OptionTable table;
        table.addNumber("a.count", count, 1, 5, "", "");
        table.addNumber("a.share", fraction, 0, 1, "", "");
        table.addChoice("b.flag", flag, {"off", "on"}, "", "");
        for (const char* assignment : {"A.Count = 4", "a.share=0.25", "b.flag=ON"}) {
            table.assign(assignment);
        }
        QCOMPARE(table.listAssignments(), (std::vector<std::string>{"a.count=4", "a.share=0.25", "b.flag=on"}));
        VERIFY_FAILS(table.assign("a.count=6"), "1 to 5");
        VERIFY_FAILS(table.assign("a.count=2.5"), "a.count");
        VERIFY_FAILS(table.assign("a.share=nan"), "a.share");
        VERIFY_FAILS(table.assign("a.missing=1"), "a.missing");
        QCOMPARE(count, 4);
    }

    void forEachPropagatesErrorsAndCancellation() {
        VERIFY_FAILS(Workers(2).forEach(50, [](int i) { i == 17 ? throw Error("item 17") : void(); }), "item 17");
        const std::stop_source stopSource;
        int callCount = 0;
        const auto processItem = [&](int i) {
            ++callCount;
            if (i == 3) {
                stopSource.request_stop();
            }
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, Workers(1).withStopToken(stopSource.get_token()).forEach(50, processItem));
        QCOMPARE(callCount, 4);
    }

    void nestedLoopsShareOnePool() {
        const Workers workers(3);
        std::atomic<int> sum = 0;
        std::mutex mutex;
        std::set<std::thread::id> threadIds;
        workers.forEach(20, [&](int i) {
            workers.withStopToken({}).forEach(50, [&](int j) {
                sum += 50 * i + j;
                const std::scoped_lock lock(mutex);
                threadIds.insert(std::this_thread::get_id());
            });
        });
        QCOMPARE(sum, 999 * 1000 / 2);
        QVERIFY(threadIds.size() <= 3);
    }

    void cacheEvictsLeastRecentlyUsedUnlessPinned() {
        LruCache<Block> cache(30);
        const auto countMisses = [&](const std::vector<int>& keys, std::size_t size = 10) {
            int missCount = 0;
            for (const int key : keys) {
                cache.getOrCompute(computeFingerprint(key), [&] {
                    ++missCount;
                    return Block{size};
                });
            }
            return missCount;
        };
        QCOMPARE(countMisses({1, 2, 3, 1, 4}), 4);
        QCOMPARE(countMisses({1, 3, 4}), 0);
        QCOMPARE(countMisses({2}), 1);
        QCOMPARE(countMisses({9, 9}, 31), 2);
        QCOMPARE(countMisses({5, 6, 7, 8, 5, 6, 7, 8}), 8);
        cache.beginPinning();
        QCOMPARE(countMisses({1, 2, 3, 4, 1, 2, 3, 4}), 5);
        cache.beginPinning();
        QCOMPARE(countMisses({2}), 0);
        cache.evictUnpinned();
        QVERIFY(cache.find(computeFingerprint(2)) && !cache.find(computeFingerprint(1)));
    }

    void mapInBatchesPreservesOrder() {
        std::vector<int> values;
        Workers(3).mapInBatches(100, [](int i) { return i; }, [&](int, int value) { values.push_back(value); });
        QCOMPARE(values, makeIndices(100));
    }
};

QTEST_GUILESS_MAIN(CoreTest)
#include "core_test.moc"
