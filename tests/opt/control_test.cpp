#include "ir/walk.hpp"
#include "opt/kernel_text.hpp"
#include "opt/remove_dead_code.hpp"
#include "opt/simplify_control.hpp"
#include "opt/split_private.hpp"

#include <gtest/gtest.h>

namespace heddle::test {
namespace {

using ir::Op;

ir::Module split(const std::string& body) {
    return after({opt::split_private}, body);
}

ir::Module simplified(const std::string& body) {
    return after({opt::simplify_control, opt::remove_dead_code}, body);
}

ir::Module swept(const std::string& body) {
    return after({opt::remove_dead_code}, body);
}

TEST(SplitPrivate, TurnsEachFieldIntoAValue) {
    const ir::Module module = split(R"(
        %s: private_ptr = private_array 24
        %second: private_ptr = offset %s %1 8
        store %s %n 0
        store %second %x 0
        %f: i64 = load %s 0
        %g: f32 = load %s 8
        %bits: i32 = load %s 8
        %unwritten: i64 = load %second 8
        print "%d %g %d %d" %f %g %bits %unwritten)");
    EXPECT_EQ(outline(module), "bitcast print");
    EXPECT_EQ(printed(module), "n, x, bitcast(x), 0");
}

TEST(SplitPrivate, CarriesOnlyWhatIsAssignedInsideAndReadLater) {
    const ir::Module module = split(R"(
        %s: private_ptr = private_array 24
        store %s %n 0
        store %s %m 8
        for %0 %n %1 ^k (%k: i64) {
            %local: private_ptr = private_array 8
            store %local %k 0
            %sum: i64 = load %s 0
            %fixed: i64 = load %s 8
            %next: i64 = add %sum %fixed
            if %c ^i {
                store %s %next 0
                store %s %k 16
                break ^i
            } else {
                %seen: i64 = load %s 0
                print "%d" %seen
                break ^i
            }
            continue ^k
        })");
    EXPECT_EQ(outline(module), "for/1{add if/1{|print}}");
    EXPECT_EQ(printed(module), "carried");
}

TEST(SplitPrivate, PassesValuesAlongJumpsOutOfSeveralConstructs) {
    const ir::Module module = split(R"(
        %v: private_ptr = private_array 8
        store %v %n 0
        block ^outer {
            loop ^l {
                if %c ^i {
                    store %v %m 0
                    break ^outer
                } else { break ^i }
                continue ^l
            }
            unreachable
        }
        %r: i64 = load %v 0
        print "%d" %r)");
    EXPECT_EQ(printed(module), "block");
    EXPECT_EQ(first(module, Op::break_).operands, std::vector{module.kernel().body.params[4]});
}

TEST(SplitPrivate, LeavesArraysThatItCannotFollow) {
    for (const char* use : {
             "%p: private_ptr = offset %v %n 4\nstore %p %w 0",
             "%p: private_ptr = select %c %v %v",
             "store %a %v 0",
             "store %v %w 4",
             "store %v %w 16",
             "pattern %n 0 ^p (%e: i64) {\nstore %v %e 0\nyield\n}",
         }) {
        const std::string body =
            std::string("%v: private_ptr = private_array 16\nstore %v %n 0\n") + use;
        EXPECT_EQ(count(split(body), Op::private_array), 1) << use;
    }
}

TEST(SplitPrivate, HandlesManyVariablesNestedDeeply) {
    const ir::Module module = split(
        repeated(500, "%v$: private_ptr = private_array 8\n") + repeated(256, "block ^b$ {\n") +
        repeated(500, "store %v$ %n 0\n") + "break ^b0\n}\n" + repeated(255, "unreachable\n}\n") +
        repeated(400, "%r$: i64 = load %v$ 0\n"));
    EXPECT_EQ(count(module, Op::private_array), 0);
    EXPECT_EQ(first(module, Op::block).results.size(), 400U);
}

int64_t operands_in(const ir::Module& module) {
    int64_t total = 0;
    ir::walk(module.kernel().body, [&](const ir::Instruction& instruction) {
        total += std::ssize(instruction.operands);
    });
    return total;
}

TEST(SplitPrivate, BoundsTheProductOfVariablesAndJumpsHoweverOftenItRuns) {
    const auto bodies = [](int size) {
        const std::string arrays = repeated(size, "%v$: private_ptr = private_array 8\n");
        const std::string stores = repeated(size, "store %v$ %n 0\n");
        const std::string loads = repeated(size, "%r$: i64 = load %v$ 0\n");
        const auto leaving = [&](const std::string& head, const std::string& jump) {
            return arrays + head + stores +
                   repeated(size, "if %c ^i { " + jump + " } else { break ^i }\n") + jump +
                   "\n}\n" + loads;
        };
        std::string nested = arrays + repeated(size, "block ^b$ {\n") + stores;
        for (int depth = size; depth-- > 0;) nested += "break ^b" + std::to_string(depth) + "\n}\n";
        return std::vector{leaving("block ^b {\n", "break ^b"),
                           leaving("for %0 %n %1 ^k (%k: i64) {\n", "continue ^k"), nested + loads};
    };
    for (const std::string& body : bodies(32)) {
        EXPECT_EQ(count(split(body), Op::private_array), 0);
    }
    for (const std::string& body : bodies(250)) {
        const ir::Module module = after(std::vector<Pass>(20, opt::split_private), body);
        EXPECT_LT(operands_in(module), 10 * operands_in(kernel(body)));
        EXPECT_LT(count(module, Op::private_array), 250);
    }
}

TEST(SplitPrivate, SplitsTheCheapestVariablesFirst) {
    const ir::Module module = split(
        repeated(250, "%v$: private_ptr = private_array 8\n") +
        "%cheap: private_ptr = private_array 4\nblock ^b {\n" + repeated(250, "store %v$ %n 0\n") +
        repeated(99, "if %c ^i { break ^b } else { break ^i }\n") + "break ^b\n}\n" +
        repeated(49, "if %d ^i { store %cheap %w 0\nbreak ^i } else { break ^i }\n"));
    EXPECT_GT(count(module, Op::private_array), 0);
    ir::walk(module.kernel().body, [](const ir::Instruction& instruction) {
        EXPECT_FALSE(instruction.op == Op::private_array && instruction.imm == 4);
    });
}

TEST(SimplifyControl, KeepsTheArmThatAKnownConditionChooses) {
    EXPECT_EQ(printed(simplified(R"(
        %no: bool = constant 0
        %r: i64 = if %no ^i {
            print "%d" %1
            break %n ^i
        } else { break %m ^i }
        print "%d" %r)")),
              "m");
    EXPECT_EQ(outline(simplified(R"(
        if %c ^i {
            if %c ^j {
                barrier
                break ^j
            } else { return }
            break ^i
        } else { break ^i })")),
              "if{barrier|}");
}

TEST(SimplifyControl, DropsCodeAfterAConstructThatNeverCompletes) {
    EXPECT_EQ(outline(simplified("loop ^l { continue ^l }\nbarrier")), "loop{} unreachable");
    EXPECT_EQ(outline(simplified("block ^b { return }\nbarrier")), "");
}

TEST(SimplifyControl, UnwrapsLoopsOfAtMostOneRound) {
    const auto counted = [](const std::string& bounds) {
        return printed(simplified("%r: i64 = for " + bounds + R"( %n ^k (%k: i64, %s: i64) {
                %t: i64 = add %s %k
                continue %t ^k
            }
            print "%d" %r)"));
    };
    EXPECT_EQ(counted("%2 %1 %1"), "n");
    EXPECT_EQ(counted("%m %m %1"), "n");
    EXPECT_EQ(counted("%1 %2 %1"), "add(n, 1)");
    EXPECT_EQ(counted("%1 %3 %1"), "for");
    EXPECT_EQ(printed(simplified(R"(
        %r: i64 = loop %n ^l (%s: i64) {
            %t: i64 = neg %s
            break %t ^l
        }
        print "%d" %r)")),
              "neg(n)");
}

TEST(SimplifyControl, ForwardsValuesThatNeverChange) {
    const ir::Module module = simplified(R"(
        %r: i64, %s: i64 = for %0 %n %1 %m %m ^k (%k: i64, %kept: i64, %changed: i64) {
            print "%d" %kept
            if %c ^i { break %kept %k ^k } else { break ^i }
            continue %kept %changed ^k
        }
        print "%d %d" %r %s)");
    EXPECT_EQ(printed(module), "m, m, for");
    EXPECT_EQ(outline(module), "for/1{print if{break|}} print");
}

TEST(SimplifyControl, SelectsBetweenSmallCheapArms) {
    const auto arm_of = [](int size, const std::string& op) {
        return simplified("%r: i64 = if %c ^i {\n%v0: i64 = " + op + " %n %m !narrow\n" +
                          repeated(size - 1, "%v~: i64 = neg %v$\n") + "break %v" +
                          std::to_string(size - 1) +
                          " ^i\n} else { break %n ^i }\nprint \"%d\" %r");
    };
    EXPECT_EQ(printed(arm_of(1, "add")), "select(c, add(n, m), n)");
    EXPECT_FALSE(first(arm_of(1, "add"), Op::add).has(ir::Flag::narrow));
    EXPECT_EQ(count(arm_of(4, "add"), Op::if_), 0);
    EXPECT_EQ(count(arm_of(5, "add"), Op::if_), 1);
    EXPECT_EQ(count(arm_of(1, "div_s"), Op::if_), 1);
    EXPECT_EQ(count(arm_of(1, "check_index"), Op::if_), 1);
}

TEST(SimplifyControl, GivesAWhileLoopOneTestAndNoBlock) {
    EXPECT_EQ(outline(simplified(R"(
        %r: i64 = block ^exit {
            loop %n ^l (%s: i64) {
                %more: bool = lt_s %s %m
                %t: i64 = if %more ^i {
                    %u: i64 = add %s %s
                    break %u ^i
                } else { break %s ^exit }
                continue %t ^l
            }
            unreachable
        }
        print "%d" %r)")),
              "loop/1{lt_s not if{break|} add} print");
}

TEST(SimplifyControl, KeepsTheBlocksThatEndTheLivesOfArrays) {
    EXPECT_EQ(count(simplified(repeated(2, R"(block ^b$ {
            %v$: private_ptr = private_array 60000
            store %a %v$ 0
            break ^b$
        }
        )")),
                    Op::block),
              2);
}

TEST(SimplifyControl, UnwrapsTheDeepestNesting) {
    std::string closing;
    for (int level = 255; level >= 0; --level)
        closing += "break ^b" + std::to_string(level) + "\n}\n";
    const ir::Module module =
        simplified(repeated(256, "block ^b$ {\n") + repeated(2000, "barrier\n") + closing);
    EXPECT_EQ(count(module, Op::block), 0);
    EXPECT_EQ(count(module, Op::barrier), 2000);
}

TEST(RemoveDeadCode, RemovesCyclesOfCarriedValues) {
    const std::string loop = R"(
        %r: i64, %s: i64 = for %0 %n %1 %n %m ^k (%k: i64, %dead: i64, %live: i64) {
            %v: i64 = load %a 0
            %t: i64 = mul %dead %v
            %u: i64 = add %live %k
            continue %t %u ^k
        }
        )";
    EXPECT_EQ(outline(swept(loop + "print \"%d\" %s")), "for/1{add} print");
    EXPECT_EQ(outline(swept(loop)), "");
}

TEST(RemoveDeadCode, KeepsWhatMayFaultWriteOrNeverEnd) {
    EXPECT_EQ(outline(swept(R"(
        %i: i64 = check_index %n %m
        %j: i64 = check_index %m %n !assumed
        require %c ""
        %old: i32 = atomic_add %a %w 0
        %r: i64 = loop %n ^l (%s: i64) {
            if %c ^i { break %s ^l } else { break ^i }
            continue %s ^l
        }
        if %d ^j { return } else { break ^j })")),
              "check_index require atomic_add loop{if{break|}} if{return|}");
}

TEST(RemoveDeadCode, RemovesArraysThatAreOnlyStoredTo) {
    const std::string stores = R"(
        %v: private_ptr = private_array 64
        %p: private_ptr = offset %v %n 4
        store %p %x 0
        )";
    EXPECT_EQ(outline(swept(stores)), "");
    EXPECT_EQ(count(swept(stores + "%y: f32 = load %v 0\nprint \"%g\" %y"), Op::store), 1);
    EXPECT_EQ(count(swept(stores + R"(store %a %v 0
        %q: private_ptr = load %a 0
        %y: f32 = load %q 0
        print "%g" %y)"),
                    Op::store),
              2);
}

TEST(RemoveDeadCode, FollowsALongChain) {
    const std::string chain = "%v0: i64 = neg %n\n" + repeated(20'000, "%v~: i64 = neg %v$\n");
    EXPECT_EQ(count(swept(chain + "print \"%d\" %v14999"), Op::neg), 15'000);
}

} // namespace
} // namespace heddle::test
