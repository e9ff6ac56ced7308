#include "support/float_tables.hpp"

#include <array>
#include <bit>
#include <map>
#include <sstream>

#include "support/paths.hpp"
#include "support/process.hpp"

namespace spvdsl::test {
namespace {

using Row = std::array<std::string, 3>;

std::vector<Row> rows_of(FloatFormat format, const std::string& suffix) {
  using enum FloatFormat;
  const std::map<FloatFormat, std::string> names = {{bfloat16, "bfloat16"}, {e4m3, "e4m3"},    {e5m2, "e5m2"},
                                                    {e2m1, "e2m1"},         {e2m3, "e2m3"},    {e3m2, "e3m2"},
                                                    {e8m0, "ue8m0"},        {mxint8, "mxint8"}};
  std::istringstream text(read_file(tests_dir() / "numeric/tables" / (names.at(format) + suffix)));
  std::vector<Row> rows;
  for (Row row; text >> row[0] >> row[1] >> row[2];) rows.push_back(row);
  return {rows.begin() + 1, rows.end()};  // without the headings
}

uint32_t hex(const std::string& text) { return static_cast<uint32_t>(std::stoul(text, nullptr, 16)); }

}  // namespace

std::vector<DecodeRow> decode_table(FloatFormat format) {
  std::vector<DecodeRow> table;
  for (const auto& [code, bits, decimal] : rows_of(format, ".decode.tsv")) {
    if (bits != "-") table.push_back({hex(code), std::bit_cast<float>(hex(bits))});
  }
  return table;
}

std::vector<EncodeRow> encode_table(FloatFormat format, bool saturate) {
  std::vector<EncodeRow> table;
  for (const auto& [bits, plain, saturated] : rows_of(format, ".encode.tsv")) {
    const std::string& code = saturate ? saturated : plain;
    if (code == "-") continue;
    table.push_back({std::bit_cast<float>(hex(bits)), code == "nan" ? std::nullopt : std::optional(hex(code))});
  }
  return table;
}

}  // namespace spvdsl::test
