// What a Mesh names.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "mesh/share.hpp"
#include "runtime/ranks.hpp"

namespace easier::detail {

/// For a message: the first few, in quotes.
std::string names_in_words(const std::vector<std::string>& names);

struct MeshState {
  using Index = mesh::Index;

  /// A set that the mesh has handed out, other than its nodes.
  struct Part {
    Set set;
    bool is_of_sides;
    /// Which of the share's cells or sides it has. A rule takes no memory, as a list would.
    std::function<bool(Index)> has;
    std::optional<Corners> corners;
    std::optional<Sides> sides;
    std::optional<Curved> curved;
  };

  /// Collective. Connects the mesh, and prints its warnings unless it comes from a `parent`.
  static Mesh make(Runtime& runtime, mesh::Description description, const MeshOptions& options,
                   const mesh::Share* parent = nullptr);
  static MeshState& of(const Mesh& mesh) { return *mesh.state_; }

  /// Collective. A tensor on a new set, of the rows that the ranks pass in turn.
  template <class T>
  Tensor table(const std::vector<T>& values, const Shape& row_shape = {}) const {
    const Index rows = ranks.sum(std::ssize(values)) / (row_shape.empty() ? 1 : row_shape[0]);
    return {Set{runtime, "rows of the mesh", rows}, slabs(values, row_shape)};
  }

  /// The positions of this rank's slab of nodes, with `axes` coordinates each.
  std::vector<double> positions(int axes) const;

  /// The cells or sides of the share that a part has, in order.
  std::vector<Index> members(bool is_of_sides, const std::function<bool(Index)>& has) const;
  /// Collective. Declares a part.
  Set add_part(std::string name, bool is_of_sides, std::function<bool(Index)> has);
  Part& part_of(const Set& set);

  /// Which of the share's cells or sides have any of the names, given by their positions.
  std::vector<bool> marked(bool is_of_sides, const std::vector<Index>& names) const;
  /// The positions of names, ascending. Throws if one is unknown.
  std::vector<Index> find_names(bool is_of_sides, const Names& names) const;
  /// Collective. Which of this rank's slab of nodes are in a group, boundary or region of the
  /// names.
  std::vector<bool> marked_nodes(const Names& names) const;

  Runtime& runtime;
  const comm::Communicator& ranks;
  mesh::Share share;
  Set node_set;
  Set cell_set;

  std::vector<std::unique_ptr<Part>> parts;
  std::optional<Nodes> nodes;
  std::optional<Cells> cells;
  std::optional<Faces> faces;
  /// By the positions of some names, and whether the faces have any of those or none.
  std::map<std::pair<std::vector<Index>, bool>, Boundary> boundaries;
  std::vector<Block> blocks;
  std::optional<Selector> lowest_image;
};

}  // namespace easier::detail
