#include "support/spirv_tools.hpp"

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <stdexcept>

#include "support/paths.hpp"
#include "support/process.hpp"

namespace spvdsl::test {
namespace {

std::string bytes_of(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

std::string tool(const char* name) { return (spirv_tools_dir() / name).string(); }

const char* oldest_environment(std::span<const uint32_t> words) {
  constexpr std::array by_minor_version = {"vulkan1.0",       "vulkan1.1", "vulkan1.1", "vulkan1.1",
                                           "vulkan1.1spv1.4", "vulkan1.2", "vulkan1.3"};
  return by_minor_version.at(words.size() > 1 ? (words[1] >> 8) & 0xff : 0);
}

}  // namespace

std::string validation_errors(std::span<const uint32_t> words, bool allow_scalar_layout) {
  std::vector<std::string> command = {tool("spirv-val"), "--target-env", oldest_environment(words), "-"};
  if (allow_scalar_layout) command.insert(command.end(), {"--scalar-block-layout", "--workgroup-scalar-block-layout"});
  const ProcessResult result = run_process(command, {.input = bytes_of(words)});
  return result.status == 0 ? "" : "spirv-val: " + result.err + result.out;
}

void require_valid(std::span<const uint32_t> words, bool allow_scalar_layout) {
  const std::string errors = validation_errors(words, allow_scalar_layout);
  INFO((errors.empty() ? "" : disassemble(words).substr(0, 20000)));
  REQUIRE(errors == "");  // NOLINT(readability-container-size-empty): this form shows the errors
}

std::string disassemble(std::span<const uint32_t> words) {
  const ProcessResult result = run_process({tool("spirv-dis"), "-"}, {.input = bytes_of(words)});
  return result.out + result.err;
}

std::vector<uint32_t> assemble(std::string_view text, std::string_view environment) {
  const ProcessResult result = run_process({tool("spirv-as"), "--target-env", std::string(environment), "-", "-o", "-"},
                                           {.input = std::string(text)});
  if (result.status != 0) throw std::runtime_error("spirv-as: " + result.err);
  std::vector<uint32_t> words(result.out.size() / sizeof(uint32_t));
  std::memcpy(words.data(), result.out.data(), words.size() * sizeof(uint32_t));
  return words;
}

}  // namespace spvdsl::test
