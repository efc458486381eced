#include <easier/mesh/history.hpp>

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include <easier/output_lock.hpp>

#include "comm/agree.hpp"
#include "mesh/runs/column_names.hpp"
#include "runtime/ranks.hpp"

namespace easier {
namespace {

std::string time_text(double time) { return fmt::format("{:.12g}", time); }

/// As getline, for either kind of line end. A last line without one was cut short by a kill.
bool whole_line(std::istream& in, std::string& line) {
  if (!std::getline(in, line) || in.eof()) return false;
  if (line.ends_with('\r')) line.pop_back();
  return true;
}

}  // namespace

struct History::State {
  Runtime& runtime;
  std::filesystem::path path;
  std::size_t width;
  std::string header = "time";
  std::optional<OutputLock> lock;
  std::ofstream file;
  /// That of the last row, as it is written. Only the writer knows it.
  double latest = -HUGE_VAL;

  /// Collective.
  void on_writer(const char* call, const auto& work) const {
    detail::enter_collective(runtime, call);
    comm::agree(detail::ranks_of(runtime), [&] {
      if (runtime.rank() == 0) work();
    });
  }

  void require_written(bool is_good) const {
    if (is_good) return;
    throw Error{fmt::format("cannot write {}: {}", path.string(), std::strerror(errno))};
  }

  void append(const std::string& line) {
    file << line << '\n' << std::flush;
    require_written(file.good());
  }

  void keep_until(double time) {
    std::ifstream old{path, std::ios::binary};
    std::string line;
    const bool is_whole = whole_line(old, line);
    if (!is_whole && header.starts_with(line)) return;
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (!is_whole || line != header) {
      throw Error{fmt::format(
          "{} has other columns or line ends than this run writes; move it, or write elsewhere",
          path.string())};
    }
    const double last = std::strtod(time_text(time).c_str(), nullptr);
    std::streamoff length = old.tellg();
    double before = -HUGE_VAL, kept = before;
    for (int number = 2; whole_line(old, line); ++number) {
      if (line.empty()) continue;
      // A wrong time would pass for the place from which the rows are to be dropped.
      const double now = std::strtod(line.c_str(), nullptr);
      if (!(now > before) || std::ranges::count(line, ',') != static_cast<std::ptrdiff_t>(width) ||
          line.find_first_not_of("0123456789.eE+-,naif") != std::string::npos) {
        throw Error{fmt::format("{} is damaged in or just before line {}; mend it, or move it",
                                path.string(), number)};
      }
      before = now;
      if (now > last) continue;
      length = old.tellg();
      kept = now;
    }
    latest = kept;
    file.close();
    std::filesystem::resize_file(path, length);
    file.open(path, std::ios::app);
    require_written(file.is_open());
  }
};

History::History(Runtime& runtime, const std::string& path, const std::vector<std::string>& columns)
    : state_{std::make_shared<State>(State{runtime, path, columns.size()})} {
  std::set<std::string> names{"time"};
  for (const std::string& name : columns) {
    const std::string label = fmt::format("the column \"{}\" of {}", name, path);
    detail::require_column_name(name, label);
    if (name.starts_with(' ') || name.ends_with(' '))
      throw Error{fmt::format("the name of {} must not start or end with a space", label)};
    if (!names.insert(name).second)
      throw Error{fmt::format("{} has the name of an earlier one", label)};
    state_->header += "," + name;
  }
  state_->on_writer("History()", [&] {
    std::error_code error;
    if (state_->path.has_parent_path())
      std::filesystem::create_directories(state_->path.parent_path(), error);
    if (error) throw Error{fmt::format("cannot write {}: {}", path, error.message())};
    if (std::filesystem::exists(path, error))
      state_->require_written(std::ofstream{path, std::ios::app}.is_open());
  });
  state_->lock.emplace(runtime, path);
}

void History::resume(double time) {
  state_->on_writer("History::resume()", [&] { state_->keep_until(time); });
}

void History::write(double time, const std::vector<double>& row) {
  State& s = *state_;
  s.on_writer("History::write()", [&] {
    if (row.size() != s.width) {
      throw Error{fmt::format("{} has {} columns after the time, but a row has {} numbers",
                              s.path.string(), s.width, row.size())};
    }
    if (!std::isfinite(time))
      throw Error{fmt::format("a time in {} must be finite, not {}", s.path.string(), time)};
    std::string line = time_text(time);
    const double written = std::strtod(line.c_str(), nullptr);
    if (written <= s.latest) {
      throw Error{fmt::format("the times in {} must rise, but {} follows {}", s.path.string(), line,
                              time_text(s.latest))};
    }
    if (!s.file.is_open()) {
      s.file.open(s.path);
      s.append(s.header);
    }
    for (const double value : row) line += fmt::format(",{:.9g}", value);
    s.append(line);
    s.latest = written;
  });
}

}  // namespace easier
