// How long the C++ compiler takes over the saxpy example.
#include <stdexcept>

#include "compiler.hpp"
#include "harness.hpp"
#include "support/process.hpp"

namespace spvdsl::bench {
namespace {

void compile_saxpy() {
  const test::TempDir folder;
  const std::filesystem::path saxpy = source_dir() / "examples/saxpy.cpp";
  const std::filesystem::path peer = folder.write("peer.cpp", "#include <vulkan/vulkan.hpp>\n");
  const auto compiling = [&](const std::filesystem::path& source, const char* mode) {
    return [=, &folder] {
      std::vector<std::string> command = compiler_command;
      command.insert(command.end(), {"-std=c++20", "-O1", mode, "-c", source.string(), "-o", "out.o"});
      const test::ProcessResult result = test::run_process(command, {.directory = folder.path()});
      if (result.status != 0) throw std::runtime_error(result.err);
    };
  };
  const char* const header_only = "-USPVDSL_COMPILED";
  report("C++ compile of saxpy at -O1, compiled mode, against vulkan.hpp",
         in_turns(2, compiling(saxpy, "-DSPVDSL_COMPILED"), compiling(peer, header_only)), at_most(0.35));
  report("C++ compile of saxpy at -O1, header-only, against vulkan.hpp",
         in_turns(2, compiling(saxpy, header_only), compiling(peer, header_only)), at_most(2));
}

const Benchmark compiled("cpp-compile", compile_saxpy);

}  // namespace
}  // namespace spvdsl::bench
