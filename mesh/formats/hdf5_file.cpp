#include "mesh/formats/hdf5_file.hpp"

#include <cmath>
#include <filesystem>

#include "runtime/io/checksums.hpp"

namespace easier::detail::mesh {
namespace {

/// No compression does better than deflate's 1032 to 1 on a real mesh.
constexpr Index kMostValuesPerByte = 1032;
constexpr int kMostColumns = 16;

}  // namespace

Hdf5File::Hdf5File(std::string path, std::vector<std::string>* warnings)
    : path_{std::move(path)}, file_{open_for_reading(path_)}, warnings_{warnings} {}

void Hdf5File::fail(const std::string& name, const std::string& cause) const {
  throw Error(fmt::format("{}:/{} {}", path_, name, cause));
}

bool Hdf5File::has(const std::string& name) const {
  const htri_t is_there = H5Lexists(*file_, name.c_str(), H5P_DEFAULT);
  if (is_there < 0) refuse_damaged(path_);
  return is_there > 0;
}

Handle Hdf5File::open(const std::string& name) const {
  Handle dataset{H5Dopen2(*file_, name.c_str(), H5P_DEFAULT)};
  if (dataset) return dataset;
  refuse_if_damaged(path_);
  fail(name, "is missing");
}

Hdf5File::Extent Hdf5File::extent(const std::string& name, int fewest, int most) const {
  const Handle dataset = open(name);
  const Handle space{H5Dget_space(*dataset)};
  std::array<hsize_t, 2> sizes{1, 1};
  const int axes = H5Sget_simple_extent_ndims(*space);
  if (axes >= 0 && axes <= 2) H5Sget_simple_extent_dims(*space, sizes.data(), nullptr);
  if (axes < 0 || axes > 2 || sizes[1] < hsize_t(fewest) || sizes[1] > hsize_t(most)) {
    fail(name, fewest == most ? fmt::format("must have rows of {}", most)
                              : fmt::format("must have rows of {} to {}", fewest, most));
  }
  const hsize_t stored =
      std::min<hsize_t>(H5Dget_storage_size(*dataset), std::filesystem::file_size(path_));
  if (sizes[0] > stored * kMostValuesPerByte / sizes[1]) {
    fail(name, fmt::format("claims {} rows, but holds only {} bytes", sizes[0], stored));
  }
  return {static_cast<Index>(sizes[0]), static_cast<int>(sizes[1])};
}

void Hdf5File::read(const std::string& name, Slab rows, int columns, hid_t type,
                    void* values) const {
  if (rows.size() == 0) return;
  const Handle dataset = open(name);
  if (H5Tget_class(type) == H5T_INTEGER &&
      H5Tget_class(*Handle{H5Dget_type(*dataset)}) != H5T_INTEGER) {
    fail(name, "must hold integers");
  }
  const Handle space{H5Dget_space(*dataset)};
  const int axes = H5Sget_simple_extent_ndims(*space);
  const std::array<hsize_t, 2> start{hsize_t(rows.first), 0};
  const std::array<hsize_t, 2> count{hsize_t(rows.size()), hsize_t(columns)};
  if (axes > 0)
    H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  const Handle memory{H5Screate_simple(std::max(axes, 1), count.data(), nullptr)};
  if (H5Dread(*dataset, type, *memory, *space, H5P_DEFAULT, values) < 0) {
    fail(name, "cannot be read: it is of another type, or damaged");
  }
  const std::string full_name = fmt::format("{}:/{}", path_, name);
  if (warnings_ == nullptr) return verify_rows(dataset, full_name, type, rows, values);
  if (const auto changed = changed_rows(dataset, full_name, type, rows, values)) {
    warnings_->push_back(warning_of_change('"' + name + '"', *changed));
  }
}

std::vector<double> Hdf5File::any_reals(const std::string& name, Slab rows) const {
  const int columns = extent(name, 1, kMostComponents).columns;
  std::vector<double> values(rows.size() * columns);
  read(name, rows, columns, H5T_NATIVE_DOUBLE, values.data());
  return values;
}

std::vector<double> Hdf5File::reals(const std::string& name, Slab rows) const {
  const int columns = extent(name, 1, kMostColumns).columns;
  std::vector<double> values = any_reals(name, rows);
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (std::isfinite(values[i])) continue;
    fail(fmt::format("{}[{}]", name, rows.first + i / columns), fmt::format("holds {}", values[i]));
  }
  return values;
}

std::vector<Index> Hdf5File::integers(const std::string& name, Slab rows) const {
  const int columns = extent(name, 1, kMostColumns).columns;
  std::vector<Index> values(rows.size() * columns);
  read(name, rows, columns, H5T_NATIVE_INT64, values.data());
  return values;
}

std::vector<std::string> Hdf5File::strings(const std::string& name) const {
  const Index rows = extent(name, 1, 1).rows;
  const Handle stored{H5Dget_type(*open(name))};
  std::vector<std::string> strings;
  if (H5Tget_class(*stored) == H5T_STRING && H5Tis_variable_str(*stored) == 0) {
    const std::size_t width = H5Tget_size(*stored);
    if (rows > 0 && width > std::filesystem::file_size(path_) * kMostValuesPerByte / rows) {
      fail(name, fmt::format("claims strings of {} bytes, which the file has no room for", width));
    }
    std::string all(rows * width, '\0');
    read(name, {0, rows}, 1, *stored, all.data());
    for (Index i = 0; i < rows; ++i) {
      const std::string_view entry = std::string_view{all}.substr(i * width, width);
      strings.emplace_back(entry.substr(0, entry.find('\0')));
    }
    return strings;
  }
  // Format 1 has strings of variable length.
  std::vector<char*> pointers(rows);
  read(name, {0, rows}, 1, *text_type(H5T_VARIABLE), static_cast<void*>(pointers.data()));
  for (char* pointer : pointers) {
    strings.emplace_back(pointer == nullptr ? "" : pointer);
    H5free_memory(pointer);
  }
  return strings;
}

}  // namespace easier::detail::mesh
