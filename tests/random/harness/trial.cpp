#include "trial.hpp"

#include "backend/check/backend.hpp"
#include "execute.hpp"
#include "ir/builder.hpp"
#include "ir/needs.hpp"
#include "ir/verify.hpp"
#include "pattern/lower_inner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

namespace heddle::fuzz {
namespace {

using ir::Op;

/// Whether the fault is one of those that a generated kernel may have.
bool is_intended(const std::string& fault) {
    const std::array causes{": index ", "division by zero", "points outside",
                            "not so:", "unreachable"};
    return std::any_of(causes.begin(), causes.end(),
                       [&](const char* cause) { return fault.find(cause) != std::string::npos; });
}

std::optional<runtime::Extents> item_named_in(const std::string& fault, int rank) {
    constexpr std::string_view lead = "\", item ";
    const size_t start = fault.find(lead);
    if (start == std::string::npos) return std::nullopt;
    runtime::Extents item{};
    size_t at = start + lead.size();
    for (int d = 0; d < rank; ++d) {
        at = fault.find_first_of("-0123456789", at);
        size_t digits = 0;
        item[d] = std::stoll(fault.substr(at), &digits);
        at += digits;
    }
    return item;
}

/// The kernel in which all items end at once, but those whose `place` (index or group) is `wanted`.
ir::Module only_for(ir::Module module, Op place, const runtime::Extents& wanted, int rank) {
    std::vector<ir::Instruction> guard;
    ir::Builder b(module.kernel(), guard);
    for (int d = 0; d < rank; ++d) {
        b.if_(b.op(Op::ne, {b.op(place, {}, d), b.i64(wanted[d])}),
              [](ir::Builder& other, ir::Label, const auto&) { other.return_(); });
    }
    std::vector<ir::Instruction>& body = module.kernel().body.body;
    body.insert(body.begin(), guard.begin(), guard.end());
    return module;
}

/// A device may report any item that faults. On its own that item must then have the same fault
/// or, where barriers tie it to its group, the group must have one.
bool is_possible(runtime::Backend& oracle, const ir::Module& module, const Run& run,
                 const std::string& fault) {
    std::optional<runtime::Extents> item = item_named_in(fault, run.rank);
    if (!item) return is_intended(fault); // It names a pattern's element.
    const bool barriers = ir::needs_of(module).barriers;
    for (int d = 0; barriers && d < run.rank; ++d) (*item)[d] /= run.group[d];
    const auto alone =
        oracle.prepare(only_for(module, barriers ? Op::group : Op::index, *item, run.rank));
    const std::optional<std::string> again = execute(oracle, *alone, run).fault;
    return barriers ? again && is_intended(fault) : again == fault;
}

std::string disagreement(runtime::Backend& oracle, const ir::Module& module, const Run& run,
                         const Result& expected, const Result& found) {
    if (!expected.fault && !found.fault) return first_difference(run, expected, found);
    if (expected.fault == found.fault) return {};
    if (expected.fault && found.fault && is_possible(oracle, module, run, *found.fault)) return {};
    return fmt::format("it ended with\n  {}\nbut check with\n  {}",
                       found.fault.value_or("no fault"), expected.fault.value_or("no fault"));
}

Verdict compare(const Case& made, const std::vector<Result>& expected, runtime::Backend& oracle,
                const Subject& subject, uint64_t seed) {
    const auto device = subject.open(seed);
    const auto start = std::chrono::steady_clock::now();
    ir::Module module = made.module;
    if (subject.rewrite) subject.rewrite(module, made.distinct);
    const auto executable = device->prepare(module);
    Verdict verdict;
    for (size_t i = 0; i < made.runs.size(); ++i) {
        if (expected[i].fault && module.unchecked) continue;
        const Result found = execute(*device, *executable, made.runs[i]);
        if (i == 0) {
            const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
            verdict.first_run_seconds = taken.count();
        }
        const std::string text =
            disagreement(oracle, made.module, made.runs[i], expected[i], found);
        if (!text.empty()) return {Outcome::differed, fmt::format("run {}: {}", i, text)};
        if (found.fault) verdict.outcome = Outcome::both_faulted;
    }
    return verdict;
}

} // namespace

std::string_view name(Outcome outcome) {
    constexpr std::array names{"agreed",  "both faulted", "differed", "threw",
                               "crashed", "hung",         "bad case"};
    return names.at(static_cast<size_t>(outcome));
}

Verdict try_here(const Recipe& recipe, const Subject& subject) {
    Outcome on_error = Outcome::bad_case;
    try {
        Case made = generate(recipe);
        ir::verify(made.module);
        pattern::lower_inner(made.module);
        ir::verify(made.module);
        const auto oracle = check::open();
        const auto reference = oracle->prepare(made.module);
        std::vector<Result> expected;
        for (const Run& run : made.runs) {
            const auto& fault = expected.emplace_back(execute(*oracle, *reference, run)).fault;
            if (fault && !is_intended(*fault)) return {Outcome::bad_case, *fault};
        }
        on_error = Outcome::threw;
        return compare(made, expected, *oracle, subject, recipe.seed);
    } catch (const std::exception& error) {
        return {on_error, error.what()};
    }
}

} // namespace heddle::fuzz
