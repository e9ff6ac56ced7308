#include "peer_compiler.hpp"

#include <deque>
#include <shaderc/shaderc.hpp>
#include <stdexcept>

#include "support/process.hpp"

namespace spvdsl::bench {
namespace {

class SiblingIncluder final : public shaderc::CompileOptions::IncluderInterface {
 public:
  shaderc_include_result* GetInclude(const char* requested, shaderc_include_type /*type*/, const char* requesting,
                                     size_t /*depth*/) override {
    File& file = files_.emplace_back();
    file.path = std::filesystem::path(requesting).parent_path() / requested;
    file.text = test::read_file(file.path);
    file.result = {file.path.data(), file.path.size(), file.text.data(), file.text.size(), nullptr};
    return &file.result;
  }
  void ReleaseInclude(shaderc_include_result* /*result*/) override {}

 private:
  struct File {
    std::string path, text;
    shaderc_include_result result{};
  };
  std::deque<File> files_;
};

}  // namespace

std::vector<uint32_t> peer_compile(const std::string& source, bool optimize, const std::filesystem::path& path) {
  static const shaderc::Compiler compiler;
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_3);
  options.SetIncluder(std::make_unique<SiblingIncluder>());
  if (optimize) options.SetOptimizationLevel(shaderc_optimization_level_performance);
  const auto result = compiler.CompileGlslToSpv(source, shaderc_compute_shader, path.c_str(), options);
  if (result.GetCompilationStatus() != shaderc_compilation_status_success) {
    throw std::runtime_error("libshaderc: " + result.GetErrorMessage());
  }
  return {result.begin(), result.end()};
}

}  // namespace spvdsl::bench
