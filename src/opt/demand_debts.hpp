#pragma once

#include "ir/builder.hpp"

namespace heddle::opt::demand {

/// In these an invalid value stands for true.
ir::Value both(ir::Builder& builder, ir::Value a, ir::Value b);
ir::Value either(ir::Builder& builder, ir::Value a, ir::Value b);

/// A check that was put off, because nobody could tell yet whether its value is needed.
struct Debt {
    ir::Value id{}; ///< Equal for two debts that stem from the same check.
    const ir::Instruction* check = nullptr;
    std::vector<ir::Value> operands{};
    ir::Value fails{}; ///< Its operands have their true values, and it does not hold.
    ir::Value when{};  ///< The selects on the way picked it. Invalid for always.
};

/// The checks to run once a value is needed, each after those that it depends on.
using Debts = std::vector<Debt>;

/// Adds `more`, as far as `condition` holds, to `debts`. A long list is folded into a short one
/// that picks the first failure at run time, which keeps the code linear in size.
void add_debts(ir::Builder& builder, Debts& debts, const Debts& more, ir::Value condition = {});

/// Runs the check.
void pay(ir::Builder& builder, const Debt& debt);

} // namespace heddle::opt::demand
