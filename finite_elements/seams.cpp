#include "finite_elements/seams.hpp"

#include "comm/shuffle.hpp"

namespace easier::detail::fe {
namespace {

/// Collective. Two unknowns for each node of each periodic face.
std::vector<Index> pairs_across(const MeshState& state, const std::vector<Element>& elements,
                                const std::vector<std::int32_t>& kinds,
                                const Numbering& numbering) {
  const mesh::Share& share = state.share;
  std::vector<int> nodes;
  const auto unknowns_on = [&](Index cell, const Few<int>& ring) {
    elements[kinds[cell]].nodes_of(ring, true, nodes);
    std::vector<Index> unknowns(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      unknowns[i] = numbering.unknowns[cell * numbering.width + nodes[i]];
    }
    return unknowns;
  };
  const Index edge = elements[0].degree() + 1;
  const Index most = elements[0].dimension() == 3 ? edge * edge : edge;
  std::vector<Index> cells, unknowns;
  std::vector<Few<Index>> images;
  for (const mesh::Seam& seam : share.seams) {
    if (seam.other < share.first_side() + seam.side) continue;
    const Index cell = seam.side / share.stride();
    const int side = static_cast<int>(seam.side % share.stride());
    cells.push_back(seam.other / share.stride());
    images.push_back(seam.images);
    std::ranges::copy(unknowns_on(cell, side_ring(elements[kinds[cell]].shape(), side)),
                      std::back_inserter(unknowns));
    unknowns.resize(cells.size() * most);
  }
  const comm::Route across{state.ranks, state.cell_set.size(), cells};
  images = across.shuffle().forward(std::move(images));
  unknowns = across.shuffle().forward(std::move(unknowns), most);

  std::vector<Index> pairs;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Index cell = across.rows()[i];
    const Few<Index> corners = share.numbers(share.corners_of_cell(cell));
    Few<int> ring;
    for (const Index node : images[i]) {
      ring.push_back(static_cast<int>(std::ranges::find(corners, node) - corners.begin()));
    }
    const Index* other = &unknowns[i * most];
    for (const Index own : unknowns_on(cell, ring)) pairs.insert(pairs.end(), {own, *other++});
  }
  return pairs;
}

/// Collective.
void merge_unknowns(const comm::Communicator& ranks, const std::vector<Index>& pairs,
                    Numbering& numbering) {
  const comm::Slabs slabs{ranks, numbering.count};
  std::vector<Index> lowest(slabs.count());
  std::iota(lowest.begin(), lowest.end(), slabs.begin());
  // A corner of a periodic box takes one round for each axis.
  const comm::Route to_pairs{ranks, slabs, pairs};
  for (bool has_changed = true; has_changed; has_changed = ranks.any(has_changed)) {
    std::vector<Index> offers = to_pairs.fetch(lowest);
    for (std::size_t i = 0; i < offers.size(); i += 2) std::swap(offers[i], offers[i + 1]);
    offers = to_pairs.shuffle().forward(std::move(offers));
    has_changed = false;
    for (std::size_t i = 0; i < offers.size(); ++i) {
      Index& own = lowest[to_pairs.rows()[i]];
      has_changed = has_changed || offers[i] < own;
      own = std::min(own, offers[i]);
    }
  }

  std::vector<Index> numbers(lowest.size());
  Index count = 0;
  for (Index i = 0; i < std::ssize(lowest); ++i) {
    if (lowest[i] == slabs.begin() + i) numbers[i] = count++;
  }
  const Index before = ranks.sum_before(count);
  for (Index& number : numbers) number += before;
  const std::vector<Index> kept = comm::Route{ranks, slabs, numbering.unknowns}.fetch(lowest);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] != numbering.unknowns[i]) numbering.is_first[i] = false;
  }
  numbering.unknowns = comm::Route{ranks, slabs, kept}.fetch(numbers);
  numbering.count = ranks.sum(count);
}

}  // namespace

void close_seams(const MeshState& state, const std::vector<Element>& elements,
                 const std::vector<std::int32_t>& kinds, Numbering& numbering) {
  if (!state.ranks.any(!state.share.seams.empty())) return;
  merge_unknowns(state.ranks, pairs_across(state, elements, kinds, numbering), numbering);
}

}  // namespace easier::detail::fe
