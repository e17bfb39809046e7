#pragma once

#include <QByteArray>

#include <string>
#include <vector>

namespace partscope {

/// One RFC 4180 record, terminated by a line feed. Fields are quoted where necessary and otherwise unchanged.
std::string formatCsvRow(const std::vector<std::string>& fields);

/// A CSV table. Accepts comma, semicolon, tab or pipe delimiters, empty rows, and title rows before the header.
class CsvTable {
public:
    /// The accepted names of a column, in lower case and without spaces, hyphens or underscores.
    using ColumnAliases = std::vector<std::string_view>;

    /// Returns the column names for a table whose first row is data, or an empty list if they cannot be inferred.
    using HeaderInference = std::vector<std::string> (*)(const std::vector<std::string>& firstRow);

    /// The header is the first row with all `requiredColumns`, or else the result of `inferHeader`. If there is none,
    /// throws Error with the missing columns.
    CsvTable(const QByteArray& utf8, const std::vector<ColumnAliases>& requiredColumns, HeaderInference inferHeader);

    char delimiter() const { return delimiter_; }
    bool isHeaderInferred() const { return isHeaderInferred_; }

    int rowCount() const { return static_cast<int>(rows_.size()); }
    /// Returns the column index, or -1 if no alias matches.
    int findColumn(const ColumnAliases& aliases) const;
    /// Returns an empty string if `columnIndex` is -1 or past the end of the row.
    std::string_view getText(int rowIndex, int columnIndex) const;
    /// Throws Error with the row and the column if the field is not a number.
    double getNumber(int rowIndex, int columnIndex) const;
    /// Returns "row N", where N is the 1-based row number in the file.
    std::string formatLocation(int rowIndex) const { return "row " + std::to_string(rows_[rowIndex].rowNumber); }

    /// Removes the row and adds a warning with `reason`.
    void skipRow(int rowIndex, const std::string& reason);
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    struct Row {
        int rowNumber = 0;
        std::vector<std::string> fields;
    };
    static std::vector<Row> parseRows(const QByteArray& text, char separator);

    char delimiter_ = ',';
    bool isHeaderInferred_ = false;
    std::vector<std::string> header_;
    std::vector<Row> rows_;
    std::vector<std::string> warnings_;
};

} // namespace partscope
