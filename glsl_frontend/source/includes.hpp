// Finds and reads the files that #include names.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "preprocess/preprocessor.hpp"

namespace spvdsl::glsl::detail {

class Includes {
 public:
  struct Found {
    Name path;
    std::string_view text;
  };

  Includes(Context& context, const Options& options) : context_(context), options_(options) {}

  /// `header` has its quotes or angle brackets. Each path is read once, however often it is included.
  /// `includers` are the files to look beside, in order.
  std::optional<Found> find(std::string_view header, std::span<const Name> includers);
  /// For #pragma once.
  void bar(Name path) { barred_.push_back(identity(path)); }
  bool is_barred(Name path) const;

  /// What was found so far, in order.
  const std::vector<Found>& files() const { return files_; }

 private:
  std::optional<Found> find_in(std::string_view folder, std::string_view name);
  std::string identity(Name path) const;

  Context& context_;
  const Options& options_;
  std::vector<Found> files_;
  std::vector<std::string> barred_;
};

}  // namespace spvdsl::glsl::detail
