#pragma once

#include "engine/core/fingerprint.h"

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace partscope {

/// Option values, each as "KEY=VALUE".
using Assignments = std::vector<std::string>;

/// One option, bound to the field that stores it. Flags, forms, validation, cache keys and model files derive from it.
struct Option {
    enum class Kind { Integer, Real, Choice };

    /// "group.name"
    std::string key;
    std::string label;
    std::string help;
    Kind kind = Kind::Real;
    float minimum = 0;
    float maximum = 0;
    /// The value of a Choice option is an index into this list.
    std::vector<std::string> choices;
    /// The first training stage that a change invalidates: a value of the options struct's Stage enum.
    int stage = 0;
    std::function<float()> getValue;
    std::function<void(float)> setValue;

    std::string formatValue() const;
    /// "1 to 5", "on or off".
    std::string formatRange() const;
    /// Sets the field. Throws OptionError with the key, the value and the valid range.
    void parse(std::string_view value) const;
};

/// A named set of changes to the default values. The first of a model's presets has none.
struct Preset {
    std::string name;
    std::string help;
    Assignments assignments;
};

/// The options of one model. The table references the fields of an options struct, and must not outlive it.
class OptionTable {
public:
    /// A table that owns its options struct, which has the default values.
    template <class Options>
    static OptionTable createOwning() {
        const auto options = std::make_shared<Options>();
        OptionTable table = options->createTable();
        table.owner_ = options;
        return table;
    }

    /// Declares that the options added from now on invalidate `stage`.
    void setStage(auto stage) { stage_ = std::to_underlying(stage); }

    template <class Number>
    void addNumber(std::string key, Number& field, float minimum, float maximum, std::string label, std::string help) {
        const auto kind = std::is_integral_v<Number> ? Option::Kind::Integer : Option::Kind::Real;
        addOption({std::move(key), std::move(label), std::move(help), kind, minimum, maximum}, field);
    }

    /// `names` lists the values of an enum or an index in order.
    void addChoice(std::string key, auto& field, std::vector<std::string> names, std::string label, std::string help) {
        const auto maxIndex = static_cast<float>(names.size() - 1);
        const auto kind = Option::Kind::Choice;
        addOption({std::move(key), std::move(label), std::move(help), kind, 0, maxIndex, std::move(names)}, field);
    }

    void addFlag(std::string key, bool& field, std::string label, std::string help) {
        addChoice(std::move(key), field, {"off", "on"}, std::move(label), std::move(help));
    }

    const std::vector<Option>& options() const { return options_; }
    /// Parses and applies "KEY=VALUE".
    void assign(std::string_view assignment) const;
    /// Applies the preset, then `assignments`, and validates the result. Throws OptionError.
    void applyPreset(std::string_view presetName, const Assignments& assignments = {}) const;
    /// Every option as "KEY=VALUE".
    Assignments listAssignments() const;
    /// Throws OptionError if a field is outside its range or conflicts with another.
    void validate() const;
    /// A hash of the options that invalidate `stage`.
    Fingerprint computeKey(int stage) const;

    std::vector<Preset> presets;
    /// Returns a description of a conflict between option values, or an empty string.
    std::function<std::string()> findConflict = [] { return ""; };

private:
    template <class Field>
    void addOption(Option option, Field& field) {
        using Number = std::conditional_t<std::is_floating_point_v<Field>, float, int>;
        option.stage = stage_;
        option.getValue = [&field] { return static_cast<float>(static_cast<Number>(field)); };
        option.setValue = [&field](float value) { field = static_cast<Field>(static_cast<Number>(value)); };
        options_.push_back(std::move(option));
    }

    std::vector<Option> options_;
    int stage_ = 0;
    std::shared_ptr<void> owner_;
};

// These take any options struct with a createTable() method.

template <class Options>
Options parseOptions(std::string_view presetName, const Assignments& assignments = {}) {
    Options options;
    options.createTable().applyPreset(presetName, assignments);
    return options;
}

void validateOptions(auto options) {
    options.createTable().validate();
}

Assignments listAssignments(auto options) {
    return options.createTable().listAssignments();
}

template <class Options>
Fingerprint computeStageKey(Options options, typename Options::Stage stage) {
    return options.createTable().computeKey(std::to_underlying(stage));
}

} // namespace partscope
