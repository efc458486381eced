// Space is bisected into a region for each rank, which gets the points that lie in it and the cells
// that reach into it. An answer is the least over all cells, so the regions cannot change it.
#include "mesh/nearest_cells.hpp"

#include "mesh/places.hpp"

namespace easier::detail::mesh {
namespace {

/// A little too small, so that rounding never rules out a cell in the box.
double distance_to(const Bounds& box, const Point& point) {
  Point gap{};
  for (int a = 0; a < 3; ++a) {
    gap[a] = std::max({box.lower[a] - point[a], point[a] - box.upper[a], 0.0});
  }
  return length(gap) * (1 - 1e-12);
}

int longest_axis(const Bounds& box) {
  const Point extent = box.upper - box.lower;
  return static_cast<int>(std::ranges::max_element(extent) - extent.begin());
}

class Regions {
 public:
  Regions(int count, std::vector<Point> sample) : planes_(count) { bisect(sample, 0, count); }

  /// Calls `visit` with each rank whose region the box touches. A point touches one.
  void for_each_in(const Bounds& box, const auto& visit) const {
    descend(box, visit, 0, static_cast<int>(planes_.size()));
  }

 private:
  struct Plane {
    int axis = 0;
    double at = 0;
  };

  void bisect(std::span<Point> sample, int first, int end) {
    if (end - first < 2 || sample.empty()) return;
    Bounds box;
    for (const Point& point : sample) box.add(point);
    const int middle = (first + end) / 2, axis = longest_axis(box);
    const Index half = std::ssize(sample) * (middle - first) / (end - first);
    std::ranges::nth_element(sample, sample.begin() + half, {},
                             [axis](const Point& point) { return point[axis]; });
    planes_[middle] = {axis, sample[half][axis]};
    bisect(sample.first(half), first, middle);
    bisect(sample.subspan(half), middle, end);
  }

  void descend(const Bounds& box, const auto& visit, int first, int end) const {
    if (end - first == 1) return visit(first);
    const int middle = (first + end) / 2;
    const auto [axis, at] = planes_[middle];
    if (box.lower[axis] < at) descend(box, visit, first, middle);
    if (box.upper[axis] >= at) descend(box, visit, middle, end);
  }

  /// Plane i parts rank i from rank i - 1.
  std::vector<Plane> planes_;
};

/// A hierarchy of boxes over the cells of one region.
class CellTree {
 public:
  /// Collective.
  CellTree(const Communicator& ranks, const Share& share, const Regions& regions)
      : dimension_{share.header.dimension}, width_{share.header.width} {
    std::vector<int> destinations;
    for (Index cell = 0; cell < share.cell_count(); ++cell) {
      const Few<Point> corners = share.points(share.corners_of_cell(cell));
      regions.for_each_in(box_around(corners), [&](int rank) {
        destinations.push_back(rank);
        cells_.push_back({middle_of(corners), share.first_cell + cell, 0, corners.size()});
        for (int i = 0; i < width_; ++i) corners_.push_back(corners[i]);
      });
    }
    const comm::Shuffle to_regions{ranks, destinations};
    cells_ = to_regions.forward(std::move(cells_));
    corners_ = to_regions.forward(std::move(corners_), width_);
    for (int i = 0; i < std::ssize(cells_); ++i) cells_[i].row = i;
    build(cells_, 1);
  }

  const Bounds& box() const { return boxes_[1]; }

  Nearest nearest(const Point& point) const {
    Nearest best{0, kNowhere};
    search(point, cells_, 1, best);
    if (best.cell != kNowhere) return best;
    best.distance = HUGE_VAL;
    search(point, cells_, 1, best);
    return best;
  }

 private:
  static constexpr Index kNowhere = std::numeric_limits<Index>::max();
  static constexpr std::size_t kLeaf = 4;

  struct Cell {
    Point middle;
    Index number;
    int row, corners;
  };

  Few<Point> corners_of(const Cell& cell) const {
    Few<Point> corners;
    for (int i = 0; i < cell.corners; ++i)
      corners.push_back(corners_[Index{cell.row} * width_ + i]);
    return corners;
  }

  /// The halves of node i are nodes 2i and 2i + 1.
  void build(std::span<Cell> cells, std::size_t node) {
    Bounds box, middles;
    const auto include = [&](const Bounds& part) {
      box.add(part.lower);
      box.add(part.upper);
    };
    if (cells.size() <= kLeaf) {
      for (const Cell& cell : cells) include(box_around(corners_of(cell)));
    } else {
      for (const Cell& cell : cells) middles.add(cell.middle);
      const Index half = std::ssize(cells) / 2;
      std::ranges::nth_element(
          cells, cells.begin() + half, {},
          [axis = longest_axis(middles)](const Cell& c) { return c.middle[axis]; });
      build(cells.first(half), 2 * node);
      build(cells.subspan(half), 2 * node + 1);
      include(boxes_[2 * node]);
      include(boxes_[2 * node + 1]);
    }
    boxes_.resize(std::max(boxes_.size(), node + 1));
    boxes_[node] = box;
  }

  void search(const Point& point, std::span<const Cell> cells, std::size_t node,
              Nearest& best) const {
    if (cells.size() <= kLeaf) {
      for (const Cell& cell : cells) try_cell(point, cell, best);
      return;
    }
    const std::array halves{cells.first(cells.size() / 2), cells.subspan(cells.size() / 2)};
    const std::array gaps{distance_to(boxes_[2 * node], point),
                          distance_to(boxes_[2 * node + 1], point)};
    const int nearer = gaps[1] < gaps[0] ? 1 : 0;
    for (const int i : {nearer, 1 - nearer}) {
      if (gaps[i] <= best.distance) search(point, halves[i], 2 * node + i, best);
    }
  }

  void try_cell(const Point& point, const Cell& cell, Nearest& best) const {
    const Few<Point> corners = corners_of(cell);
    if (distance_to(box_around(corners), point) > best.distance) return;
    const ShapeInfo& shape = *find_shape(dimension_, cell.corners);
    if (best.distance > 0) {
      const double distance = length(nearest_on_surface(shape, corners, point) - point);
      best = std::min(best, {std::max(distance, std::numeric_limits<double>::min()), cell.number});
    } else if (cell.number < best.cell && contains(shape, corners, point)) {
      best.cell = cell.number;
    }
  }

  int dimension_, width_;
  std::vector<Cell> cells_;
  std::vector<Point> corners_;
  std::vector<Bounds> boxes_;
};

/// Collective. Asks the rank `destinations[i]` about the point `points[i]`.
std::vector<Nearest> ask(const Communicator& ranks, const CellTree& tree,
                         const std::vector<Point>& points, const std::vector<int>& destinations) {
  const comm::Shuffle to_regions{ranks, destinations};
  std::vector<Nearest> answers;
  answers.reserve(to_regions.received());
  for (const Point& point : to_regions.forward(points)) answers.push_back(tree.nearest(point));
  return to_regions.backward(std::move(answers));
}

}  // namespace

std::vector<Nearest> nearest_cells(const Communicator& ranks, const Share& share,
                                   const std::vector<Point>& points) {
  // Cells and points count alike, so that no region gets most of either.
  std::vector<Point> middles;
  middles.reserve(share.cell_count());
  for (Index cell = 0; cell < share.cell_count(); ++cell) {
    middles.push_back(middle_of(share.points(share.corners_of_cell(cell))));
  }
  std::vector<Point> sample = sample_of(ranks, std::exchange(middles, {}));
  std::ranges::copy(sample_of(ranks, points), std::back_inserter(sample));
  const Regions regions{ranks.size(), std::move(sample)};
  const CellTree tree{ranks, share, regions};

  std::vector<int> homes;
  homes.reserve(points.size());
  for (const Point& point : points) {
    regions.for_each_in({point, point}, [&](int rank) { homes.push_back(rank); });
  }
  std::vector<Nearest> found = ask(ranks, tree, points, homes);

  // A point outside may be nearer to another region's cell. Far points all ask the same regions, so
  // they take turns.
  std::vector<Bounds> boxes = ranks.gather(std::vector{tree.box()});
  ranks.broadcast(boxes);
  const std::size_t turn = std::max(256, (1 << 20) / ranks.size());
  for (std::size_t next = 0; ranks.any(next < points.size());) {
    std::vector<std::size_t> askers;
    std::vector<Point> asked;
    std::vector<int> destinations;
    for (; next < points.size() && askers.size() < turn; ++next) {
      for (int rank = 0; rank < ranks.size() && found[next].distance > 0; ++rank) {
        if (rank == homes[next] || distance_to(boxes[rank], points[next]) > found[next].distance)
          continue;
        askers.push_back(next);
        asked.push_back(points[next]);
        destinations.push_back(rank);
      }
    }
    const std::vector<Nearest> answers = ask(ranks, tree, asked, destinations);
    for (std::size_t i = 0; i < askers.size(); ++i) {
      found[askers[i]] = std::min(found[askers[i]], answers[i]);
    }
  }
  return found;
}

}  // namespace easier::detail::mesh
