#include "ir/message.hpp"

#include <gtest/gtest.h>

#include <bit>

namespace heddle::ir {
namespace {

TEST(Message, ReadsEachValueAsItsTypeAndConversionSay) {
    const TypedBits values[] = {{Type::i8, 0xff},
                                {Type::i8, 0xff},
                                {Type::i64, UINT64_MAX},
                                {Type::boolean, 1},
                                {Type::i32, 'h'},
                                {Type::i32, 255},
                                {Type::f32, std::bit_cast<uint32_t>(1.5F)}};
    EXPECT_EQ(format_message("%d %u %u %d %c %#06x %+.2f 100%%", values),
              "-1 255 18446744073709551615 1 h 0x00ff +1.50 100%");
}

TEST(Message, KeepsLiteralTextAsItIs) {
    EXPECT_EQ(format_message(literal_format("50%d of {} %"), {}), "50%d of {} %");
}

} // namespace
} // namespace heddle::ir
