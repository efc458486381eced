#include "mesh/formats/listed_links.hpp"

#include "mesh/sorting.hpp"

namespace easier::detail::mesh {

Motion fit_motion(const std::vector<std::array<Point, 2>>& pairs, int dimension) {
  const auto& base = pairs[0];
  const auto farthest = [&](auto distance) {
    return *std::ranges::max_element(pairs, {},
                                     [&](const auto& pair) { return distance(pair[0] - base[0]); });
  };
  const auto far = farthest([](Point v) { return length(v); });
  const auto wide = farthest([&](Point v) { return length(cross(v, far[0] - base[0])); });
  // Three perpendicular directions at each end.
  std::array<Motion, 2> frames;
  for (const int end : {0, 1}) {
    const Point along = far[end] - base[end];
    const Point up = dimension == 2 ? Point{0, 0, 1} : cross(along, wide[end] - base[end]);
    frames[end].rows = {along / length(along), cross(up / length(up), along / length(along)),
                        up / length(up)};
  }
  Motion motion;
  for (Point& row : motion.rows) row = frames[0].inverse().turn(frames[1].turn(row));
  double turn = 0;
  for (int i = 0; i < 3; ++i) turn += length(motion.rows[i] - Motion::kIdentity[i]);
  if (!(turn > 1e-6)) motion = {};
  motion.shift = base[1] - motion.turn(base[0]);
  return motion;
}

void list_linked_sides(const std::vector<ListedLink>& links, const Header& header,
                       Description& mesh) {
  if (links.empty()) return;
  std::vector<Labelled> members;
  for (Index link = 0; link < std::ssize(links); ++link) {
    for (const int end : {0, 1}) {
      for (const Index node : links[link].nodes[end])
        members.push_back({node, link_label(link, end)});
    }
  }
  sort_distinct(members);
  std::vector<bool> is_linked(members.back().element + 1);
  for (const Labelled& member : members) is_linked[member.element] = true;

  for (std::size_t row = 0; row < mesh.corners.size(); row += header.width) {
    Few<Index> corners;
    for (int i = 0; i < header.width && mesh.corners[row + i] != kNone; ++i) {
      corners.push_back(mesh.corners[row + i]);
    }
    for (const Few<int, 4>& side : find_shape(header.dimension, corners.size())->sides) {
      const Few<Index> face = without_repeats(pick(corners, side));
      if (face.size() < header.dimension || face[0] >= std::ssize(is_linked) ||
          !is_linked[face[0]]) {
        continue;
      }
      for (const Labelled& first :
           std::ranges::equal_range(members, face[0], {}, &Labelled::element)) {
        const auto is_member = [&](Index node) {
          return std::ranges::binary_search(members, Labelled{node, first.label});
        };
        if (!std::ranges::all_of(face, is_member)) continue;
        mesh.faces.push_back({.label = first.label, .is_implied = true});
        std::ranges::copy(face, mesh.faces.back().nodes.begin());
      }
    }
  }
}

}  // namespace easier::detail::mesh
