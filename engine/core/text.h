#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace partscope {

/// ASCII letters only; other bytes pass through.
std::string toLowerCase(std::string_view text);
std::string_view trimWhitespace(std::string_view text);
std::string joinStrings(const std::vector<std::string>& parts, std::string_view separator);
/// The index of `name`, or else of the only entry that differs from it by case or surrounding whitespace; otherwise -1.
int findNameIndex(const std::vector<std::string>& names, std::string_view name);
/// "1 image", "2 images".
std::string formatCount(long count, std::string_view singular, std::string_view plural = {});
/// Uses a decimal point in every locale.
std::string formatFixed(double value, int decimals);
/// The shortest fixed-point representation that round-trips to `value`.
std::string formatShortest(float value);
std::string formatShortest(double value);

} // namespace partscope
