#include "finite_elements/numbering.hpp"

#include "comm/shuffle.hpp"
#include "finite_elements/support.hpp"
#include "mesh/sorting.hpp"

namespace easier::detail::fe {
namespace {

/// The parts of a cell that have nodes of their own.
struct Entities {
  /// The corners of each corner, edge and face.
  std::vector<Few<int>> rings;
  /// The nodes that are in none of those.
  std::vector<int> inner;
};

Entities entities_of(const Element& element) {
  const mesh::ShapeInfo& shape = mesh::info(element.shape());
  std::vector<Few<int>> rings(shape.corners());
  for (int corner = 0; corner < shape.corners(); ++corner) rings[corner] = {corner};
  for (int side = 0; side < shape.sides.size(); ++side) {
    const Few<int> ring = side_ring(shape.shape, side);
    for (int i = 0; shape.dimension == 3 && i < ring.size(); ++i) {
      // Of the two faces that meet in an edge, one runs along it upward.
      const int next = ring[(i + 1) % ring.size()];
      if (ring[i] < next) rings.push_back({ring[i], next});
    }
    rings.push_back(ring);
  }
  Entities entities{{}, std::vector<int>(element.size())};
  std::iota(entities.inner.begin(), entities.inner.end(), 0);
  std::vector<int> nodes;
  for (const Few<int>& ring : rings) {
    element.nodes_of(ring, false, nodes);
    if (!nodes.empty()) entities.rings.push_back(ring);
    for (const int node : nodes) std::erase(entities.inner, node);
  }
  return entities;
}

/// The ring as all its cells see it: from its lowest node, towards the lower of that one's two.
Few<int> from_lowest(const Few<int>& ring, const Few<Index>& corners) {
  const int size = ring.size();
  const auto node = [&](int i) { return corners[ring[i % size]]; };
  int first = 0;
  for (int i = 1; i < size; ++i) first = node(i) < node(first) ? i : first;
  const int step = node(first + 1) < node(first + size - 1) ? 1 : size - 1;
  Few<int> turned;
  for (int i = 0; i < size; ++i) turned.push_back(ring[(first + i * step) % size]);
  return turned;
}

/// An entity's row has a key that starts with its lowest node, and then its count of unknowns.
constexpr int kKey = 4, kRow = kKey + 1;

/// Calls `visit(cell, key, nodes)` for each entity of each cell.
template <class Visit>
void for_entities(const mesh::Share& share, const std::vector<Element>& elements,
                  const std::vector<std::int32_t>& kinds, Visit visit) {
  std::vector<Entities> entities(elements.size());
  std::ranges::transform(elements, entities.begin(), entities_of);
  std::vector<int> nodes;
  for (Index cell = 0; cell < share.cell_count(); ++cell) {
    const Few<Index> corners = share.numbers(share.corners_of_cell(cell));
    const auto& [rings, inner] = entities[kinds[cell]];
    for (const Few<int>& own_ring : rings) {
      const Few<int> ring = from_lowest(own_ring, corners);
      std::array<Index, kKey> key{-1, -1, -1, -1};
      std::ranges::copy(mesh::pick(corners, ring), key.begin());
      elements[kinds[cell]].nodes_of(ring, false, nodes);
      visit(cell, key, nodes);
    }
    if (inner.empty()) continue;
    visit(cell,
          std::array<Index, kKey>{std::ranges::min(corners), INT64_MAX, share.first_cell + cell},
          inner);
  }
}

Numbering blank_numbering(const std::vector<Element>& elements, std::size_t cells) {
  const int width = widest(elements);
  return {0, std::vector<Index>(cells * width, -1), width, std::vector<bool>(cells * width)};
}

void repeat_last(std::vector<Index>& unknowns) {
  for (std::size_t i = 1; i < unknowns.size(); ++i) {
    if (unknowns[i] < 0) unknowns[i] = unknowns[i - 1];
  }
}

}  // namespace

Numbering number_apart(const MeshState& state, const std::vector<Element>& elements,
                       const std::vector<std::int32_t>& kinds) {
  Numbering numbering = blank_numbering(elements, kinds.size());
  Index count = 0;
  for (const int kind : kinds) count += elements[kind].size();
  numbering.count = state.ranks.sum(count);
  Index next = state.ranks.sum_before(count);
  for (Index cell = 0; cell < std::ssize(kinds); ++cell) {
    for (int node = 0; node < elements[kinds[cell]].size(); ++node) {
      numbering.unknowns[cell * numbering.width + node] = next++;
      numbering.is_first[cell * numbering.width + node] = true;
    }
  }
  repeat_last(numbering.unknowns);
  return numbering;
}

Numbering number_together(const MeshState& state, const std::vector<Element>& elements,
                          const std::vector<std::int32_t>& kinds) {
  const comm::Communicator& ranks = state.ranks;
  std::vector<Index> rows;
  for_entities(state.share, elements, kinds, [&](Index, const auto& key, const auto& nodes) {
    rows.insert(rows.end(), key.begin(), key.end());
    rows.push_back(std::ssize(nodes));
  });
  const comm::Slabs slabs{ranks, state.node_set.size()};
  const comm::Shuffle to_lowest_node{ranks, std::ssize(rows) / kRow,
                                     [&](Index i) { return slabs.owner(rows[i * kRow]); }};
  rows = to_lowest_node.forward(std::move(rows), kRow);

  // Twice the entity's first unknown, plus 1 for the row that came first, from the lowest cell.
  std::vector<Index> answers(rows.size() / kRow);
  Index count = 0;
  mesh::for_equal_rows(rows, kRow, kKey, slabs.own().first, slabs.own().end,
                       [&](std::span<const Index> group) {
                         for (const Index row : group) answers[row] = 2 * count;
                         ++answers[group[0]];
                         count += rows[group[0] * kRow + kKey];
                       });
  rows = std::vector<Index>();
  const Index before = ranks.sum_before(count);
  for (Index& answer : answers) answer += 2 * before;
  answers = to_lowest_node.backward(std::move(answers));

  Numbering numbering = blank_numbering(elements, kinds.size());
  numbering.count = ranks.sum(count);
  auto answer = answers.begin();
  for_entities(state.share, elements, kinds, [&](Index cell, const auto&, const auto& nodes) {
    for (Index i = 0; i < std::ssize(nodes); ++i) {
      numbering.unknowns[cell * numbering.width + nodes[i]] = *answer / 2 + i;
      numbering.is_first[cell * numbering.width + nodes[i]] = *answer % 2 == 1;
    }
    ++answer;
  });
  repeat_last(numbering.unknowns);
  return numbering;
}

}  // namespace easier::detail::fe
