#pragma once

#include <string>
#include <string_view>

namespace heddle::ir {

/// Splits the text form into words, strings and single marks. Each call skips spaces and comments
/// first, but never the end of a line. Mistakes are thrown as CompileError, with the line.
class Scanner {
public:
    explicit Scanner(std::string_view text);

    [[nodiscard]] size_t line() const { return line_; }
    [[noreturn]] void fail(const std::string& cause) const;

    /// The next character; a newline at the end of the text.
    char peek();
    bool at_end();
    bool accept(char mark);
    bool accept(std::string_view wanted);
    void expect(char mark);
    /// Expects the end of a line, and skips the blank lines after it.
    void end_line();
    void skip_blank_lines();

    /// A name or a number.
    std::string_view word();
    std::string quoted();

private:
    [[nodiscard]] size_t word_length() const;
    [[noreturn]] void unexpected(std::string_view wanted);

    std::string_view rest_;
    size_t line_ = 1;
};

} // namespace heddle::ir
