#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "project.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
namespace fs = std::filesystem;

namespace {

constexpr const char* adding = R"(#version 460
#include "one.glsl"
layout(local_size_x = 4) in;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
void main() { x[0] += one; y[0] += one; }
)";

struct Files : test::Project {
  Files() : Project({"spvdslc"}) {
    folder.write("k.comp", adding);
    folder.write("one.glsl", "const float one = 1;\n");
  }

  fs::path at(const std::string& name) const { return folder.path() / name; }
  /// Both tools are on the path.
  test::ProcessResult shell(const std::string& script) const {
    return test::run_process({"/bin/sh", "-c", "PATH=\"$0:$PATH\"; " + script, test::bin_dir()},
                             {.directory = folder.path(), .environment = {"SPVDSL_CACHE="}});
  }
  auto file_count() const { return std::distance(fs::directory_iterator(folder.path()), {}); }
};

TEST_CASE_METHOD(Files, "no output of spvdslc replaces a file that it read") {
  fs::create_symlink("k.comp", at("soft"));
  fs::create_hard_link(at("k.comp"), at("hard"));
  fs::create_directory_symlink(".", at("here"));
  for (const std::string name : {"k.comp", "./k.comp", "here/k.comp", "soft", "hard", "one.glsl"}) {
    for (const std::string flags : {"-o ", "-E -o ", "-S -o ", "--reflect -o ", "-M -o ", "-M -MF ", "-MD -MF "}) {
      CAPTURE(name, flags);
      const test::ProcessResult result = shell("spvdslc k.comp " + flags + name);
      CHECK(result.status == 1);
      CHECK_THAT(result.err, ContainsSubstring("would replace the source"));
    }
  }
  CHECK(shell("spvdslc -I. - -o k.comp <k.comp").status == 1);
  CHECK(read("k.comp") == adding);
  CHECK(read("one.glsl") == "const float one = 1;\n");
  CHECK(!has("a.spv"));

  folder.write("k.comp.spv", "a later input");
  CHECK(run({"-c", "k.comp", "k.comp.spv"}).status == 1);
  CHECK(read("k.comp.spv") == "a later input");
}

TEST_CASE_METHOD(Files, "no output of spvdslc replaces another") {
  folder.write("other/k.comp", adding);
  folder.write("third.comp", adding);
  CHECK_THAT(run({"-c", "-I.", "k.comp", "other/k.comp", "third.comp"}).err, ContainsSubstring("'k.comp' too"));
  CHECK(!has("k.comp.spv"));
  CHECK(has("third.comp.spv"));
  fs::create_symlink("out", at("dangling"));
  CHECK_THAT(run({"k.comp", "-o", "./out", "-MD", "-MF", "dangling"}).err, ContainsSubstring("its make rule"));
  CHECK(!has("out"));
  output({"-c", "k.comp", "k.comp"});
  output({"k.comp", "-o", "/dev/null", "-MD", "-MF", "/dev/null"});
}

TEST_CASE_METHOD(Files, "an output goes through links and into streams, and keeps its permissions") {
  const std::string module = output({"k.comp", "-o", "-"});
  constexpr auto mode = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(folder.write("sub/real", "old"), mode);
  fs::create_symlink("real", at("sub/link"));
  output({"k.comp", "-o", "sub/link"});
  CHECK(fs::is_symlink(at("sub/link")));
  CHECK(read("sub/real") == module);
  CHECK(fs::status(at("sub/real")).permissions() == mode);

  CHECK(shell("mkfifo pipe; spvdslc k.comp -o pipe & timeout 60 cat pipe").out == module);
  CHECK(shell("printf log >log; spvdslc k.comp -o /dev/stdout >>log; cat log").out == "log" + module);
  const std::string longest(255, 'n');
  output({"k.comp", "-o", longest});
  CHECK(read(longest) == module);
  CHECK_THAT(run({"k.comp", "-o", "sub"}).err, ContainsSubstring("cannot write 'sub'"));
}

TEST_CASE_METHOD(Files, "a write that fails leaves every file as it was") {
  folder.write("out", "old");
  REQUIRE(shell("spvdsl run k.comp 'x=x.npy:[4]' y=1").status == 0);
  const std::string x = read("x.npy");
  fs::create_symlink("/dev/full", at("y.npy"));
  const auto count = file_count();
  CHECK_THAT(shell("ulimit -f 1; spvdslc -S -MD k.comp -o out").err, ContainsSubstring("cannot write 'out'"));
  CHECK_THAT(shell("spvdsl run k.comp x=x.npy:x.npy y=y.npy:1").err, ContainsSubstring("cannot write 'y.npy'"));
  CHECK(read("out") == "old");
  CHECK(read("x.npy") == x);
  CHECK(file_count() == count);
}

TEST_CASE_METHOD(Files, "no result of spvdsl run replaces the shader or another result") {
  fs::create_symlink("one.glsl", at("include.npy"));
  CHECK_THAT(shell("spvdsl run k.comp x=include.npy:1 y=2").err, ContainsSubstring("would replace the source"));
  fs::create_symlink("x.npy", at("y.npy"));
  CHECK_THAT(shell("spvdsl run k.comp x=./x.npy:1 y=y.npy:2").err, ContainsSubstring("two results"));
  CHECK(!has("x.npy"));
}

}  // namespace
