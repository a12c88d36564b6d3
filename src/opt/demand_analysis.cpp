#include "opt/demand_analysis.hpp"

#include "ir/evaluate.hpp"

#include <algorithm>

namespace heddle::opt::demand {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr Point nowhere = UINT32_MAX;
/// How many operands of one `a && b && ...` become conditions of their own.
constexpr int max_conjuncts = 16;

bool repeats(Op op) {
    return ir::is_loop(op) || op == Op::pattern;
}

/// The points of the instructions that may write memory.
class Writes {
public:
    /// `array` is the private or shared array that is written, where that is known.
    void add(Type space, Value array, Point point) {
        all_[space].push_back(point);
        (array.valid() ? by_array_[array] : unknown_[space]).push_back(point);
    }

    Point first_after(Type space, Value array, Point point) {
        if (!array.valid()) return first_in(all_[space], point);
        return std::min(first_in(by_array_[array], point), first_in(unknown_[space], point));
    }

private:
    static Point first_in(const std::vector<Point>& points, Point after) {
        const auto found = std::ranges::upper_bound(points, after);
        return found == points.end() ? nowhere : *found;
    }

    std::map<Type, std::vector<Point>> all_;
    std::map<Type, std::vector<Point>> unknown_;
    std::map<Value, std::vector<Point>> by_array_;
};

class Analyser {
public:
    explicit Analyser(const ir::Function& function)
        : function_(function), ready_(function.value_count()), array_(function.value_count()),
          targets_(function.label_count) {
        result_.defined.resize(function.value_count());
        sites_.emplace_back();
        places_.emplace_back();
    }

    Analysis run() {
        scan(function_.body, 0, 0);
        for (auto point = static_cast<Point>(sites_.size() - 1); point > 0; --point) {
            if (sites_[point].root) {
                demand_operands(point);
            } else if (!sites_[point].need.never()) {
                pass_on_need(point);
            }
        }
        return std::move(result_);
    }

private:
    struct Place {
        Point parent = 0;
        Point region_last = 0;
        Point due = nowhere;
    };

    struct Target {
        Point construct = 0;
        uint32_t breaks = 0;
        Path at_break = 0;
    };

    struct Sides {
        Path yes;
        Path no;
    };

    const Instruction* definition(Value value) const {
        return sites_[result_.defined[value.id]].instruction;
    }

    std::optional<int64_t> constant(Value value) const {
        const Instruction* source = definition(value);
        if (source == nullptr || source->op != Op::constant) return std::nullopt;
        return ir::as_signed(function_.type(value), static_cast<ir::Bits>(source->imm));
    }

    /// The paths on which `condition` holds and fails. `a && b` lies under `a`, so that a value
    /// that `b` needs is not needed anew by what the whole guards.
    Sides split(Path path, Value condition, int depth = max_conjuncts) {
        if (const auto found = splits_.find({path, condition}); found != splits_.end()) {
            return found->second;
        }
        const auto side = [&](bool expected) {
            return paths_.add(path, {condition, expected}, ready_[condition.id]);
        };
        const Instruction* source = depth > 0 ? definition(condition) : nullptr;
        const auto operand = [&](size_t index) { return source->operands[index]; };
        const bool is_select = source != nullptr && source->op == Op::select;
        Sides sides{};
        if (source != nullptr && source->op == Op::bit_not) {
            const Sides inverse = split(path, operand(0), depth - 1);
            sides = {inverse.no, inverse.yes};
        } else if (is_select && constant(operand(2)) == 0) {
            sides = {split(split(path, operand(0), depth - 1).yes, operand(1), 0).yes, side(false)};
        } else if (is_select && constant(operand(1)).value_or(0) != 0) {
            sides = {side(true), split(split(path, operand(0), depth - 1).no, operand(2), 0).no};
        } else {
            sides = {side(true), side(false)};
        }
        paths_.pair(sides.yes, sides.no, path);
        return splits_[{path, condition}] = sides;
    }

    Path path_into(const Instruction& construct, size_t region, Point point, Path path) {
        const auto& operands = construct.operands;
        if (construct.op == Op::if_) {
            const Sides sides = split(path, operands[0]);
            return region == 0 ? sides.yes : sides.no;
        }
        if (construct.op == Op::pattern) return paths_.add(path, {}, point);
        if (construct.op != Op::for_) return path;
        const auto from = constant(operands[0]);
        const auto to = constant(operands[1]);
        const auto step = constant(operands[2]);
        if (from && to && step && ir::trip_count(*from, *to, *step) > 0) return path;
        return paths_.add(
            path, {.loop = &construct},
            std::max({ready_[operands[0].id], ready_[operands[1].id], ready_[operands[2].id]}));
    }

    /// Numbers the instructions. Returns the outermost construct that a jump in the region goes to,
    /// or 0 if the item may end in it.
    Point scan(const ir::Region& region, Point parent, Path path) {
        for (const Value parameter : region.params) ready_[parameter.id] = parent;
        Point outermost = nowhere;
        std::vector<Point> members;
        for (const Instruction& instruction : region.body) {
            const auto point = static_cast<Point>(sites_.size());
            members.push_back(point);
            sites_.push_back({.instruction = &instruction, .before = path, .last = point});
            places_.push_back({.parent = parent});
            const Point target = instruction.regions.empty() ? note_jump(instruction, path)
                                                             : scan_construct(point, path);
            classify(point);
            if (target < point) path = path_after(point, path);
            outermost = std::min(outermost, target);
        }
        for (const Point member : members) places_[member].region_last = members.back();
        return outermost;
    }

    Point scan_construct(Point point, Path path) {
        const Instruction& construct = *sites_[point].instruction;
        if (construct.op != Op::pattern) targets_[construct.label].construct = point;
        Point outermost = nowhere;
        for (size_t i = 0; i < construct.regions.size(); ++i) {
            const Path inside = path_into(construct, i, point, path);
            outermost = std::min(outermost, scan(construct.regions[i], point, inside));
        }
        sites_[point].last = static_cast<Point>(sites_.size() - 1);
        return outermost;
    }

    Point note_jump(const Instruction& instruction, Path path) {
        switch (instruction.op) {
        case Op::break_:
            ++targets_[instruction.label].breaks;
            targets_[instruction.label].at_break = path;
            [[fallthrough]];
        case Op::continue_: return targets_[instruction.label].construct;
        case Op::return_:
        case Op::require:
        case Op::unreachable: return 0;
        default: return nowhere;
        }
    }

    /// The path that follows an instruction which may jump past the rest of its region.
    Path path_after(Point point, Path path) {
        const Instruction& instruction = *sites_[point].instruction;
        if (instruction.op == Op::require) return split(path, instruction.operands[0]).yes;
        if (instruction.op == Op::if_ || instruction.op == Op::block) {
            const Target& target = targets_[instruction.label];
            if (target.breaks == 1) return target.at_break;
        }
        return paths_.add(path, {}, sites_[point].last);
    }

    void classify(Point point) {
        Site& site = sites_[point];
        const Instruction& instruction = *site.instruction;
        const Op op = instruction.op;
        // check_pointer stays a root: no operation tells whether it would hold.
        const bool may_fault = op == Op::check_index || op == Op::check_divisor ||
                               (op == Op::load && !is_variable(instruction.operands[0]));
        site.root = !ir::is_pure(op) && op != Op::load && !may_fault;
        site.lazy = may_fault;
        Point ready = ir::is_pure(op) ? 0 : site.last;
        for (const Value operand : instruction.operands) {
            site.lazy = site.lazy || (!site.root && sites_[result_.defined[operand.id]].lazy);
            ready = std::max(ready, ready_[operand.id]);
        }
        for (const Value value : instruction.results) {
            result_.defined[value.id] = point;
            ready_[value.id] = ready;
        }
        note_memory(instruction, point);
    }

    bool is_variable(Value pointer) const {
        return function_.type(pointer) == Type::private_ptr && array_[pointer.id].valid() &&
               !sites_[result_.defined[pointer.id]].lazy;
    }

    void note_memory(const Instruction& instruction, Point point) {
        const Op op = instruction.op;
        if (ir::has(op, ir::trait::allocates)) {
            array_[instruction.result().id] = instruction.result();
        } else if (op == Op::offset) {
            array_[instruction.result().id] = array_[instruction.operands[0].id];
        } else if (op == Op::barrier || op == Op::call) {
            writes_.add(Type::global_ptr, {}, point);
            writes_.add(Type::shared_ptr, {}, point);
            if (op == Op::call) writes_.add(Type::private_ptr, {}, point);
        } else if (ir::has(op, ir::trait::writes)) {
            const Value pointer = instruction.operands[0];
            writes_.add(function_.type(pointer), array_[pointer.id], point);
        }
    }

    /// The latest point that comes before or at both, in a region that holds both.
    Point meet(Point a, Point b) const {
        if (a > b) std::swap(a, b);
        if (b == nowhere) return a;
        while (b > places_[a].region_last) a = places_[a].parent;
        return a;
    }

    Need& use(Value value, Point at) {
        const Point source = result_.defined[value.id];
        if (source != 0) places_[source].due = meet(places_[source].due, at);
        return sites_[source].need;
    }

    void demand_operands(Point point) {
        for (const Value operand : sites_[point].instruction->operands) {
            use(operand, point).add(paths_, sites_[point].before);
        }
    }

    void pass_on_need(Point point) {
        const Site& site = sites_[point];
        const Instruction& instruction = *site.instruction;
        const Point due = !site.lazy || site.need.is_exactly(site.before) ? point : latest(point);
        sites_[due].due.push_back(point);
        for (size_t i = 0; i < instruction.operands.size(); ++i) {
            Need& need = use(instruction.operands[i], due);
            if (instruction.op != Op::select || i == 0 || site.need.vague) {
                need.add(paths_, site.need);
                continue;
            }
            for (const Path path : site.need.paths) {
                const Sides sides = split(path, instruction.operands[0]);
                need.add(paths_, i == 1 ? sides.yes : sides.no);
            }
        }
    }

    Point latest(Point point) {
        Point due = places_[point].due;
        for (Point outer = places_[due].parent; outer > point; outer = places_[outer].parent) {
            if (repeats(sites_[outer].instruction->op)) due = outer;
        }
        const Instruction& instruction = *sites_[point].instruction;
        if (instruction.op != Op::load) return due;

        const Value pointer = instruction.operands[0];
        for (Point after = point;;) {
            Point write = writes_.first_after(function_.type(pointer), array_[pointer.id], after);
            if (write >= due) return due;
            while (due > places_[write].region_last) {
                after = places_[write].region_last;
                write = places_[write].parent;
            }
            // Otherwise the write and the use are on the two sides of one `if`.
            if (due > sites_[write].last) return write;
        }
    }

    const ir::Function& function_;
    Analysis result_;
    Paths& paths_ = result_.paths;
    std::vector<Site>& sites_ = result_.sites;
    std::vector<Place> places_;
    std::vector<Point> ready_; ///< By value: the point after which it can be computed.
    std::vector<Value> array_; ///< By value: the array that it points into, if known.
    std::vector<Target> targets_;
    std::map<std::pair<Path, Value>, Sides> splits_;
    Writes writes_;
};

} // namespace

Analysis analyse(const ir::Function& function) {
    return Analyser(function).run();
}

} // namespace heddle::opt::demand
