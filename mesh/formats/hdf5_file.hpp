// The little of HDF5 that reading a mesh needs: slabs of rows, and lists of strings.
#pragma once

#include <hdf5.h>

#include <string>
#include <vector>

#include "mesh/description.hpp"
#include "support/hdf5.hpp"

namespace easier::detail::mesh {

/// A file that one rank has open. Every failure is an Error that names the file and the dataset.
class Hdf5File {
 public:
  /// Values that no longer match their checksums add to `warnings`, or without it are an Error.
  explicit Hdf5File(std::string path, std::vector<std::string>* warnings = nullptr);

  bool has(const std::string& name) const;

  struct Extent {
    Index rows = 0;
    int columns = 0;
  };
  /// Refuses other numbers of columns, and more rows than the file has room for.
  Extent extent(const std::string& name, int fewest_columns, int most_columns) const;

  std::vector<double> reals(const std::string& name, Slab rows) const;
  /// Also those that are not finite.
  std::vector<double> any_reals(const std::string& name, Slab rows) const;
  std::vector<Index> integers(const std::string& name, Slab rows) const;
  std::vector<std::string> strings(const std::string& name) const;

  [[noreturn]] void fail(const std::string& name, const std::string& cause) const;

 private:
  Handle open(const std::string& name) const;
  void read(const std::string& name, Slab rows, int columns, hid_t type, void* values) const;

  Silence silence_;
  std::string path_;
  Handle file_;
  std::vector<std::string>* warnings_;
};

}  // namespace easier::detail::mesh
