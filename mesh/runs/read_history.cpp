#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include <easier/mesh/history.hpp>

#include "comm/agree.hpp"
#include "runtime/ranks.hpp"
#include "support/text.hpp"

namespace easier {
namespace {

class RecordReader {
 public:
  RecordReader(const std::string& path, std::string_view text) : path_{path}, lines_{text} {}

  History::Records read(const std::vector<std::string>& columns) {
    if (!next_line()) fail("the file is empty");
    const std::size_t first = lines_.line().find_first_of(",;\t");
    if (first != std::string_view::npos) separator_ = lines_.line()[first];
    const std::vector<std::string_view> header = fields();
    const std::size_t time = place_of("time", header);
    std::vector<std::size_t> places;
    places.reserve(columns.size());
    for (const std::string& name : columns) places.push_back(place_of(name, header));

    History::Records records;
    std::vector<std::vector<double>> values(columns.size());
    while (next_line()) {
      const std::vector<std::string_view> row = fields();
      if (row.size() != header.size()) {
        fail(fmt::format("this row has {} fields, but the header {}", row.size(), header.size()));
      }
      const double now = number(row[time]);
      if (std::isnan(now)) fail("this row has no time");
      if (!records.times.empty() && now <= records.times.back()) {
        fail(fmt::format("times must rise, but {} follows {}", now, records.times.back()));
      }
      records.times.push_back(now);
      for (std::size_t i = 0; i < places.size(); ++i) values[i].push_back(number(row[places[i]]));
    }
    if (records.times.empty()) fail("there is no row below the header");
    for (const auto& one : values)
      records.values.insert(records.values.end(), one.begin(), one.end());
    return records;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error{fmt::format("{}:{}: {}", path_, lines_.number(), cause)};
  }

  /// A spreadsheet saves an empty row as its separators, and a failed formula as #N/A or #REF!.
  bool next_line() {
    while (lines_.next()) {
      const std::string_view line = detail::trimmed(lines_.line());
      const std::string_view first = line.substr(0, line.find_first_of(",;\t "));
      const bool is_failure = first == "#N/A" || first.ends_with('!') || first.ends_with('?');
      if (line.starts_with('#') && !is_failure) continue;
      if (line.find_first_not_of(",;\t\" ") != line.npos) return true;
    }
    return false;
  }

  std::vector<std::string_view> fields() const {
    const std::string_view line = lines_.line();
    std::vector<std::string_view> all;
    bool is_quoted = false;
    for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
      if (at < line.size() && line[at] == '"') is_quoted = !is_quoted;
      if (at < line.size() && (is_quoted || line[at] != separator_)) continue;
      std::string_view field = detail::trimmed(line.substr(start, at - start));
      if (field.size() > 1 && field.starts_with('"') && field.ends_with('"')) {
        field = detail::trimmed(field.substr(1, field.size() - 2));
      }
      all.push_back(field);
      start = at + 1;
    }
    return all;
  }

  std::size_t place_of(const std::string& name, const std::vector<std::string_view>& header) const {
    const bool is_exact = std::ranges::count(header, name) != 0;
    const auto matches = [&](std::string_view one) {
      return is_exact ? one == name : detail::lower_case(one) == detail::lower_case(name);
    };
    if (const auto count = std::ranges::count_if(header, matches); count != 1) {
      fail(fmt::format("the header {} has {} column \"{}\"", detail::in_quotes(lines_.line()),
                       count == 0 ? "no" : "more than one", name));
    }
    return std::ranges::find_if(header, matches) - header.begin();
  }

  double number(std::string_view field) const {
    if (const auto value = detail::to_number(field)) return *value;
    for (const char* gap : {"", "nan", "-nan", "na", "n/a", "#n/a"}) {
      if (detail::lower_case(field) == gap) return NAN;
    }
    fail(fmt::format("{} is not a number such as -1.5 or 2e3", detail::in_quotes(field)));
  }

  const std::string& path_;
  detail::Lines lines_;
  char separator_ = ',';
};

}  // namespace

History::Records read_history(Runtime& runtime, const std::string& path,
                              const std::vector<std::string>& columns) {
  detail::enter_collective(runtime, "read_history()");
  const comm::Communicator& ranks = detail::ranks_of(runtime);
  History::Records records;
  comm::agree(ranks, [&] {
    if (runtime.rank() != 0) return;
    const std::ifstream file{path, std::ios::binary};
    if (!file) throw Error{fmt::format("cannot read {}: {}", path, std::strerror(errno))};
    const std::string text = (std::ostringstream{} << file.rdbuf()).str();
    if (const auto cause = detail::why_not_text(text)) throw Error{path + ": " + *cause};
    records = RecordReader{path, text}.read(columns);
  });
  ranks.broadcast(records.times);
  ranks.broadcast(records.values);
  return records;
}

}  // namespace easier
