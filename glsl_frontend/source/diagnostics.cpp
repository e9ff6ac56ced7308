#include "source/diagnostics.hpp"

#include <algorithm>
#include <utility>

namespace spvdsl::glsl::detail {

namespace {

// Together these keep the report short whatever the input.
constexpr uint32_t most_errors = 20;
constexpr uint32_t most_warnings = 20;
constexpr size_t most_report_bytes = 12000;
constexpr size_t most_notes = 16;
constexpr size_t most_trail_notes = 4;
constexpr size_t longest_argument = 300;
constexpr size_t longest_excerpt = 160;
constexpr std::string_view cut_mark = "...";

bool continues_character(char c) { return (static_cast<uint8_t>(c) & 0xc0) == 0x80; }

/// Moves back from the middle of a UTF-8 character to its start.
size_t character_start(std::string_view text, size_t at) {
  for (int step = 0; step < 3 && at > 0 && at < text.size() && continues_character(text[at]); ++step) --at;
  return at;
}

void set_excerpt(Message& message, std::string_view line) {
  const size_t at = message.column - 1;
  const bool cut_front = line.size() > longest_excerpt && at > longest_excerpt / 2;
  const size_t from = cut_front ? character_start(line, at - longest_excerpt / 2) : 0;
  const size_t to = character_start(line, std::min(line.size(), from + longest_excerpt));
  if (from > 0) message.excerpt = cut_mark;
  message.caret = static_cast<uint32_t>(message.excerpt.size() + at - from);
  message.excerpt += line.substr(from, to - from);
  if (to < line.size()) message.excerpt += cut_mark;
}

size_t printed_size(const Message& message) {
  constexpr size_t decoration = 40;
  return message.file.size() + message.text.size() + message.excerpt.size() + message.caret + decoration;
}

/// Control characters in the source must not drive the terminal.
void append_printable(std::string& out, std::string_view text) {
  for (const char c : text) out += (static_cast<uint8_t>(c) < ' ' && c != '\t') || c == '\x7f' ? '?' : c;
}

void print(std::string& out, const Message& message, std::string_view label) {
  append_printable(out, message.file);
  if (message.column != 0) out += ':' + std::to_string(message.line) + ':' + std::to_string(message.column);
  out.append(": ").append(label).append(": ");
  append_printable(out, message.text);
  out += '\n';
  if (message.excerpt.empty()) return;
  out += "  ";
  append_printable(out, message.excerpt);
  out += "\n  ";
  for (const char c : std::string_view(message.excerpt).substr(0, message.caret)) {
    if (!continues_character(c)) out += c == '\t' ? '\t' : ' ';
  }
  out += "^\n";
}

/// Insertions, deletions, replacements and swaps of neighbours cost 2; a change of case costs 1.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); ++j) row[j] = 2 * j;
  for (size_t i = 1; i <= a.size(); ++i) {
    std::swap(before, previous);
    std::swap(previous, row);
    row[0] = 2 * i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replacement = a[i - 1] == b[j - 1] ? 0 : lower_case(a[i - 1]) == lower_case(b[j - 1]) ? 1 : 2;
      row[j] = std::min({previous[j] + 2, row[j - 1] + 2, previous[j - 1] + replacement});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], before[j - 2] + 2);
    }
  }
  return row.back();
}

}  // namespace

bool Diagnostics::full() const {
  return error_count_ >= most_errors || (error_count_ > 0 && report_bytes_ > most_report_bytes);
}

Diagnostics::Report Diagnostics::add(Severity severity, Location at, std::string_view format,
                                     std::initializer_list<Argument> arguments) {
  const bool is_error = severity == Severity::error;
  const bool repeats = at != Location::none && at == latest_at_ && entries_.back().severity == severity;
  if (repeats || full() || (!is_error && warning_count_ >= most_warnings)) return Report(nullptr);
  ++(is_error ? error_count_ : warning_count_);
  Diagnostic diagnostic{message(at, fill(format, arguments)), severity, {}};
  if (at != Location::none) add_trail(at, diagnostic.notes);
  report_bytes_ += printed_size(diagnostic);
  for (const Message& note : diagnostic.notes) report_bytes_ += printed_size(note);
  entries_.push_back(std::move(diagnostic));
  latest_at_ = at;
  return Report(this);
}

void Diagnostics::add_note(Location at, std::string_view format, std::initializer_list<Argument> arguments) {
  Diagnostic& diagnostic = entries_.back();
  if (diagnostic.notes.size() >= most_notes) return;
  std::string text = fill(format, arguments);
  diagnostic.notes.push_back(
      at != Location::none ? message(at, std::move(text))
                           : Message{std::move(text), diagnostic.file, diagnostic.line, diagnostic.column, {}, 0});
  report_bytes_ += printed_size(diagnostic.notes.back());
}

void Diagnostics::add_trail(Location at, std::vector<Message>& notes) const {
  // The innermost macros are the most useful, so a long trail of expansions drops the outer ones.
  Location inner = at;
  while (const Sources::Expansion* expansion = sources_.expansion_of(inner)) {
    if (notes.size() == most_trail_notes) break;
    notes.push_back(message(sources_.spelt_at(inner), fill("expanded from macro '{}'", {expansion->macro})));
    inner = expansion->call;
  }
  std::ranges::reverse(notes);

  Location include = sources_.file_of(at).included_at;
  for (size_t count = 0; include != Location::none && count < 2 * most_trail_notes; ++count) {
    const Position place = sources_.position(include);
    notes.push_back({"included from here", std::string(names_.text(place.file)), place.line, place.column, {}, 0});
    include = sources_.file_of(include).included_at;
  }
}

std::string Diagnostics::fill(std::string_view format, std::initializer_list<Argument> arguments) const {
  std::string text;
  for (const Argument& argument : arguments) {
    const size_t hole = format.find("{}");
    if (hole == std::string_view::npos) break;
    const std::string_view value = argument.name != Name::none ? names_.text(argument.name) : argument.text;
    text.append(format.substr(0, hole));
    const bool follows_article = text == "a " || text.ends_with(" a ");
    if (follows_article && value.find_first_of("aeioAEIO") == 0) text.insert(text.size() - 1, "n");
    text.append(value.substr(0, character_start(value, longest_argument)));
    if (value.size() > longest_argument) text += cut_mark;
    format.remove_prefix(hole + 2);
  }
  return text.append(format);
}

Message Diagnostics::message(Location at, std::string text) const {
  const Position place = sources_.position(at);
  Message message{std::move(text), std::string(names_.text(place.file)), place.line, place.column, {}, 0};
  if (at != Location::none) set_excerpt(message, sources_.line_text(at));
  return message;
}

void NearestName::consider(std::string_view candidate) {
  constexpr size_t longest_compared = 64;
  // Allow about one mistake for every three letters, and four at most.
  const size_t allowed = std::min<size_t>(2 * (typo_.size() / 3) + 1, 8);
  const size_t length_gap = std::max(candidate.size(), typo_.size()) - std::min(candidate.size(), typo_.size());
  if (2 * length_gap > allowed || typo_.size() > longest_compared || candidate == typo_) return;
  const size_t distance = edit_distance(typo_, candidate);
  if (distance > allowed || (!best_.empty() && distance >= best_distance_)) return;
  best_ = candidate;
  best_distance_ = distance;
}

}  // namespace spvdsl::glsl::detail

std::string spvdsl::glsl::to_string(std::span<const Diagnostic> diagnostics) {
  std::string out;
  for (const Diagnostic& diagnostic : diagnostics) {
    detail::print(out, diagnostic, diagnostic.severity == Severity::error ? "error" : "warning");
    for (const Message& note : diagnostic.notes) detail::print(out, note, "note");
  }
  return out;
}
