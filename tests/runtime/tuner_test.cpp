#include "spvdsl/tuner.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kernels.hpp"
#include "support/device.hpp"
#include "support/process.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

/// The job is to add 600 x to y.
struct Job {
  explicit Job(const Device& gpu) : x(gpu, std::vector(64, 1)), y(gpu, std::vector(64, 5)) {}

  Candidate in_steps(std::string name, int steps, int each, RunOptions options = {}) {
    return {std::move(name), [=, this](Stream& stream) {
              for (int i = 0; i < steps; ++i) {
                stream.run(test::axpy(), options, Threads(64), {{"a", each}, {"x", x}, {"y", y}});
              }
            }};
  }

  Buffer<int32_t> x, y;
};

}  // namespace

TEST_CASE("the tuner picks the fastest candidate that runs and is right, and leaves the buffers as they were") {
  const Device& gpu = test::device();
  Job job(gpu);
  const std::vector<Candidate> candidates = {job.in_steps("idle", 0, 0), job.in_steps("many", 200, 3),
                                             job.in_steps("impossible", 1, 600, {.subgroup_size = 3}),
                                             job.in_steps("one", 1, 600), job.in_steps("mistaken", 1, 599)};
  std::string shown;
  const Tuned tuned = tune(gpu, "add", candidates,
                           {.check = [&] { return job.y.download() == std::vector(64, 605); },
                            .progress =
                                [&](const Trial& trial, size_t done, size_t count) {
                                  shown += std::to_string(done) + '/' + std::to_string(count) + ' ' + trial.name + ' ';
                                }});
  CHECK(job.y.download() == std::vector(64, 5));
  CHECK(shown == "1/5 idle 2/5 many 3/5 impossible 4/5 one 5/5 mistaken ");
  std::vector<Trial::Outcome> outcomes;
  for (const Trial& trial : tuned.trials) outcomes.push_back(trial.outcome);
  using enum Trial::Outcome;
  CHECK(outcomes == std::vector{wrong, timed, skipped, timed, wrong});
  CHECK_THAT(tuned.trials[2].reason, ContainsSubstring("subgroup"));
  CHECK(tuned.index == (tuned.trials[1].seconds <= tuned.trials[3].seconds ? 1 : 3));
  CHECK(tuned.seconds == tuned.trials[tuned.index].seconds);
}

TEST_CASE("the tuner puts back slices and images, also when the check throws") {
  const Device& gpu = test::device();
  Buffer values(gpu, std::vector{1, 2, 3, 4, 5});
  Image<int32_t, 1> image(gpu, {2}, std::vector{8, 9});
  const Candidate scribble{"scribble", [&](Stream& stream) {
                             stream.fill(values.slice(1, 3), 0).fill(values.slice(0, 2), 7);
                             stream.copy(values.slice(0, 2), image);
                           }};
  const auto check = [&]() -> bool { throw std::runtime_error(std::to_string(image.download()[1])); };
  CHECK_THROWS_WITH(tune(gpu, "job", {scribble}, {.check = check}), "7");
  CHECK(values.download() == std::vector{1, 2, 3, 4, 5});
  CHECK(image.download() == std::vector{8, 9});
}

TEST_CASE("a job that cannot be tuned says why") {
  const Device& gpu = test::device();
  Job job(gpu);
  const Module far = test::shader(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Far { int value; };
    layout(push_constant) uniform Push { Far far; };
    void main() { far.value = 0; })");
  const Candidate undeclared{"far", [&](Stream& s) { s.run(far, Groups(1), {{"far", job.y.address()}}); }};
  CHECK_THROWS_WITH(tune(gpu, "job", {undeclared}, {.progress = {}}),
                    ContainsSubstring("far: it uses device addresses"));
  CHECK_THROWS_WITH(tune(gpu, "job", {undeclared, undeclared}), ContainsSubstring("two candidates are called 'far'"));
  CHECK_THROWS_WITH(tune(gpu, "job", {}), ContainsSubstring("no candidates"));
  CHECK(job.y.download()[0] == 5);
}

TEST_CASE("a winner is remembered for its job, candidates and device") {
  const test::TempDir folder;
  const Device gpu = test::make_device({.cache_folder = folder.path()});
  const auto is_remembered = [](const Device& device, const std::string& name, const std::string& second = "b") {
    Job job(device);
    const Tuned tuned = tune(device, name, {job.in_steps("a", 1, 1, {.subgroup_size = 3}), job.in_steps(second, 1, 1)},
                             {.runs = 1, .progress = {}});
    CHECK((tuned.index == 1 && tuned.seconds > 0));
    return tuned.trials.empty();
  };
  const std::string awkward = "\"}\\\n/~1 \xc3\xa9";
  CHECK(!is_remembered(gpu, "job"));
  CHECK(!is_remembered(gpu, awkward));
  CHECK(is_remembered(test::make_device({.cache_folder = folder.path()}), "job"));
  CHECK(is_remembered(gpu, awkward));
  CHECK(!is_remembered(test::make_device({.masked = {Feature::subgroup_basic}, .cache_folder = folder.path()}), "job"));
  CHECK(!is_remembered(gpu, "job", "c"));
  CHECK(!is_remembered(gpu, "not UTF-8 \xff"));

  const std::string whole = test::read_file(folder.path() / "tuning.json");
  std::string newer = whole;
  newer.replace(newer.find("\"spvdsl_tuning\": 1"), 18, "\"spvdsl_tuning\": 2");
  for (const std::string& damaged : {whole.substr(0, whole.size() / 2), newer, std::string("[]"),
                                     std::string(R"({"spvdsl_tuning": 1, "devices": 3})")}) {
    folder.write("tuning.json", damaged);
    CHECK(!is_remembered(gpu, awkward));
    CHECK(is_remembered(gpu, awkward));
  }
}
