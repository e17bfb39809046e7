#include "engine/core/option_table.h"

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

namespace partscope {

std::string Option::formatValue() const {
    return kind == Kind::Choice ? choices.at(static_cast<std::size_t>(getValue())) : formatShortest(getValue());
}

std::string Option::formatRange() const {
    return kind == Kind::Choice ? joinStrings(choices, " or ")
                                : formatShortest(minimum) + " to " + formatShortest(maximum);
}

void Option::parse(std::string_view value) const {
    const std::string normalised = toLowerCase(trimWhitespace(value));
    float number = 0;
    bool isValid = true;
    if (kind == Kind::Choice) {
        number = static_cast<float>(std::ranges::find(choices, normalised) - choices.begin());
    } else {
        const auto [end, errorCode] = std::from_chars(normalised.data(), normalised.data() + normalised.size(), number);
        isValid = errorCode == std::errc() && end == normalised.data() + normalised.size() &&
                  (kind == Kind::Real || number == std::floor(number));
    }
    const bool isInRange = number >= minimum && number <= maximum;
    if (!isValid || !isInRange) {
        const std::string rangePrefix = kind == Kind::Integer ? "an integer from " : "a number from ";
        throw OptionError(std::format(R"({} cannot be "{}": it must be {}{})", key, value,
                                      kind == Kind::Choice ? "" : rangePrefix, formatRange()));
    }
    setValue(number);
}

void OptionTable::assign(std::string_view assignment) const {
    const auto separatorIndex = assignment.find('=');
    if (separatorIndex == std::string_view::npos) {
        throw OptionError(std::format(R"("{}" is not of the form KEY=VALUE)", assignment));
    }
    const std::string key = toLowerCase(trimWhitespace(assignment.substr(0, separatorIndex)));
    const auto option = std::ranges::find(options_, key, &Option::key);
    if (option == options_.end()) {
        throw OptionError("unknown option \"" + key + "\"");
    }
    option->parse(assignment.substr(separatorIndex + 1));
}

void OptionTable::applyPreset(std::string_view presetName, const Assignments& assignments) const {
    const std::vector<std::string> names = mapToVector(presets, &Preset::name);
    const int presetIndex = findNameIndex(names, presetName);
    if (presetIndex < 0) {
        throw OptionError(std::format(R"(unknown preset "{}": it must be {})", presetName, joinStrings(names, " or ")));
    }
    for (const Assignments* list : {&presets[presetIndex].assignments, &assignments}) {
        std::ranges::for_each(*list, [this](const std::string& assignment) { assign(assignment); });
    }
    validate();
}

Assignments OptionTable::listAssignments() const {
    return mapToVector(options_, [](const Option& option) { return option.key + "=" + option.formatValue(); });
}

void OptionTable::validate() const {
    for (const Option& option : options_) {
        option.parse(option.formatValue());
    }
    if (const std::string conflict = findConflict(); !conflict.empty()) {
        throw OptionError(conflict);
    }
}

Fingerprint OptionTable::computeKey(int stage) const {
    return std::ranges::fold_left(options_, Fingerprint(), [&](Fingerprint key, const Option& option) {
        return option.stage == stage ? key.combine(option.formatValue()) : key;
    });
}

} // namespace partscope
