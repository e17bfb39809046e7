#include "engine/io/csv.h"

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/text_file.h"

#include <csv.h>

#include <iomanip>
#include <ranges>
#include <sstream>

namespace partscope {

std::string formatCsvRow(const std::vector<std::string>& fields) {
    const auto quoteField = [](const std::string& field) {
        const bool needsQuotes = field.find_first_of(",\"\r\n") != std::string::npos || trimWhitespace(field) != field;
        return needsQuotes ? (std::ostringstream() << std::quoted(field, '"', '"')).str() : field;
    };
    return joinStrings(mapToVector(fields, quoteField), ",") + "\n";
}

std::vector<CsvTable::Row> CsvTable::parseRows(const QByteArray& text, char separator) {
    std::vector<Row> rows{{1}};
    const auto addField = [](void* field, std::size_t size, void* context) {
        static_cast<std::vector<Row>*>(context)->back().fields.emplace_back(
            std::string_view(static_cast<char*>(field), size));
    };
    const auto endRow = [](int /*terminator*/, void* context) {
        auto& parsedRows = *static_cast<std::vector<Row>*>(context);
        parsedRows.push_back({sizeOf(parsedRows) + 1});
    };
    csv_parser parser{};
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_parse(&parser, text.data(), text.size(), addField, endRow, &rows);
    csv_fini(&parser, addField, endRow, &rows);
    csv_free(&parser);
    std::erase_if(rows, [](const Row& row) { return std::ranges::all_of(row.fields, &std::string::empty); });
    return rows;
}

CsvTable::CsvTable(const QByteArray& utf8, const std::vector<ColumnAliases>& requiredColumns,
                   HeaderInference inferHeader) {
    constexpr int kMaxTitleRows = 20;
    const QByteArray text = QByteArray(utf8).replace("\r\n", "\n");
    std::vector<std::string> fewestMissing(requiredColumns.size() + 1);
    for (const char separator : {',', ';', '\t', '|'}) {
        delimiter_ = separator;
        rows_ = parseRows(text, separator);
        for (int r = 0; r < std::min(rowCount(), kMaxTitleRows); ++r) {
            header_ = rows_[r].fields;
            const auto isMissing = [&](const ColumnAliases& aliases) { return findColumn(aliases) < 0; };
            const auto getName = [](const ColumnAliases& aliases) { return std::string(aliases.front()); };
            const auto missingColumns = mapToVector(filterToVector(requiredColumns, isMissing), getName);
            if (missingColumns.empty()) {
                // Concatenated tables repeat their header; remove the duplicates.
                rows_.erase(rows_.begin(), rows_.begin() + r);
                std::erase_if(rows_, [&](const Row& row) { return row.fields == header_; });
                return;
            }
            if (header_ = inferHeader(rows_[r].fields); !header_.empty()) {
                isHeaderInferred_ = true;
                // Only titles may precede the data: a wider row holds unknown column names, or is a malformed data row.
                const auto isTitle = [](const Row& row) {
                    return std::ranges::count(row.fields, "") + 1 >= sizeOf(row.fields);
                };
                if (std::ranges::all_of(rows_ | std::views::take(r), isTitle)) {
                    rows_.erase(rows_.begin(), rows_.begin() + r);
                    return;
                }
                throw Error(formatLocation(0) + " is neither a valid row nor a header; it has no column for " +
                            joinStrings(fewestMissing, ", "));
            }
            fewestMissing = std::ranges::min(fewestMissing, missingColumns, {}, std::ranges::size);
        }
    }
    throw Error(rows_.empty() ? "the table is empty"
                              : "the header has no column for " + joinStrings(fewestMissing, ", "));
}

int CsvTable::findColumn(const ColumnAliases& aliases) const {
    for (const std::string_view name : aliases) {
        for (int c = 0; c < sizeOf(header_); ++c) {
            std::string key = toLowerCase(header_[c]);
            std::erase_if(key, [](char character) { return std::string_view(" _-.").contains(character); });
            if (key == name) {
                return c;
            }
        }
    }
    return -1;
}

std::string_view CsvTable::getText(int rowIndex, int columnIndex) const {
    const std::vector<std::string>& fields = rows_[rowIndex].fields;
    return columnIndex >= 0 && columnIndex < sizeOf(fields) ? std::string_view(fields[columnIndex]) : "";
}

double CsvTable::getNumber(int rowIndex, int columnIndex) const {
    if (!std::ranges::all_of(rows_[rowIndex].fields | std::views::drop(header_.size()), &std::string::empty)) {
        throw Error(formatLocation(rowIndex) +
                    " has more fields than the header; quote fields that contain the delimiter");
    }
    const std::string_view text = getText(rowIndex, columnIndex);
    const auto value = parseNumber(text);
    return value ? *value : requireNumber(text, formatLocation(rowIndex) + ": " + header_[columnIndex]);
}

void CsvTable::skipRow(int rowIndex, const std::string& reason) {
    warnings_.push_back(formatLocation(rowIndex) + " was skipped: " + reason);
    rows_.erase(rows_.begin() + rowIndex);
}

} // namespace partscope
