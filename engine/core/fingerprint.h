#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace partscope {

/// SplitMix64's output function (Steele, Lea and Flood, 2014).
constexpr std::uint64_t mixBits(std::uint64_t x) {
    x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9ULL;
    x = (x ^ (x >> 27U)) * 0x94D049BB133111EBULL;
    return x ^ (x >> 31U);
}

/// A hash of the inputs of a computation, used as a cache key or a per-item seed. Unlike std::hash, it is identical on
/// every platform.
class Fingerprint {
public:
    constexpr Fingerprint combine(std::uint64_t number) const {
        Fingerprint next;
        next.value_ = mixBits(value_ * 0x9E3779B97F4A7C15ULL + number + 1);
        return next;
    }
    constexpr Fingerprint combine(Fingerprint other) const { return combine(other.value_); }
    constexpr Fingerprint combine(std::string_view text) const {
        const auto addByte = [](Fingerprint hash, unsigned char byte) { return hash.combine(byte); };
        return std::ranges::fold_left(text, combine(text.size()), addByte);
    }

    constexpr std::uint64_t value() const { return value_; }
    friend auto operator<=>(Fingerprint, Fingerprint) = default;

private:
    std::uint64_t value_ = 0;
};

constexpr Fingerprint computeFingerprint(const auto&... values) {
    Fingerprint result;
    ((result = result.combine(values)), ...);
    return result;
}

} // namespace partscope
