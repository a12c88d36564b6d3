#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

/// Expects `statement` to throw a `Type` whose message contains `text`.
#define EXPECT_ERROR(Type, text, ...)                                                              \
    EXPECT_THAT(heddle::test::message_of<Type>([&] { (void)(__VA_ARGS__); }),                      \
                testing::HasSubstr(text))

namespace heddle::test {

template <class Type>
std::string message_of(const std::function<void()>& call) {
    try {
        call();
    } catch (const Type& error) {
        return error.what();
    }
    ADD_FAILURE() << "nothing was thrown";
    return "";
}

/// Sets an environment variable, or with null unsets it, while it lives.
class Setting {
public:
    Setting(const char* name, const char* value) : name_(name) {
        if (const char* old = std::getenv(name)) old_ = old;
        set(value);
    }
    ~Setting() { set(old_ ? old_->c_str() : nullptr); }
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;

private:
    void set(const char* value) { value == nullptr ? unsetenv(name_) : setenv(name_, value, 1); }

    const char* name_;
    std::optional<std::string> old_;
};

/// A new folder, with a space in its name, that goes with all that is in it.
class ScratchFolder {
public:
    ScratchFolder() {
        std::string name = testing::TempDir() + "heddle test XXXXXX";
        if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
        path_ = name;
    }
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    void write(const std::filesystem::path& name, std::string_view text) const {
        std::filesystem::create_directories((path_ / name).parent_path());
        std::ofstream(path_ / name) << text;
    }

    [[nodiscard]] std::string read(const std::filesystem::path& name) const {
        std::ostringstream text;
        text << std::ifstream(path_ / name).rdbuf();
        return text.str();
    }

private:
    std::filesystem::path path_;
};

} // namespace heddle::test
