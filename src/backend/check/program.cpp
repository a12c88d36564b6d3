#include "backend/check/program.hpp"

#include "ir/needs.hpp"
#include "ir/walk.hpp"

#include <heddle/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace heddle::check {
namespace {

using ir::Op;
using Kind = Step::Kind;
using Registers = std::vector<Register>;

/// Leaves in `uses` only the uses that something with an effect may depend on.
void drop_idle_uses(const ir::Region& region, std::vector<uint32_t>& uses) {
    for (auto at = region.body.rbegin(); at != region.body.rend(); ++at) {
        for (const ir::Region& inner : at->regions) drop_idle_uses(inner, uses);
        if ((ir::is_pure(at->op) || at->op == Op::load) && uses[at->result().id] == 0) {
            for (const ir::Value operand : at->operands) --uses[operand.id];
        }
    }
}

/// Where the jumps to one construct, or the returns of one call, go.
struct Target {
    Registers results{};
    Registers carried{};
    uint32_t next_round = 0;
    std::vector<uint32_t> exits{}; ///< Jumps that wait to learn where the construct ends.
};

/// With no recursion, all the calls of a function can share its registers and this.
struct Frame {
    std::vector<uint32_t> uses{};
    std::vector<Target> labels{};
    Target caller{};
};

class Flattener {
public:
    explicit Flattener(const ir::Module& module) : module_(module) {
        program_.module = &module;
        program_.barriers = ir::needs_of(module).barriers;
        for (const ir::Function& function : module.functions) {
            numbers_.emplace(function.name, static_cast<uint32_t>(frames_.size()));
            Frame& frame = frames_.emplace_back();
            frame.uses = ir::use_counts(function);
            drop_idle_uses(function.body, frame.uses);
            frame.labels.resize(function.label_count);
            program_.first_register.push_back(program_.registers);
            program_.registers += static_cast<Register>(function.value_count());
        }
        strides_.resize(program_.registers);
        one_ = program_.registers++;
    }

    Program run() {
        emit({.kind = Kind::constant, .type = ir::Type::i64, .out = one_, .imm = 1});
        region(module_.kernel().body);
        return std::move(program_);
    }

private:
    [[nodiscard]] uint32_t here() const { return static_cast<uint32_t>(program_.steps.size()); }
    [[nodiscard]] ir::Type type(ir::Value value) const {
        return module_.functions[function_].type(value);
    }
    [[nodiscard]] Register of(ir::Value value) const {
        return program_.first_register[function_] + value.id;
    }
    [[nodiscard]] Registers of(const std::vector<ir::Value>& values, size_t skip = 0) const {
        Registers registers;
        for (size_t i = skip; i < values.size(); ++i) registers.push_back(of(values[i]));
        return registers;
    }

    uint32_t emit(Step step) {
        step.function = function_;
        program_.steps.push_back(step);
        return here() - 1;
    }

    /// The step with the operands, result and types of `instruction`.
    [[nodiscard]] Step step_for(Kind kind, const ir::Instruction& instruction) const {
        Step step{.kind = kind, .op = instruction.op, .imm = instruction.imm};
        step.source = &instruction;
        const auto& operands = instruction.operands;
        if (!operands.empty()) {
            step.a = of(operands[0]);
            step.b = operands.size() > 1 ? of(operands[1]) : step.a;
            step.c = operands.size() > 2 ? of(operands[2]) : step.a;
            step.operand_type = type(operands.back());
        }
        step.out = step.a;
        if (!instruction.results.empty()) {
            step.out = of(instruction.result());
            step.type = type(instruction.result());
            step.unused = frames_[function_].uses[instruction.result().id] == 0;
        }
        return step;
    }

    void copy(const Registers& to, const Registers& from) {
        for (size_t i = 0; i < to.size(); ++i) {
            emit({.kind = Kind::move, .out = to[i], .a = from[i]});
        }
    }

    /// A loop's carried values may change places.
    void copy_at_once(const Registers& to, const Registers& from) {
        if (to.size() < 2) return copy(to, from);
        while (spare_.size() < to.size()) spare_.push_back(program_.registers++);
        const Registers between(spare_.begin(), spare_.begin() + std::ssize(to));
        copy(between, from);
        copy(to, between);
    }

    void leave(Target& target, const ir::Instruction& jump) {
        copy(target.results, of(jump.operands));
        target.exits.push_back(emit({.kind = Kind::jump}));
    }

    void close(const Target& target) {
        for (const uint32_t exit : target.exits) program_.steps[exit].imm = here();
    }

    void region(const ir::Region& region) {
        const int64_t private_top = private_top_;
        std::vector<size_t> arrays;
        for (const ir::Instruction& instruction : region.body) {
            if (instruction.op == Op::private_array) arrays.push_back(program_.arrays.size());
            test_narrow(instruction, instruction.operands);
            translate(instruction);
            test_narrow(instruction, instruction.results);
        }
        for (const size_t array : arrays) program_.arrays[array].end_step = here();
        private_top_ = private_top;
    }

    void test_narrow(const ir::Instruction& instruction, const std::vector<ir::Value>& values) {
        if (!instruction.has(ir::Flag::narrow)) return;
        for (const ir::Value value : values) {
            if (type(value) != ir::Type::i64) continue;
            emit({.kind = Kind::narrow, .a = of(value), .source = &instruction});
        }
    }

    void array(Kind kind, const ir::Instruction& instruction) {
        Step step = step_for(kind, instruction);
        step.imm = std::ssize(program_.arrays);
        program_.arrays.push_back({&instruction, private_top_, emit(step)});
        if (kind == Kind::shared_array) return;
        private_top_ += instruction.imm;
        program_.private_bytes = std::max(program_.private_bytes, private_top_);
    }

    void access(Kind kind, const ir::Instruction& instruction) {
        Step step = step_for(kind, instruction);
        if (kind == Kind::store) step.type = step.operand_type;
        step.operand_type = type(instruction.operands[0]);
        step.site = static_cast<uint32_t>(program_.sites.size());
        program_.sites.push_back({emit(step), strides_[step.a]});
    }

    void offset(const ir::Instruction& instruction) {
        const Step step = step_for(Kind::offset, instruction);
        strides_[step.out] =
            strides_[step.a] != 0 ? strides_[step.a] : std::max<int64_t>(step.imm, 0);
        emit(step);
    }

    void call(const ir::Instruction& instruction) {
        const Registers arguments = of(instruction.operands);
        const Registers results = of(instruction.results);
        const uint32_t caller = std::exchange(function_, numbers_.at(instruction.text));
        const ir::Region& body = module_.functions[function_].body;
        const Registers params = of(body.params);
        for (size_t i = 0; i < params.size(); ++i) strides_[params[i]] = strides_[arguments[i]];
        copy(params, arguments);
        frames_[function_].caller = Target{.results = results};
        region(body);
        close(frames_[function_].caller);
        function_ = caller;
    }

    void construct(const ir::Instruction& instruction) {
        Target& target = frames_[function_].labels[instruction.label];
        target = Target{.results = of(instruction.results)};
        if (ir::is_loop(instruction.op)) {
            loop(instruction, target);
        } else if (instruction.op == Op::if_) {
            const uint32_t test = emit(step_for(Kind::jump_unless, instruction));
            region(instruction.regions[0]);
            program_.steps[test].imm = here();
            region(instruction.regions[1]);
        } else {
            region(instruction.regions[0]);
        }
        close(target);
    }

    void loop(const ir::Instruction& instruction, Target& target) {
        const bool counted = instruction.op == Op::for_;
        const ir::Region& body = instruction.regions[0];
        target.carried = of(body.params, counted ? 1 : 0);
        copy(target.carried, of(instruction.operands, counted ? 3 : 0));

        const uint32_t outer = loop_;
        const Register round = program_.barriers ? program_.registers++ : 0;
        if (program_.barriers) {
            emit({.kind = Kind::constant, .out = round});
            loop_ = static_cast<uint32_t>(program_.loops.size());
            program_.loops.push_back({round, outer});
        }
        const uint32_t test = counted ? count(instruction, target) : 0;
        if (!counted) target.next_round = here();
        if (program_.barriers) add(round, one_, ir::Type::i64);
        region(body);
        if (counted) {
            program_.steps[test].imm = here();
            copy(target.results, target.carried);
        }
        loop_ = outer;
    }

    /// Emits the head of a `for`, and returns the jump that ends the loop.
    uint32_t count(const ir::Instruction& instruction, Target& target) {
        const ir::Value counter = instruction.regions[0].params[0];
        Step trips = step_for(Kind::count_trips, instruction);
        trips.out = program_.registers++;
        trips.type = type(counter);
        emit(trips);
        copy({of(counter)}, {trips.a});
        emit({.kind = Kind::jump, .imm = here() + 2});
        target.next_round = here();
        add(of(counter), trips.c, trips.type);
        return emit({.kind = Kind::next_trip, .out = trips.out});
    }

    void add(Register to, Register amount, ir::Type word) {
        Step step{.kind = Kind::arithmetic, .op = Op::add, .operand_type = word, .type = word};
        step.out = step.a = step.c = to;
        step.b = amount;
        emit(step);
    }

    [[nodiscard]] Kind plain_kind(const ir::Instruction& instruction) const {
        switch (instruction.op) {
        case Op::constant: return Kind::constant;
        case Op::select: return Kind::select;
        case Op::length: return Kind::length;
        case Op::print: return Kind::print;
        case Op::return_: return Kind::finish;
        case Op::unreachable: return Kind::unreachable;
        case Op::bit_and:
        case Op::bit_or:
            return type(instruction.result()) == ir::Type::boolean ? Kind::logic : Kind::arithmetic;
        default: break;
        }
        if (ir::has(instruction.op, ir::trait::of_launch)) return Kind::place;
        return ir::has(instruction.op, ir::trait::faults) ? Kind::check : Kind::arithmetic;
    }

    void translate(const ir::Instruction& instruction) {
        Frame& frame = frames_[function_];
        switch (instruction.op) {
        case Op::private_array: return array(Kind::private_array, instruction);
        case Op::shared_array: return array(Kind::shared_array, instruction);
        case Op::offset: return offset(instruction);
        case Op::load: return access(Kind::load, instruction);
        case Op::store: return access(Kind::store, instruction);
        case Op::call: return call(instruction);
        case Op::block:
        case Op::if_:
        case Op::loop:
        case Op::for_: return construct(instruction);
        case Op::break_: return leave(frame.labels[instruction.label], instruction);
        case Op::continue_: {
            const Target& target = frame.labels[instruction.label];
            copy_at_once(target.carried, of(instruction.operands));
            emit({.kind = Kind::jump, .imm = target.next_round});
            return;
        }
        case Op::return_:
            if (function_ != 0) return leave(frame.caller, instruction);
            break;
        case Op::barrier:
            emit({.kind = Kind::barrier, .imm = loop_, .source = &instruction});
            return;
        case Op::pattern:
        case Op::yield:
            throw CompileError(fmt::format("{}: kernel \"{}\": a pattern must be lowered before "
                                           "it reaches the check device",
                                           module_.where(instruction.position), module_.name()));
        default: break;
        }
        if (ir::has(instruction.op, ir::trait::indivisible))
            return access(Kind::atomic, instruction);
        emit(step_for(plain_kind(instruction), instruction));
    }

    const ir::Module& module_;
    Program program_;
    std::unordered_map<std::string_view, uint32_t> numbers_;
    std::vector<Frame> frames_;
    std::vector<int64_t> strides_; ///< By register; see Site::stride.
    Registers spare_;
    Register one_ = 0;
    uint32_t function_ = 0;
    uint32_t loop_ = 0;
    int64_t private_top_ = 0;
};

} // namespace

Program flatten(const ir::Module& module) {
    return Flattener(module).run();
}

} // namespace heddle::check
