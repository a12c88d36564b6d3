#pragma once

#include "draft.hpp"
#include "signatures.hpp"

namespace heddle::fuzz {

/// A value that later statements may use.
struct Known {
    Key key;
    Value value;
    bool uniform; ///< The items of a group agree on it.
};

/// An i64 from 0 up to, but not including, `limit`.
struct Term {
    Key key;
    Value value;
    Value limit;
    Size bound; ///< At least `limit`.
    bool uniform;
};

/// Memory whose elements are all written, and that an item may read anywhere.
struct Array {
    Key key;
    Value base;
    Value length; ///< Invalid for a variable.
    Layout layout;
    bool writable;
};

/// The type of a result or carried value.
struct Slot {
    Type type;
    bool uniform;
};

/// Somewhere to jump to.
struct Target {
    Key key;
    Op jump; ///< break, continue or return.
    ir::Label label;
    std::vector<Slot> slots;
    bool together;    ///< A group takes this jump as one.
    Values leading{}; ///< Passed before the slots.
    bool ends_item = false;
};

/// What a statement can see and do where it stands. A nested region gets a copy.
struct Scope {
    Draft& draft;
    ir::Builder b;
    std::vector<Known> values{};
    std::vector<Term> counters{};
    std::vector<Array> arrays{};
    std::vector<Target> targets{};
    bool together = false; ///< All items of a group get here, or none.
    int64_t rounds = 1;    ///< How often, at most, an item gets here.
    bool left = false;     ///< The region has its terminator.

    [[nodiscard]] Scope inside(const ir::Builder& builder) const {
        Scope inner = *this;
        inner.b = builder;
        return inner;
    }
    [[nodiscard]] Type type(Value value) const { return draft.function.type(value); }
    /// Whether to leave out a guard.
    [[nodiscard]] bool risks(Dice& dice) const { return dice.percent(20) && draft.style.faults; }
};

/// One of the entries that `fits`, or null. It stays the same when others are cut.
template <class Entry, class Fits>
const Entry* choose(const std::vector<Entry>& entries, Dice& dice, const Fits& fits) {
    const Key draw = dice.next();
    const Entry* best = nullptr;
    for (const Entry& entry : entries) {
        if (fits(entry) && (best == nullptr || mix(draw, entry.key) > mix(draw, best->key))) {
            best = &entry;
        }
    }
    return best;
}

inline constexpr auto any = [](const auto&) { return true; };

// values.cpp
Type random_type(Dice& dice);
Value pick(Scope& s, Dice& dice, Type type, bool uniform = false);
/// From 0 to `mask`, which is one less than a power of two.
Value pick_masked(Scope& s, Dice& dice, Type word, int64_t mask, bool uniform = false);
Value condition(Scope& s, Dice& dice, bool uniform = false);
/// The value with one NaN for all, for wherever its bits can be seen.
Value canonical(Scope& s, Value value);
/// Offers a value to later statements, and mostly lets it show in the output.
void define(Scope& s, Dice& dice, Value value, bool uniform = false);
void compute(Scope& s, Dice& dice, const Signature& signature);
void approximate(Scope& s, Dice& dice, const Signature& signature);
void divide(Scope& s, Dice& dice);
void assertion(Scope& s, Dice& dice);
void print(Scope& s, Dice& dice);

// indices.cpp
Term term(Scope& s, Dice& dice, bool uniform = false);
/// An index below `length`, unless it is meant to fault.
Value index_below(Scope& s, Dice& dice, Value length);
void read_input(Scope& s, Dice& dice);

// memory.cpp
Layout numbered_layout(const Draft& draft, int64_t number);
Parameter& input(Draft& draft, int64_t layout, int64_t copy);
/// The checked address of an element.
Value element(Scope& s, const Parameter& buffer, Value index);
Value element(Scope& s, const Array& array, Value index);
/// The address of this item's element in a buffer that has one for each.
Value own_element(Scope& s, Parameter wanted);
Value load(Scope& s, Dice& dice, Value pointer, const Field& field);
void store_all(Scope& s, Dice& dice, Value pointer, const Layout& layout);
void access_owned(Scope& s, Dice& dice);
void declare_private(Scope& s, Dice& dice);
void access_array(Scope& s, Dice& dice);
void move_pointers(Scope& s, Dice& dice);
void follow_table(Scope& s, Dice& dice);

// sharing.cpp
void atomic(Scope& s, Dice& dice, const Signature& signature);
void exchange(Scope& s, Dice& dice);
void count_in_group(Scope& s, Dice& dice);

// control.cpp
void jump(Scope& s, Dice& dice, const Target& target);
void jump_sometimes(Scope& s, Dice& dice);
/// An `if` without results, around what `body` adds.
void when(Scope& s, Value test, const std::function<void(Scope&)>& body);
/// A block, `if`, loop, pattern or call, around about `size` statements.
void construct(Scope& s, Dice& dice, int64_t size);

// generate.cpp
void statements(Scope& s, Dice dice, int64_t size);

} // namespace heddle::fuzz
