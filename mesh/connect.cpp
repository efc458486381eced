// Sides meet on the rank that holds their lowest node, so no rank sees more than its share.
#include <fmt/ranges.h>

#include "comm/limits.hpp"
#include "comm/shuffle.hpp"
#include "mesh/cell_map.hpp"
#include "mesh/collapse.hpp"
#include "mesh/share.hpp"
#include "mesh/sorting.hpp"

namespace easier::detail::mesh {
namespace {

/// What a side is answered if two cells before its own have that face.
constexpr Index kCrowded = -3;

constexpr std::string_view kSeamAdvice =
    "x looks like longitudes across the date line, or across 0 and 360: project them with "
    "--lonlat (easier-mesh), --coordinates degrees (flood) or Projection::lonlat";

/// Whether the cell, taken in degrees, would go the long way round the Earth.
bool spans_the_seam(const Bounds& box) {
  const double width = box.upper[0] - box.lower[0];
  return width > 270 && width <= 360 && box.lower[0] >= -180 && box.upper[0] <= 360 &&
         box.lower[1] >= -90 && box.upper[1] <= 90;
}

class Connector {
 public:
  Connector(const Communicator& ranks, Description mesh) : ranks_{ranks}, mesh_{std::move(mesh)} {}

  Share run(Projection projection, const std::optional<Projector>& inherited) && {
    comm::require_within(ranks_, cell_slabs().count(), comm::limits().mesh_cells,
                         "cells of " + header().source);
    share_.header = header();
    share_.warnings = header().warnings;
    share_.projector =
        inherited ? inherited : choose_projector(ranks_, mesh_, projection, share_.warnings);
    share_.first_cell = cell_slabs().begin();
    fetch_near_nodes();
    take_curved_nodes();
    agree(ranks_, [&] {
      for (Index cell = 0; cell < share_.cell_count(); ++cell) check_and_turn(cell);
    });
    std::vector<Index> answers = match_sides();
    label_sides(std::span{answers}.last(mesh_.faces.size()));
    link_sides(answers);
    share_.cell_labels = to_owners(std::move(mesh_.cell_labels), 1);
    sort_distinct(share_.cell_labels);
    share_.nodes = std::move(mesh_.nodes);
    share_.group_edges = std::move(mesh_.group_edges);
    share_.fields = std::move(mesh_.fields);
    return std::move(share_);
  }

 private:
  const Header& header() const { return mesh_.header; }

  Index origin(Index cell) const {
    return mesh_.origins.empty() ? share_.first_cell + cell : mesh_.origins[cell];
  }

  std::string tags(const Few<int>& places) const {
    std::vector<Index> found;
    for (const int place : places) found.push_back(near_tags_[place]);
    return fmt::format("{}", fmt::join(found, " "));
  }

  void fetch_near_nodes() {
    const Numbering near{mesh_.corners};
    share_.corners.reserve(mesh_.corners.size());
    for (const Index node : mesh_.corners) {
      share_.corners.push_back(static_cast<std::int32_t>(near.place(node)));
    }
    mesh_.corners = std::vector<Index>();
    share_.near_nodes = near.distinct();

    const Slabs slabs = node_slabs();
    const comm::Shuffle to_holders{ranks_, std::ssize(share_.near_nodes),
                                   [&](Index i) { return slabs.owner(share_.near_nodes[i]); }};
    const std::vector<Index> wanted = to_holders.forward(share_.near_nodes);
    const Index first = slabs.begin();
    share_.near_points.reserve(wanted.size());
    near_tags_.reserve(wanted.size());
    for (const Index node : wanted) {
      share_.near_points.push_back(share_.position(mesh_.nodes[node - first].position));
      near_tags_.push_back(mesh_.nodes[node - first].tag);
    }
    share_.near_points = to_holders.backward(std::move(share_.near_points));
    near_tags_ = to_holders.backward(std::move(near_tags_));
  }

  void take_curved_nodes() {
    const Slabs slabs = cell_slabs();
    const comm::Shuffle to_cells{ranks_, std::ssize(mesh_.curved),
                                 [&](Index i) { return slabs.owner(mesh_.curved[i].cell); }};
    share_.curved = to_cells.forward(std::move(mesh_.curved));
    for (CurvedNode& node : share_.curved) node.cell -= share_.first_cell;
    if (!std::ranges::is_sorted(share_.curved, {}, &CurvedNode::cell)) {
      std::ranges::sort(share_.curved, {}, &CurvedNode::cell);
    }
  }

  /// False if they make no cell. Every shape's mirror image has x and y exchanged.
  bool order_curved_nodes(Index cell, const ShapeInfo& shape, bool mirrors) {
    const std::span<CurvedNode> nodes =
        std::ranges::equal_range(share_.curved, cell, {}, &CurvedNode::cell);
    for (CurvedNode& node : nodes) {
      if (mirrors) std::swap(node.steps[0], node.steps[1]);
    }
    std::ranges::sort(nodes, {}, [](const CurvedNode& node) {
      return Steps{node.steps[2], node.steps[1], node.steps[0]};
    });
    return nodes.empty() || is_whole(shape, nodes);
  }

  bool note_seam(const Few<Point>& points) {
    if (header().dimension != 2 || share_.projector) return false;
    Bounds box;
    for (const Point& point : points) box.add(point);
    if (!spans_the_seam(box)) return false;
    has_seam_ = true;
    has_both_signs_ = has_both_signs_ || (box.lower[0] < -90 && box.upper[0] <= 180);
    return true;
  }

  void check_and_turn(Index cell) {
    const Few<int> places = share_.corners_of_cell(cell);
    const ShapeInfo& shape = share_.shape(places);
    const Few<Point> points = share_.points(places);
    const bool is_on_seam = note_seam(points);
    const auto refuse = [&](std::string_view fault) {
      header().fail(origin(cell), "the {} with nodes {} {}{}{}", shape.name, tags(places), fault,
                    is_on_seam ? "; " : "", is_on_seam ? kSeamAdvice : "");
    };
    if (!std::ranges::all_of(points, is_measurable)) refuse("lies more than 1e50 from the origin");
    const double volume = measure(shape, points).volume;
    if (is_flat(shape, points, volume)) {
      refuse(shape.dimension == 2 ? "has no area" : "has no volume");
    }

    if (has_repeats(places)) {
      Few<Index> nodes;
      for (const int place : places) nodes.push_back(place);
      if (!is_polyhedron(shape, nodes)) {
        refuse("has the same node twice, in a way that leaves no simpler shape or polyhedron");
      }
    }
    const Few<int> turned = volume < 0 ? pick(places, shape.mirrored) : places;
    if (shape.shape == CellShape::quadrilateral && is_bow_tie(share_.points(turned))) {
      refuse("has sides that cross; list the nodes in order around it");
    }
    if (!order_curved_nodes(cell, shape, volume < 0)) refuse("has curved nodes of no one order");
    std::ranges::copy(turned, &share_.corners[cell * header().width]);
  }

  /// A side goes by twice its number in the mesh, plus one for the way round that it runs.
  Index code(Index side, std::span<const Index> nodes) const {
    const auto count = std::ssize(nodes), lowest = std::ranges::min_element(nodes) - nodes.begin();
    const bool ascends = count == 2
                             ? lowest == 0
                             : nodes[(lowest + 1) % count] < nodes[(lowest + count - 1) % count];
    return 2 * (share_.first_cell * share_.stride() + side) + (ascends ? 1 : 0);
  }

  /// Answers each side with the code of its partner, and then each listed face with that of the
  /// first side that it is.
  std::vector<Index> match_sides() {
    const int keys = header().dimension == 2 ? 2 : header().width == 4 ? 3 : 4, width = keys + 1;
    share_.across.assign(share_.cell_count() * share_.stride(), Share::kNoSide);
    std::vector<Index> rows;
    rows.reserve((share_.across.size() + mesh_.faces.size()) * width);
    const auto add_row = [&](std::array<Index, 4> nodes, Index last) {
      sort_nodes(nodes);
      // A quadrilateral among tetrahedra must match none of their sides.
      if (keys < 4 && nodes[keys] != kNone) nodes[1] = kNone;
      rows.insert(rows.end(), nodes.begin(), nodes.begin() + keys);
      rows.push_back(last);
    };
    for (Index cell = 0; cell < share_.cell_count(); ++cell) {
      const Few<int> places = share_.corners_of_cell(cell);
      const auto& sides = share_.shape(places).sides;
      for (int s = 0; s < sides.size(); ++s) {
        const Few<int> ends = without_repeats(pick(places, sides[s]));
        if (ends.size() < header().dimension) continue;
        std::array<Index, 4> nodes{kNone, kNone, kNone, kNone};
        for (int i = 0; i < ends.size(); ++i) nodes[i] = share_.near_nodes[ends[i]];
        const Index side = cell * share_.stride() + s;
        share_.across[side] = code(side, std::span{nodes}.first(ends.size()));
        add_row(nodes, share_.across[side]);
      }
    }
    for (const ListedFace& face : mesh_.faces) add_row(face.nodes, kNone);

    const Slabs slabs = node_slabs();
    const comm::Shuffle to_meeting{ranks_, std::ssize(rows) / width,
                                   [&](Index row) { return slabs.owner(rows[row * width]); }};
    rows = to_meeting.forward(std::move(rows), width);
    std::vector<Index> answers(rows.size() / width);
    const auto [first, end] = slabs.own();
    for_equal_rows(rows, width, keys, first, end, [&](std::span<const Index> group) {
      // Sides arrive in the order of their cells.
      Index lower = kNone, upper = kNone;
      for (const Index row : group) {
        const Index side = rows[row * width + keys];
        if (side != kNone && upper == kNone) (lower == kNone ? lower : upper) = side;
      }
      for (const Index row : group) {
        const Index side = rows[row * width + keys];
        answers[row] = side == kNone || side == upper ? lower : side == lower ? upper : kCrowded;
      }
    });
    rows = std::vector<Index>();
    return to_meeting.backward(std::move(answers));
  }

  /// Replaces the sides' own codes in `across` by their neighbours.
  void link_sides(const std::vector<Index>& answers) {
    Index folds = 0, first_fold = 0;
    agree(ranks_, [&] {
      auto answer = answers.begin();
      for (Index side = 0; side < std::ssize(share_.across); ++side) {
        if (share_.across[side] == Share::kNoSide) continue;
        const Index own = share_.across[side], other = *answer++, cell = side / share_.stride();
        if (other == kCrowded) {
          header().fail(origin(cell), "the face with nodes {} has three cells; this is the third",
                        tags(share_.corners_of_side(side)));
        }
        if (other > own && other % 2 == own % 2 && folds++ == 0) first_fold = origin(cell);
        share_.across[side] = other == kNone ? kNone : other / 2 / share_.stride();
      }
    });
    // A channel from 0 to 300 m may have a single cell, but that one does not fold.
    if (ranks_.any(has_seam_) && ranks_.any(folds > 0 || has_both_signs_)) {
      share_.warnings.push_back(fmt::format("cells reach across the whole mesh; {}", kSeamAdvice));
    } else {
      warn(folds, first_fold,
           "the mesh is tangled: cells lie on the same side of the face they share");
    }

    for (const Labelled& implied : implied_) {
      if (share_.is_boundary(implied.element)) share_.side_labels.push_back(implied);
    }
    sort_distinct(share_.side_labels);
  }

  void label_sides(std::span<const Index> answers) {
    Index strays = 0, first_stray = 0;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const ListedFace& face = mesh_.faces[i];
      if (answers[i] == kNone) {
        if (!face.is_implied && (strays++ == 0 || face.origin < first_stray))
          first_stray = face.origin;
      } else if (face.label != kNone) {
        (face.is_implied ? implied_ : share_.side_labels).push_back({answers[i] / 2, face.label});
      }
    }
    warn(strays, first_stray, "listed faces that are no side of any cell are left out",
         header().face_origin_unit);
    share_.side_labels = to_owners(std::move(share_.side_labels), share_.stride());
    implied_ = to_owners(std::move(implied_), share_.stride());
  }

  /// Takes labels of cells or sides to their cells' ranks, and numbers them within the share.
  std::vector<Labelled> to_owners(std::vector<Labelled> labels, int per_cell) const {
    const Slabs slabs = cell_slabs();
    const comm::Shuffle to_cells{ranks_, std::ssize(labels), [&](Index i) {
                                   return slabs.owner(labels[i].element / per_cell);
                                 }};
    labels = to_cells.forward(std::move(labels));
    for (Labelled& item : labels) item.element -= share_.first_cell * per_cell;
    return labels;
  }

  Slabs node_slabs() const { return {ranks_, header().node_count}; }
  Slabs cell_slabs() const { return {ranks_, header().cell_count}; }

  void warn(Index count, Index first_origin, std::string_view text, std::string_view unit = "") {
    const Index total = ranks_.sum(count);
    if (total == 0) return;
    const Index first = -ranks_.max(count > 0 ? -first_origin : std::numeric_limits<Index>::min());
    share_.warnings.push_back(fmt::format("{} ({} in all, the first at {} {})", text, total,
                                          unit.empty() ? header().origin_unit : unit, first));
  }

  const Communicator& ranks_;
  Description mesh_;
  Share share_;
  std::vector<Index> near_tags_;
  std::vector<Labelled> implied_;
  /// Whether a cell spans the seam, and whether it does so from far west to far east.
  bool has_seam_ = false, has_both_signs_ = false;
};

}  // namespace

Share connect(const Communicator& ranks, Description mesh, Projection projection,
              const std::optional<Projector>& inherited) {
  return Connector{ranks, std::move(mesh)}.run(projection, inherited);
}

std::vector<Node> fetch_nodes(const Communicator& ranks, const Share& share,
                              const std::vector<Index>& numbers) {
  return comm::Route{ranks, share.header.node_count, numbers}.fetch(share.nodes);
}

}  // namespace easier::detail::mesh
