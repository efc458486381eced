#pragma once

#include <memory>
#include <string>
#include <vector>

#include <easier/runtime.hpp>

namespace easier {

/// A CSV file with a row for each time, which a resumed run continues. All calls are collective,
/// and a copy names the same file.
class History {
 public:
  struct Records {
    /// They rise.
    std::vector<double> times;
    /// Each column in turn, at all times. A gap is NaN.
    std::vector<double> values;
  };

  /// Makes the folder, and keeps other jobs from the file, which stays as it is until the first row
  /// is written. `columns` are those after "time", and no two have one name.
  History(Runtime& runtime, const std::string& path, const std::vector<std::string>& columns);

  /// Keeps the file's rows up to `time`, and drops any that a killed run wrote after it.
  void resume(double time);

  /// Times must rise, in their first twelve digits.
  void write(double time, const std::vector<double>& row);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Collective. On every rank, these columns of a History, or of any CSV file with a column "time".
History::Records read_history(Runtime& runtime, const std::string& path,
                              const std::vector<std::string>& columns);

}  // namespace easier
