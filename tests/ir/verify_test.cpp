#include "ir/builder.hpp"
#include "ir/limits.hpp"
#include "ir/text.hpp"
#include "ir/verify.hpp"

#include <heddle/error.hpp>

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace heddle::ir {
namespace {

using testing::HasSubstr;

/// What the verifier says of a kernel with this body and these further functions, or "".
std::string verdict(const std::string& body, const std::string& functions = "") {
    try {
        parse(R"(heddle 1
                 parameter "in" 4 read
                 parameter "n"
                 parameter "x"
                 parameter "c"
                 function "k"(%in: global_ptr, %n: i64, %x: f32, %c: bool) {
              )" +
              body + "\nreturn\n}\n" + functions);
        return "";
    } catch (const CompileError& error) {
        return error.what();
    }
}

TEST(Verify, RefusesWhatIsMalformed) {
    const std::pair<const char*, const char*> mistakes[] = {
        {"%a: i64 = add %n", "line 7: kernel \"k\": bad `add`: it needs 2 operands, but has 1"},
        {"%a: i64 = add %n %x", "operand 1 cannot have type f32"},
        {"%a: f32 = add %n %n", "result 0 cannot have type f32"},
        {"%a: i64 = add %a %n", "before its definition"},
        {"%a: i64 = neg %n 3", "takes no number"},
        {"%a: i64 = neg %n !assumed", "only a check"},
        {"%a: i32 = extend_s %n", "cannot turn i64 into i32"},
        {"%a: i64 = bitcast %x", "cannot turn f32 into i64"},
        {"%a: i64 = index 3", "the dimension is 3"},
        {"%a: global_ptr = constant 8", "no constant"},
        {"%a: global_ptr = offset %in %n 4\n%b: i64 = length %a", "a parameter of the kernel"},
        {"%a: global_ptr = offset %in %n 4\nstore %a %x", "in is read-only"},
        {"%a: private_ptr = private_array 8\n%b: i64 = atomic_add %a %n", "global or shared"},
        {"%a: i64 = check_index %n %n %n", "too many operands"},
        {"%a: i64 = check_index %n %n !names_element", "the element number"},
        {"print %x \"%d\"", "%d does not suit a value of type f32"},
        {"print \"%s\"", "more conversions than values"},
        {"print %n \"%1000000000d\"", "above 999"},
        {"require %c %n \"none\"", "fewer conversions than values"},
        {"return", "the last of its region"},
        {"block ^b {\n}", "must end with"},
        {"block ^b {\n%a: i64 = neg %n\nbreak ^b\n}\n%b: i64 = neg %a", "outside its region"},
        {"block ^b {\ncontinue ^b\n}", "its target is no loop"},
        {"block ^b {\nbreak ^b\n}\nblock {\nbreak ^b\n}", "not inside the construct"},
        {"%a: f32 = block ^b {\nbreak %n ^b\n}", "are (i64), but must be (f32)"},
        {"if %c ^b {\nbreak ^b\n}", "needs 2 regions"},
        {"loop %n ^b (%a: f32) {\nbreak ^b\n}", "parameters are (f32), but must be (i64)"},
        {"for %n %n %n %x ^b (%i: i64, %a: f32) {\ncontinue %a ^b\n}", "results are ()"},
        {"block {\nyield\n}", "a region of a pattern"},
        {"pattern %n (%i: i64) {\nreturn\n}", "cannot leave a pattern"},
        {"%a: f32 = pattern %n %x (%i: i64) {\nyield\n}", "more identities"},
        {"call \"missing\"", "no function \"missing\""},
        {"call \"k\"", "recursive"},
    };
    EXPECT_EQ(verdict(""), "");
    for (const auto& [body, cause] : mistakes) EXPECT_THAT(verdict(body), HasSubstr(cause));
}

TEST(Verify, ChecksCallsAgainstTheirFunctions) {
    const std::string id = "function \"f\"(%a: i64): i64 {\nreturn %a\n}\n";
    EXPECT_EQ(verdict("%r: i64 = call %n \"f\"", id), "");
    EXPECT_THAT(verdict("%r: i64 = call %x \"f\"", id), HasSubstr("must be (i64)"));
    EXPECT_THAT(verdict("", id + id), HasSubstr("two functions"));
    EXPECT_THAT(verdict("", "function \"f\"() {\ncall \"f\"\nreturn\n}"), HasSubstr("recursive"));
    EXPECT_THAT(verdict("", "function \"f\"() {\n%s: shared_ptr = shared_array 4\nreturn\n}"),
                HasSubstr("in the kernel itself"));
}

TEST(Verify, LimitsTheMemoryThatIsLiveAtOnce) {
    const auto array = [](const char* space, const char* name, int64_t bytes) {
        return fmt::format("%{1}: {0}_ptr = {0}_array {2}\n", space, name, bytes);
    };
    const std::string most = array("private", "a", limits::max_private_bytes);
    EXPECT_EQ(verdict("block ^b {\n" + most + "break ^b\n}\n" + array("private", "b", 1)), "");
    EXPECT_THAT(verdict(most + array("private", "b", 1)),
                HasSubstr("65536 bytes of private memory"));
    const std::string shared = array("shared", "a", limits::max_shared_bytes);
    EXPECT_EQ(verdict(shared), "");
    EXPECT_THAT(verdict(shared + array("shared", "b", 1)),
                HasSubstr("262144 bytes of shared memory"));
}

TEST(Verify, CountsCallsAsIfInlinedWithoutInliningThem) {
    const auto chain = [](int length, int calls_each) {
        std::string text;
        for (int i = 0; i < length; ++i) {
            text += fmt::format("function \"f{}\"() {{\n", i);
            for (int call = 0; call < calls_each && i + 1 < length; ++call) {
                text += fmt::format("call \"f{}\"\n", i + 1);
            }
            text += "return\n}\n";
        }
        return verdict("call \"f0\"", text);
    };
    EXPECT_THAT(chain(100, 2), HasSubstr("limit of 100000 operations"));
    EXPECT_EQ(chain(limits::max_nesting, 1), "");
    EXPECT_THAT(chain(limits::max_nesting + 1, 1), HasSubstr("256 levels of nesting"));
    EXPECT_THAT(chain(20'000, 1), HasSubstr("256 levels of nesting"));
}

TEST(Verify, NamesTheSourceLineWhereAKernelPassesItsSize) {
    Module module;
    Builder builder(module.functions.emplace_back(Function{.name = "long"}));
    builder.at(module.add_position({"long.cpp", 7}));
    for (int64_t i = 1; i < limits::max_instructions; ++i) builder.i64(i);
    builder.return_();
    EXPECT_NO_THROW(verify(module));
    module.kernel().body.body.back().op = Op::barrier;
    builder.return_();
    EXPECT_THAT([&] { verify(module); },
                testing::ThrowsMessage<CompileError>(
                    "long.cpp:7: kernel \"long\": it passes the limit of 100000 operations"));
}

} // namespace
} // namespace heddle::ir
