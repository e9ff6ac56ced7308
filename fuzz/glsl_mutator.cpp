// Changing bytes seldom leaves a shader that compiles, so most mutations here change tokens, operands and statements.
// $SPVDSL_FUZZ_WORDS names libFuzzer's dictionary. Its words are in the order of the compiler's tables, where types
// stand beside types and built-in functions beside their kin.
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <map>
#include <vector>

#include "glsl_settings.hpp"

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

namespace spvdsl::fuzz {
namespace {

// In these patterns, @ is the text that is replaced, $ an operand of the shader, ` a word, and \ a type.
const std::vector<std::string_view> operand_patterns = {"$",
                                                        "$",
                                                        "$",
                                                        "\\(@)",
                                                        "\\(@)",
                                                        "\\(\\(@))",
                                                        "\\($, @)",
                                                        "\\[](@, $)",
                                                        "\\[2](@, @)[$]",
                                                        "`",
                                                        "`(@)",
                                                        "`(@, @)",
                                                        "`(@, $)",
                                                        "`(@, @, @)",
                                                        "`(@, @, $)",
                                                        "(-@)",
                                                        "(~@)",
                                                        "(!@)",
                                                        "@++",
                                                        "@[$]",
                                                        "@[0]",
                                                        "@.x",
                                                        "@.yx",
                                                        "@.xxx",
                                                        "@.length()",
                                                        "($, @)",
                                                        "(@ = @)",
                                                        "(@ = $)",
                                                        "(@ * $)",
                                                        "(@ + @)",
                                                        "(@ << $)",
                                                        "(@ == @ ? @ : $)",
                                                        "($ > 0 ? @ : @)",
                                                        "(true ? @ : $)",
                                                        "{@, @}",
                                                        "nonuniformEXT(@)"};
const std::vector<std::string_view> statement_patterns = {"",
                                                          "",
                                                          "@ @",
                                                          "{ @ }",
                                                          "@ $;",
                                                          "@ `($);",
                                                          "@ `($, $);",
                                                          "@ `($, $, $);",
                                                          "@ $ = $;",
                                                          "@ $ += $;",
                                                          "@ \\($);",
                                                          "@ \\ n;",
                                                          "@ \\ n[$];",
                                                          "@ const \\ n = \\($);",
                                                          "@ \\ n = \\($);",
                                                          "@ return;",
                                                          "@ return $;",
                                                          "@ break;",
                                                          "@ continue;",
                                                          "@ discard;",
                                                          "if ($ == $) { @ } else return;",
                                                          "if (false) { @ }",
                                                          "for (;;) { @ }",
                                                          "while ($ != $) { @ }",
                                                          "for (int n = 0; n < 2; n++, $) { @ continue; }",
                                                          "do { @ break; } while ($ < $);",
                                                          "switch ($) { case 0: @ default: ; }",
                                                          "[[`]] @",
                                                          "` @",
                                                          "` @",
                                                          "layout(`) @",
                                                          "layout(` = $) @",
                                                          "layout(constant_id = 9) const \\ n = \\(2); @",
                                                          "shared \\ n; @",
                                                          "struct N { \\ n; }; @"};
const std::vector<std::string_view> numbers = {"0",
                                               "1",
                                               "2",
                                               "3",
                                               "4",
                                               "5",
                                               "7",
                                               "8",
                                               "16",
                                               "17",
                                               "32",
                                               "64",
                                               "255",
                                               "1024",
                                               "65536",
                                               "-1",
                                               "0u",
                                               "1u",
                                               "0x7fffffff",
                                               "0x80000000",
                                               "0xffffffffu",
                                               "1l",
                                               "0x100000000ul",
                                               "1s",
                                               "1us",
                                               "0.0",
                                               "1.5",
                                               "1e38",
                                               "1.0hf",
                                               "1.0lf",
                                               "true"};
const std::vector<std::string_view> operators = {"+",  "-",  "*",  "/",  "%",  "&", "|",  "^",  "<<", ">>",  "<",  ">=",
                                                 "==", "!=", "&&", "||", "^^", "=", "+=", "*=", "%=", "<<=", "|=", ","};

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }
bool is_operator_character(char c) { return is_one_of(c, "+-*/%&|^<>=!"); }

struct Dictionary {
  std::vector<std::string> words, types;
  std::map<std::string, size_t, std::less<>> positions;

  Dictionary() {
    const char* path = std::getenv("SPVDSL_FUZZ_WORDS");
    std::ifstream file(path == nullptr ? "" : path);
    for (std::string word; file >> std::quoted(word);) {
      if (positions.emplace(word, words.size()).second) words.push_back(word);
    }
    // The types come first, up to void.
    types.assign(words.begin(), std::ranges::find(words, "void"));
    if (types.empty()) throw std::runtime_error("SPVDSL_FUZZ_WORDS must name the dictionary that fuzz/run makes");
  }
};

/// A shader's tokens, operands and statements, found by brackets alone. All are views of the text.
struct Outline {
  std::vector<std::string_view> tokens, operands, statements;

  explicit Outline(std::string_view text) {
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
      const char first = text[at];
      end = at + 1;
      const auto take = [&](auto belongs) {
        while (end < text.size() && belongs(text[end])) ++end;
      };
      if (text.substr(at).starts_with("//") || text.substr(at).starts_with("#ext")) {
        take([](char c) { return c != '\n'; });
      } else if (first > ' ') {
        if (is_word_character(first))
          take([&](char c) { return is_word_character(c) || (c == '.' && is_digit(first)); });
        if (is_operator_character(first)) take(is_operator_character);
        tokens.push_back(text.substr(at, end - at));
      }
    }
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (!is_word_character(tokens[i][0])) continue;
      const char before = i == 0 ? ';' : tokens[i - 1][0];
      if (is_one_of(before, ";{}")) statements.push_back(span(i, statement_end(i)));
      if (is_one_of(before, "([,?:") || is_operator_character(before)) operands.push_back(span(i, operand_end(i)));
    }
  }

 private:
  std::string_view span(size_t first, size_t end) const { return {tokens[first].begin(), tokens[end - 1].end()}; }
  char lead(size_t i) const { return i < tokens.size() ? tokens[i][0] : ';'; }

  /// Past a token, or past all that it opens.
  size_t skip(size_t i) const {
    for (int depth = 0; i < tokens.size();) {
      depth += static_cast<int>(is_one_of(lead(i), "([{")) - static_cast<int>(is_one_of(lead(i), ")]}"));
      ++i;
      if (depth <= 0) break;
    }
    return i;
  }
  size_t operand_end(size_t i) const {
    for (++i; is_one_of(lead(i), "([.");) i = skip(lead(i) == '.' ? i + 1 : i);
    return i;
  }
  size_t statement_end(size_t i) const {
    while (lead(i) != ';' && !(lead(i) == '{' && lead(i - 1) == ')')) i = skip(i);
    return skip(i);
  }
};

class Mutator {
 public:
  Mutator(std::string_view text, unsigned seed) : text_(text), outline_(text), random_(seed) {}

  /// Empty if the bytes should be changed instead.
  std::string mutated() {
    const auto roll = random_() % 20;
    if (roll == 0 || outline_.operands.empty() || outline_.statements.empty()) return "";
    if (roll < 3) return with_other_settings(text_, random_);
    if (roll < 6) return renamed();
    if (roll < 11) {
      const std::string_view token = any(outline_.tokens);
      return replaced(token, like(token));
    }
    return roll < 16 ? rewritten(any(outline_.operands), operand_patterns)
                     : rewritten(any(outline_.statements), statement_patterns);
  }

  std::string crossed_with(const Outline& other) {
    if (outline_.statements.empty() || other.statements.empty()) return "";
    return replaced(any(outline_.statements).substr(0, 0), any(other.statements));
  }

 private:
  static const Dictionary& dictionary() {
    static const Dictionary loaded;
    return loaded;
  }

  template <class List>
  std::string_view any(const List& list) {
    return list[random_() % list.size()];
  }

  std::string replaced(std::string_view part, std::string_view with) const {
    return std::string(text_).replace(part.data() - text_.data(), part.size(), with);
  }

  std::string_view like(std::string_view token) {
    if (is_digit(token[0])) return any(numbers);
    if (is_operator_character(token[0])) return any(operators);
    const Dictionary& known = dictionary();
    const auto found = known.positions.find(token);
    if (found == known.positions.end()) return any(random_() % 4 == 0 ? outline_.tokens : outline_.operands);
    const size_t reach = size_t{4} << random_() % 5;
    return known.words[(found->second + known.words.size() - reach + random_() % (2 * reach)) % known.words.size()];
  }

  /// Every use of one of the language's words changes alike, so types still agree.
  std::string renamed() {
    std::string_view old = any(outline_.tokens);
    for (int tries = 0; tries < 20 && !dictionary().positions.contains(old); ++tries) old = any(outline_.tokens);
    const std::string_view with = like(old);
    std::string text(text_);
    for (size_t i = outline_.tokens.size(); i-- > 0;) {
      const std::string_view token = outline_.tokens[i];
      if (token == old) text.replace(token.data() - text_.data(), old.size(), with);
    }
    return text;
  }

  std::string rewritten(std::string_view part, const std::vector<std::string_view>& patterns) {
    const std::string_view type = any(dictionary().types);
    std::string made;
    for (const char c : any(patterns)) {
      switch (c) {
        case '@': made += part; break;
        case '$': made += any(outline_.operands); break;
        case '`': made += any(dictionary().words); break;
        case '\\': made += random_() % 8 == 0 ? any(dictionary().types) : type; break;
        default: made += c;
      }
    }
    return replaced(part, made);
  }

  std::string_view text_;
  Outline outline_;
  std::minstd_rand random_;
};

}  // namespace
}  // namespace spvdsl::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  const std::string text = spvdsl::fuzz::Mutator({data, size}, seed).mutated();
  return text.empty() || text.size() > max_size ? LLVMFuzzerMutate(data, size, max_size) : text.copy(data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const char* data, size_t size, const char* other, size_t other_size,
                                            char* out, size_t max_size, unsigned seed) {
  using namespace spvdsl::fuzz;
  return Mutator({data, size}, seed).crossed_with(Outline({other, other_size})).copy(out, max_size);
}
