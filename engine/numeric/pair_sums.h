// For Highway kernels, which include it once for each instruction set.
#if defined(PARTSCOPE_PAIR_SUMS) == defined(HWY_TARGET_TOGGLE)
#ifdef PARTSCOPE_PAIR_SUMS
#undef PARTSCOPE_PAIR_SUMS
#else
#define PARTSCOPE_PAIR_SUMS
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {

/// Accumulates products of 16-bit values. Each 32-bit lane sums the products of two adjacent values.
template <class IntTag>
struct PairSums {
    using SumVector = hwy::HWY_NAMESPACE::Vec<IntTag>;
    using FactorVector = hwy::HWY_NAMESPACE::Vec<hwy::HWY_NAMESPACE::Repartition<std::int16_t, IntTag>>;

    SumVector sum0;
    /// Unused on some instruction sets.
    SumVector sum1;

    HWY_INLINE void addProducts(FactorVector a, FactorVector b) {
#if HWY_COMPILER_GCC_ACTUAL && HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
        // GCC keeps each sum under two types and copies it between registers, which costs a quarter of the speed or
        // more.
        const SumVector products = ReorderWidenMulAccumulate(IntTag(), a, b, Zero(IntTag()), sum1);
        auto sums = sum0.raw;
        asm("vpaddd %1, %0, %0" : "+v"(sums) : "v"(products.raw));
        sum0.raw = sums;
#else
        sum0 = ReorderWidenMulAccumulate(IntTag(), a, b, sum0, sum1);
#endif
    }
    HWY_INLINE SumVector total() const { return RearrangeToOddPlusEven(sum0, sum1); }
};

/// 6 rows by 2 vectors need 12 accumulators, the maximum that fits in the AVX2 registers.
inline constexpr int kTileRows = 6;

template <class IntTag>
using TileSums = std::array<std::array<PairSums<IntTag>, 2>, kTileRows>;

/// Multiplies kTileRows consecutive `rows` of `rowLength` values by the columns that fill two vectors. `panel` is
/// aligned, and stores a pair of consecutive values of each column, then the next pair after `panelStride` values.
template <class IntTag>
HWY_INLINE TileSums<IntTag> multiplyPanel(const std::int16_t* rows, std::ptrdiff_t rowLength, const std::int16_t* panel,
                                          std::ptrdiff_t panelStride) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::Repartition<std::int16_t, IntTag> shortTag;
    TileSums<IntTag> sums{};
    for (const std::int16_t* end = rows + rowLength; rows != end; rows += 2, panel += panelStride) {
        const auto left = hn::Load(shortTag, panel);
        const auto right = hn::Load(shortTag, panel + hn::Lanes(shortTag));
        HWY_UNROLL(kTileRows)
        for (int i = 0; i < kTileRows; ++i) {
            std::int32_t pair = 0;
            std::memcpy(&pair, rows + i * rowLength, sizeof(pair));
            const auto weights = hn::BitCast(shortTag, hn::Set(IntTag(), pair));
            sums[i][0].addProducts(weights, left);
            sums[i][1].addProducts(weights, right);
        }
    }
    return sums;
}

} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
