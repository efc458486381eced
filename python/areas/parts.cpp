// The parts of a mesh.
#include "python/bindings/binding.hpp"
#include "python/bindings/mesh_conversions.hpp"

namespace easier::python {

void bind_parts(Area area) {
  Class<Nodes, Set>(area, "Nodes", "The points that are a corner of some cell.")
      .field("position", &Nodes::position, "Of shape (2,) or (3,).")
      .field("tag", &Nodes::tag, "The file's number for the node.")
      .field("depth", &Nodes::depth, "Positive downward. None unless the file is a coastal grid.")
      .field("lonlat", &Nodes::lonlat, "In degrees. None unless the mesh was projected.");
  Class<Cells, Set>(area, "Cells", "A mesh's cells, in the file's order.")
      .field("volume", &Cells::volume, "In 2-D, the area.")
      .field("centroid", &Cells::centroid, "Of shape (2,) or (3,).");
  Class<Block, Set>(area, "Block", "The cells of one shape.")
      .property(
          "shape", [](const Block& self) { return kCellShapes[static_cast<int>(self.shape)]; },
          "Such as \"triangle\".")
      .field("cell", &Block::cell, "Gathers from all cells.");
  Class<Faces, Set>(area, "Faces", "The faces between two cells, each stored once.")
      .field("left", &Faces::left, "Gathers from the cell behind the normal.")
      .field("right", &Faces::right, "Gathers from the cell that the normal points into.")
      .field("into_left", &Faces::into_left, "Sums into the left cell.")
      .field("into_right", &Faces::into_right, "Sums into the right cell.")
      .field("area", &Faces::area, "In 2-D, the length.")
      .field("normal", &Faces::normal, "Of length 1, from left to right.")
      .field("centroid", &Faces::centroid, "Of shape (2,) or (3,).")
      .field("offset", &Faces::offset, "From the left cell's centroid to the right cell's.")
      .field("rotation", &Faces::rotation,
             "Turns the right cell's vectors into the left's frame. None unless a link rotates.");
  Class<Boundary, Set>(area, "Boundary", "Faces that have only one cell.")
      .field("cell", &Boundary::cell, "Gathers from that cell.")
      .field("into_cell", &Boundary::into_cell, "Sums into that cell.")
      .field("area", &Boundary::area, "In 2-D, the length.")
      .field("normal", &Boundary::normal, "Of length 1, out of the mesh.")
      .field("centroid", &Boundary::centroid, "Of shape (2,) or (3,).");
  Class<Corners, Selector>(area, "Corners", "Gathers from the nodes to each element's corners.")
      .field("weight", &Corners::weight, "One over the number of corners, or 0 for a repeat.")
      .def("mean", &Corners::mean, "on_nodes"_a, "The mean over each element's corners.");
  Class<Sides>(area, "Sides", "Which side of its cells each face is, as in side_corners().")
      .field("left", &Sides::left, "On a boundary, the side of the only cell.")
      .field("right", &Sides::right, "None on a boundary.")
      .field("orientation", &Sides::orientation, "How the two sides' corners meet.");
  Class<Curved>(area, "Curved", "The cells of a block as Lagrange elements.")
      .field("order", &Curved::order, "1 for straight cells.")
      .field("reference", &Curved::reference, "The nodes in the unit simplex, square or cube.")
      .field("position", &Curved::position, "Of each cell's nodes.");
  def(
      area, "side_corners",
      [](const std::string& shape) {
        return side_corners(choice<CellShape>(shape, "shape of cells", kCellShapes));
      },
      "shape"_a, "For each side of a shape, its corners among the cell's.");
}

}  // namespace easier::python
