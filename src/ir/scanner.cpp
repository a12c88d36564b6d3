#include "ir/scanner.hpp"

#include <heddle/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace heddle::ir {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

bool is_word_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || letter == '.' || letter == '-' ||
           letter == '+';
}

} // namespace

Scanner::Scanner(std::string_view text) : rest_(text) {
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

void Scanner::fail(const std::string& cause) const {
    throw CompileError(fmt::format("IR text, line {}: {}", line_, cause));
}

void Scanner::unexpected(std::string_view wanted) {
    const char next = peek();
    std::string found =
        fmt::format("`{}`", rest_.substr(0, std::clamp<size_t>(word_length(), 1, 40)));
    if (next < ' ' || next > '~')
        found = fmt::format("the byte {:#04x}", static_cast<uint8_t>(next));
    if (next == '\n') found = at_end() ? "the end of the text" : "the end of the line";
    fail(fmt::format("expected {}, but found {}", wanted, found));
}

char Scanner::peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
    if (rest_.starts_with('#')) rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    return rest_.empty() ? '\n' : rest_.front();
}

bool Scanner::at_end() {
    peek();
    return rest_.empty();
}

bool Scanner::accept(char mark) {
    if (peek() != mark || rest_.empty()) return false;
    rest_.remove_prefix(1);
    if (mark == '\n') ++line_;
    return true;
}

bool Scanner::accept(std::string_view wanted) {
    peek();
    if (rest_.substr(0, word_length()) != wanted) return false;
    rest_.remove_prefix(wanted.size());
    return true;
}

void Scanner::expect(char mark) {
    if (!accept(mark)) unexpected(fmt::format("`{}`", mark));
}

void Scanner::end_line() {
    if (peek() != '\n') unexpected("the end of the line");
    skip_blank_lines();
}

void Scanner::skip_blank_lines() {
    while (accept('\n')) {
    }
}

size_t Scanner::word_length() const {
    return static_cast<size_t>(std::ranges::find_if_not(rest_, is_word_letter) - rest_.begin());
}

std::string_view Scanner::word() {
    if (!is_word_letter(peek())) unexpected("a name or a number");
    const std::string_view found = rest_.substr(0, word_length());
    rest_.remove_prefix(found.size());
    return found;
}

std::string Scanner::quoted() {
    expect('"');
    const auto take = [&] {
        if (rest_.empty() || rest_.front() == '\n') fail("the string has no closing quote");
        const char letter = rest_.front();
        rest_.remove_prefix(1);
        return letter;
    };
    std::string text;
    for (char letter = take(); letter != '"'; letter = take()) {
        if (letter == '\\') {
            letter = take();
            if (letter == 'n') {
                letter = '\n';
            } else if (letter == 'x') {
                const char digits[] = {take(), take()};
                uint8_t byte = 0;
                if (std::from_chars(digits, std::end(digits), byte, 16).ptr != std::end(digits)) {
                    fail("\\x needs two hexadecimal digits");
                }
                letter = static_cast<char>(byte);
            } else if (letter != '"' && letter != '\\') {
                fail(R"(the only escapes are \", \\, \n and \xNN)");
            }
        }
        text += letter;
    }
    return text;
}

} // namespace heddle::ir
