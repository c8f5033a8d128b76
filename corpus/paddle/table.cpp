#include "corpus/paddle/table.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "corpus/paddle/syntax.hpp"

namespace lockstep::corpus::paddle {
namespace {

using Table = std::map<std::string, Api, std::less<>>;

constexpr const char* table_text =
#include "paddle_apis.txt.inc"
    ;

// Without comments, and with continued lines joined.
std::vector<std::string> table_lines() {
  std::vector<std::string> lines;
  std::istringstream text(table_text);
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("    ")) {
      lines.back() += line;
    } else if (!Reader(line).at_end()) {
      lines.push_back(line);
    }
  }
  return lines;
}

void collect_names(const Value& value, std::vector<std::string>& names) {
  if (is_parameter(value)) names.push_back(value.text);
  for (const Value& item : value.items) collect_names(item, names);
}

Mapping parse_mapping(std::string_view text) {
  Reader reader(text);
  Mapping mapping{reader.expression()};
  collect_names(mapping.result, mapping.covered);
  while (!reader.at_end()) {
    const Value clause = reader.expression();
    if (clause.text == "if") {
      mapping.conditions = clause.items;
      for (const Value& condition : clause.items) mapping.covered.push_back(condition.keyword);
    } else if (clause.text == "with") {
      mapping.preparations = clause.items;
    } else if (clause.text == "ignoring") {
      collect_names(clause, mapping.covered);
    } else {
      reader.expected("if, with or ignoring");
    }
  }
  mapping.covered.emplace_back("name");  // which only labels a graph's node
  return mapping;
}

std::vector<Parameter> parse_parameters(std::string_view text) {
  std::vector<Parameter> parameters;
  for (const Value& item : Reader(text).expression().items) {
    if (!item.keyword.empty()) {
      parameters.push_back({item.keyword, item});
    } else {
      parameters.push_back(
          {item.text.substr(0, item.text.find('.')), {}, item.text.ends_with('.')});
    }
  }
  if (std::ranges::count(parameters, "name", &Parameter::name) == 0)
    parameters.push_back({"name", Value()});
  return parameters;
}

// Gives the APIs that a heading declares.
std::vector<Api*> add_heading(Table& table, const std::string& line) {
  const std::size_t opening = line.find('(');
  const std::vector<Parameter> parameters = parse_parameters(line.substr(opening));
  std::vector<Api*> added;
  std::istringstream names(line.substr(0, opening));
  for (std::string name; names >> name;) {
    std::string own = name.substr(name.rfind('.') + 1);
    own.erase(own.find_last_not_of('_') + 1).erase(0, own.find_first_not_of('_'));
    if (name.starts_with("__")) name.insert(0, "Tensor.");
    if (const std::size_t at = name.find("F."); at != std::string::npos)
      name.replace(at, 1, "nn.functional");
    const auto [entry, is_new] = table.emplace("paddle." + name, Api{own, parameters});
    if (!is_new) throw std::logic_error("the table of Paddle's APIs repeats " + name);
    added.push_back(&entry->second);
  }
  return added;
}

Table parse_table() {
  Table table;
  std::vector<Api*> current;
  for (const std::string& line : table_lines()) {
    try {
      if (!line.starts_with("  =")) {
        current = add_heading(table, line);
        continue;
      }
      const Mapping mapping = parse_mapping(line.substr(line.find_first_not_of(" =")));
      for (Api* api : current) api->mappings.push_back(mapping);
    } catch (const SyntaxError& error) {
      throw std::logic_error(fmt::format("the table of Paddle's APIs: {}: {}", line, error.what()));
    }
  }
  return table;
}

}  // namespace

const Api* find_api(std::string_view name) {
  static const Table table = parse_table();
  constexpr std::string_view method = "paddle.Tensor.";
  auto found = table.find(name);
  if (found == table.end() && name.starts_with(method))
    found = table.find(fmt::format("paddle.{}", name.substr(method.size())));
  return found != table.end() ? &found->second : nullptr;
}

}  // namespace lockstep::corpus::paddle
