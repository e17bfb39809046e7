#include "widgets/views/view_registry.h"

#include <array>
#include <ranges>

namespace partscope {

ViewDefinitions listViews(ViewUsage requestedUsage) {
    const auto entries = std::to_array<std::pair<const ViewDefinition*, ViewUsage>>({
#define PARTSCOPE_VIEW(definition, usage) {&(definition), ViewUsage::usage},
#include "widgets/views/views.def"
    });
    const auto isRequested = [&](const auto& entry) {
        return entry.second == requestedUsage || entry.second == ViewUsage::Both;
    };
    return {std::from_range, entries | std::views::filter(isRequested) | std::views::keys};
}

} // namespace partscope
