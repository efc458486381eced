// A mesh in 2-D or 3-D, from a mesher's file or a generator.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <easier/mesh/parts.hpp>
#include <easier/runtime.hpp>

namespace easier {

namespace detail {
struct MeshState;
}

/// One name of a boundary or region, or several. Letter case matters only where the mesh has names
/// that differ in nothing else. A text that is no name, but lists names between commas or spaces,
/// stands for those. An unknown name is an error that lists the known ones.
struct Names : std::vector<std::string> {
  Names(const char* name) : vector{name} {}
  Names(const std::string& name) : vector{name} {}
  Names(std::initializer_list<std::string> names) : vector{names} {}
  Names(std::vector<std::string> names) : vector{std::move(names)} {}
};

/// No rank holds more than its share. A copy names the same mesh, and the Runtime must outlive it.
///
/// A part is made by the first call that asks for it, so a program pays only for those that it
/// uses. That call is collective and cannot be inside compile(). Ask for all parts before the first
/// computation, since their maps guide the partition. They live as long as the mesh; a copy of one
/// costs nothing, and may outlive it.
class Mesh {
 public:
  int dimension() const;

  const Nodes& nodes() const;
  const Cells& cells() const;
  const Faces& faces() const;

  /// All of the boundary, the faces that have any of the names, or those that have none of them.
  const Boundary& boundary() const;
  const Boundary& boundary(const Names& names) const;
  const Boundary& boundary_except(const Names& names) const;

  /// The cells of each shape that occurs. If there is only one, its set is that of cells().
  const std::vector<Block>& blocks() const;

  /// The nodes of cells(), faces(), a boundary or a block.
  const Corners& corners(const Set& part) const;
  /// Of faces() or a boundary.
  const Sides& sides(const Set& part) const;
  /// With the nodes of higher order that the file gives.
  const Curved& curved(const Block& block) const;

  /// From each node to the lowest of those that periodic links make it one with, or to itself.
  const Selector& lowest_image() const;

  /// A Gmsh group without a name goes by its number. A coastal grid has "open" and "land", and each
  /// stretch by itself as "open_1", "land_1" and so on. A face or cell may have any number of
  /// names.
  const std::vector<std::string>& boundary_names() const;
  const std::vector<std::string>& region_names() const;
  /// Of points, and in 3-D of curves.
  const std::vector<std::string>& group_names() const;

  /// Collective. Booleans on `part`: which cells (of cells() or a block) lie in any of the regions,
  /// which faces (of faces() or a boundary) have any of the names, or which of nodes() are corners
  /// of any group, boundary or region of those names.
  Tensor is_in(const Set& part, const Names& names) const;

  /// Collective. The file's values on nodes() or cells(), or NaN where it has none. Steps count
  /// from 0, or back from -1. Integers are int64, and nine components have the shape {3, 3}.
  Tensor field(const Set& part, const std::string& name, int step = -1) const;
  std::vector<std::string> field_names(const Set& part) const;
  /// One for each step.
  std::vector<double> field_times(const Set& part, const std::string& name) const;

  /// Collective. For each point the lowest cell that holds it, or -1, on every rank. Points are in
  /// the file's coordinates: longitude and latitude, if the mesh was projected.
  std::vector<std::int64_t> locate(const std::vector<Point>& points) const;

  /// Whether positions and geometry are in metres, projected from longitude and latitude.
  bool is_projected() const;

  /// What the file asks for and the mesh does not honour. read_mesh() has printed these.
  const std::vector<std::string>& warnings() const;

  /// Collective. What `easier-mesh info` prints.
  std::string describe() const;

  /// Collective. Writes the HDF5 form that ranks read in slabs, in the file's own coordinates.
  void save(const std::string& path) const;

 private:
  friend struct detail::MeshState;
  explicit Mesh(std::shared_ptr<detail::MeshState> state) : state_{std::move(state)} {}
  std::shared_ptr<detail::MeshState> state_;
};

enum class Projection {
  none,
  /// x and y are longitude and latitude. They become metres east and north of the mesh's middle.
  lonlat,
  /// As lonlat for a coastal grid whose coordinates could all be degrees, and which as metres would
  /// be less than four times as wide as it is deep. A warning says what was decided.
  guess,
};

/// Joins the boundary `source` to `target`, which is `source` rotated and then shifted.
struct PeriodicLink {
  std::string source, target;
  /// If there is neither a shift nor an angle, the shift is found from where the two lie.
  std::optional<Point> shift{};
  /// About the axis through the centre, by the right hand.
  double degrees = 0;
  Point axis{0, 0, 1};
  Point centre{};
  /// How far a node may lie from its partner's image. 0 stands for 1e-6 of the size of the two
  /// boundaries. At most a tenth of the shortest edge there counts.
  double tolerance = 0;
};

struct MeshOptions {
  Projection projection = Projection::none;
  /// Joins the sides that the file links, or all opposite sides of a generated mesh.
  bool periodic = false;
  /// Joins these too.
  std::vector<PeriodicLink> links{};
};

/// Collective. Reads Gmsh, VTK, SU2, fort.14, gr3, 2dm, EASIER's HDF5 or our own, known by their
/// contents.
Mesh read_mesh(Runtime& runtime, const std::string& path, const MeshOptions& options = {});

/// Collective. A grid of counts[0] x counts[1] rectangles, whole or cut into two triangles each.
/// Its sides are named "left", "right", "bottom" and "top".
Mesh rectangle_mesh(Runtime& runtime, std::array<std::int64_t, 2> counts,
                    CellShape shape = CellShape::triangle, Point lower = {0, 0},
                    Point upper = {1, 1}, const MeshOptions& options = {});

/// Collective. A grid of boxes, whole or cut into two prisms, or six pyramids or tetrahedra each.
/// Its sides are "left" and "right" along x, "front" and "back" along y, and "bottom" and "top".
Mesh box_mesh(Runtime& runtime, std::array<std::int64_t, 3> counts,
              CellShape shape = CellShape::tetrahedron, Point lower = {0, 0, 0},
              Point upper = {1, 1, 1}, const MeshOptions& options = {});

}  // namespace easier
