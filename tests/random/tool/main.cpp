#include "harness/shrink.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <map>

namespace {

using namespace heddle::fuzz;

struct Options {
    uint64_t from = 0;
    uint64_t count = 1000;
    uint64_t shrink = 5;
    bool passes = false;
    bool show = false;
};

bool run(const Options& options, const Subject& subject) {
    std::map<Outcome, uint64_t> counts;
    uint64_t failures = 0;
    double seconds = 0;
    for (uint64_t done = 0; done < options.count; ++done) {
        const Recipe recipe{.seed = options.from + done};
        const Verdict verdict = try_apart(recipe, subject);
        ++counts[verdict.outcome];
        seconds += verdict.first_run_seconds;
        if (options.show) {
            fmt::print("{}\n", describe({recipe, verdict}, subject));
        } else if (verdict.failed()) {
            fmt::print("seed {} {}: {}\n", recipe.seed, name(verdict.outcome), verdict.detail);
        }
        if (verdict.failed() && ++failures <= options.shrink) {
            fmt::print("shrunk, {}\n", describe(shrink({recipe, verdict}, subject), subject));
        }
    }
    fmt::print("{} kernels from seed {}", options.count, options.from);
    for (const auto& [outcome, count] : counts) fmt::print(", {} {}", count, name(outcome));
    if (failures < options.count) {
        fmt::print("; {:.1f} ms on average to prepare one and run it once",
                   1000 * seconds / static_cast<double>(options.count - failures));
    }
    fmt::print("\n");
    return failures == 0;
}

} // namespace

int main(int argc, char** argv) try {
    Options options;
    CLI::App app("Runs random kernels on cpu and on check, and compares the results.");
    app.add_option("--from", options.from, "The first seed")->capture_default_str();
    app.add_option("--count", options.count, "How many seeds")->capture_default_str();
    app.add_option("--shrink", options.shrink, "How many failures to shrink")
        ->capture_default_str();
    app.add_flag("--passes", options.passes, "In place of cpu, use check after the general passes");
    app.add_flag("--show", options.show, "Print every kernel with its launches");
    CLI11_PARSE(app, argc, argv);

    const std::optional<Subject> subject = options.passes ? passes_subject() : cpu_subject();
    if (!subject) throw std::runtime_error("this build has no cpu device; use --passes");
    return run(options, *subject) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "random_kernels: %s\n", error.what());
    return 2;
}
