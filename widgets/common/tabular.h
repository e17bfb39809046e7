#pragma once

#include <string>
#include <variant>
#include <vector>

namespace partscope {

/// Interface of a widget whose data can be exported as a table.
class Tabular {
public:
    using Cell = std::variant<std::string, double>;
    /// The first row is the header.
    using Table = std::vector<std::vector<Cell>>;

    virtual ~Tabular() = default;
    virtual Table toTable() const = 0;
};

} // namespace partscope
