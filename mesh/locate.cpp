// Each rank goes through its cells once, and looks for points near each in a k-d tree.
#include <limits>

#include "mesh/share.hpp"

namespace easier::detail::mesh {
namespace {

struct Wanted {
  Point point;
  std::size_t number;
};

/// The middle entry parts the others along one axis, and each half does so along the next.
void plant(std::span<Wanted> tree, int dimension, int axis = 0) {
  if (tree.size() < 2) return;
  const std::size_t half = tree.size() / 2;
  std::ranges::nth_element(tree, tree.begin() + static_cast<Index>(half), {},
                           [axis](const Wanted& wanted) { return wanted.point[axis]; });
  plant(tree.first(half), dimension, (axis + 1) % dimension);
  plant(tree.subspan(half + 1), dimension, (axis + 1) % dimension);
}

template <class Visit>
void for_points_in(const Bounds& box, std::span<const Wanted> tree, int dimension, int axis,
                   const Visit& visit) {
  if (tree.empty()) return;
  const std::size_t half = tree.size() / 2;
  const Point& point = tree[half].point;
  const auto is_within = [&](int a) {
    return point[a] >= box.lower[a] && point[a] <= box.upper[a];
  };
  if (is_within(0) && is_within(1) && is_within(2)) visit(tree[half]);
  const int next = (axis + 1) % dimension;
  if (box.lower[axis] <= point[axis]) for_points_in(box, tree.first(half), dimension, next, visit);
  if (box.upper[axis] >= point[axis]) {
    for_points_in(box, tree.subspan(half + 1), dimension, next, visit);
  }
}

}  // namespace

std::vector<Index> locate(const Communicator& ranks, const Share& share,
                          const std::vector<Point>& points) {
  const int dimension = share.header.dimension;
  std::vector<Wanted> tree;
  for (std::size_t i = 0; i < points.size(); ++i) {
    Point point = points[i];
    if (dimension == 2) point[2] = 0;
    if (share.projector && std::abs(point[1]) > 90) continue;
    point = share.position(point);
    if (std::isfinite(length(point))) tree.push_back({point, i});
  }
  plant(tree, dimension);

  constexpr Index nowhere = std::numeric_limits<Index>::max();
  std::vector<Index> cells(points.size(), nowhere);
  for (Index cell = 0; cell < share.cell_count(); ++cell) {
    const Few<int> places = share.corners_of_cell(cell);
    const Few<Point> corners = share.points(places);
    for_points_in(box_around(corners), tree, dimension, 0, [&](const Wanted& wanted) {
      if (cells[wanted.number] == nowhere && contains(share.shape(places), corners, wanted.point)) {
        cells[wanted.number] = share.first_cell + cell;
      }
    });
  }
  cells = ranks.minima(std::move(cells));
  std::ranges::replace(cells, nowhere, kNone);
  return cells;
}

}  // namespace easier::detail::mesh
