// Profiles of streams, and their tables and traces.
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "kernels.hpp"
#include "spvdsl/profile_trace.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a profile runs the commands, and names each") {
  const Device& gpu = test::device();
  const int line = __LINE__ + 1;
  const Kernel twice({.workgroup = {4}}, [](Span<int32_t> y) { y[global_id().x] *= 2; });
  const Module shader = glsl::compile(R"(#version 450
    layout(binding = 0) buffer Y { int y[]; };
    void main() { y[0] += 100; })",
                                      {.name = "shaders/first.comp"});
  Buffer<int32_t> x(gpu, 4), y(gpu, 4), result(gpu, 4);
  Stream stream(gpu, {.profiled = true});
  CHECK(stream.profile().commands.empty());
  stream.fill(y, 1).upload(x, std::vector{1, 2, 3, 4});
  stream.run(test::axpy(), {.name = "add"}, Threads(4), {{"a", 3}, {"x", x}, {"y", y}});
  CHECK_THROWS(stream.copy(x, y.slice(0, 1)));
  stream.run(twice, Groups(1), y).run(shader, Groups(1), {{"y", y}}).submit();
  stream.extend().run(Precompiled(shader.spirv(gpu.target())), Groups(1), {{0, y}}).copy(y, result);

  for (int replay = 0; replay < 2; ++replay) {
    result.fill(0);
    const Profile profile = stream.profile();
    CHECK(result.download() == std::vector{208, 14, 20, 26});
    std::vector<std::string> names;
    std::string kinds;
    for (const Profile::Command& command : profile.commands) {
      names.push_back(command.name.starts_with("SPIR-V ") ? "SPIR-V" : command.name);
      kinds += command.kind == Profile::Kind::dispatch ? 'd' : 't';
    }
    CHECK(names == std::vector<std::string>{"fill", "upload", "add", "profile_test.cpp:" + std::to_string(line),
                                            "first.comp:3", "SPIR-V", "copy"});
    CHECK(kinds == "ttddddt");
  }
  CHECK_THROWS_WITH(stream.fill(x, 0), ContainsSubstring("has been submitted"));
  CHECK(stream.clear().fill(x, 0).profile().commands.size() == 1);
  CHECK_THROWS_WITH(Stream(gpu).profile(), ContainsSubstring(".profiled = true"));
}

TEST_CASE("a profile of thousands of dispatches has them end to end") {
  const Device& gpu = test::device();
  constexpr int count = 2100;
  Buffer<int32_t> x(gpu, std::vector{1}), y(gpu, 1);
  Stream stream(gpu, {.profiled = true});
  for (int i = 0; i < count; ++i) stream.run(test::axpy(), Groups(1), {{"a", i}, {"x", x}, {"y", y}});
  const Profile profile = stream.profile();
  CHECK(y.download()[0] == count * (count - 1) / 2);
  REQUIRE(profile.commands.size() == count);
  double end = 0;
  for (const Profile::Command& command : profile.commands) {
    REQUIRE(command.start == Catch::Approx(end));
    end += command.seconds;
  }
  CHECK((profile.seconds() > 0 && profile.seconds() < 600));
}

TEST_CASE("a profile's tables and trace keep its names and times") {
  const Profile profile{{{"a \"b\"\n\\", Profile::Kind::dispatch, 0, 1e-6},
                         {"copy", Profile::Kind::transfer, 1e-6, 2.5e-6},
                         {"12", Profile::Kind::dispatch, 3.5e-6, 4e-6},
                         {"copy", Profile::Kind::transfer, 7.5e-6, 2.5e-6}}};
  CHECK(profile.table() ==
        "  index     start us      time us   share  name\n"
        "      0          0.0          1.0   10.0%  a \"b\" \\\n"
        "      1          1.0          2.5   25.0%  copy\n"
        "      2          3.5          4.0   40.0%  12\n"
        "      3          7.5          2.5   25.0%  copy\n");
  CHECK(profile.summary() ==
        "  count     total us      mean us   share  name\n"
        "      2          5.0          2.5   50.0%  copy\n"
        "      1          4.0          4.0   40.0%  12\n"
        "      1          1.0          1.0   10.0%  a \"b\" \\\n"
        "      4         10.0          2.5  100.0%  all\n");

  const auto events_of = [](const Profile& given) { return nlohmann::json::parse(trace_json(given))["traceEvents"]; };
  const nlohmann::json events = events_of(profile);
  REQUIRE(events.size() == 5);
  CHECK(events[1]["name"].get<std::string>() == profile.commands[0].name);
  CHECK(events[3].dump() == R"({"cat":"dispatch","dur":4.0,"name":"12","ph":"X","pid":1,"tid":1,"ts":3.5})");
  CHECK(events_of({{{"\xff\xc3\xa9"}}})[1]["name"].get<std::string>() == "\xef\xbf\xbd\xc3\xa9");
}
