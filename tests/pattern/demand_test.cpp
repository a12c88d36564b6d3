#include "ir/builder.hpp"
#include "ir/text.hpp"
#include "ir/walk.hpp"
#include "on_check.hpp"
#include "opt/apply_demand.hpp"

#include <heddle/error.hpp>

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace heddle::test {
namespace {

using namespace ir;
using testing::HasSubstr;
using testing::ThrowsMessage;

Module recorded(const std::string& body) {
    Module module = parse(R"(heddle 1
parameter "x" 8 read
parameter "y" 8 read_write
parameter "i"
function "k"(%x: global_ptr, %y: global_ptr, %i: i64) {
%zero: i64 = constant 0
%one: i64 = constant 1
%no: bool = constant 0
%n: i64 = length %x
%c: bool = lt_s %i %n
)" + body + "\nreturn\n}");
    module.on_demand = true;
    return module;
}

/// %name = x[index]
std::string read(std::string_view name, std::string_view index = "%i") {
    return fmt::format("%{0}_k: i64 = check_index {1} %n \"x\"\n"
                       "%{0}_p: global_ptr = offset %x %{0}_k 8\n"
                       "%{0}: i64 = load %{0}_p 0\n",
                       name, index);
}

/// The checks, accesses and constructs, in order.
std::string outline(const Region& region) {
    std::string text;
    for (const Instruction& at : region.body) {
        if (is_pure(at.op) || has(at.op, trait::terminator)) continue;
        text +=
            (text.empty() ? "" : " ") + std::string(is_check(at.op) ? "check" : info(at.op).name);
        for (const Region& inner : at.regions) text += "{" + outline(inner) + "}";
    }
    return text;
}

Module applied(const std::string& body) {
    Module module = recorded(body);
    opt::apply_demand(module);
    EXPECT_FALSE(module.on_demand);
    return module;
}

std::string outline(const std::string& body) {
    const Module module = applied(body);
    verify(module);
    return outline(module.kernel().body);
}

int64_t run(const Module& module, const std::vector<int64_t>& x, int64_t i) {
    OnCheck device;
    const auto y = device.upload(std::vector<int64_t>{-1});
    device.run(module, {device.upload(x), y, {.bits = static_cast<Bits>(i)}});
    return device.download<int64_t>(y)[0];
}

const std::string use = "store %y %v 0\n";
const std::string write = "store %y %zero 0\n";

std::string when(std::string_view condition, const std::string& then,
                 const std::string& otherwise = "") {
    static int labels = 0;
    return fmt::format("if {0} ^l{1} {{\n{2}break ^l{1}\n}} {{\n{3}break ^l{1}\n}}\n", condition,
                       ++labels, then, otherwise);
}

std::string repeat(const std::string& body, std::string_view to = "%i") {
    return fmt::format("for %zero {} %one ^f (%j: i64) {{\n{}continue ^f\n}}\n", to, body);
}

const std::string leave = "if %c ^r {\nbreak ^r\n} {\nreturn\n}\n";

TEST(ApplyDemand, LeavesAnOrdinaryModuleAlone) {
    Module module = recorded(read("v"));
    module.on_demand = false;
    opt::apply_demand(module);
    EXPECT_EQ(outline(module.kernel().body), "check load");
}

TEST(ApplyDemand, DropsWhatIsNeverNeeded) {
    EXPECT_EQ(outline(read("v") + read("w", "%v")), "");
    EXPECT_EQ(outline(read("v") + "%p: global_ptr = offset %y %v_k 8\nstore %p %one 0\n"),
              "check store");
}

TEST(ApplyDemand, KeepsWhatIsCertainlyNeededInPlace) {
    EXPECT_EQ(outline(read("v") + repeat(write) + "barrier\n" + use),
              "check load for{store} barrier store");
    EXPECT_EQ(outline(read("v") + when("%c", use, use)), "check load if{store}{store}");
    EXPECT_EQ(outline(read("v") + repeat(use, "%one")), "check load for{store}");
}

TEST(ApplyDemand, GuardsTheOperandOfASelectWhicheverIsRecordedFirst) {
    const std::string condition = "%d: bool = lt_s %zero %i\n";
    const std::string pick = "%v: i64 = select %d %w %zero\n" + use;
    EXPECT_EQ(outline(condition + read("w") + pick), "if{check load}{} store");
    EXPECT_EQ(outline(read("w") + condition + pick), "if{check load}{} store");
}

TEST(ApplyDemand, GuardsOnceAValueThatAConjunctionTestsAndThenUses) {
    EXPECT_EQ(outline(read("v") + "%d: bool = lt_s %zero %v\n%e: bool = select %c %d %no\n" +
                      when("%e", use)),
              "if{check load}{} if{store}{}");
}

TEST(ApplyDemand, SinksIntoAnIfAndPastAJump) {
    EXPECT_EQ(outline(read("v") + when("%c", use)), "if{check load store}{}");
    EXPECT_EQ(outline(read("v") + when("%c", write, use)), "if{store}{check load store}");
    EXPECT_EQ(outline(read("v") + leave + use), "if{}{} check load store");
    EXPECT_EQ(outline(read("v") + "require %c 0 \"no\"\n" + use), "require check load store");
}

TEST(ApplyDemand, GuardsALoadBeforeAWriteThatMayChangeIt) {
    EXPECT_EQ(outline(read("v") + write + when("%c", use)), "if{check load}{} store if{store}{}");
    EXPECT_EQ(outline(read("v") + "barrier\n" + leave + use),
              "if{check load}{} barrier if{}{} store");
}

TEST(ApplyDemand, NeedsNoGuardForAVariableAndSinksPastItsStores) {
    EXPECT_EQ(outline("%var: private_ptr = private_array 8 \"v\"\nstore %var %one 0\n" + read("w") +
                      "%old: i64 = load %var 0\nstore %var %i 0\n%v: i64 = add %old %w\n" +
                      when("%c", use)),
              "private_array store load store if{check load store}{}");
}

TEST(ApplyDemand, NeverSinksALoadIntoALoop) {
    EXPECT_EQ(outline(read("v") + repeat(use)), "if{check load}{} for{store}");
    EXPECT_EQ(outline(read("v") + repeat("%d: bool = ne %j %one\n" + when("%d", use))),
              "if{load}{} for{if{check store}{}}");
}

TEST(ApplyDemand, ChainsLoadsWhoseNeedIsNotKnownInTime) {
    EXPECT_EQ(outline(read("w") + read("v", "%w") + write + read("t", "%zero") +
                      "%d: bool = ne %t %zero\n" + when("%d", use)),
              "if{load}{} if{load}{} store check load if{check check store}{}");
}

TEST(ApplyDemand, LoadsOnlyWhereOneOfTwoUsesIsReached) {
    const Module module = applied(read("v") + "%d: bool = lt_s %i %zero\n%e: bool = lt_s %n %i\n" +
                                  when("%d", use) + when("%e", use));
    OnCheck device;
    EXPECT_NO_THROW(device.run(module, {device.allocate(1, 8), device.allocate(1, 8), {}}));
}

TEST(ApplyDemand, ALongChainOfSelectsStaysFlatAndLinear) {
    constexpr int links = 5000;
    std::string body = "%s0: i64 = constant 7\n";
    for (int k = 1; k <= links; ++k) {
        body += fmt::format("%i{0}: i64 = constant {0}\n%c{0}: bool = eq %i %i{0}\n", k) +
                read(fmt::format("v{}", k), fmt::format("%i{}", k)) +
                fmt::format("%s{0}: i64 = select %c{0} %v{0} %s{1}\n", k, k - 1);
    }
    const Module module = applied(body + fmt::format("store %y %s{} 0", links));
    EXPECT_LT(size_of(module.kernel().body), 15 * links);
    EXPECT_EQ(run(module, {10, 11, 12}, 2), 12);
    EXPECT_EQ(run(module, {10, 11, 12}, 0), 7);
    EXPECT_THROW(run(module, {10, 11, 12}, 3), Fault);
}

TEST(ApplyDemand, ManyPutOffChecksFoldAndStillNameTheFirstBadIndex) {
    constexpr int terms = 1000;
    for (const bool alike : {true, false}) {
        std::string body = "%s0: i64 = constant 0\n";
        std::string uses;
        for (int k = 1; k <= terms; ++k) {
            body += fmt::format("%i{0}: i64 = constant {0}\n", k) +
                    read(fmt::format("v{}", k), fmt::format("%i{}", k)) +
                    fmt::format("%s{0}: i64 = add %v{0} %s{1}\n", k, k - 1);
            uses += fmt::format("store %y %s{} 0\n", k);
        }
        Module module = recorded(body + repeat("%d: bool = eq %j %one\n" + when("%d", uses)));
        uint32_t line = 0;
        walk(module.kernel().body, [&](Instruction& at) {
            if (!alike) at.position = module.add_position({"k.cpp", ++line});
        });
        opt::apply_demand(module);
        EXPECT_LT(size_of(module.kernel().body), 100 * terms);
        EXPECT_EQ(run(module, std::vector<int64_t>(terms + 1, 2), 2), 2 * terms);
        EXPECT_EQ(run(module, std::vector<int64_t>(500, 2), 1), -1);
        EXPECT_THAT([&] { run(module, std::vector<int64_t>(500, 2), 2); },
                    ThrowsMessage<Fault>(HasSubstr("index 500 is outside x")));
    }
}

} // namespace
} // namespace heddle::test
