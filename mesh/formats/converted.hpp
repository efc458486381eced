// Our own form of a mesh: a Description in HDF5. docs/formats.md lists the datasets.
#pragma once

#include "mesh/description.hpp"

namespace easier::detail::mesh {

inline constexpr const char* kConvertedMark = "easier_mesh_format";
/// A mesh without links, curved nodes, groups and fields is written as version 2, which older
/// releases read.
inline constexpr Index kConvertedVersion = 3;
/// A link's row: the three rows of its rotation, its shift and its tolerance.
inline constexpr int kLinkColumns = 13;

}  // namespace easier::detail::mesh
