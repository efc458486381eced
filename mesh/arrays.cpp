// make_mesh. Cells and nodes go to their slabs before they are checked, so that a message does not
// depend on how the arrays were split.
#include <easier/mesh/arrays.hpp>

#include "mesh/collapse.hpp"
#include "mesh/places.hpp"
#include "mesh/sorting.hpp"
#include "mesh/state.hpp"
#include "runtime/core/caller.hpp"

namespace easier {
namespace detail::mesh {
namespace {

class Assembler {
 public:
  Assembler(const Communicator& ranks, const MeshArrays& arrays) : ranks_{ranks}, given_{arrays} {}

  Description run() && {
    if (!ranks_.all_equal(given_.dimension) || given_.dimension < 2 || given_.dimension > 3) {
      refuse("the dimension must be 2 or 3, and the same on every rank");
    }
    header().dimension = given_.dimension;
    const std::vector<Index> cells = numbers(given_.cell_numbers, given_.cells.size(), "cell");
    const Places<Index> cell_places{ranks_, cells};
    header().cell_count = cell_places.count();
    if (header().cell_count == 0) refuse("no rank has a cell");
    take_cells(cells, cell_places);
    take_regions(cell_places);
    take_boundaries();
    take_nodes(numbers(given_.node_numbers, given_.points.size(), "node"));
    return std::move(mesh_);
  }

 private:
  struct GivenCell {
    Index number = 0, count = 0;
    std::array<Index, 8> nodes{};
    bool operator==(const GivenCell&) const = default;
  };

  Header& header() { return mesh_.header; }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Error(mesh_.header.source + ": " + cause);
  }

  std::vector<Index> numbers(std::vector<Index> given, Index count, std::string_view thing) const {
    if (!ranks_.any(!given.empty())) {
      given.resize(count);
      std::iota(given.begin(), given.end(), ranks_.sum_before(count));
    }
    agree(ranks_, [&] {
      if (std::ssize(given) != count) {
        refuse(fmt::format("rank {} has {} {}s, but {} {}_numbers", ranks_.rank(), count, thing,
                           given.size(), thing));
      }
      if (count > 0 && std::ranges::min(given) < 0) {
        refuse(
            fmt::format("{}_numbers holds {}, which is negative", thing, std::ranges::min(given)));
      }
    });
    return given;
  }

  /// Each name's label is its position.
  Naming naming_of(const auto& named) const {
    std::vector<char> text;
    for (const auto& [name, members] : named) {
      text.insert(text.end(), name.c_str(), name.c_str() + name.size() + 1);
    }
    text = ranks_.gather(text);
    Naming naming;
    for (std::size_t at = 0; at < text.size(); at += naming.names.back().size() + 1) {
      naming.names.emplace_back(&text[at]);
    }
    sort_distinct(naming.names);
    ranks_.broadcast(naming.names);
    for (Index i = 0; i < std::ssize(naming.names); ++i) naming.labels.push_back({i, i});
    return naming;
  }
  static Index label_of(const Naming& naming, const std::string& name) {
    return std::ranges::lower_bound(naming.names, name) - naming.names.begin();
  }

  Few<Index> checked_corners(const GivenCell& cell) {
    const ShapeInfo* shape = find_shape(given_.dimension, static_cast<int>(cell.count));
    if (shape == nullptr) {
      header().fail(cell.number, "no cell in {}-D has {} corners", given_.dimension, cell.count);
    }
    Few<Index> nodes;
    for (const Index node : std::span{cell.nodes}.first(cell.count)) {
      if (node < 0) header().fail(cell.number, "unknown node {}: no rank gives it", node);
      nodes.push_back(node);
    }
    return has_repeats(nodes) ? as_simpler_shape(*shape, nodes).value_or(nodes) : nodes;
  }

  /// Leaves the user's numbers in the corners.
  void take_cells(const std::vector<Index>& numbers, const Places<Index>& places) {
    std::vector<GivenCell> cells;
    cells.reserve(numbers.size());
    for (const MeshArrays::Numbers& nodes : given_.cells) {
      cells.push_back({numbers[cells.size()], std::ssize(nodes)});
      std::copy_n(nodes.begin(), std::min<Index>(std::ssize(nodes), 8), cells.back().nodes.begin());
    }
    auto rows = to_rows(ranks_, places.count(), places.of(numbers), std::move(cells));
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    int width = 0;
    agree(ranks_, [&] {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (i + 1 < rows.size() && rows[i + 1].first == rows[i].first) {
          header().fail(rows[i].second.number, "it is given twice, with different nodes");
        }
        width = std::max(width, checked_corners(rows[i].second).size());
      }
    });
    header().width = width = static_cast<int>(ranks_.max(width));
    mesh_.corners.assign(rows.size() * width, kNone);
    mesh_.origins.reserve(rows.size());
    for (const auto& [row, cell] : rows) {
      std::ranges::copy(checked_corners(cell), &mesh_.corners[row * width]);
      mesh_.origins.push_back(cell.number);
    }
  }

  void take_regions(const Places<Index>& places) {
    header().regions = naming_of(given_.regions);
    std::vector<Index> cells;
    for (const auto& [name, members] : given_.regions) {
      cells.insert(cells.end(), members.begin(), members.end());
    }
    cells = places.of(std::move(cells));
    agree(ranks_, [&] {
      for (const auto& [name, members] : given_.regions) {
        const Index label = label_of(header().regions, name);
        for (const Index number : members) {
          mesh_.cell_labels.push_back({cells[mesh_.cell_labels.size()], label});
          if (mesh_.cell_labels.back().element != kNone) continue;
          refuse(fmt::format("the region \"{}\" has cell {}, which no rank gives", name, number));
        }
      }
    });
  }

  void take_boundaries() {
    header().boundaries = naming_of(given_.boundaries);
    agree(ranks_, [&] {
      for (const auto& [name, faces] : given_.boundaries) {
        const Index label = label_of(header().boundaries, name);
        for (const MeshArrays::Numbers& given : faces) {
          const int count = static_cast<int>(std::min<std::size_t>(given.size(), 5));
          if (count < given_.dimension || count > 2 * (given_.dimension - 1)) {
            refuse(fmt::format("the boundary \"{}\" has a face of {} nodes, which is none in {}-D",
                               name, given.size(), given_.dimension));
          }
          Few<Index> nodes;
          for (const Index node : given) nodes.push_back(node);
          if (std::ranges::min(given) < 0) {
            refuse(fmt::format("the boundary \"{}\" has a negative node", name));
          }
          if (distinct(nodes).size() < given_.dimension) continue;
          mesh_.faces.push_back({.label = label, .origin = std::ranges::min(given)});
          std::ranges::copy(distinct(nodes), mesh_.faces.back().nodes.begin());
        }
      }
    });
  }

  /// Keeps those that are corners, and numbers them anew wherever they stand.
  void take_nodes(const std::vector<Index>& numbers) {
    const Numbering near{mesh_.corners};
    const Places<Index> listed{ranks_, numbers}, used{ranks_, near.distinct()};
    header().listed_points = listed.count();
    header().node_count = used.count();
    const std::vector<Index> known = listed.of(near.distinct()), places = used.of(near.distinct());
    agree(ranks_, [&] {
      for (std::size_t i = 0; i < mesh_.corners.size(); ++i) {
        Index& node = mesh_.corners[i];
        if (node == kNone) continue;
        if (known[near.place(node)] == kNone) {
          header().fail(mesh_.origins[i / header().width], "unknown node {}: no rank gives it",
                        node);
        }
        node = places[near.place(node)];
      }
    });
    renumber_faces(used);

    std::vector<Node> nodes;
    nodes.reserve(numbers.size());
    for (const Point& point : given_.points) nodes.push_back({point, 0, numbers[nodes.size()]});
    const auto rows = to_rows(ranks_, used.count(), used.of(numbers), std::move(nodes));
    agree(ranks_, [&] {
      for (const auto& [row, node] : rows) {
        if (!is_measurable(node.position)) {
          refuse(fmt::format("node {} is not finite, or lies beyond 1e50", node.tag));
        }
        if (given_.dimension == 2 && node.position[2] != 0) {
          refuse(fmt::format("node {} has a z, but the dimension is 2", node.tag));
        }
        // Adding 0 turns -0 into 0, so that it does not matter whose copy comes first.
        if (row == std::ssize(mesh_.nodes))
          mesh_.nodes.push_back({node.position + Point{}, 0, node.tag});
        if (mesh_.nodes[row].position == node.position) continue;
        refuse(fmt::format("node {} is given twice, at two places", node.tag));
      }
    });
  }

  void renumber_faces(const Places<Index>& used) {
    std::vector<Index> nodes;
    for (const ListedFace& face : mesh_.faces) {
      nodes.insert(nodes.end(), face.nodes.begin(), face.nodes.end());
    }
    nodes = used.of(std::move(nodes));
    auto place = nodes.begin();
    for (ListedFace& face : mesh_.faces) {
      bool is_stray = false;
      for (Index& node : face.nodes) {
        is_stray = is_stray || (node != kNone && *place == kNone);
        node = *place++;
      }
      // No side has one node twice, so such a face is found to be none.
      if (is_stray) face.nodes.fill(0);
    }
  }

  const Communicator& ranks_;
  const MeshArrays& given_;
  Description mesh_{{.source = "make_mesh()",
                     .format = "arrays",
                     .origin_unit = "cell",
                     .face_origin_unit = "node"}};
};

}  // namespace
}  // namespace detail::mesh

Mesh make_mesh(Runtime& runtime, const MeshArrays& arrays, const MeshOptions& options,
               Location where) {
  try {
    detail::enter_collective(runtime, "make_mesh()");
    return detail::MeshState::make(
        runtime, detail::mesh::Assembler{detail::ranks_of(runtime), arrays}.run(), options);
  } catch (const Error& error) {
    detail::fail(where, error.what());
  }
}

}  // namespace easier
