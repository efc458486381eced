#include "mesh/children.hpp"

#include <bit>

#include "mesh/sorting.hpp"

namespace easier::detail::mesh {
namespace {

/// From each child's nodes in words, such as "0 01 02" for corner 0 and the middles of two edges.
Cut cut_from(std::initializer_list<std::string_view> children) {
  Cut cut;
  for (const std::string_view words : children) {
    Few<Middle>& child = cut.children.emplace_back();
    Middle middle = 0;
    for (std::size_t i = 0; i <= words.size(); ++i) {
      if (i < words.size() && words[i] != ' ') {
        middle |= 1U << (words[i] - '0');
        continue;
      }
      if (!std::has_single_bit(middle)) cut.new_nodes.push_back(middle);
      child.push_back(std::exchange(middle, 0));
    }
  }
  sort_distinct(cut.new_nodes);
  return cut;
}

/// Around the diagonal between the middles of two opposite edges.
Cut tetrahedron_cut(std::string_view a, std::string_view b, std::string_view c,
                    std::string_view d) {
  return cut_from({"0 01 02 03", "01 1 12 13", "02 12 2 23", "03 13 23 3", a, b, c, d});
}

}  // namespace

const Cut& cut_of(const ShapeInfo& shape, const Few<Point>& p) {
  // clang-format off
  static const std::array<Cut, 8> cuts{
      cut_from({"0 01 02", "01 1 12", "02 12 2", "12 02 01"}),
      cut_from({"0 01 0123 03", "01 1 12 0123", "0123 12 2 23", "03 0123 23 3"}),
      tetrahedron_cut("01 23 02 03", "01 23 03 13", "01 23 13 12", "01 23 12 02"),
      cut_from({"0 01 0123 03 04", "01 1 12 0123 14", "0123 12 2 23 24", "03 0123 23 3 34",
                "04 14 24 34 4", "04 34 24 14 0123",
                "01 0123 04 14", "12 0123 14 24", "23 0123 24 34", "03 0123 34 04"}),
      cut_from({"0 01 02 03 0134 0235", "01 1 12 0134 14 1245", "02 12 2 0235 1245 25",
                "12 02 01 1245 0235 0134",
                "03 0134 0235 3 34 35", "0134 14 1245 34 4 45", "0235 1245 25 35 45 5",
                "1245 0235 0134 45 35 34"}),
      cut_from({"0 01 0123 03 04 0145 01234567 0347", "01 1 12 0123 0145 15 1256 01234567",
                "0123 12 2 23 01234567 1256 26 2367", "03 0123 23 3 0347 01234567 2367 37",
                "04 0145 01234567 0347 4 45 4567 47", "0145 15 1256 01234567 45 5 56 4567",
                "01234567 1256 26 2367 4567 56 6 67", "0347 01234567 2367 37 47 4567 67 7"}),
      tetrahedron_cut("02 13 03 01", "02 13 01 12", "02 13 12 23", "02 13 23 03"),
      tetrahedron_cut("03 12 01 02", "03 12 02 23", "03 12 23 13", "03 12 13 01")};
  // clang-format on
  if (shape.shape != CellShape::tetrahedron) return cuts[static_cast<int>(shape.shape)];
  const double first = length((p[0] - p[2]) + (p[1] - p[3])),
               second = length((p[0] - p[1]) + (p[2] - p[3])),
               third = length((p[0] - p[1]) + (p[3] - p[2]));
  return cuts[first <= std::min(second, third) ? 2 : second <= third ? 6 : 7];
}

}  // namespace easier::detail::mesh
