#include "shrink.hpp"

#include "execute.hpp"
#include "ir/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace heddle::fuzz {
namespace {

/// Each attempt that still hangs costs the whole time limit.
constexpr int max_hanging_attempts = 6;

class Shrinker {
public:
    Shrinker(Failure failure, const Subject& subject)
        : best_(std::move(failure)), subject_(subject) {}

    Failure run() {
        for (bool progress = true; progress;) {
            progress = cut_parts();
            progress = lower(&Recipe::max_groups) || progress;
            progress = lower(&Recipe::max_group_size) || progress;
        }
        return best_;
    }

private:
    bool attempt(const Recipe& recipe) {
        if (hangs_ >= max_hanging_attempts) return false;
        const Verdict verdict = try_apart(recipe, subject_);
        if (verdict.outcome == Outcome::hung) ++hangs_;
        if (verdict.outcome != best_.verdict.outcome) return false;
        best_ = {recipe, verdict};
        return true;
    }

    bool cut_parts() {
        bool progress = false;
        std::set<Key> tried;
        std::vector<Key> parts = generate(best_.recipe).parts;
        for (size_t i = 0; i < parts.size();) {
            Recipe smaller = best_.recipe;
            smaller.cuts.insert(parts[i]);
            if (tried.insert(parts[i++]).second && attempt(smaller)) {
                parts = generate(best_.recipe).parts;
                i = 0;
                progress = true;
            }
        }
        return progress;
    }

    bool lower(int64_t Recipe::* limit) {
        for (const int64_t value : {1, 2, 3, 4, 5, 8, 9, 16, 17, 33, 65, 200, 1000}) {
            if (value >= best_.recipe.*limit) break;
            Recipe smaller = best_.recipe;
            smaller.*limit = value;
            if (attempt(smaller)) return true;
        }
        return false;
    }

    Failure best_;
    const Subject& subject_;
    int hangs_ = 0;
};

std::string describe(const Allocation& allocation) {
    constexpr size_t most_shown = 20;
    const size_t size = ir::byte_size(allocation.type);
    const size_t count = allocation.bytes.size() / size;
    std::string text = fmt::format("{} x {}:", count, ir::name(allocation.type));
    for (size_t i = 0; i < std::min(count, most_shown); ++i) {
        text += " " + show(allocation.type, &allocation.bytes[i * size]);
    }
    if (count > most_shown) text += " ...";
    if (allocation.points_into)
        text += fmt::format(", as offsets into allocation {}", *allocation.points_into);
    return text;
}

std::string describe(const Operand& operand, ir::Type type) {
    if (operand.allocation) {
        return fmt::format("{} elements from byte {} of allocation {}", operand.count,
                           operand.byte_offset, *operand.allocation);
    }
    if (ir::is_pointer(type)) return fmt::format("{} shared elements", operand.count);
    return show(type, std::bit_cast<std::array<uint8_t, 8>>(operand.bits).data());
}

} // namespace

Failure shrink(Failure failure, const Subject& subject) {
    return Shrinker(std::move(failure), subject).run();
}

std::string describe(const Failure& failure, const Subject& subject) {
    const Case made = generate(failure.recipe);
    const ir::Function& kernel = made.module.kernel();
    std::string text = fmt::format("seed {} {}: {}\n", failure.recipe.seed,
                                   name(failure.verdict.outcome), failure.verdict.detail);
    if (subject.settings) text += subject.settings(failure.recipe.seed) + "\n";
    text += ir::print(made.module);
    for (size_t number = 0; number < made.runs.size(); ++number) {
        const Run& run = made.runs[number];
        text += fmt::format("run {}: range ({}), groups of ({})\n", number,
                            fmt::join(run.extent.begin(), run.extent.begin() + run.rank, ", "),
                            fmt::join(run.group.begin(), run.group.begin() + run.rank, ", "));
        for (size_t i = 0; i < run.arguments.size(); ++i) {
            text += fmt::format("  argument {} = {}\n", i,
                                describe(run.arguments[i], kernel.type(kernel.body.params[i])));
        }
        for (size_t i = 0; i < run.allocations.size(); ++i) {
            text += fmt::format("  allocation {} = {}\n", i, describe(run.allocations[i]));
        }
    }
    return text;
}

} // namespace heddle::fuzz
