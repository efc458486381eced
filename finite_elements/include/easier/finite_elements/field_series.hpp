// Fields of any degree over time, as files that ParaView opens.
#pragma once

#include <easier/finite_elements/space.hpp>
#include <easier/mesh/series.hpp>

namespace easier {

/// A Series whose cells are cut along the unknowns, so that it shows each of them, the jumps of a
/// discontinuous field and the bends of curved cells.
class FieldSeries {
 public:
  /// Collective.
  FieldSeries(const Space& space, const std::string& path, const SeriesOptions& options = {},
              Location where = Location::current());

  /// Collective. As Series::write(), of tensors on the space or on the mesh's cells.
  void write(double time, const std::vector<std::pair<std::string, Tensor>>& fields,
             Location where = Location::current());

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace easier
