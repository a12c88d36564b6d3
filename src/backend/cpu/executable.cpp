#include "backend/cpu/executable.hpp"

#include "backend/cpu/explain.hpp"
#include "backend/cpu/forking.hpp"
#include "backend/cpu/variant.hpp"
#include "ir/needs.hpp"
#include "opt/pipeline.hpp"
#include "opt/specialise.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

namespace heddle::cpu {
namespace {

/// After this many variants for one geometry, the next assumes nothing and so is the last.
constexpr int most_variants = 6;
/// Holds the working data of a launch of any ordinary kernel.
constexpr size_t launch_bytes_on_stack = size_t{16} * 1024;

/// What decides which code a launch gets.
struct Kind {
    Geometry geometry;
    bool distinct = true; ///< No buffer that is written overlaps another.
    opt::Facts facts;
};

bool writes(const ir::Parameter& parameter) {
    return parameter.access == ir::Access::write || parameter.access == ir::Access::read_write;
}

bool buffers_are_distinct(const ir::Module& module, const runtime::Launch& launch,
                          std::pmr::memory_resource* memory) {
    struct Span {
        uint64_t start;
        uint64_t end;
        bool written;
    };
    std::pmr::vector<Span> spans(memory);
    spans.reserve(launch.arguments.size());
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
        const runtime::Argument& argument = launch.arguments[i];
        if (argument.memory == nullptr || argument.count == 0) continue;
        const ir::Parameter& parameter = module.parameters[i];
        const uint64_t start =
            argument.memory->address() + static_cast<uint64_t>(argument.byte_offset);
        spans.push_back({start,
                         start + static_cast<uint64_t>(argument.count * parameter.element_size),
                         writes(parameter)});
    }
    std::ranges::sort(spans, {}, &Span::start);
    uint64_t end = 0;
    uint64_t written_end = 0;
    for (const Span& span : spans) {
        if (span.start < (span.written ? end : written_end)) return false;
        end = std::max(end, span.end);
        if (span.written) written_end = std::max(written_end, span.end);
    }
    return true;
}

ir::Module optimised(ir::Module module) {
    opt::optimise(module);
    return module;
}

class Executable final : public runtime::Executable {
public:
    Executable(std::shared_ptr<Machine> machine, ir::Module module)
        : machine_(std::move(machine)), rank_(ir::needs_of(module).rank),
          module_(optimised(std::move(module))), groups_(ir::needs_of(module_).groups),
          specialiser_(module_) {}

    void run(const runtime::Launch& launch) override {
        std::byte on_stack[launch_bytes_on_stack];
        std::pmr::monotonic_buffer_resource memory(on_stack, sizeof on_stack,
                                                   std::pmr::new_delete_resource());
        const Kind kind = kind_of(launch, &memory);
        Node* node = find(kind);
        if (node == nullptr) node = add(kind);
        node->variant.run(launch, machine_->threads, &memory);
        if (!node->served.load(std::memory_order_relaxed) && node->kind.facts == kind.facts)
            node->served = true;
    }

    std::string explain(const runtime::Launch* launch) override {
        const Kind kind =
            launch != nullptr
                ? kind_of(*launch, std::pmr::get_default_resource())
                : Kind{{std::max(rank_, 1) - 1, groups_ ? 1 : 0}, true, specialiser_.likely()};
        const Node* node = launch != nullptr ? find(kind) : nullptr;
        const ir::Module module = module_for(node != nullptr ? node->kind : kind);
        return cpu::explain(module, machine_->target, plan_for(module, kind));
    }

private:
    /// Variants form a list that only grows, so a launch reads it without a lock.
    struct Node {
        Node(Kind kind, ir::Module module, Plan plan, const Machine& machine)
            : kind(std::move(kind)),
              variant(std::move(module), std::move(plan), machine.target, machine.cache) {}

        Kind kind;
        Variant variant;
        /// A launch that proved no more than this has ended well. Until then, what it lacks may be
        /// a bad launch's doing, and good ones should not be slowed by it.
        std::atomic<bool> served = false;
        std::unique_ptr<Node> older;
    };

    Kind kind_of(const runtime::Launch& launch, std::pmr::memory_resource* memory) const {
        const ir::Function& kernel = module_.kernel();
        std::pmr::vector<int64_t> inputs(opt::launch_input::parameter + launch.arguments.size(),
                                         memory);
        std::ranges::copy(launch.extent, inputs.begin() + opt::launch_input::extent);
        std::ranges::copy(launch.group, inputs.begin() + opt::launch_input::group_size);
        for (size_t i = 0; i < launch.arguments.size(); ++i) {
            const ir::Type type = kernel.type(kernel.body.params[i]);
            inputs[opt::launch_input::parameter + i] =
                is_pointer(type) ? launch.arguments[i].count
                                 : as_signed(type, launch.arguments[i].bits);
        }
        Geometry geometry{.axis = launch.rank - 1};
        if (groups_) {
            const int64_t lanes = machine_->target.lanes();
            geometry.group_vectors = static_cast<int>(
                std::gcd(launch.group[geometry.axis], most_vectors * lanes) / lanes);
        }
        return {geometry, buffers_are_distinct(module_, launch, memory),
                specialiser_.test(inputs, memory)};
    }

    static bool same_layout(const Kind& a, const Kind& b) {
        return a.geometry == b.geometry && a.distinct == b.distinct;
    }

    /// The variant that assumes the most among those that suit `kind`, or null.
    [[nodiscard]] Node* find(const Kind& kind) const {
        const auto count = [](const Node* node) { return std::ranges::count(node->kind.facts, 1); };
        Node* best = nullptr;
        for (Node* node = newest_.load(std::memory_order_acquire); node != nullptr;
             node = node->older.get()) {
            if (!same_layout(node->kind, kind)) continue;
            if (node->kind.facts == kind.facts) return node;
            if (node->served.load(std::memory_order_relaxed) &&
                std::ranges::equal(node->kind.facts, kind.facts, std::less_equal{}) &&
                (best == nullptr || count(node) > count(best))) {
                best = node;
            }
        }
        return best;
    }

    Node* add(const Kind& wanted) {
        const NoFork no_fork; // A child would find the lock held for good.
        const std::scoped_lock lock(adding_);
        if (Node* found = find(wanted)) return found;
        Kind kind = wanted;
        int siblings = 0;
        for (const Node* node = owner_.get(); node != nullptr; node = node->older.get()) {
            if (same_layout(node->kind, kind)) ++siblings;
        }
        const bool last = siblings >= most_variants;
        if (last) std::ranges::fill(kind.facts, 0);

        ir::Module module = module_for(kind);
        Plan plan = plan_for(module, kind);
        auto node =
            std::make_unique<Node>(std::move(kind), std::move(module), std::move(plan), *machine_);
        node->served = last;
        node->older = std::move(owner_);
        owner_ = std::move(node);
        newest_.store(owner_.get(), std::memory_order_release);
        return owner_.get();
    }

    [[nodiscard]] ir::Module module_for(const Kind& kind) const {
        ir::Module module = specialiser_.specialise(kind.facts);
        opt::optimise_specialised(module, kind.distinct);
        return module;
    }

    [[nodiscard]] Plan plan_for(const ir::Module& module, const Kind& kind) const {
        return plan_kernel(module.kernel(), machine_->target, groups_, kind.geometry);
    }

    std::shared_ptr<Machine> machine_;
    int rank_;
    ir::Module module_;
    bool groups_;
    opt::Specialiser specialiser_;
    std::mutex adding_;
    std::unique_ptr<Node> owner_;
    std::atomic<Node*> newest_ = nullptr;
};

} // namespace

std::shared_ptr<runtime::Executable> make_executable(std::shared_ptr<Machine> machine,
                                                     ir::Module module) {
    return std::make_shared<Executable>(std::move(machine), std::move(module));
}

} // namespace heddle::cpu
