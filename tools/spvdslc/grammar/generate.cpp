// Writes the tables of grammar.hpp.
//   generate CORE.json NEWER.json GLSL.json OUTPUT.cpp
// NEWER holds what we emit and the oldest supported SPIRV-Headers lacks. Where both have a value, CORE's is kept.
#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

namespace {

using nlohmann::json;

const std::map<std::string, std::string> categories = {{"IdResultType", "result_type"},
                                                       {"IdResult", "result"},
                                                       {"LiteralString", "string"},
                                                       {"LiteralFloat", "real"},
                                                       {"LiteralContextDependentNumber", "typed_number"},
                                                       {"LiteralExtInstInteger", "extended_op"},
                                                       {"LiteralSpecConstantOpInteger", "opcode"},
                                                       {"Id", "id"},
                                                       {"Literal", "integer"},
                                                       {"Composite", "pair"},
                                                       {"ValueEnum", "value_enum"},
                                                       {"BitEnum", "bit_enum"}};

json read(const char* path) { return json::parse(std::ifstream(path)); }

void append(json& list, const json& more) {
  for (const json& item : more) list.push_back(item);
}

class Tables {
 public:
  explicit Tables(const json& kinds) {
    for (const json& kind : kinds) kind_indices_.emplace(kind.at("kind"), kind_indices_.size());
  }

  /// Each of these defines an array, and returns what initialises a span with it.
  std::string operands(const json& list) {
    std::string rows;
    for (const json& operand : list) {
      const bool repeats = operand.is_object() && operand.value("quantifier", "") == "*";
      rows += "{" + std::to_string(kind_indices_.at(operand.is_object() ? operand.at("kind") : operand)) +
              (repeats ? ",true}," : ",false},");
    }
    return array("Operand", rows);
  }

  std::string entries(const json& list, const char* name_key, const char* value_key, const char* operands_key) {
    std::map<unsigned long, const json*> by_value;
    for (const json& entry : list) {
      const json& value = entry.at(value_key);
      by_value.emplace(
          value.is_string() ? std::stoul(value.get<std::string>(), nullptr, 0) : value.get<unsigned long>(), &entry);
    }
    std::string rows;
    for (const auto& [value, entry] : by_value) {
      rows += "\n{" + std::to_string(value) + "u," + entry->at(name_key).dump() + "," +
              operands(entry->value(operands_key, json::array())) + "},";
    }
    return array("Entry", rows);
  }

  std::string kinds(const json& list) {
    std::string rows;
    for (const json& kind : list) {
      const std::string name = kind.at("kind");
      const std::string& category =
          categories.at(categories.contains(name) ? name : kind.at("category").get<std::string>());
      rows += "\n{\"" + name + "\",Category::" + category + ",";
      rows += entries(kind.value("enumerants", json::array()), "enumerant", "value", "parameters") + ",";
      rows += operands(kind.value("bases", json::array())) + "},";
    }
    return array("Kind", rows);
  }

  std::string definitions() const { return definitions_.str(); }

 private:
  std::string array(const std::string& type, const std::string& rows) {
    if (rows.empty()) return "{}";
    const auto [named, is_new] = arrays_.emplace(rows, "table" + std::to_string(arrays_.size()));
    if (is_new) definitions_ << "constexpr " << type << ' ' << named->second << "[] = {" << rows << "};\n";
    return named->second;
  }

  std::map<std::string, size_t> kind_indices_;
  std::map<std::string, std::string> arrays_;
  std::ostringstream definitions_;
};

void generate(json core, const json& newer, const json& glsl, std::ostream& out) {
  append(core.at("instructions"), newer.at("instructions"));
  for (const json& addition : newer.at("operand_kinds")) {
    for (json& kind : core.at("operand_kinds")) {
      if (kind.at("kind") == addition.at("kind")) append(kind.at("enumerants"), addition.at("enumerants"));
    }
  }
  Tables tables(core.at("operand_kinds"));
  const std::string kinds = tables.kinds(core.at("operand_kinds"));
  const std::string instructions = tables.entries(core.at("instructions"), "opname", "opcode", "operands");
  const std::string extended = tables.entries(glsl.at("instructions"), "opname", "opcode", "operands");
  out << "#include \"tools/spvdslc/grammar.hpp\"\nnamespace spvdsl::tool::grammar {\n"
      << tables.definitions() << "constinit const std::span<const Kind> kinds = " << kinds << ";\n"
      << "constinit const std::span<const Entry> instructions = " << instructions << ";\n"
      << "constinit const std::span<const Entry> glsl_instructions = " << extended << ";\n}\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 5) throw std::invalid_argument("usage: generate CORE.json NEWER.json GLSL.json OUTPUT.cpp");
    std::ofstream out(argv[4]);
    out.exceptions(std::ios::failbit | std::ios::badbit);
    generate(read(argv[1]), read(argv[2]), read(argv[3]), out);
    out.close();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
