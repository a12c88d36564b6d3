#include "fixture.hpp"

#include <functional>
#include <optional>

using namespace heddle;
using testing::HasSubstr;

namespace {

using Body = void(Item, Out<int>);

/// What running `body` throws. Recording it throws nothing.
std::string refusal_of(const std::function<Body>& body) {
    const Kernel kernel{"trap", body};
    const Device dev = Device::open("check");
    return message_of<CompileError>([&] { dev.run(kernel, Range{1}, dev.zeros<int>(1)); });
}

auto says(int line, const char* cause) {
    return AllOf(testing::StartsWith(at_line(line) + " kernel \"trap\": "), HasSubstr(cause));
}

TEST(RecordingError, ACppBreakOutOfAStagedLoop) {
    const int line = __LINE__;
    const auto body = [](Item, Out<int> out) {
        for ([[maybe_unused]] auto k : range(4)) break;
        out[0] = 1;
    };
    EXPECT_THAT(refusal_of(body), says(line + 2, "write break_loop()"));
}

TEST(RecordingError, ACppReturnOutOfAStagedLoop) {
    const int line = __LINE__;
    const auto body = [](Item it, Out<int>) {
        when(it.index() == 0, [] {
            for ([[maybe_unused]] auto k : range(4)) return;
        });
    };
    EXPECT_THAT(refusal_of(body), says(line + 3, "return_item()"));
}

TEST(RecordingError, AValueOutsideItsBlock) {
    const int line = __LINE__;
    const auto body = [](Item it, Out<int> out) {
        std::optional<Val<int>> leaked;
        when(it.index() == 0, [&] { leaked.emplace(out[0] + 1); });
        when(it.index() == 1, [&] { out[0] = *leaked; });
    };
    EXPECT_THAT(refusal_of(body), AllOf(says(line + 4, "outside its block"),
                                        HasSubstr(":" + std::to_string(line + 3) + " is used")));
}

TEST(RecordingError, AVariableOutsideItsLoop) {
    const int line = __LINE__;
    const auto body = [](Item, Out<int>) {
        std::optional<Var<int64_t>> leaked;
        for (auto k : range(2)) leaked.emplace(k);
        *leaked = 1;
    };
    EXPECT_THAT(refusal_of(body), says(line + 4, "outside its block"));
}

TEST(RecordingError, AValueOutsideItsKernel) {
    std::optional<Val<int>> leaked;
    const Kernel first{"first", [&](Item, Val<int> n) { leaked.emplace(n); }};
    const auto body = [&](Item, Out<int> out) { out[0] = *leaked; };
    EXPECT_THAT(refusal_of(body), says(__LINE__ - 1, "outside the kernel that made it"));
    const auto on_host = [&] { (void)(*leaked + 1); };
    EXPECT_THAT(message_of<UsageError>(on_host),
                AllOf(HasSubstr(at_line(__LINE__ - 2)), HasSubstr("outside a kernel")));
}

TEST(RecordingError, ABodyThatRecordsNothing) {
    const auto body = [](Item it, Out<int>) { when(it.index() > 0, [] { return; }); };
    EXPECT_THAT(refusal_of(body), says(__LINE__ - 1, "`when` records nothing"));
    const auto second = [](Item, Out<int>) { when(true, [] { return_item(); }).otherwise([] {}); };
    EXPECT_THAT(refusal_of(second), says(__LINE__ - 1, "`otherwise` records nothing"));
}

TEST(RecordingError, AJumpOutsideEveryLoop) {
    const auto body = [](Item it, Out<int>) { when(it.index() > 0, [] { break_loop(); }); };
    EXPECT_THAT(refusal_of(body), says(__LINE__ - 1, "break_loop() is outside"));
    const auto second = [](Item, Out<int>) { continue_loop(); };
    EXPECT_THAT(refusal_of(second), says(__LINE__ - 1, "continue_loop() is outside"));
}

TEST(RecordingError, AHostIntegerThatDoesNotFit) {
    const auto sum = [](Item, Out<int> out) { out[0] = out[0] + 2147483648; };
    EXPECT_THAT(refusal_of(sum), says(__LINE__ - 1, "2147483648 does not fit in int32_t"));
    const auto sign = [](Item, Out<int>) { (void)(-1 < Val<uint64_t>(1)); };
    EXPECT_THAT(refusal_of(sign), says(__LINE__ - 1, "-1 does not fit in uint64_t"));
    const auto start = [](Item, Out<int>) { (void)Var<uint8_t>(256); };
    EXPECT_THAT(refusal_of(start), says(__LINE__ - 1, "256 does not fit in uint8_t"));
    const auto index = [](Item, Out<int> out) { out[SIZE_MAX] = 1; };
    EXPECT_THAT(refusal_of(index), says(__LINE__ - 1, "does not fit in int64_t"));
}

TEST(RecordingError, AnExceptionOutOfTheLambda) {
    const int line = __LINE__;
    const auto body = [](Item, Out<int>) {
        for ([[maybe_unused]] auto k : range(2)) throw std::logic_error("no table");
    };
    EXPECT_THAT(refusal_of(body), says(line + 2, "no table"));
}

TEST(RecordingError, StaysWhenTheLambdaCatchesIt) {
    const int line = __LINE__;
    const auto body = [](Item it, Out<int>) {
        EXPECT_THROW((void)it.index(3), CompileError); //
    };
    EXPECT_THAT(refusal_of(body), says(line + 2, "no dimension 3"));
}

TEST(RecordingError, APrintThatDoesNotMatchItsFormat) {
    const auto body = [](Item it, Out<int>) { print("%f", it.index()); };
    EXPECT_THAT(refusal_of(body), says(__LINE__ - 1, "does not match"));
}

TEST(RecordingError, AnAtomicOnPrivateMemory) {
    const auto body = [](Item, Out<int>) { atomic_add(Private<int, 1>()[0], 1); };
    EXPECT_THAT(refusal_of(body), says(__LINE__ - 1, "no other item sees"));
}

TEST(RecordingError, AnEndlessHostLoopStopsAtTheSizeLimit) {
    const auto body = [](Item it, Out<int>) {
        for (;;) (void)it.index();
    };
    EXPECT_THAT(refusal_of(body), says(__LINE__ - 2, "more than 100000 operations"));
}

void nest(Out<int> out, int depth) { // NOLINT(misc-no-recursion)
    when(out[0] == 0, [&] { depth > 1 ? nest(out, depth - 1) : void(out[0] = 1); });
}

TEST(RecordingError, NestingPastTheLimit) {
    EXPECT_EQ(refusal_of([](Item, Out<int> out) { nest(out, 256); }), "nothing was thrown");
    EXPECT_THAT(refusal_of([](Item, Out<int> out) { nest(out, 257); }),
                HasSubstr("nested more than 256 deep"));
}

TEST(RecordingError, MemoryPastTheLimits) {
    const auto in_turn = [](Item, Out<int>) {
        for (int k = 0; k < 2; ++k) when(true, [] { const Private<char, 65536> full; });
    };
    EXPECT_EQ(refusal_of(in_turn), "nothing was thrown");
    const auto own = [](Item, Out<int>) { const Private<char, 65537> over; };
    EXPECT_THAT(refusal_of(own), says(__LINE__ - 1, "limit of 65536 for an item"));
    const auto shared = [](Item, Out<int>) { const Shared<float, 65537> over; };
    EXPECT_THAT(refusal_of(shared), says(__LINE__ - 1, "limit of 262144 for a group"));
}

TEST(RecordingError, ParametersPastTheLimit) {
    const Kernel kernel{"wide", [](Item, Val<std::array<char, 4097>>) {}};
    EXPECT_THAT(message_of<CompileError>([&] { (void)Device::open("check").explain(kernel); }),
                HasSubstr("more than 4096 parameters"));
}

TEST(EmptyKernel, CannotRun) {
    EXPECT_THROW(Device::open("check").run(Kernel<void(Val<int8_t>)>(), Range{1}, 1), UsageError);
}

} // namespace
