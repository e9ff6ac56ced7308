#include "source/sources.hpp"

#include <algorithm>
#include <iterator>

namespace spvdsl::glsl::detail {

namespace {

constexpr uint32_t first_in_macros = uint32_t{1} << 31;

uint32_t distance(Location from, Location to) { return static_cast<uint32_t>(to) - static_cast<uint32_t>(from); }

void normalise_newlines(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r') {
      text[kept++] = text[at];
    } else if (text[at + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
}

const Sources::File::Renumbering* renumbering_of(const Sources::File& file, uint32_t line) {
  const auto after = std::ranges::upper_bound(file.renumberings, line, {}, &Sources::File::Renumbering::from_line);
  return after == file.renumberings.begin() ? nullptr : &after[-1];
}

}  // namespace

std::string_view Sources::keep(std::string text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  normalise_newlines(text);
  return texts_.emplace_back(std::move(text));
}

Sources::File& Sources::open(Name path, std::string_view text, Location included_at) {
  File& file = files_.emplace_back(File{path, text, Location{next_in_files_}, included_at, {}, {}});
  next_in_files_ += static_cast<uint32_t>(text.size()) + 1;
  file.line_starts.reserve(text.size() / 24 + 1);
  file.line_starts.push_back(0);
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    file.line_starts.push_back(static_cast<uint32_t>(at + 1));
  }
  return file;
}

Location Sources::expand(Name macro, Location call, uint32_t first_token, uint32_t count) {
  const Location start{first_in_macros + next_in_macros_};
  next_in_macros_ += count;
  expansions_.push_back({start, call, written_at(call), macro, first_token});
  return start;
}

const Sources::Expansion* Sources::expansion_of(Location location) const {
  if (location < Location{first_in_macros}) return nullptr;
  if (location >= expansions_.back().start) return &expansions_.back();
  return &std::ranges::upper_bound(expansions_, location, {}, &Expansion::start)[-1];
}

Location Sources::spelt_at(Location location) const {
  const Expansion* expansion = expansion_of(location);
  if (expansion == nullptr) return location;
  return macro_tokens_[expansion->first_token + distance(expansion->start, location)].location;
}

Location Sources::written_at(Location location) const {
  const Expansion* expansion = expansion_of(location);
  return expansion != nullptr ? expansion->outermost_call : location;
}

const Sources::File& Sources::file_of(Location location) const {
  location = written_at(location);
  if (last_file_ == nullptr || distance(last_file_->start, location) > last_file_->text.size()) {
    last_file_ = &std::ranges::upper_bound(files_, location, {}, &File::start)[-1];
  }
  return *last_file_;
}

uint32_t Sources::line_index(const File& file, Location location) const {
  const std::vector<uint32_t>& starts = file.line_starts;
  const uint32_t offset = distance(file.start, location);
  for (const uint32_t guess : {last_line_, last_line_ + 1}) {
    if (guess + 1 < starts.size() && starts[guess] <= offset && offset < starts[guess + 1]) return last_line_ = guess;
  }
  return last_line_ = static_cast<uint32_t>(std::ranges::upper_bound(starts, offset) - starts.begin()) - 1;
}

const Sources::File::Renumbering* Sources::renumbering_at(Location location) const {
  const File& file = file_of(location);
  return renumbering_of(file, line_index(file, written_at(location)));
}

Position Sources::position(Location location) const {
  if (location == Location::none) return {.file = files_.empty() ? Name::none : files_.front().path};
  location = written_at(location);
  const File& file = file_of(location);
  const uint32_t line = line_index(file, location);
  const uint32_t column = distance(file.start, location) - file.line_starts[line] + 1;
  if (const File::Renumbering* change = renumbering_of(file, line)) {
    return {change->path, change->number + (line - change->from_line), column};
  }
  return {file.path, line + 1, column};
}

std::string_view Sources::line_text(Location location) const {
  const File& file = file_of(location);
  const uint32_t line = line_index(file, written_at(location));
  const size_t end = line + 1 < file.line_starts.size() ? file.line_starts[line + 1] - 1 : file.text.size();
  return file.text.substr(file.line_starts[line], end - file.line_starts[line]);
}

}  // namespace spvdsl::glsl::detail
