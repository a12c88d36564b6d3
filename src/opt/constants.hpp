#pragma once

#include "ir/module.hpp"

#include <map>

namespace heddle::opt {

/// The constants that a function had when this was made.
class KnownConstants {
public:
    explicit KnownConstants(const ir::Function& function);

    /// The value of an integer or bool constant, with its sign extended.
    [[nodiscard]] std::optional<int64_t> operator[](ir::Value value) const {
        return value.id < values_.size() ? values_[value.id] : std::nullopt;
    }

private:
    std::vector<std::optional<int64_t>> values_;
};

/// Gathers constants, one of each, for the start of a function, where all its code can see them.
class ConstantPool {
public:
    explicit ConstantPool(ir::Function& function) : function_(&function) {}

    ir::Value get(ir::Type type, ir::Bits bits);
    /// Takes over a `constant` instruction, and returns the value that now stands for it.
    ir::Value adopt(ir::Instruction&& constant);
    /// Moves the constants into the function.
    void finish();

private:
    ir::Function* function_;
    std::map<std::pair<ir::Type, ir::Bits>, ir::Value> values_;
    std::vector<ir::Instruction> instructions_;
};

} // namespace heddle::opt
