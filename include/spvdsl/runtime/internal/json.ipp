#include "spvdsl/runtime/internal/json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <locale>
#include <sstream>

#include "spvdsl/error.hpp"

namespace spvdsl::detail::runtime {

/// The first character of some text; or, if there is none, the bytes that could have begun one.
struct Utf8Prefix {
  size_t size;
  bool is_valid;
};

inline Utf8Prefix utf8_prefix(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0xc2 || first > 0xf4) return {1, first < 0x80};
  const size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  // The second byte's range rules out long forms, surrogates, and what is past U+10FFFF.
  uint8_t low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  uint8_t high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  for (size_t i = 1; i < size; ++i, low = 0x80, high = 0xbf) {
    if (i == text.size() || static_cast<uint8_t>(text[i]) < low || static_cast<uint8_t>(text[i]) > high)
      return {i, false};
  }
  return {size, true};
}

/// A backslash and one of these letters stand for the character at the same place in the second string.
inline constexpr std::string_view json_escapes = "\"\\bfnrt", json_escaped = "\"\\\b\f\n\r\t";

class JsonParser {
 public:
  explicit JsonParser(std::string_view text) : text_(text) {}

  Json document() {
    take("\xEF\xBB\xBF");
    Json root = value(0);
    if (at_ != text_.size()) fail("text after its end");
    return root;
  }

 private:
  static constexpr int deepest = 200;

  [[noreturn]] void fail(const std::string& what) const {
    throw Error("it has " + what + " at byte " + std::to_string(at_));
  }

  bool take(std::string_view word) {
    const bool found = text_.substr(at_).starts_with(word);
    if (found) at_ += word.size();
    return found;
  }
  void expect(std::string_view word) {
    if (!take(word)) fail("no '" + std::string(word) + '\'');
  }
  size_t skip(std::string_view characters) {
    const size_t start = at_;
    at_ = (std::min)(text_.find_first_not_of(characters, at_), text_.size());
    return at_ - start;
  }
  void skip_space() { skip(" \t\r\n"); }

  Json value(int depth) {
    if (depth > deepest) fail("values nested too deep");
    skip_space();
    const size_t start = at_;
    Json found;
    if (take("{")) {
      found = object(depth);
    } else if (take("[")) {
      found = array(depth);
    } else if (take("\"")) {
      found = {Json::Kind::string, string()};
    } else {
      const bool is_literal = take("true") || take("false") || take("null");
      if (!is_literal) number();
      found = {is_literal ? Json::Kind::literal : Json::Kind::number, std::string(text_.substr(start, at_ - start))};
    }
    skip_space();
    return found;
  }

  Json object(int depth) {
    Json found = Json::object();
    skip_space();
    if (take("}")) return found;
    do {
      skip_space();
      expect("\"");
      const std::string key = string();
      if (found.find(key) != nullptr) fail("a key twice");
      skip_space();
      expect(":");
      found.set(key, value(depth + 1));
    } while (take(","));
    expect("}");
    return found;
  }

  Json array(int depth) {
    Json found{Json::Kind::array};
    skip_space();
    if (take("]")) return found;
    do {
      found.parts.push_back(value(depth + 1));
    } while (take(","));
    expect("]");
    return found;
  }

  void number() {
    const auto digits = [&] {
      if (skip("0123456789") == 0) fail("no value");
    };
    take("-");
    if (!take("0")) digits();
    if (take(".")) digits();
    if (take("e") || take("E")) {
      if (!take("+")) take("-");
      digits();
    }
  }

  std::string string() {
    std::string contents;
    while (!take("\"")) {
      if (at_ == text_.size() || static_cast<uint8_t>(text_[at_]) < ' ') fail("a string without an end");
      if (take("\\u")) {
        append_utf8(contents, code_point());
      } else if (take("\\/")) {
        contents += '/';
      } else if (take("\\")) {
        const size_t which = at_ < text_.size() ? json_escapes.find(text_[at_++]) : std::string_view::npos;
        if (which == std::string_view::npos) fail("an unknown escape");
        contents += json_escaped[which];
      } else {
        const Utf8Prefix next = utf8_prefix(text_.substr(at_));
        if (!next.is_valid) fail("text that is not UTF-8");
        contents += text_.substr(at_, next.size);
        at_ += next.size;
      }
    }
    return contents;
  }

  uint32_t code_unit() {
    const std::string digits(text_.substr(at_, 4));
    uint32_t unit = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4)
      fail("an unknown escape");
    at_ += 4;
    return unit;
  }

  uint32_t code_point() {
    const uint32_t first = code_unit();
    if (first < 0xd800 || first > 0xdfff) return first;
    const uint32_t second = first < 0xdc00 && take("\\u") ? code_unit() : 0;
    if (second < 0xdc00 || second > 0xdfff) fail("half of a surrogate pair");
    return 0x10000 + ((first - 0xd800) << 10U) + (second - 0xdc00);
  }

  static void append_utf8(std::string& text, uint32_t point) {
    constexpr uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    uint32_t more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text += static_cast<char>(leads[more] | point >> (6 * more));
    while (more-- > 0) text += static_cast<char>(0x80U | (point >> (6 * more) & 0x3fU));
  }

  std::string_view text_;
  size_t at_ = 0;
};

Json Json::parse(std::string_view text) { return JsonParser(text).document(); }

Json Json::string(std::string_view text) {
  Json made{Kind::string, ""};
  while (!text.empty()) {
    const Utf8Prefix next = utf8_prefix(text);
    made.text += next.is_valid ? text.substr(0, next.size) : "\xEF\xBF\xBD";
    text.remove_prefix(next.size);
  }
  return made;
}

Json Json::number(double value) {
  if (!std::isfinite(value)) return {};
  char digits[32];
  return {Kind::number, {digits, std::to_chars(digits, digits + sizeof digits, value).ptr}};
}

const Json* Json::find(std::string_view name) const {
  if (kind != Kind::object) return nullptr;
  const auto found = std::ranges::lower_bound(parts, name, {}, &Json::key);
  return found != parts.end() && found->key == name ? &*found : nullptr;
}

Json& Json::member(const std::string& name, Json initial) {
  const auto found = std::ranges::lower_bound(parts, name, {}, &Json::key);
  if (found != parts.end() && found->key == name) return *found;
  initial.key = name;
  return *parts.insert(found, std::move(initial));
}

void Json::set(const std::string& name, Json value) {
  value.key = name;
  member(name, {}) = std::move(value);
}

double Json::as_number() const {
  std::istringstream digits(text);
  digits.imbue(std::locale::classic());
  double value = 0;
  digits >> value;
  return value;
}

inline std::string as_json_string(std::string_view text) {
  std::string written = "\"";
  for (const char each : text) {
    if (const size_t which = json_escaped.find(each); which != std::string_view::npos) {
      written += {'\\', json_escapes[which]};
    } else if (static_cast<uint8_t>(each) < ' ') {
      written += {'\\', 'u', '0', '0', "01"[each / 16], "0123456789abcdef"[each % 16]};
    } else {
      written += each;
    }
  }
  return written + '"';
}

std::string Json::dump(size_t indent) const {
  if (kind == Kind::string) return as_json_string(text);
  if (kind != Kind::array && kind != Kind::object) return text;
  std::string written = kind == Kind::array ? "[" : "{";
  for (const Json& part : parts) {
    written.append(&part == parts.data() ? "\n" : ",\n").append(indent + 2, ' ');
    if (kind == Kind::object) written += as_json_string(part.key) + ": ";
    written += part.dump(indent + 2);
  }
  if (!parts.empty()) written.append("\n").append(indent, ' ');
  return written + (kind == Kind::array ? ']' : '}');
}

}  // namespace spvdsl::detail::runtime
