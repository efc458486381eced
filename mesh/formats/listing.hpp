// Collects what a file lists, and makes a clean Description of it.
#pragma once

#include <map>
#include <span>
#include <tuple>

#include "mesh/description.hpp"
#include "mesh/formats/listed_links.hpp"
#include "mesh/sorting.hpp"

namespace easier::detail::mesh {

/// Elements of the highest dimension become the cells, those of the next the listed faces, and
/// the others the groups.
class Listing {
 public:
  Listing(std::string source, std::string format)
      : header{.source = std::move(source), .format = std::move(format)} {}

  Header header;
  std::vector<ListedLink> links;

  void add_node(const Node& node, Index origin);
  Index node_count() const { return std::ssize(nodes_); }

  /// For formats that name nodes by their tags: once all nodes are there, and then for each use.
  void index_tags();
  Index node_tagged(Index tag, Index origin) const;
  /// kNone for an unknown tag.
  Index find_tagged(Index tag) const;

  /// `corners` are positions among the nodes, which may still be to come.
  void add_element(int dimension, std::span<const Index> corners, Index label, Index origin);
  Index element_count(Index dimension) const { return elements_[dimension].size(); }
  std::span<const Index> corners(Index dimension, Index element) const {
    return elements_[dimension][element];
  }
  /// What a field calls it.
  Index last_element(int dimension) const { return (element_count(dimension) - 1) * 4 + dimension; }
  /// Gives the last element the nodes that are not its corners, unless it has collapsed.
  void curve_last(const ShapeInfo& shape, int order, std::span<const Index> nodes,
                  std::span<const Steps> steps);
  /// An edge that counts only if it lies on the boundary.
  void add_implied_edge(Index from, Index to, Index label);

  Index new_label() { return label_count_++; }
  /// Names keep the order of their first calls.
  void name(int dimension, Index label, const std::string& name);

  /// The field that is like `kind`, which is made if there is none. Its rows are positions among
  /// the nodes, or from last_element(), or kNone. Of two values for one row, the later counts.
  Field& field(Field kind, Index step = 0);

  /// Says each thing once.
  void warn(std::string warning);
  void warn_of_high_order();
  void warn_of_ghosts();

  Description finish() &&;

 private:
  struct Elements {
    /// Element i has the corners from ends[i] to ends[i + 1].
    std::vector<Index> corners, ends{0}, labels, origins;
    std::vector<CurvedNode> curved;
    Naming naming;
    std::map<std::string, Index> name_places;

    Index size() const { return std::ssize(origins); }
    std::span<const Index> operator[](Index i) const {
      return {corners.begin() + ends[i], corners.begin() + ends[i + 1]};
    }
  };

  void take_cells(Elements cells, Description& mesh);
  void take_nodes(Description& mesh);
  void take_groups(const Numbering& used, Description& mesh);
  void take_fields(Description& mesh);
  void find_plane(const std::vector<Node>& nodes);
  /// In the coordinates of a 2-D mesh's plane.
  Point flattened(const Point& point) const;
  void keep_links_of_faces();
  void take_links();

  std::vector<Node> nodes_;
  std::vector<Index> node_origins_;
  Numbering tags_;
  /// The node of each place in `tags_`, unless the tags ascend.
  std::vector<Index> tagged_;
  std::array<Elements, 4> elements_;
  std::vector<ListedFace> implied_;
  /// By whether it is on cells, its name, step, time and width.
  std::map<std::tuple<bool, std::string, Index, double, int>, Field> fields_;
  bool has_high_order_ = false;
  /// The directions of x and y, if the mesh lies in a plane that is not level.
  std::optional<std::array<Point, 2>> plane_;
  Index label_count_ = 0;
};

}  // namespace easier::detail::mesh
