#include "cpp/recorder.hpp"
#include "ir/limits.hpp"
#include "ir/message.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace heddle::detail {

using cpp::Recorder;

namespace {

/// A printf format as the IR wants it: with %d for %i, and without the length modifiers that C
/// needs because its values do not bring their types.
std::string without_lengths(std::string_view format) {
    constexpr std::string_view lengths = "hljzt";
    constexpr std::string_view flags = "-+ #.0123456789";
    std::string result;
    bool in_conversion = false;
    for (const char c : format) {
        if (!in_conversion) {
            in_conversion = c == '%';
            result += c;
        } else if (lengths.find(c) == std::string_view::npos) {
            in_conversion = flags.find(c) != std::string_view::npos;
            result += c == 'i' ? 'd' : c;
        }
    }
    return result;
}

} // namespace

void record_print(std::string_view format, std::initializer_list<Id> values, Site site) {
    Recorder& recorder = Recorder::at(site);
    if (values.size() > ir::limits::max_message_values) {
        recorder.fail(fmt::format("this print has {} values, and the limit is {}; split it",
                                  values.size(), ir::limits::max_message_values));
    }
    Recorder::Values operands;
    std::vector<ir::TypedBits> samples;
    for (const Id value : values) {
        operands.push_back(recorder.value_of(value));
        samples.push_back({cpp::type_of(value.type), 0});
    }
    std::string text = without_lengths(format);
    try {
        ir::format_message(text, samples);
    } catch (const std::invalid_argument& error) {
        recorder.fail(
            fmt::format("the format of this print does not match its values: {}", error.what()));
    }
    recorder.append(ir::Op::print, std::move(operands), 0, std::move(text));
}

void record_require(Id condition, std::string_view message, Site site) {
    Recorder& recorder = Recorder::at(site);
    recorder.append(ir::Op::require, {recorder.value_of(condition)}, 0,
                    ir::literal_format(message));
}

} // namespace heddle::detail
