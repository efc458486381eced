// A thread's runs come in turns. During each, its kernels fetch what the next will touch first.
#pragma once

#include <vector>

#include "runtime/execution/fetcher.hpp"

namespace easier::detail {

/// Plans the turns for the kernels of a plan, which are counted through all stages.
class Lookahead {
 public:
  Lookahead(Layout& layout, const codegen::Plan& plan);

  /// Cuts a single run into turns, or groups tiles. Is empty if the kernels have no FetchList.
  std::vector<Turn> plan_turns(std::vector<partition::Run>& runs);

  /// Per kernel: its instructions from one look at the list to the next.
  std::vector<double> intervals() const;

 private:
  struct Work {
    bool fetches = false;
    std::vector<PrefetchedArray> streams;
    /// For one slice.
    double instructions = 0;
    double looks = 1;
  };

  /// What one turn does.
  struct Load {
    std::size_t first_run = 0;
    std::vector<ByteRange> touched;
    std::int64_t bytes = 0;
    double instructions = 0;
  };

  void add(const partition::Run& run, Load& load);
  std::vector<Load> cut(std::vector<partition::Run>& runs);
  std::vector<Load> group(const std::vector<partition::Run>& tiles);

  std::int64_t height_;
  std::int64_t turn_bytes_;
  std::vector<Work> kernels_;
};

}  // namespace easier::detail
