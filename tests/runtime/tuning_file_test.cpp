#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "spvdsl/tuner.hpp"
#include "support/device.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
using nlohmann::json;
namespace fs = std::filesystem;

namespace {

struct Winners {
  Tuned tuned(const std::string& job) {
    const auto record = [&](Stream& stream) { stream.fill(y, 1); };
    return tune(test::device(), job, {{"a", record}, {"b", record}}, {.runs = 1, .progress = {}, .file = file});
  }

  test::TempDir folder;
  fs::path file = folder.path() / "winners.json";
  Buffer<int32_t> y{test::device(), 1};
};

TEST_CASE_METHOD(Winners, "the tuner leaves alone a file that it does not understand, and says why") {
  using namespace std::string_literals;
  for (const auto& [text, reason] : std::vector<std::pair<std::string, std::string>>{
           {R"({"spvdsl_tuning": 2, "devices": {}})", "version 2"},
           {R"({"spvdsl_tuning": 1, "devices": {},})", "damaged"},
           {R"({"spvdsl_tuning": 1, "devices": {"a": {)", "damaged"},
           {R"({"spvdsl_tuning": 1, "devices": 3})", "'devices' is not an object"},
           {R"({"spvdsl_tuning": 1, "devices": {"a": {"x": {}}, "a": {}}})", "a key twice"},
           {"{\"spvdsl_tuning\": 1}\0 and more"s, "damaged"},
           {R"({"my_settings": 1})", "not a tuning file"},
           {"[]", "not a tuning file"}}) {
    folder.write("winners.json", text);
    CHECK_THAT(tuned("job").why_not_saved, ContainsSubstring("winners.json") && ContainsSubstring(reason));
    CHECK(test::read_file(file) == text);
  }
  folder.write("winners.json", "");
  CHECK(tuned("job").why_not_saved.empty());
  CHECK(tuned("job").trials.empty());
  file = folder.path();
  CHECK_THAT(tuned("job").why_not_saved, ContainsSubstring("not a plain file"));
}

TEST_CASE_METHOD(Winners, "a file from the first release keeps its winners, and whatever else is in it") {
  json old = json::parse(test::read_file(test::tests_dir() / "runtime/tuning_version_1.json"));
  const std::string device = detail::runtime::tuning_identity(test::device());
  old["devices"][device] = json(old["devices"].front());
  old["note"] = {1, "two"};
  old["devices"][device]["add"]["note"] = "mine";
  constexpr auto mode = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("real.json", "\xEF\xBB\xBF" + old.dump() + "\r\n"), mode);
  fs::create_symlink("real.json", file);

  const Tuned add = tuned("add"), awkward = tuned("r\xc3\xa9sum\xc3\xa9 \"2\"");
  CHECK((add.index == 1 && add.trials.empty() && awkward.index == 0 && awkward.trials.empty()));
  CHECK(!tuned("new").trials.empty());
  const json changes = json::diff(old, json::parse(test::read_file(folder.path() / "real.json")));
  CHECK(changes.size() == 3);
  for (const json& change : changes) CHECK(change["op"] == "add");
  CHECK(fs::is_symlink(file));
  CHECK(fs::status(file).permissions() == mode);
}

TEST_CASE("processes that share a tuning file lose none of its entries") {
  const test::TempDir folder;
  const std::string file = folder.path() / "made" / "winners.json";
  constexpr int processes = 4, jobs = 50;
  std::vector<pid_t> children;
  for (int process = 0; process < processes; ++process) {
    if (children.emplace_back(fork()) != 0) continue;
    for (int job = 0; job < jobs; ++job) {
      const detail::runtime::TuningEntry entry("device", std::to_string(process * jobs + job), {"a"});
      detail::runtime::update_file(file, [&](std::string_view now) { return entry.text_with(now, {}); });
    }
    _exit(0);
  }
  for (const pid_t child : children) REQUIRE(waitpid(child, nullptr, 0) == child);
  CHECK(json::parse(test::read_file(file))["devices"]["device"].size() == processes * jobs);
  CHECK(std::distance(fs::directory_iterator(folder.path() / "made"), {}) == 1);
}

}  // namespace
