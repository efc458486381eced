// A binary array of a VTU file: a header of sizes, and then its bytes, whole or in packed blocks.
#pragma once

#include "mesh/formats/vtk_grid.hpp"

namespace easier::detail::mesh {

struct VtuEncoding {
  enum class Compressor { none, zlib, lz4, lzma };
  Compressor compressor = Compressor::none;
  /// Of each number of a header.
  int header_bytes = 4;
  bool is_big_endian = false;
  bool is_base64 = true;
};

/// The array at the start of `stored`, which must have `size` bytes. An Error has only the cause.
std::string unpack_array(std::string_view stored, Index size, const VtuEncoding& encoding);

}  // namespace easier::detail::mesh
