#include "mesh/projection.hpp"

#include <numbers>

namespace easier::detail::mesh {
namespace {

/// Of the sphere with the area of the WGS 84 ellipsoid.
constexpr double kEarthRadius = 6'371'007.2;
constexpr double kDegree = std::numbers::pi / 180;

Point on_sphere(const Point& lonlat) {
  const double lon = lonlat[0] * kDegree, lat = lonlat[1] * kDegree;
  return {std::cos(lat) * std::cos(lon), std::cos(lat) * std::sin(lon), std::sin(lat)};
}

Point degrees_of(const Point& direction) {
  const auto [x, y, z] = direction;
  return Point{std::atan2(y, x), std::atan2(z, std::hypot(x, y)), 0} / kDegree;
}

}  // namespace

Projector::Projector(const Point& middle) : up_{middle / length(middle)} {
  const double lon = std::atan2(up_[1], up_[0]);
  east_ = {-std::sin(lon), std::cos(lon), 0};
  north_ = cross(up_, east_);
}

Point Projector::operator()(const Point& lonlat) const {
  const Point p = on_sphere(lonlat);
  const double scale = kEarthRadius * std::sqrt(2 / (1 + dot(p, up_)));
  return {scale * dot(p, east_), scale * dot(p, north_), 0};
}

Point Projector::to_degrees(const Point& metres) const {
  const Point p = metres / kEarthRadius;
  const double square = dot(p, p);
  return degrees_of((1 - square / 2) * up_ +
                    std::sqrt(1 - square / 4) * (p[0] * east_ + p[1] * north_));
}

Point middle_on_sphere(const Few<Point>& lonlats) {
  Point total{};
  for (const Point& lonlat : lonlats) total = total + on_sphere(lonlat);
  Point middle = degrees_of(total);
  middle[0] += 360 * std::round((lonlats[0][0] - middle[0]) / 360);
  return middle;
}

Point Projector::middle() const {
  return Point{std::atan2(up_[1], up_[0]), std::atan2(up_[2], north_[2]), 0} / kDegree;
}

Bounds overall(const Communicator& ranks, const Bounds& bounds) {
  const auto& [lower, upper] = bounds;
  const std::vector<double> all =
      ranks.minima(std::vector{lower[0], lower[1], lower[2], -upper[0], -upper[1], -upper[2]});
  // Adding 0 turns -0 into 0; which of the two a minimum gives depends on the order.
  return {Point{all[0], all[1], all[2]} + Point{}, Point{-all[3], -all[4], -all[5]} + Point{}};
}

std::optional<Projector> choose_projector(const Communicator& ranks, const Description& mesh,
                                          Projection wanted, std::vector<std::string>& warnings) {
  const Header& header = mesh.header;
  if (wanted == Projection::none || (wanted == Projection::guess && !header.has_depth)) return {};
  if (header.dimension != 2) {
    throw Error(header.source + ": only a 2-D mesh can be projected from longitude and latitude");
  }
  // The third axis is the depth.
  Bounds degrees, directions;
  for (const Node& node : mesh.nodes) {
    degrees.add({node.position[0], node.position[1], node.depth});
    directions.add(on_sphere(node.position));
  }
  const auto [lower, upper] = overall(ranks, degrees);
  if (lower[0] < -360 || upper[0] > 360 || lower[1] < -90 || upper[1] > 90) {
    if (wanted == Projection::guess) return {};
    throw Error(fmt::format(
        "{}: x runs from {} to {} and y from {} to {}, so they are not longitude and latitude",
        header.source, lower[0], upper[0], lower[1], upper[1]));
  }
  // In one unit, water is far wider than deep. The chord, unlike x, is short across the date line.
  directions = overall(ranks, directions);
  const double diagonal = length(directions.upper - directions.lower) / kDegree;
  if (wanted == Projection::guess && std::max(-lower[2], upper[2]) <= diagonal / 4) {
    warnings.emplace_back(
        "x and y could be degrees, but are taken for lengths, as the depths are; if they are "
        "degrees, pass --coordinates degrees (flood) or Projection::lonlat");
    return {};
  }

  const Point middle = directions.lower + directions.upper;
  double cosine = length(middle) > 0 ? 1 : -1;
  for (const Node& node : mesh.nodes) {
    cosine = std::min(cosine, dot(on_sphere(node.position), middle) / length(middle));
  }
  cosine = ranks.minima(std::vector{cosine})[0];
  if (cosine < -1e-9) {
    throw Error(header.source +
                ": as longitude and latitude, the mesh reaches more than 90 degrees from its "
                "middle, which is too far to project on a plane");
  }
  if (wanted == Projection::guess) {
    warnings.emplace_back("x and y are taken for longitude and latitude, and projected to metres");
  }
  if (const double stretch = std::sqrt(2 / (1 + cosine)) - 1; stretch > 0.01) {
    warnings.push_back(fmt::format(
        "the projection keeps areas, but changes lengths by up to {:.1f}%", 100 * stretch));
  }
  return Projector{middle};
}

}  // namespace easier::detail::mesh
