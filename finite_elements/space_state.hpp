// What a Space names.
#pragma once

#include <easier/finite_elements/space.hpp>

#include "finite_elements/numbering.hpp"

namespace easier::detail {

struct SpaceState {
  /// Collective. Without `is_periodic`, the two sides of a periodic face keep their own unknowns.
  static Space make(const Mesh& mesh, int degree, Continuity continuity, bool is_periodic,
                    Location where);
  static const SpaceState& of(const Space& space) { return *space.state_; }

  Mesh mesh;
  Continuity continuity;
  /// As in fe::Geometry and fe::Numbering.
  std::vector<fe::Element> elements;
  std::vector<std::int32_t> kinds;
  std::vector<bool> is_first;
  Tensor position;
  Reducer into_unknowns;
};

}  // namespace easier::detail
