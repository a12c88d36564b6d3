#include "runtime/fake_device.hpp"

namespace heddle::test {
namespace {

using namespace std::chrono_literals;

class FakeExecutable final : public runtime::Executable {
public:
    FakeExecutable(std::shared_ptr<Probe> probe, std::string name)
        : probe_(std::move(probe)), name_(std::move(name)) {
        ++probe_->live_executables;
    }
    ~FakeExecutable() override { --probe_->live_executables; }

    void run(const runtime::Launch& launch) override {
        ++probe_->launches;
        if (does("block")) {
            ++probe_->blocked;
            while (!probe_->gate_open) std::this_thread::sleep_for(100us);
        }
        if (does("fail")) throw Fault(name_ + " faulted");
        if (does("add")) {
            const runtime::Argument& target = launch.arguments[0];
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            auto* first = reinterpret_cast<int*>(target.memory->address() + target.byte_offset);
            for (int& element : std::span(first, target.count)) {
                element += static_cast<int>(launch.arguments[1].bits);
            }
        }
        if (does("observe")) {
            probe_->latest = launch;
            probe_->latest_arguments.assign(launch.arguments.begin(), launch.arguments.end());
        }
    }

    std::string explain(const runtime::Launch* launch) override {
        return name_ + (launch == nullptr ? "" : " for " + std::to_string(launch->extent[0]));
    }

private:
    [[nodiscard]] bool does(std::string_view word) const {
        return name_.find(word) != std::string::npos;
    }

    std::shared_ptr<Probe> probe_;
    std::string name_;
};

class FakeBackend final : public runtime::Backend {
public:
    FakeBackend(std::shared_ptr<Probe> probe, std::string name)
        : probe_(std::move(probe)),
          info_{.name = std::move(name), .max_group_items = 64, .max_shared_bytes = 1024} {
        ++probe_->live_backends;
    }
    ~FakeBackend() override { --probe_->live_backends; }

    [[nodiscard]] const runtime::DeviceInfo& info() const override { return info_; }

    std::unique_ptr<runtime::Memory> allocate(int64_t bytes, runtime::Contents contents) override {
        return runtime::allocate_host_memory(bytes, contents);
    }

    std::unique_ptr<runtime::Memory> wrap(void* address, int64_t bytes) override {
        return runtime::wrap_host_memory(address, bytes);
    }

    std::shared_ptr<runtime::Executable> prepare(const ir::Module& module) override {
        ++probe_->prepared;
        if (module.name() == "refused") throw CompileError("the device refuses it");
        return std::make_shared<FakeExecutable>(probe_, module.name());
    }

private:
    std::shared_ptr<Probe> probe_;
    runtime::DeviceInfo info_;
};

} // namespace

ir::Module module_with(std::string name, std::string_view parameters,
                       const std::function<void(ir::Builder&)>& body) {
    ir::Module module;
    module.position = module.add_position({"fake.cpp", 7});
    module.functions.push_back({.name = std::move(name)});
    ir::Builder builder(module.kernel());
    for (const char letter : parameters) {
        ir::Parameter parameter{"argument " + std::to_string(module.parameters.size())};
        if (letter == 'n') {
            builder.parameter(ir::Type::i32);
        } else {
            builder.parameter(letter == 's' ? ir::Type::shared_ptr : ir::Type::global_ptr);
            parameter.element_size = sizeof(int);
            parameter.access = letter == 'r' ? ir::Access::read : ir::Access::read_write;
        }
        module.parameters.push_back(parameter);
    }
    if (body) body(builder);
    builder.return_();
    return module;
}

Device open_fake(const std::shared_ptr<Probe>& probe, std::string name) {
    return runtime::make_device(std::make_shared<FakeBackend>(probe, std::move(name)));
}

bool eventually(const std::function<bool()>& condition) {
    const auto limit = std::chrono::steady_clock::now() + 60s;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > limit) return false;
        std::this_thread::sleep_for(200us);
    }
    return true;
}

void FakeDeviceTest::expect_waits_for_gate(const std::function<void()>& call) {
    std::thread opener([&] {
        std::this_thread::sleep_for(20ms);
        probe->gate_open = true;
    });
    EXPECT_NO_THROW(call());
    EXPECT_TRUE(probe->gate_open) << "the call did not wait";
    opener.join();
}

} // namespace heddle::test
