#include "spvdsl/tuner.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <set>

#include "kernels.hpp"
#include "spvdsl/spvdsl.hpp"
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
  CHECK(is_remembered(gpu, "not UTF-8 \xff"));
}

TEST_CASE("a remembered winner is timed again when it has changed or fails the check") {
  const Device& gpu = test::device();
  const test::TempDir folder;
  Buffer<int32_t> y(gpu, 2);
  int checks = 0, expected = 1, other_recordings = 0;
  const auto tuned = [&](const std::string& value, int added, uint32_t groups, bool has_check) {
    const Candidate impossible{"impossible", [&](Stream&) {
                                 ++other_recordings;
                                 throw Error("not here");
                               }};
    const Candidate edited{
        "edited", [&](Stream& s) {
          s.run(
              test::shader("layout(binding = 0) buffer Y { int y[]; }; layout(push_constant) uniform P { int added; };"
                           "void main() { y[gl_WorkGroupID.x] = added + " +
                           value + "; }"),
              Groups(groups), {{"y", y}, {"added", added}});
        }};
    TuneOptions options{.runs = 1, .progress = {}, .file = folder.path() / "winners.json"};
    if (has_check) options.check = [&] { return ++checks, y.download()[0] == expected; };
    return tune(gpu, "job", {impossible, edited}, options);
  };
  CHECK(!tuned("1", 0, 1, false).trials.empty());
  CHECK(tuned("1", 0, 1, true).trials.empty());
  CHECK(tuned("1", 5, 1, false).trials.empty());
  CHECK((checks == 1 && other_recordings == 1));
  CHECK_THROWS_WITH(tuned("1", 5, 1, true), ContainsSubstring("fail the check"));
  CHECK(!tuned("2", 0, 1, false).trials.empty());
  CHECK(!tuned("2", 0, 2, false).trials.empty());
  CHECK(y.download() == std::vector{0, 0});
}

TEST_CASE("without a check, candidates that disagree are refused") {
  const Device& gpu = test::device();
  // The right result is there already in one case, so that values alone show nothing.
  Buffer y(gpu, std::vector(8, GENERATE(0.0F, 3.0F))), z(gpu, std::vector(8, 0.0F));
  Buffer<uint32_t> whole(gpu, 8);
  Image<float, 1> image(gpu, {8}, std::vector(8, 0.0F));
  const auto storing = [&](const std::string& name, auto& to, const std::string& type, const std::string& value,
                           uint32_t count = 8) {
    const Module module = test::shader("layout(binding = 0) buffer Y { " + type +
                                       " y[]; }; void main() { y[gl_WorkGroupID.x] = " + value + "; }");
    return Candidate{name, [&to, module, count](Stream& s) { s.run(module, Groups(count), {{"y", to}}); }};
  };
  const Candidate right = storing("right", y, "float", "3");
  const auto right_and = [&](const std::function<void(Stream&)>& more) {
    return Candidate{"more", [&right, more](Stream& s) {
                       right.record(s);
                       more(s);
                     }};
  };
  for (const auto& [a, b] : std::vector<std::pair<Candidate, Candidate>>{
           {right, {"idle", [](Stream&) {}}},
           {right, storing("short", y, "float", "3", 7)},
           {right, storing("off", y, "float", "3.01")},
           {right, storing("nan", y, "float", "uintBitsToFloat(~0u)")},
           {right, storing("elsewhere", z, "float", "3")},
           {right, right_and([&](Stream& s) { s.fill(z.slice(7, 1), 1.0F); })},
           {right, right_and([&](Stream& s) { s.copy(y, image); })},
           {storing("marked", y, "float", "gl_WorkGroupID.x == 0 ? 1 : 1e30"),
            storing("marked otherwise", y, "float", "gl_WorkGroupID.x == 0 ? 2 : 1e30")},
           {storing("large", whole, "uint", "0x40000000"), storing("larger", whole, "uint", "0x40000001")}}) {
    CAPTURE(b.name);
    const std::vector<float> before = y.download();
    CHECK_THROWS_WITH(tune(gpu, "job", {a, b}, {.progress = {}, .file = ""}),
                      ContainsSubstring("disagree") && ContainsSubstring("a check"));
    CHECK_THROWS_WITH(tune(gpu, "job", {b, a}, {.progress = {}, .file = ""}), ContainsSubstring("disagree"));
    CHECK(y.download() == before);
  }
}

TEST_CASE("a candidate that skips work cannot win by results that were there before") {
  const Device& gpu = test::device();
  Buffer y(gpu, std::vector(8, 3.0F));
  Image<float, 1> image(gpu, {8}, std::vector(8, 3.0F));
  const Kernel bound({.workgroup = {1}}, [](Span<float> to) { to[group_id().x] = 3; });
  const Kernel by_address({.workgroup = {1}}, [](Ptr<float> to) { to[group_id().x] = 3; });
  const Kernel to_image({.workgroup = {1}}, [](ImageSpan<float, 1> to) { to.write(group_id().x, 3.0F); });
  const int way = GENERATE(0, 1, 2);
  const auto storing = [&](uint32_t count) {
    return Candidate{std::to_string(count), [&, count](Stream& s) {
                       if (way == 0) s.run(bound, Groups(count), y);
                       if (way == 1) s.run(by_address, Groups(count), y);
                       if (way == 2) s.run(to_image, Groups(count), image);
                     }};
  };
  CHECK_THROWS_WITH(tune(gpu, "job", {storing(8), storing(1)}, {.progress = {}, .file = ""}),
                    ContainsSubstring("disagree"));

  const auto is_right = [&] { return y.download() == std::vector(8, 3.0F) && image.download() == y.download(); };
  const TuneOptions checked{.check = is_right, .progress = {}, .file = ""};
  const Tuned tuned = tune(gpu, "job", {storing(0), storing(1), storing(8), storing(2)}, checked);
  CHECK(tuned.index == 2);
  CHECK(std::ranges::count(tuned.trials, Trial::Outcome::wrong, &Trial::outcome) == 3);
  // A job may leave part of an output as it is.
  CHECK(tune(gpu, "job", {storing(4)}, checked).trials[0].outcome == Trial::Outcome::timed);
  CHECK(is_right());
}

TEST_CASE("the tuner never spoils what a candidate reads through an address") {
  const Device& gpu = test::device();
  Buffer y(gpu, std::vector(8, 1U));
  const Kernel doubling({.workgroup = {1}}, [](Ptr<uint32_t> v) {
    assert_(v[group_id().x] == 1U);
    v[group_id().x] *= 2U;
  });
  const auto record = [&](Stream& s) { s.run(doubling, Groups(8), y); };
  const Tuned tuned = tune(gpu, "job", {{"a", record}, {"b", record}}, {.progress = {}, .file = ""});
  CHECK(std::ranges::count(tuned.trials, Trial::Outcome::timed, &Trial::outcome) == 2);
}

TEST_CASE("without a check, candidates may add in other orders and have scratch of their own") {
  const Device& gpu = test::device();
  // The first row of 64 cancels, so its sum is all rounding error.
  std::vector<float> values(16 * 64);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = i < 64 ? (i < 32 ? 0.1F : -0.1F) * float(i % 32) : std::sin(float(i * i));
  const Buffer x(gpu, values);
  Buffer<float> sums(gpu, 16);
  const auto summing = [&](const std::string& index) {
    return test::shader(
        "layout(binding = 0) readonly buffer X { float x[]; }; layout(binding = 1) buffer Y { float y[]; };"
        "void main() { precise float sum = 0; for (uint i = 0; i < 64; ++i) sum += x[gl_WorkGroupID.x * 64 + " +
        index + "]; y[gl_WorkGroupID.x] = sum; }");
  };
  const std::vector<Candidate> candidates = {
      {"forwards", [&](Stream& s) { s.run(summing("i"), Groups(16), {{"x", x}, {"y", sums}}); }},
      {"by strides",
       [&](Stream& s) { s.run(summing("i * 37 % 64"), {.checked = true}, Groups(16), {{"x", x}, {"y", sums}}); }},
      {"through scratch", [&](Stream& s) {
         Buffer<float> scratch(gpu, 16);
         s.run(summing("63 - i"), Groups(16), {{"x", x}, {"y", scratch}}).copy(scratch, sums);
       }}};
  std::set<std::vector<float>> results;
  for (const Candidate& candidate : candidates) {
    Stream stream(gpu);
    candidate.record(stream);
    stream.submit().wait();
    results.insert(sums.download());
  }
  REQUIRE(results.size() == 3);
  const Tuned tuned = tune(gpu, "sums", candidates, {.progress = {}, .file = ""});
  CHECK(std::ranges::count(tuned.trials, Trial::Outcome::timed, &Trial::outcome) == 3);
}
