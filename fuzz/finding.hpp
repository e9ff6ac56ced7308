#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>

namespace spvdsl::fuzz {

/// Ends the run, so that libFuzzer saves the input. If $SPVDSL_FUZZ_SURVEY names a folder, the run goes on instead, and
/// the folder gets the shortest input for each kind of complaint.
inline void report_finding(std::string_view input, const std::string& complaint) {
  const char* survey = std::getenv("SPVDSL_FUZZ_SURVEY");
  if (survey == nullptr) {
    std::cerr << "FINDING: " << complaint << '\n';
    std::abort();
  }
  std::string kind;
  bool quoted = false;
  for (const char c : std::string_view(complaint).substr(0, complaint.find('\n'))) {
    quoted = quoted != (c == '\'');
    if (!quoted && c >= 'A') kind += c;
  }
  const std::filesystem::path file = std::filesystem::path(survey) / std::to_string(std::hash<std::string>{}(kind));
  if (exists(file) && file_size(file) <= input.size()) return;
  std::ofstream(file, std::ios::binary) << input;
  std::ofstream(file.string() + ".txt") << complaint << '\n';
}

}  // namespace spvdsl::fuzz
