#include "engine/core/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <ranges>

namespace partscope {

std::string toLowerCase(std::string_view text) {
    const auto toLower = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; };
    return {std::from_range, text | std::views::transform(toLower)};
}

std::string_view trimWhitespace(std::string_view text) {
    constexpr std::string_view whitespace = " \t\r\n";
    const auto first = text.find_first_not_of(whitespace);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(whitespace) - first + 1);
}

std::string joinStrings(const std::vector<std::string>& parts, std::string_view separator) {
    return parts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

int findNameIndex(const std::vector<std::string>& names, std::string_view name) {
    auto match = std::ranges::find(names, name);
    if (match == names.end()) {
        const auto matchesLoosely = [&](const std::string& other) {
            return toLowerCase(trimWhitespace(other)) == toLowerCase(trimWhitespace(name));
        };
        match = std::ranges::count_if(names, matchesLoosely) == 1 ? std::ranges::find_if(names, matchesLoosely) : match;
    }
    return match == names.end() ? -1 : static_cast<int>(match - names.begin());
}

std::string formatCount(long count, std::string_view singular, std::string_view plural) {
    const std::string pluralForm = plural.empty() ? std::string(singular) + "s" : std::string(plural);
    return std::to_string(count) + " " + (count == 1 ? std::string(singular) : pluralForm);
}

std::string formatFixed(double value, int decimals) {
    return std::format("{:.{}f}", value, decimals);
}

std::string formatShortest(float value) {
    std::array<char, 64> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr};
}

std::string formatShortest(double value) {
    std::array<char, 400> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr};
}

} // namespace partscope
