// A mesh's geometry as a function of its nodes' positions, in the language.
#include "fields.hpp"

namespace easier {

using namespace detail::fv;

namespace {

/// The flat pieces of each face, along the first axis: the segment itself, or the triangles around
/// the mean of its corners. Their centres count from the face's old centroid.
struct Facets {
  Tensor vectors, centres;
};

Facets facets_of(const Corners& corners, const Tensor& position, const Tensor& old_centroid) {
  const Tensor p = corners(position) - old_centroid;
  const Tensor middle = sum_along(column(corners.weight) * p, 0);
  if (middle.shape()[0] == 2) {
    const Tensor side = p[1] - p[0];
    return {reshape(stack({side[1], -side[0]}), {1, 2}), reshape(middle, {1, 2})};
  }
  const Tensor next = concat({p[Range{1}], p[Range{0, 1}]});
  return {cross(p - middle, next - middle) / 2, (p + next + middle) / 3};
}

template <class Part>
Part with_facets(Part part, const Facets& facets) {
  const Tensor vector = sum_along(facets.vectors, 0);
  part.area = norm_along(vector);
  part.normal = vector / part.area;
  part.centroid += matmul(matmul(facets.vectors, part.normal), facets.centres) / part.area;
  return part;
}

/// The cones from a cell's old centroid to the facets: their volume, and its first moment.
struct Cones {
  Tensor volume, moment;
};

Cones cones_of(const Facets& facets, const Tensor& to_face) {
  const auto d = static_cast<double>(to_face.shape()[0]);
  const Tensor bases = facets.centres + to_face, volumes = dot_along(bases, facets.vectors) / d;
  return {sum_along(volumes), d / (d + 1) * matmul(volumes, bases)};
}

}  // namespace

FiniteVolumes FiniteVolumes::moved(const Tensor& position, Location at) const {
  const detail::OnBehalfOf caller{at};
  if (!detail::is_on(position, mesh.nodes()) || position.shape() != Shape{mesh.dimension()}) {
    detail::refuse(at, "the positions must have shape ({}) on the mesh's nodes, but are {}",
                   mesh.dimension(), detail::in_words(position));
  }
  const Facets inner = facets_of(mesh.corners(faces), position, faces.centroid);
  const Facets outer = facets_of(mesh.corners(boundary), position, boundary.centroid);
  const Cones of_left = cones_of(inner, from_left_);
  const Cones of_right = cones_of(inner, from_left_ - faces.offset);
  const Cones of_boundary = cones_of(outer, to_boundary_);

  Cells new_cells = cells;
  new_cells.volume = faces.into_left(of_left.volume) - faces.into_right(of_right.volume) +
                     boundary.into_cell(of_boundary.volume);
  const Tensor shift =
      (faces.into_left(of_left.moment) - faces.into_right(seen_from_right(faces, of_right.moment)) +
       boundary.into_cell(of_boundary.moment)) /
      new_cells.volume;
  new_cells.centroid += shift;
  Faces new_faces = with_facets(faces, inner);
  new_faces.offset += difference(shift);
  return {mesh, new_cells, new_faces, with_facets(boundary, outer)};
}

}  // namespace easier
