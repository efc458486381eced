#include "mesh/periodic.hpp"

#include <fmt/ranges.h>

#include <numbers>

#include "comm/shuffle.hpp"
#include "mesh/partners.hpp"

namespace easier::detail::mesh {
namespace {

std::string in_parentheses(const Point& point, int dimension) {
  return fmt::format("({:.10g})", fmt::join(std::span{point}.first(dimension), ", "));
}

/// By Rodrigues' formula. Quarter turns are exact.
Motion rotation_of(const PeriodicLink& link) {
  const auto rounded = [&](double x) {
    return std::fmod(link.degrees, 90) == 0 ? std::round(x) : x;
  };
  const double angle = link.degrees * (std::numbers::pi / 180);
  const double cosine = rounded(std::cos(angle)), sine = rounded(std::sin(angle));
  const Point axis = link.axis / length(link.axis);
  Motion motion;
  for (Point& row : motion.rows) {
    row = row + sine * cross(row, axis) + (1 - cosine) * (dot(row, axis) * axis - row);
  }
  motion.shift = link.centre - motion.turn(link.centre);
  return motion;
}

/// Joins one link. End 0 is the boundary that the motion takes to end 1, and all comparisons are
/// made there.
class Joiner {
 public:
  Joiner(const Communicator& ranks, Share& share, int link, std::array<std::vector<Index>, 2> sides)
      : ranks_{ranks},
        share_{share},
        number_{link},
        link_{share.header.links[link]},
        sides_{std::move(sides)} {}

  /// Returns whether it has moved any of this rank's nodes.
  bool run() && {
    choose_tolerance();
    for (const int end : {0, 1}) {
      for (const Index side : sides_[end]) placed_[end].push_back(placed_side(side, end));
    }
    const std::size_t first = share_.seams.size();
    std::array<std::optional<std::string>, 2> faults;
    for (const int end : {0, 1}) {
      const std::vector<Placed> partners = partners_of(placed_, end);
      for (std::size_t i = 0; i < partners.size() && !faults[end]; ++i) {
        faults[end] = add_seam(sides_[end][i], placed_[end][i], partners[i], end);
      }
    }
    for (const auto& fault : faults) {
      if (const auto text = ranks_.first_of(fault)) refuse(lone_point().value_or(*text));
    }
    return snap(std::span{share_.seams}.subspan(first));
  }

 private:
  using Ends = std::array<std::vector<Placed>, 2>;

  int dimension() const { return share_.header.dimension; }
  Point moved(const Point& point, int end) const { return end == 0 ? link_.motion(point) : point; }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Error(fmt::format("{}: the periodic sides {} do not match: {}", share_.header.source,
                            share_.header.link_names[number_], cause));
  }

  /// By default enough for a file in single precision, but too little to harm any cell.
  void choose_tolerance() {
    double shortest = HUGE_VAL;
    for (const std::vector<Index>& sides : sides_) {
      for (const Index side : sides) {
        const Few<Point> cell = share_.points(share_.corners_of_cell(side / share_.stride()));
        for (const Point& point : share_.points(share_.corners_of_side(side))) {
          box_.add(point);
          for (const Point& other : cell) {
            if (other != point) shortest = std::min(shortest, length(other - point));
          }
        }
      }
    }
    box_ = overall(ranks_, box_);
    tolerance_ =
        std::min(link_.tolerance > 0 ? link_.tolerance : 1e-6 * length(box_.upper - box_.lower),
                 ranks_.minima(std::vector{shortest})[0] / 10);
  }

  Placed placed_side(Index side, int end) const {
    Placed placed{.number = share_.first_side() + side};
    for (const int place : share_.corners_of_side(side)) {
      placed.nodes.push_back(share_.near_nodes[place]);
      placed.points.push_back(moved(share_.near_points[place], end));
    }
    placed.place = middle_of(placed.points);
    return placed;
  }

  std::vector<Placed> partners_of(const Ends& ends, int end) const {
    return find_partners(ranks_, ends[end], ends[1 - end], box_.lower, tolerance_);
  }

  /// Returns what is wrong, if it cannot.
  std::optional<std::string> add_seam(Index side, const Placed& own, const Placed& other, int end) {
    const auto fault = [&](std::string_view text) {
      const Point middle = middle_of(share_.points(share_.corners_of_side(side)));
      return fmt::format("the face around the point {} {}", in_parentheses(middle, dimension()),
                         text);
    };
    if (std::ranges::binary_search(sides_[1 - end], side)) return fault("belongs to both");
    Seam seam{.side = side, .other = other.number, .link = number_, .end = end};
    for (const Point& point : own.points) {
      for (int i = 0; i < other.points.size(); ++i) {
        if (length(other.points[i] - point) > tolerance_) continue;
        seam.images.push_back(other.nodes[i]);
        break;
      }
    }
    if (seam.images.size() != own.nodes.size() || other.nodes.size() != own.nodes.size()) {
      return fault("has no partner, though its corners have; the sides are cut differently");
    }
    if (dot(face_vector(own.points), face_vector(other.points)) > 0) {
      return fault("has its cell on the same side as its partner has");
    }
    share_.across[side] = other.number / share_.stride();
    share_.seams.push_back(seam);
    return std::nullopt;
  }

  /// Collective. The lowest node of end 0 that has no partner, or else of end 1.
  std::optional<std::string> lone_point() const {
    Ends nodes;
    for (const int end : {0, 1}) {
      for (const Placed& side : placed_[end]) {
        for (int i = 0; i < side.nodes.size(); ++i) {
          nodes[end].push_back({side.points[i], side.nodes[i]});
        }
      }
    }
    for (const int end : {0, 1}) {
      const std::vector<Placed> partners = partners_of(nodes, end);
      Index lowest = share_.header.node_count;
      for (std::size_t i = 0; i < partners.size(); ++i) {
        if (partners[i].number == kNone) lowest = std::min(lowest, nodes[end][i].number);
      }
      lowest = -ranks_.max(-lowest);
      if (lowest == share_.header.node_count) continue;
      const Node node = fetch_nodes(ranks_, share_, {lowest})[0];
      const Point image = (end == 0 ? link_.motion : link_.motion.inverse())(node.position);
      return fmt::format("the point {}, node {}, has no partner within {:.3g} of {}",
                         in_parentheses(node.position, dimension()), node.tag, tolerance_,
                         in_parentheses(image, dimension()));
    }
    return std::nullopt;
  }

  /// Collective. Moves the nodes of end 1 onto the images of their partners, unless only rounding
  /// parts them. Otherwise the cells along the seam would not close.
  bool snap(std::span<const Seam> seams) {
    std::vector<Index> nodes, images;
    for (const Seam& seam : seams) {
      const Few<int> places = share_.corners_of_side(seam.side);
      for (int i = 0; i < places.size() && seam.end == 1; ++i) {
        if (share_.near_nodes[places[i]] == seam.images[i]) continue;
        nodes.push_back(share_.near_nodes[places[i]]);
        images.push_back(seam.images[i]);
      }
    }
    const comm::Route to_nodes{ranks_, share_.header.node_count, nodes};
    const std::vector<Node> partners =
        to_nodes.shuffle().forward(fetch_nodes(ranks_, share_, images));
    bool has_moved = false;
    for (std::size_t i = 0; i < partners.size(); ++i) {
      Point& position = share_.nodes[to_nodes.rows()[i]].position;
      const Point image = link_.motion(partners[i].position);
      if (length(image - position) <= 1e-15 * (length(box_.lower) + length(box_.upper))) continue;
      position = image;
      has_moved = true;
    }
    return has_moved;
  }

  const Communicator& ranks_;
  Share& share_;
  int number_;
  const Link& link_;
  std::array<std::vector<Index>, 2> sides_;
  Ends placed_;
  Bounds box_;
  double tolerance_ = 0;
};

/// Collective. A periodic face has the names of both of its sides.
void share_labels(const Communicator& ranks, Share& share) {
  std::vector<Labelled> labels;
  for (const auto& [side, label] : share.side_labels) {
    if (const Seam* seam = share.seam(side)) labels.push_back({seam->other, label});
  }
  const Slabs slabs{ranks, share.header.cell_count};
  const comm::Shuffle to_partners{ranks, std::ssize(labels), [&](Index i) {
                                    return slabs.owner(labels[i].element / share.stride());
                                  }};
  share.seam_labels = to_partners.forward(std::move(labels));
  for (Labelled& label : share.seam_labels) label.element -= share.first_side();
}

}  // namespace

void add_link(const Communicator& ranks, Share& share, const PeriodicLink& link,
              const std::array<std::vector<bool>, 2>& marks) {
  Header& header = share.header;
  const std::string name = fmt::format("\"{}\" and \"{}\"", link.source, link.target);
  const auto refuse = [&](std::string_view cause) {
    throw Error(fmt::format("{}: cannot join {}: {}", header.source, name, cause));
  };
  std::array<Bounds, 2> boxes;
  for (const int end : {0, 1}) {
    for (Index side = 0; side < std::ssize(share.across); ++side) {
      if (!marks[end][side] || !share.is_boundary(side)) continue;
      share.side_labels.push_back({side, link_label(std::ssize(header.links), end)});
      for (const Point& point : share.points(share.corners_of_side(side))) boxes[end].add(point);
    }
    boxes[end] = overall(ranks, boxes[end]);
    if (boxes[end].lower[0] > boxes[end].upper[0]) {
      refuse(
          fmt::format("\"{}\" has no face on the boundary", end == 0 ? link.source : link.target));
    }
  }
  std::ranges::sort(share.side_labels);

  Motion motion = link.degrees == 0 ? Motion{} : rotation_of(link);
  motion.shift = motion.shift +
                 link.shift.value_or(link.degrees == 0 ? boxes[1].lower - boxes[0].lower : Point{});
  if (!motion.is_rigid(header.dimension) || !(link.tolerance >= 0)) {
    refuse(
        "the numbers must be finite, the tolerance not negative and the axis not 0; in 2-D the "
        "axis must be z, and the shift have no z");
  }
  header.links.push_back({motion, link.tolerance, true});
  header.link_names.push_back(name);
}

void join_links(const Communicator& ranks, Share& share) {
  const std::vector<Link>& links = share.header.links;
  if (std::ranges::none_of(links, &Link::is_joined)) return;
  if (share.projector) {
    throw Error(share.header.source + ": a mesh cannot be both projected and periodic");
  }
  std::vector<std::array<std::vector<Index>, 2>> sides(links.size());
  for (const auto& [side, label] : share.side_labels) {
    if (is_link_label(label)) sides[link_of(label)][end_of(label)].push_back(side);
  }
  bool has_moved = false;
  for (int link = 0; link < std::ssize(links); ++link) {
    // Links overlap where a face has all its corners on the rim of a neighbouring surface.
    for (std::vector<Index>& end : sides[link]) {
      std::erase_if(end, [&](Index side) { return !share.is_boundary(side); });
    }
    if (!links[link].is_joined || !ranks.any(sides[link][0].size() + sides[link][1].size() > 0)) {
      continue;
    }
    if (Joiner{ranks, share, link, std::move(sides[link])}.run()) has_moved = true;
  }
  std::ranges::sort(share.seams, {}, &Seam::side);
  share_labels(ranks, share);
  if (!ranks.any(has_moved)) return;
  std::ranges::transform(fetch_nodes(ranks, share, share.near_nodes), share.near_points.begin(),
                         &Node::position);
}

std::vector<Index> lowest_images(const Communicator& ranks, const Share& share) {
  std::vector<Index> nodes, images, lowest(share.nodes.size());
  for (const Seam& seam : share.seams) {
    for (const int place : share.corners_of_side(seam.side)) {
      nodes.push_back(share.near_nodes[place]);
    }
    images.insert(images.end(), seam.images.begin(), seam.images.end());
  }
  const Slabs slabs{ranks, share.header.node_count};
  std::iota(lowest.begin(), lowest.end(), slabs.begin());
  const comm::Route to_nodes{ranks, slabs, nodes}, to_images{ranks, slabs, images};
  // A corner of a box takes a round for each seam that it crosses.
  for (bool has_changed = true; ranks.any(has_changed);) {
    has_changed = false;
    const std::vector<Index> offers = to_nodes.shuffle().forward(to_images.fetch(lowest));
    for (std::size_t i = 0; i < offers.size(); ++i) {
      Index& own = lowest[to_nodes.rows()[i]];
      has_changed = has_changed || offers[i] < own;
      own = std::min(own, offers[i]);
    }
  }
  return lowest;
}

}  // namespace easier::detail::mesh
