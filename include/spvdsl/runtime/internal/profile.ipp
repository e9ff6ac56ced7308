#include "spvdsl/runtime/profile.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <string_view>
#include <unordered_map>

namespace spvdsl {
namespace detail::runtime {

/// The name comes last, so that no name can disturb the columns.
inline std::string profile_line(size_t count, double first, double second, double share, std::string_view name) {
  std::array<char, 128> numbers{};
  std::snprintf(numbers.data(), numbers.size(), "%7zu %12.1f %12.1f %6.1f%%  ", count, first * 1e6, second * 1e6,
                100 * share);
  std::string line = numbers.data();
  for (const char each : name) line += static_cast<unsigned char>(each) < ' ' ? ' ' : each;
  return line + '\n';
}

inline double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace detail::runtime

double Profile::seconds() const {
  double sum = 0;
  for (const Command& command : commands) sum += command.seconds;
  return sum;
}

std::string Profile::table() const {
  using namespace detail::runtime;
  const double whole = seconds();
  std::string text = "  index     start us      time us   share  name\n";
  for (size_t i = 0; i < commands.size(); ++i) {
    const Command& command = commands[i];
    text += profile_line(i, command.start, command.seconds, share_of(command.seconds, whole), command.name);
  }
  return text;
}

std::string Profile::summary() const {
  using namespace detail::runtime;
  struct Total {
    std::string_view name;
    size_t count = 0;
    double seconds = 0;
  };
  std::vector<Total> totals;
  std::unordered_map<std::string_view, size_t> places;
  for (const Command& command : commands) {
    const auto [place, is_new] = places.try_emplace(command.name, totals.size());
    if (is_new) totals.push_back({command.name});
    ++totals[place->second].count;
    totals[place->second].seconds += command.seconds;
  }
  std::ranges::sort(totals, [](const Total& a, const Total& b) {
    return a.seconds != b.seconds ? a.seconds > b.seconds : a.name < b.name;
  });
  const double whole = seconds();
  totals.push_back({"all", commands.size(), whole});

  std::string text = "  count     total us      mean us   share  name\n";
  for (const Total& each : totals) {
    const double mean = share_of(each.seconds, static_cast<double>(each.count));
    text += profile_line(each.count, each.seconds, mean, share_of(each.seconds, whole), each.name);
  }
  return text;
}

}  // namespace spvdsl
