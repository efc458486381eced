// From longitude and latitude to metres.
#pragma once

#include <optional>

#include "mesh/description.hpp"
#include "mesh/geometry.hpp"

namespace easier::detail::mesh {

/// Lambert's azimuthal projection of a sphere. It keeps areas, and so volumes of water, and has no
/// trouble with the poles or the date line.
class Projector {
 public:
  /// `middle` is any vector from the Earth's centre towards the point that becomes (0, 0).
  explicit Projector(const Point& middle);

  Point operator()(const Point& lonlat) const;
  Point to_degrees(const Point& metres) const;

  /// The longitude and latitude of (0, 0).
  Point middle() const;

 private:
  Point up_, east_, north_;
};

/// The middle of some longitudes and latitudes on the sphere, within 180 degrees of the first.
Point middle_on_sphere(const Few<Point>& lonlats);

/// Collective. Nothing if the mesh is to stay as it is. Warnings go to `warnings`.
std::optional<Projector> choose_projector(const Communicator& ranks, const Description& mesh,
                                          Projection wanted, std::vector<std::string>& warnings);

/// Collective. The box around those of all ranks.
Bounds overall(const Communicator& ranks, const Bounds& bounds);

}  // namespace easier::detail::mesh
