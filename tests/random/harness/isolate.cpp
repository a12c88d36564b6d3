#include "trial.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace heddle::fuzz {
namespace {

/// Processor time, so that a busy machine does not look like a hang; the clock catches a deadlock.
constexpr rlim_t max_processor_seconds = 20;
constexpr unsigned max_clock_seconds = 300;

/// A verdict in memory that the child shares with its parent.
struct Letter {
    bool written;
    Outcome outcome;
    double first_run_seconds;
    std::array<char, 8000> detail;
};

struct Unmap {
    void operator()(Letter* letter) const { munmap(letter, sizeof(Letter)); }
};

[[noreturn]] void fail(const char* call) {
    throw std::system_error(errno, std::generic_category(), call);
}

[[noreturn]] void be_child(const Recipe& recipe, const Subject& subject, Letter& letter) {
    const rlimit no_core{0, 0};
    const rlimit time{max_processor_seconds, max_processor_seconds + 1};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_CPU, &time);
    alarm(max_clock_seconds);
    const Verdict verdict = try_here(recipe, subject);
    letter = {true, verdict.outcome, verdict.first_run_seconds, {}};
    verdict.detail.copy(letter.detail.data(), letter.detail.size() - 1);
    _exit(0);
}

} // namespace

Verdict try_apart(const Recipe& recipe, const Subject& subject) {
    void* mapping =
        mmap(nullptr, sizeof(Letter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) fail("mmap");
    const std::unique_ptr<Letter, Unmap> letter(static_cast<Letter*>(mapping));
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child < 0) fail("fork");
    if (child == 0) be_child(recipe, subject, *letter);

    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR) fail("waitpid");
    }
    if (letter->written) return {letter->outcome, letter->detail.data(), letter->first_run_seconds};
    if (!WIFSIGNALED(status)) {
        return {Outcome::crashed, "exit status " + std::to_string(WEXITSTATUS(status))};
    }
    const int signal = WTERMSIG(status);
    return {signal == SIGXCPU || signal == SIGALRM ? Outcome::hung : Outcome::crashed,
            strsignal(signal)};
}

} // namespace heddle::fuzz
