#include "engine/data/stratified_split.h"

#include "engine/core/error.h"
#include "engine/core/fingerprint.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"

#include <charconv>
#include <cmath>
#include <format>
#include <set>

namespace partscope {
namespace {

std::vector<std::vector<SplitItem*>> groupByRarestClass(std::vector<SplitItem>& items) {
    std::map<std::string, int> imageCounts;
    for (const SplitItem& item : items) {
        for (const std::string& name : std::ranges::to<std::set>(item.classes)) {
            ++imageCounts[name];
        }
    }
    const auto getFrequency = [&](const std::string& name) { return std::pair(imageCounts[name], name); };
    std::map<std::string, std::vector<SplitItem*>> itemsByClass;
    for (SplitItem& item : items) {
        itemsByClass[item.classes.empty() ? "" : std::ranges::min(item.classes, {}, getFrequency)].push_back(&item);
    }
    std::vector strata(std::from_range, itemsByClass | std::views::values);
    std::ranges::stable_sort(strata, {}, std::ranges::size);
    return strata;
}

} // namespace

SplitRatios SplitRatios::parse(std::string_view text) {
    std::vector<double> percentages;
    for (const auto part : std::views::split(text, '/')) {
        const std::string_view field = trimWhitespace(std::string_view(part));
        double value = -1;
        const bool isNumber = std::from_chars(field.begin(), field.end(), value).ptr == field.end();
        percentages.push_back(isNumber && value >= 0 ? value : -HUGE_VAL);
    }
    const double total = std::ranges::fold_left(percentages, 0.0, std::plus());
    if (percentages.size() < 2 || percentages.size() > 3 || percentages[0] <= 0 || std::abs(total - 100) > 1e-6) {
        throw OptionError(std::format(
            R"(the split is "{}", expected two or three percentages that sum to 100, such as 80/20 or 70/20/10)",
            text));
    }
    percentages.resize(3);
    return {{percentages[0] / 100, percentages[1] / 100, percentages[2] / 100}};
}

std::string SplitRatios::toString() const {
    const auto formatPercentage = [](double fraction) { return std::format("{:g}", 100 * fraction); };
    return joinStrings(mapToVector(fractions | std::views::take(fractions[2] > 0 ? 3 : 2), formatPercentage), "/");
}

void assignStratifiedSplit(std::vector<SplitItem>& items, const SplitRatios& ratios, std::uint64_t seed) {
    // Per split, the target count minus the assigned count so far. The larger strata, which come last, absorb it.
    std::array<double, 3> deficits{};
    const auto strata = groupByRarestClass(items);
    for (const std::vector<SplitItem*>& stratum : strata) {
        auto unassigned = filterToVector(stratum, [](const SplitItem* item) { return !item->split; });
        std::ranges::sort(unassigned, {},
                          [&](const auto* item) { return computeFingerprint("split", seed, item->name); });
        const auto countItems = [&](Split split) { return std::ranges::count(stratum, split, &SplitItem::split); };
        // A class must occur in the training split, unless that would leave a small dataset with no held-out image.
        const bool isLastStratum = &stratum == &strata.back();
        const bool canHoldOutAll = stratum.size() == 1 && strata.size() > 1;
        for (const Split split : {Split::Validation, Split::Test}) {
            const double fraction = ratios.fractions.at(std::to_underlying(split));
            double& deficit = deficits.at(std::to_underlying(split));
            deficit += fraction * sizeOf(stratum) - countItems(split);
            const bool isSplitEmpty = isLastStratum && !std::ranges::contains(items, split, &SplitItem::split);
            const bool isClassAbsent = countItems(split) == 0 && fraction * sizeOf(stratum) >= 0.5;
            const long minCount = fraction > 0 && (isSplitEmpty || isClassAbsent) ? 1 : 0;
            const int reservedCount = countItems(Split::Train) > 0 || (canHoldOutAll && isSplitEmpty) ? 0 : 1;
            for (long count = std::max(minCount, std::lround(deficit)); count > 0 && sizeOf(unassigned) > reservedCount;
                 --count, --deficit) {
                unassigned.back()->split = split;
                unassigned.pop_back();
            }
        }
        for (SplitItem* item : unassigned) {
            item->split = Split::Train;
        }
    }
}

} // namespace partscope
