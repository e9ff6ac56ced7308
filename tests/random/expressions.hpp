// Random expressions over the variables and functions in scope. An expression may have side effects wherever the
// language fixes their order: each operand avoids what the operands that are unordered with it read and write.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "random/forms.hpp"
#include "random/types.hpp"

namespace spvdsl::test::random {

/// When a value is known. An expression of one phase reads the variables of that phase and earlier.
enum class Phase : uint8_t { constant, specialization, run_time };

struct Variable {
  std::string name;
  Type type;
  bool writable = true;
  Phase phase = Phase::run_time;
};

/// A bit for each position in Expressions::variables.
struct Effects {
  uint64_t reads = 0, writes = 0;

  Effects& operator|=(const Effects& other) { return *this = {reads | other.reads, writes | other.writes}; }
};

struct Parameter {
  Type type;
  std::string qualifier;

  bool is_written() const { return qualifier.ends_with("out "); }
};

struct Function {
  std::string name;
  Type result;
  std::vector<Parameter> parameters{};
  /// On global variables.
  Effects effects{};
};

class Expressions {
 public:
  static constexpr size_t most_variables = 64;

  explicit Expressions(Dice& dice) : dice_(dice) {}

  std::string any(const Type& type, unsigned depth, Phase phase = Phase::run_time);
  /// An assignment or an increment, if anything can be written.
  std::optional<std::string> change(unsigned depth);
  std::optional<std::string> call(const Function& function, unsigned depth);
  /// Mostly one of `palette`, so that variables find uses.
  Type any_type();

  std::vector<Type> palette;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  /// Of everything made since it was last cleared.
  Effects effects;

 private:
  struct Place {
    std::string text;
    uint64_t variable;
  };
  class Operands;

  std::string make(const Type& type, unsigned depth);
  std::string constructed(const Type& type, unsigned depth);
  bool suits(const Form& form, const Type& type) const;
  std::optional<std::string> filled(const Form& form, const Type& type, unsigned depth);
  Type operand_type(char letter, const Type& result);
  Type scalar_of(unsigned kinds);
  std::optional<Place> place(const Type& type, bool to_write, unsigned depth);
  std::string path(const Type& from, const Type& to, bool to_write, unsigned depth);
  std::string index(unsigned length, unsigned depth);

  Dice& dice_;
  Phase phase_ = Phase::run_time;
  /// Of the operands that are unordered with what is being made.
  Effects unordered_;
};

}  // namespace spvdsl::test::random
