#include "ir/verify.hpp"
#include "ir/walk.hpp"
#include "kernel_text.hpp"
#include "opt/specialise.hpp"

#include <gtest/gtest.h>

namespace heddle::test {
namespace {

using ir::Op;

/// A launch of `kernel` over 100 x 10 items.
struct Launch {
    int64_t length; ///< Of %a.
    int64_t n = 0;
    int64_t w = 0;
    int64_t items = 100;
};

/// The kernel with this body, which has %i and %j as its indices and %len as the length of %a,
/// made for `launch`.
ir::Module made_for(const Launch& launch, const std::string& body) {
    const ir::Module module =
        optimised(kernel("%i: i64 = index 0\n%j: i64 = index 1\n%len: i64 = length %a\n" + body));
    std::vector<int64_t> inputs{launch.items, 10, 1, 1, 1, 1};
    for (const ir::Parameter& parameter : module.parameters) {
        if (parameter.name == "a")
            inputs.push_back(launch.length);
        else
            inputs.push_back(parameter.name == "w" ? launch.w : launch.n);
    }
    const opt::Specialiser specialiser(module);
    ir::Module made =
        specialiser.specialise(specialiser.test(inputs, std::pmr::get_default_resource()));
    ir::verify(made);
    return specialised(made, true);
}

/// Writes to %a at %k.
const std::string access = R"(
    %checked: i64 = check_index %k %len "a"
    %p: global_ptr = offset %a %checked 4
    store %p %x
)";

std::string under(const std::string& condition, const std::string& body) {
    return "\nif " + condition + " ^guard {\n" + body +
           "\nbreak ^guard\n} else {\nbreak ^guard\n}\n";
}

/// Expects the check to go for a buffer of `shortest` elements, and to stay for one fewer.
void expect_proof_from(int64_t shortest, const std::string& body, int64_t n = 0) {
    SCOPED_TRACE(body);
    EXPECT_EQ(count(made_for({shortest, n, n}, body), Op::check_index), 0);
    EXPECT_EQ(count(made_for({shortest - 1, n, n}, body), Op::check_index), 1);
}

TEST(Specialise, ProvesAnIndexExactlyWhenItIsInRange) {
    expect_proof_from(107, "%k: i64 = add %i %n" + access, 7);
    expect_proof_from(100, "%k: i64 = sub %n %i" + access, 99);
    expect_proof_from(1198, "%r: i64 = mul %i %n\n%k: i64 = add %r %j" + access, 12);
    expect_proof_from(15, "%k: i64 = div_s %i %n" + access, 7);
    expect_proof_from(7, "%k: i64 = rem_s %i %n" + access, 7);
    expect_proof_from(51, "%k: i64 = min_s %i %n" + access, 50);
    expect_proof_from(99, "%l: i64 = sub %i %1\n%k: i64 = max_s %l %0" + access);
    expect_proof_from(16, "%v: i64 = load %b\n%k: i64 = and %v %n" + access, 15);
    expect_proof_from(256, "%v: i8 = load %b\n%k: i64 = extend_u %v" + access);
}

TEST(Specialise, KnowsWhereALoopWithAStepStops) {
    const auto loop = [](const std::string& bounds) {
        return "for " + bounds + " ^l (%t: i64) {\n%k: i64 = add %t %j" + access + "continue ^l\n}";
    };
    expect_proof_from(34, loop("%0 %n %8"), 32);
    expect_proof_from(42, loop("%0 %n %8"), 33);
    expect_proof_from(108, loop("%0 %i %1"));
}

TEST(Specialise, UsesTheConditionsAroundAnAccess) {
    const std::string next = "%k: i64 = add %i %1\n";
    expect_proof_from(41, next + "%ok: bool = lt_s %i %n" + under("%ok", access), 40);
    expect_proof_from(99, "%k: i64 = sub %i %1\n%ok: bool = ne %i %0" + under("%ok", access));
    expect_proof_from(41,
                      next + R"(%past: bool = le_s %n %i
                                    if %past ^e {
                                      return
                                    } else {
                                      break ^e
                                    })" +
                          access,
                      40);
    // The condition is on j + 1, and the index has j.
    expect_proof_from(998,
                      R"(%j1: i64 = add %j %1
                              %ten: i64 = extent 1
                              %r: i64 = mul %i %ten
                              %k: i64 = add %r %j
                              %ok: bool = lt_s %j1 %n)" +
                          under("%ok", access),
                      9);
    expect_proof_from(99, R"(%l: i64 = sub %i %1
                             %ok: bool = lt_s %0 %i
                             %k: i64 = select %ok %l %0)" +
                              access);
}

TEST(Specialise, ForgetsAConditionAfterItsBranch) {
    expect_proof_from(
        100, "%k: i64 = add %i %0\n%ok: bool = lt_s %i %n" + under("%ok", "store %b %x") + access,
        5);
}

TEST(Specialise, KeepsACheckWhoseArithmeticMayWrap) {
    const std::string body = "%k: i64 = add %i %n\n%ok: bool = lt_s %k %len" + under("%ok", access);
    EXPECT_EQ(count(made_for({100, 1000}, body), Op::check_index), 0);
    EXPECT_EQ(count(made_for({100, INT64_MAX - 5}, body), Op::check_index), 1);
}

TEST(Specialise, ProvesADivisor) {
    const std::string body = "%k: i64 = add %i %n\n%q: i64 = check_divisor %k\nstore %a %q";
    EXPECT_EQ(count(made_for({1, 1}, body), Op::check_divisor), 0);
    EXPECT_EQ(count(made_for({1, -99}, body), Op::check_divisor), 1);
    EXPECT_EQ(count(made_for({1, -100}, body), Op::check_divisor), 0);
}

TEST(Specialise, WidensA32BitIndexOnlyIfItCannotWrap) {
    const std::string body =
        "%t: i32 = truncate %i\n%s: i32 = add %t %w\n%k: i64 = extend_s %s" + access;
    EXPECT_EQ(count(made_for({INT64_MAX, 0, INT32_MAX - 99}, body), Op::truncate), 0);
    EXPECT_EQ(count(made_for({INT64_MAX, 0, INT32_MAX - 98}, body), Op::truncate), 1);
}

TEST(Specialise, NarrowsOnlyWhatFits) {
    const std::string body = "%f: f32 = float_from_s %i\nstore %a %f";
    const auto is_narrow = [&](int64_t items) {
        return first(made_for({.length = 1, .items = items}, body), Op::float_from_s)
            .has(ir::Flag::narrow);
    };
    EXPECT_TRUE(is_narrow(int64_t{1} << 31));
    EXPECT_FALSE(is_narrow((int64_t{1} << 31) + 1));
}

} // namespace
} // namespace heddle::test
