// Each rank cuts its own cells. A new node goes by the old ones that it lies between, so the cells
// that share it agree on it.
#include <bit>

#include <easier/easier.hpp>
#include <easier/mesh/transfer.hpp>

#include "comm/limits.hpp"
#include "mesh/cell_map.hpp"
#include "mesh/children.hpp"
#include "mesh/places.hpp"
#include "mesh/sorting.hpp"
#include "mesh/state.hpp"

namespace easier {
namespace detail::mesh {
namespace {

class Refiner {
 public:
  Refiner(const Communicator& ranks, const Share& coarse)
      : ranks_{ranks}, coarse_{coarse}, near_{fetch_nodes(ranks, coarse, coarse.near_nodes)} {}

  /// The fine mesh, and the parents of consecutive children.
  std::pair<Description, std::vector<Index>> run() && {
    Header& header = fine_.header = coarse_.header;
    header.format = "refined";
    header.origin_unit = "refined cell";
    Index children = 0;
    agree(ranks_, [&] {
      for (Index cell = 0; cell < coarse_.cell_count(); ++cell) {
        if (has_repeats(coarse_.corners_of_cell(cell))) {
          throw Error(fmt::format("{}: cannot refine cell {}, which has the same node twice",
                                  header.source, coarse_.first_cell + cell));
        }
        children += std::ssize(cut(cell).children);
      }
    });
    comm::require_within(ranks_, children, comm::limits().mesh_cells,
                         "refined cells of " + header.source);
    first_child_ = ranks_.sum_before(children);
    header.cell_count = ranks_.sum(children);

    const std::vector<Index> numbers = make_nodes();
    fine_.corners.reserve(children * header.width);
    parents_.reserve(children);
    const Index* next = numbers.data();
    for (Index cell = 0; cell < coarse_.cell_count(); ++cell) {
      add_children(cell, next);
      next += cut(cell).new_nodes.size();
    }
    const Slabs slabs{ranks_, header.cell_count};
    const comm::Shuffle to_slabs{ranks_, children,
                                 [&](Index i) { return slabs.owner(first_child_ + i); }};
    fine_.corners = to_slabs.forward(std::move(fine_.corners), header.width);
    return {std::move(fine_), std::move(parents_)};
  }

 private:
  /// The old nodes, ascending. A hexahedron's centre has its lowest, and the cell.
  using Key = std::array<Index, 4>;

  struct Offer {
    Node node;
    bool is_curved = false;
  };

  const Cut& cut(Index cell) const {
    const Few<int> places = coarse_.corners_of_cell(cell);
    return cut_of(coarse_.shape(places), coarse_.points(places));
  }

  template <class T>
  static Few<T> chosen(const Few<T>& corners, Middle middle) {
    Few<T> some;
    for (int i = 0; i < corners.size(); ++i) {
      if ((middle >> i & 1) != 0) some.push_back(corners[i]);
    }
    return some;
  }

  static Point reference_of(const ShapeInfo& shape, Middle middle) {
    Few<Point> points;
    for (const Steps& corner : chosen(reference_corners(shape), middle)) {
      points.push_back(in_reference(corner, 1));
    }
    return middle_of(points);
  }

  /// In the file's coordinates.
  Point on_curved_cell(Index cell, const Point& at) const {
    const Few<int> places = coarse_.corners_of_cell(cell);
    Few<Point> corners;
    for (const int place : places) corners.push_back(near_[place].position);
    return curved_map(coarse_.shape(places), corners, coarse_.curved_nodes(cell), at);
  }

  Offer offer_of(Index cell, Middle middle) const {
    const Few<int> places = coarse_.corners_of_cell(cell);
    Few<Point> points, depths;
    for (const int place : chosen(places, middle)) {
      points.push_back(near_[place].position);
      depths.push_back({near_[place].depth});
    }
    const bool is_curved = !coarse_.curved_nodes(cell).empty();
    const Point position = is_curved
                               ? on_curved_cell(cell, reference_of(coarse_.shape(places), middle))
                           : coarse_.projector ? middle_on_sphere(points)
                                               : middle_of(points);
    return {{position, middle_of(depths)[0]}, is_curved};
  }

  /// One that is no edge of a cell stays whole.
  void halve_group_edges(const Places<Key>& places) {
    std::vector<Key> keys;
    keys.reserve(coarse_.group_edges.size());
    for (const auto& [ends, label] : coarse_.group_edges) {
      keys.push_back({std::ranges::min(ends), std::ranges::max(ends), kNone, kNone});
    }
    const std::vector<Index> middles = places.of(std::move(keys));
    for (std::size_t i = 0; i < middles.size(); ++i) {
      const auto& [ends, label] = coarse_.group_edges[i];
      const Index middle = middles[i] == kNone ? ends[1] : coarse_.header.node_count + middles[i];
      fine_.group_edges.push_back({{ends[0], middle}, label});
      if (middle != ends[1]) fine_.group_edges.push_back({{middle, ends[1]}, label});
    }
  }

  /// Returns the numbers of each cell's new nodes in turn.
  std::vector<Index> make_nodes() {
    std::vector<Key> keys;
    for (Index cell = 0; cell < coarse_.cell_count(); ++cell) {
      const Few<Index> nodes = coarse_.numbers(coarse_.corners_of_cell(cell));
      for (const Middle middle : cut(cell).new_nodes) {
        Key& key = keys.emplace_back(Key{kNone, kNone, kNone, kNone});
        if (std::popcount(middle) > 4) {
          key = {std::ranges::min(nodes), kNone, coarse_.first_cell + cell, kNone};
        } else {
          std::ranges::copy(chosen(nodes, middle), key.begin());
          sort_nodes(key);
        }
      }
    }
    const Places<Key> places{ranks_, keys};
    std::vector<Index> numbers = places.of(std::move(keys));
    const Index old_count = coarse_.header.node_count;
    for (Index& number : numbers) number += old_count;
    fine_.header.listed_points = fine_.header.node_count = old_count + places.count();
    halve_group_edges(places);

    std::vector<Index> offered = numbers;
    std::vector<Offer> offers;
    offers.reserve(numbers.size() + coarse_.nodes.size());
    for (Index cell = 0; cell < coarse_.cell_count(); ++cell) {
      for (const Middle middle : cut(cell).new_nodes) offers.push_back(offer_of(cell, middle));
    }
    Index last_tag = 0, number = Slabs{ranks_, old_count}.begin();
    for (const Node& node : coarse_.nodes) last_tag = std::max(last_tag, node.tag);
    last_tag = ranks_.max(last_tag);
    for (std::size_t i = 0; i < offers.size(); ++i) {
      // Unsigned, since a file's tags may end at the highest integer.
      offers[i].node.tag = Index(std::uint64_t(last_tag) + 1 + (numbers[i] - old_count));
    }
    for (const Node& node : coarse_.nodes) {
      offers.push_back({node});
      offered.push_back(number++);
    }
    // The lowest cell places a node, or the lowest curved one.
    bool is_curved = false;
    for (const auto& [row, offer] :
         to_rows(ranks_, fine_.header.node_count, std::move(offered), std::move(offers))) {
      const bool is_first = row == std::ssize(fine_.nodes);
      if (!is_first && (is_curved || !offer.is_curved)) continue;
      (is_first ? fine_.nodes.emplace_back() : fine_.nodes.back()) = offer.node;
      is_curved = offer.is_curved;
    }
    return numbers;
  }

  void add_children(Index cell, const Index* new_numbers) {
    const Few<int> places = coarse_.corners_of_cell(cell);
    const ShapeInfo& shape = coarse_.shape(places);
    const Cut& pieces = cut(cell);
    const auto labels = std::ranges::equal_range(coarse_.cell_labels, cell, {}, &Labelled::element);
    const auto side_labels = std::ranges::equal_range(
        coarse_.side_labels, cell, {},
        [&](const Labelled& side) { return side.element / coarse_.stride(); });
    for (const Few<Middle>& child : pieces.children) {
      const Index number = first_child_ + std::ssize(parents_);
      parents_.push_back(coarse_.first_cell + cell);
      Few<Index> nodes;
      for (const Middle middle : child) {
        nodes.push_back(std::has_single_bit(middle)
                            ? coarse_.near_nodes[places[std::countr_zero(middle)]]
                            : new_numbers[std::ranges::lower_bound(pieces.new_nodes, middle) -
                                          pieces.new_nodes.begin()]);
      }
      fine_.corners.insert(fine_.corners.end(), nodes.begin(), nodes.end());
      fine_.corners.resize(parents_.size() * fine_.header.width, kNone);
      for (const Labelled& label : labels) fine_.cell_labels.push_back({number, label.label});
      for (const auto& [side, label] : side_labels) {
        list_sides_in(shape.sides[static_cast<int>(side % coarse_.stride())], label, child, nodes);
      }
      curve(cell, shape, child, number);
    }
  }

  /// Lists the child's sides that lie in a side of its parent.
  void list_sides_in(const Few<int, 4>& outer, Index label, const Few<Middle>& child,
                     const Few<Index>& nodes) {
    Middle all = 0;
    for (const int corner : outer) all |= 1U << corner;
    for (const Few<int, 4>& side : find_shape(fine_.header.dimension, child.size())->sides) {
      if (std::ranges::any_of(side, [&](int corner) { return (child[corner] & ~all) != 0; }))
        continue;
      fine_.faces.push_back({.label = label});
      std::ranges::copy(pick(nodes, side), fine_.faces.back().nodes.begin());
    }
  }

  /// A child of the same order has exactly its part of the parent's shape.
  void curve(Index cell, const ShapeInfo& shape, const Few<Middle>& child, Index number) {
    const std::span<const CurvedNode> nodes = coarse_.curved_nodes(cell);
    if (nodes.empty()) return;
    const std::uint8_t order = nodes[0].order;
    Few<Point> corners;
    for (const Middle middle : child) corners.push_back(reference_of(shape, middle));
    for (const Steps& steps : inner_steps(shape, order)) {
      const Point at = straight_map(shape, corners, in_reference(steps, order));
      fine_.curved.push_back({number, steps, order, on_curved_cell(cell, at)});
    }
  }

  const Communicator& ranks_;
  const Share& coarse_;
  /// The share's near nodes, as the file has them.
  std::vector<Node> near_;
  Description fine_;
  std::vector<Index> parents_;
  Index first_child_ = 0;
};

}  // namespace
}  // namespace detail::mesh

Refined refine_mesh(const Mesh& mesh) {
  using detail::MeshState;
  const MeshState& coarse = MeshState::of(mesh);
  detail::enter_collective(coarse.runtime, "refine_mesh()");
  auto [description, parents] = detail::mesh::Refiner{coarse.ranks, coarse.share}.run();
  const Mesh fine = MeshState::make(coarse.runtime, std::move(description), {}, &coarse.share);
  return {fine, {MeshState::of(fine).cell_set, coarse.cell_set, slabs(parents)}};
}

}  // namespace easier
