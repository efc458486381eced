// The readers of mesh files. All but the last read the whole mesh, on one rank.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mesh/description.hpp"

namespace easier::detail::mesh {

/// Any format, by the file's contents. Nothing if it is our own, which is read in slabs.
std::optional<Description> read_whole(const std::string& path);

/// Of a regular file.
std::string contents_of(const std::string& path);

/// Any format but HDF5. `path` is for messages.
Description parse(const std::string& path, std::string_view contents);

Description parse_gmsh(const std::string& path, std::string_view contents);
Description parse_su2(const std::string& path, std::string_view contents);
Description parse_sms(const std::string& path, std::string_view contents);
Description parse_legacy_vtk(const std::string& path, std::string_view contents);
/// Also reads the files that a .pvtu names.
Description parse_vtu(const std::string& path, std::string_view contents);
/// Nothing if it does not start as fort.14 and gr3 do.
std::optional<Description> parse_coastal(const std::string& path, std::string_view contents);

/// As much of a file's start as refuse_if_foreign() looks at.
inline constexpr std::size_t kTellingBytes = 1 << 16;
/// For a file that no reader takes: names its format and a way to convert it, if they are known.
void refuse_if_foreign(const std::string& path, std::string_view start);

Description read_easier(const std::string& path);

bool is_converted(const std::string& path);
/// This rank's slabs. It does not communicate.
Description read_converted(const Communicator& ranks, const std::string& path);

}  // namespace easier::detail::mesh
