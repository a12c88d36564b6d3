#include "opt/split_private.hpp"

#include "ir/limits.hpp"
#include "ir/walk.hpp"
#include "opt/constants.hpp"
#include "opt/replacements.hpp"

#include <algorithm>

namespace heddle::opt {
namespace {

using namespace ir;

constexpr uint32_t none = UINT32_MAX;

/// Each jump passes on each variable that its target assigns, so many of both would make a function
/// grow with their product, and a back end emits code for each. Arrays stay in memory if the jumps
/// would have more operands than the first of these, and the second for each instruction.
constexpr int64_t free_passed_values = 2048;
constexpr int64_t passed_values_per_instruction = 2;

struct Array {
    int64_t bytes = 0;
    size_t depth = 0; ///< How many constructs enclose it.
    bool splits = true;
    int64_t passed_values = 0; ///< At most this many operands are added to jumps for it.
};

/// Where a pointer points, if that is a constant place in a private array.
struct Place {
    uint32_t array = none;
    int64_t offset = 0;

    auto operator<=>(const Place&) const = default;
};

/// Times count instructions in program order.
struct Field {
    uint32_t array = none;
    Type type = Type::i8;
    uint32_t last_store = 0;
    uint32_t last_load = 0;
    /// The last of the outermost loops, within the array's life, that hold a load.
    Label last_loop = none;
    Value current{};
};

struct Construct {
    uint32_t start = 0;
    uint32_t end = 0;
    uint32_t jumps = 0;
    std::vector<uint32_t> assigned{}; ///< Fields declared outside and stored to inside.
    std::vector<uint32_t> carried{};  ///< Those of them that `continue` passes on.
    std::vector<uint32_t> results{};  ///< Those of them that `break` passes on.
};

class Splitter {
public:
    explicit Splitter(Function& function)
        : function_(function), constants_(function), places_(function.value_count()),
          constructs_(function.label_count), replacements_(function), pool_(function) {}

    void run() {
        survey(function_.body, 0);
        refuse_overlaps();
        limit_growth();
        if (std::none_of(arrays_.begin(), arrays_.end(), [](auto& a) { return a.splits; })) return;
        rewrite(function_.body);
        pool_.finish();
    }

private:
    /// Finds the fields, and where they are used. No value can leave a pattern by a jump, so an
    /// array declared at less than `pattern_depth` stays in memory if it is stored to here.
    void survey(const Region& region, size_t pattern_depth) {
        for (const Instruction& instruction : region.body) {
            ++time_;
            const bool understood = survey_pointer(instruction, pattern_depth);
            for (size_t i = understood ? 1 : 0; i < instruction.operands.size(); ++i) {
                const Place place = places_[instruction.operands[i].id];
                if (place.array != none) arrays_[place.array].splits = false;
            }
            if (instruction.op == Op::break_ || instruction.op == Op::continue_) {
                ++constructs_[instruction.label].jumps;
                already_passed_ += std::ssize(instruction.operands);
            }
            if (instruction.regions.empty()) continue;

            const bool is_pattern = instruction.op == Op::pattern;
            constructs_[instruction.label].start = time_;
            if (is_pattern || is_loop(instruction.op)) loop_depths_.push_back(open_.size());
            open_.push_back(instruction.label);
            for (const Region& inner : instruction.regions) {
                survey(inner, is_pattern ? open_.size() : pattern_depth);
            }
            open_.pop_back();
            if (is_pattern || is_loop(instruction.op)) loop_depths_.pop_back();
            constructs_[instruction.label].end = ++time_;
        }
    }

    /// Returns whether the use of the first operand allows a split.
    bool survey_pointer(const Instruction& instruction, size_t pattern_depth) {
        if (instruction.op == Op::private_array) {
            places_[instruction.result().id] = {static_cast<uint32_t>(arrays_.size()), 0};
            arrays_.push_back({instruction.imm, open_.size()});
        }
        if (instruction.operands.empty()) return false;
        const Place base = places_[instruction.operands[0].id];
        if (base.array == none) return false;

        switch (instruction.op) {
        case Op::offset: {
            const std::optional<int64_t> index = constants_[instruction.operands[1]];
            if (!index || !is_near(*index) || !is_near(instruction.imm)) return false;
            const int64_t offset = base.offset + *index * instruction.imm;
            if (is_near(offset)) places_[instruction.result().id] = {base.array, offset};
            return is_near(offset);
        }
        case Op::load: {
            const uint32_t field = field_at(base, instruction.imm, instruction.result());
            if (field != none) note_load(fields_[field]);
            return field != none;
        }
        case Op::store: {
            const uint32_t field = field_at(base, instruction.imm, instruction.operands[1]);
            if (field == none || arrays_[base.array].depth < pattern_depth) return false;
            note_store(field);
            return true;
        }
        default: return false;
        }
    }

    static bool is_near(int64_t bytes) {
        return bytes >= -limits::max_private_bytes && bytes <= limits::max_private_bytes;
    }

    /// The field that holds `value` at `bytes` past `base`, if there can be one.
    uint32_t field_at(Place base, int64_t bytes, Value value) {
        if (!is_near(bytes)) return none;
        const Type type = function_.type(value);
        const int64_t offset = base.offset + bytes;
        if (offset < 0 || offset + byte_size(type) > arrays_[base.array].bytes) return none;

        const auto [entry, is_new] =
            field_numbers_.try_emplace({base.array, offset}, static_cast<uint32_t>(fields_.size()));
        if (is_new) fields_.push_back({base.array, type});
        const Type held = fields_[entry->second].type;
        const bool can_cast = contains(types::number, held) && contains(types::number, type) &&
                              bit_width(held) == bit_width(type);
        return held == type || can_cast ? entry->second : none;
    }

    void note_load(Field& field) {
        field.last_load = time_;
        const auto outermost =
            std::lower_bound(loop_depths_.begin(), loop_depths_.end(), arrays_[field.array].depth);
        if (outermost != loop_depths_.end()) field.last_loop = open_[*outermost];
    }

    void note_store(uint32_t number) {
        Field& field = fields_[number];
        for (size_t depth = open_.size(); depth > arrays_[field.array].depth; --depth) {
            Construct& construct = constructs_[open_[depth - 1]];
            if (field.last_store > construct.start) break;
            construct.assigned.push_back(number);
        }
        field.last_store = time_;
    }

    void refuse_overlaps() {
        Place free;
        for (const auto& [place, field] : field_numbers_) {
            if (place.array == free.array && place.offset < free.offset) {
                arrays_[place.array].splits = false;
            }
            free = {place.array, place.offset + byte_size(fields_[field].type)};
        }
    }

    void limit_growth() {
        for (const Construct& construct : constructs_) {
            for (const uint32_t field : construct.assigned) {
                arrays_[fields_[field].array].passed_values += construct.jumps;
            }
        }
        std::vector<Array*> cheapest_first;
        cheapest_first.reserve(arrays_.size());
        for (Array& array : arrays_) cheapest_first.push_back(&array);
        std::ranges::sort(cheapest_first, {}, [](const Array* array) {
            return std::pair(array->passed_values, array);
        });
        // This pass runs many times, so what it added before counts too.
        const int64_t allowed =
            free_passed_values + (passed_values_per_instruction * size_of(function_.body));
        int64_t left = std::max<int64_t>(allowed - already_passed_, 0);
        for (Array* array : cheapest_first) {
            array->splits = array->splits && array->passed_values <= left;
            if (array->splits) left -= array->passed_values;
        }
    }

    /// Whether a load may see what `field` holds after `time`. What this keeps needlessly, the
    /// removal of dead code takes away.
    [[nodiscard]] bool is_live_after(const Field& field, uint32_t time) const {
        return field.last_load > time ||
               (field.last_loop != none && constructs_[field.last_loop].end > time);
    }

    void rewrite(Region& region) {
        std::vector<Instruction> out;
        out.reserve(region.body.size());
        for (Instruction& instruction : region.body) {
            if (rewrite_access(instruction, out)) continue;
            replacements_.apply(instruction);
            if (instruction.op == Op::break_) {
                pass_on(constructs_[instruction.label].results, instruction);
            } else if (instruction.op == Op::continue_) {
                pass_on(constructs_[instruction.label].carried, instruction);
            } else if (!instruction.regions.empty()) {
                rewrite_construct(instruction);
            }
            out.push_back(std::move(instruction));
        }
        region.body = std::move(out);
    }

    /// Returns whether `instruction` belongs to an array that splits, and so goes.
    bool rewrite_access(const Instruction& instruction, std::vector<Instruction>& out) {
        const Op op = instruction.op;
        if (op != Op::private_array && op != Op::offset && op != Op::load && op != Op::store) {
            return false;
        }
        const Value pointer =
            op == Op::private_array ? instruction.result() : instruction.operands[0];
        const Place base = places_[pointer.id];
        if (base.array == none || !arrays_[base.array].splits) return false;
        if (op == Op::private_array || op == Op::offset) return true;

        Field& field = fields_[field_numbers_.at({base.array, base.offset + instruction.imm})];
        const auto as = [&](Type type, Value value) {
            if (function_.type(value) == type) return value;
            out.push_back({.op = Op::bitcast,
                           .operands = {value},
                           .results = {function_.new_value(type)},
                           .position = instruction.position});
            return out.back().result();
        };
        if (op == Op::store) {
            field.current = as(field.type, replacements_[instruction.operands[1]]);
        } else {
            const Value result = instruction.result();
            replacements_.add(result, as(function_.type(result), value_of(field)));
        }
        return true;
    }

    void rewrite_construct(Instruction& instruction) {
        Construct& construct = constructs_[instruction.label];
        std::erase_if(construct.assigned,
                      [&](uint32_t field) { return !arrays_[fields_[field].array].splits; });
        for (const uint32_t field : construct.assigned) {
            if (is_loop(instruction.op) && is_live_after(fields_[field], construct.start)) {
                construct.carried.push_back(field);
            }
            if (is_live_after(fields_[field], construct.end)) construct.results.push_back(field);
        }
        if (instruction.op == Op::for_) construct.results = construct.carried;

        pass_on(construct.carried, instruction);
        receive(construct.carried, instruction.regions.front().params);
        std::vector<Value> before;
        before.reserve(construct.assigned.size());
        for (const uint32_t field : construct.assigned) before.push_back(fields_[field].current);
        for (Region& region : instruction.regions) {
            rewrite(region);
            for (size_t i = 0; i < before.size(); ++i) {
                fields_[construct.assigned[i]].current = before[i];
            }
        }
        receive(construct.results, instruction.results);
    }

    void pass_on(const std::vector<uint32_t>& fields, Instruction& instruction) {
        for (const uint32_t field : fields)
            instruction.operands.push_back(value_of(fields_[field]));
    }

    void receive(const std::vector<uint32_t>& fields, std::vector<Value>& definitions) {
        for (const uint32_t field : fields) {
            fields_[field].current = function_.new_value(fields_[field].type);
            definitions.push_back(fields_[field].current);
        }
    }

    Value value_of(const Field& field) {
        return field.current.valid() ? field.current : pool_.get(field.type, 0);
    }

    Function& function_;
    KnownConstants constants_;
    std::vector<Place> places_; ///< By Value::id.
    std::vector<Array> arrays_;
    std::vector<Field> fields_;
    std::map<Place, uint32_t> field_numbers_;
    std::vector<Construct> constructs_; ///< By label.
    std::vector<Label> open_;
    std::vector<size_t> loop_depths_; ///< Where the loops are in `open_`.
    uint32_t time_ = 0;
    int64_t already_passed_ = 0; ///< The operands of all jumps.
    Replacements replacements_;
    ConstantPool pool_;
};

} // namespace

void split_private(ir::Function& function) {
    bool has_arrays = false;
    walk(function.body, [&](const Instruction& instruction) {
        has_arrays = has_arrays || instruction.op == Op::private_array;
    });
    if (has_arrays) Splitter(function).run();
}

} // namespace heddle::opt
