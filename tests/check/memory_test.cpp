#include "rig.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;

class Races : public Check {};
class Unwritten : public Check {};

/// Each item writes its element of a shared array, and reads that of its neighbour.
std::string swap_with_neighbour(const std::string& between) {
    return R"(
        %t: shared_ptr = shared_array 16 "tile"
        %l: i64 = local 0
        %p: shared_ptr = offset %t %l 4
        store %p %me 0
        )" +
           between + R"(
        %other: i64 = xor %l %1
        %q: shared_ptr = offset %t %other 4
        %x: i32 = load %q 0
        store %bi %x 0)";
}

TEST_F(Races, WritesOfOneValueAreAllowedAndOthersAreNot) {
    EXPECT_EQ(run("store %b %one 0\n%x: i32 = load %b 0\nstore %ai %x 0"), "ok");
    EXPECT_EQ(run("store %b %me 4"),
              "k:1: kernel \"k\", item 1: data race: this item writes element 1 of "
              "argument 1, and item 0 writes another value to it at k:1");
    EXPECT_THAT(run("store %b %zero 8\nstore %b %one 8"), says("data race"));
}

TEST_F(Races, AReadRacesWithAWriteInEitherOrder) {
    launch.extent[0] = 7;
    EXPECT_THAT(
        run("%x: i32 = load %ai 4\nstore %ai %x 0"),
        says("k:2", "item 1: data race", "element 1 of argument 0", "item 0 reads it at k:1"));
    EXPECT_THAT(run("%x: i32 = load %ai 0\nstore %ai %zero 4\nstore %bi %x 0"),
                says("k:1", "item 1: data race", "item 0 writes it at k:2"));
}

TEST_F(Races, AWriteThatChangesNothingMayStandBesideAReadUnlikeOneThatOnlyComesSecond) {
    EXPECT_EQ(run("%x: i32 = load %a 4\nstore %bi %x 0\nstore %ai %me 0"), "ok");
    EXPECT_THAT(run("%x: i32 = load %a 0\nstore %bi %x 0\nstore %a %one 0"), says("data race"));
}

TEST_F(Races, ALoadThatNothingUsesDoesNotCount) {
    EXPECT_EQ(run("%x: i32 = load %a 0\n%y: i32 = neg %x\nstore %ai %one 0"), "ok");
}

TEST_F(Races, AtomicsRaceOnlyWithPlainAccesses) {
    EXPECT_EQ(run("%x: i32 = atomic_add %a %one 0"), "ok");
    EXPECT_EQ(contents(*a)[0], 8);
    EXPECT_THAT(run("%x: i32 = atomic_add %a %one 12\n%y: i32 = load %ai 0\nstore %bi %y 0"),
                says("k:2", "item 3: data race", "item 0 atomically updates it at k:1"));
    EXPECT_THAT(run("%x: i32 = atomic_add %a %one 2"), says("not aligned"));
}

TEST_F(Races, NeighbouringBytesAreApart) {
    const std::string own_byte = "%p: global_ptr = offset %a %i 1\n%x: i8 = truncate %i\n";
    EXPECT_EQ(run(own_byte + "store %p %x 0"), "ok");
    EXPECT_THAT(run(own_byte + "%y: i32 = load %a 8\nstore %bi %y 0\nstore %p %x 7"),
                says("item 1: data race", "element 2 of argument 0"));
}

TEST_F(Races, AreFoundBetweenOverlappingArguments) {
    arguments[1] = {.memory = a.get(), .byte_offset = 4, .count = 7};
    launch.extent[0] = 7;
    EXPECT_THAT(run("%x: i32 = load %ai 0\nstore %bi %x 0"), says("item 1: data race"));
}

TEST_F(Races, ABarrierOrdersItsGroupAndAMissingOneShowsBothLines) {
    launch.group = {4, 1, 1};
    EXPECT_EQ(run(swap_with_neighbour("barrier")), "ok");
    EXPECT_THAT(contents(*b), ElementsAre(1, 0, 3, 2, 5, 4, 7, 6));
    EXPECT_THAT(run(swap_with_neighbour("%idle: i64 = local 0")),
                says("k:4", "data race", "element 1 of tile", "item 0 reads it at k:8"));
}

TEST_F(Races, ABarrierDoesNotOrderTwoGroups) {
    launch.group = {2, 1, 1};
    EXPECT_THAT(run(R"(
        barrier
        store %bi %me 0
        barrier
        %j: i64 = shr_u %i %1
        %k: i64 = min_u %j %1
        %l: i64 = add %k %j
        %p: global_ptr = offset %b %l 4
        %x: i32 = load %p 0
        store %ai %x 0)"),
                says("k:8", "item 4: data race", "item 3 writes it at k:2", "different groups"));
}

TEST_F(Unwritten, IsReportedAtTheLoadWhenTheValueIsUsed) {
    b->write(0, contents(*a).data(), {.row_bytes = 12});
    EXPECT_EQ(
        run("%x: i32 = load %bi 0\n%y: i32 = neg %x\nstore %ai %y 0"),
        "k:1: kernel \"k\", item 3: read of unwritten memory: element 3 of argument 1 was never "
        "written, and its value is used at k:3");
    EXPECT_THAT(run("%x: i32 = load %bi 0\nstore %ai %x 0"), says("item 3", "unwritten"));
    EXPECT_THAT(run("%x: i32 = atomic_add %b %one 12"), says("item 0", "unwritten"));
}

TEST_F(Unwritten, DoesNotCountWhereItDecidesNothing) {
    EXPECT_EQ(run(R"(
        %x: i32 = load %bi 0
        %no: bool = lt_s %i %0
        %unknown: bool = lt_s %x %one
        %both: bool = and %unknown %no
        %y: i32 = select %both %x %one
        store %ai %y 0)"),
              "ok");
}

TEST_F(Unwritten, PassesThroughAPrivateVariable) {
    EXPECT_THAT(run(R"(
        %t: private_ptr = private_array 4 "t"
        %x: i32 = load %bi 0
        store %t %x 0
        %y: i32 = load %t 0
        %z: i32 = check_divisor %y)"),
                says("k:2", "element 0 of argument 1", "used at k:5"));
}

TEST_F(Unwritten, PrivateAndSharedArraysStartAfreshEachTime) {
    EXPECT_THAT(run(R"(
        %t: private_ptr = private_array 32 "t"
        %p: private_ptr = offset %t %i 4
        store %p %me 0
        %x: i32 = load %t 0
        store %bi %x 0)"),
                says("item 1", "byte 0 of t was never written"));
    launch.group = {4, 1, 1};
    EXPECT_THAT(run(R"(
        %t: shared_ptr = shared_array 32 "tile"
        %p: shared_ptr = offset %t %i 4
        store %p %me 0
        barrier
        %x: i32 = load %t 0
        store %bi %x 0)"),
                says("item 4", "byte 0 of tile was never written"));
}

TEST_F(Unwritten, APartlyWrittenStructMayBeCopied) {
    b->write(0, contents(*a).data(), {.row_bytes = 4});
    launch.extent[0] = 1;
    ir::Module copy = kernel_of("%x: i32 = load %b 4\nstore %a %x 4");
    for (ir::Parameter& parameter : copy.parameters) parameter.element_size = 8;
    arguments[0].count = arguments[1].count = 4;
    EXPECT_EQ(run(copy), "ok");
    EXPECT_THAT(run("%x: i32 = load %a 4\nstore %b %x 0"),
                says("element 1 of argument 0 was never"));
}

TEST_F(Unwritten, TravelsWithCopies) {
    b->write(0, contents(*a).data(), {.row_bytes = 8});
    b->copy(4, *b, 0, {.row_bytes = 28});
    a->copy(0, *b, 0, {.row_bytes = 4, .rows = 4, .source_pitch = 4, .target_pitch = 8});
    EXPECT_THAT(run("%x: i32 = load %ai 0\nstore %bi %x 0"),
                says("item 6", "element 6 of argument 0"));
}

} // namespace
} // namespace heddle::test
