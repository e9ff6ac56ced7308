// Collects errors and warnings as data.
//   diagnostics.error(at, "'{}' needs {}", name, name_of(extension)).note(version_at, "add ...");
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "source/sources.hpp"
#include "spvdsl/glsl/diagnostic.hpp"

namespace spvdsl::glsl::detail {

/// What a "{}" can stand for: text, an integer or a Name.
struct Argument {
  Argument(std::string_view value) : text(value) {}
  Argument(const std::string& value) : text(value) {}
  Argument(const char* value) : text(value) {}
  Argument(Name value) : name(value) {}
  template <std::integral T>
  Argument(T value) : text(std::to_string(value)) {}

  std::string text;
  Name name = Name::none;
};

class Diagnostics {
 public:
  /// Adds notes to the diagnostic just reported.
  class Report {
   public:
    /// With Location::none the note takes the place of its diagnostic and shows no source line.
    template <class... Arguments>
    SPVDSL_RARE Report note(Location at, std::string_view format, const Arguments&... arguments) const {
      if (owner_ != nullptr) owner_->add_note(at, format, {Argument(arguments)...});
      return *this;
    }

   private:
    friend class Diagnostics;
    explicit Report(Diagnostics* owner) : owner_(owner) {}
    Diagnostics* owner_;  // null when the diagnostic was dropped
  };

  Diagnostics(const Sources& sources, const Names& names) : sources_(sources), names_(names) {}

  /// A second error at the place of the previous one is dropped, as a cascade.
  template <class... Arguments>
  SPVDSL_RARE Report error(Location at, std::string_view format, const Arguments&... arguments) {
    return add(Severity::error, at, format, {Argument(arguments)...});
  }
  /// Warn only where glslc does, since some builds fail if the compiler prints anything.
  template <class... Arguments>
  SPVDSL_RARE Report warning(Location at, std::string_view format, const Arguments&... arguments) {
    return add(Severity::warning, at, format, {Argument(arguments)...});
  }

  bool failed() const { return error_count_ > 0; }
  uint32_t error_count() const { return error_count_; }
  /// Once this holds, further errors are dropped, so the caller may as well stop.
  bool full() const;

  /// Hands over what was reported.
  std::vector<Diagnostic> take() { return std::move(entries_); }

 private:
  Report add(Severity severity, Location at, std::string_view format, std::initializer_list<Argument> arguments);
  void add_note(Location at, std::string_view format, std::initializer_list<Argument> arguments);
  void add_trail(Location at, std::vector<Message>& notes) const;
  std::string fill(std::string_view format, std::initializer_list<Argument> arguments) const;
  Message message(Location at, std::string text) const;

  const Sources& sources_;
  const Names& names_;
  std::vector<Diagnostic> entries_;
  Location latest_at_ = Location::none;
  uint32_t error_count_ = 0;
  uint32_t warning_count_ = 0;
  size_t report_bytes_ = 0;
};

/// Finds the name that a typo most likely meant.
class NearestName {
 public:
  explicit NearestName(std::string_view typo) : typo_(typo) {}

  void consider(std::string_view candidate);
  /// Empty when nothing was near enough.
  std::string_view best() const { return best_; }

 private:
  std::string_view typo_;
  std::string_view best_;
  size_t best_distance_ = 0;
};

}  // namespace spvdsl::glsl::detail
