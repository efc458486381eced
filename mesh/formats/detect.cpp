// Tells the formats apart by their contents, since fort.14, .grd, .ll and .msh say little.
#include <hdf5.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "mesh/formats/formats.hpp"
#include "mesh/formats/hdf5_file.hpp"
#include "support/text.hpp"

namespace easier::detail::mesh {

Description parse(const std::string& path, std::string_view contents) {
  const auto refuse = [&](const std::string& cause) { return Error(path + ", line 1: " + cause); };
  if (const auto cause = why_wrapped(contents)) throw refuse(*cause);

  Lines lines{contents};
  if (!lines.next()) {
    // OpenFOAM's users open a case by an empty file.
    if (path.ends_with(".foam")) refuse_if_foreign(path, contents);
    throw refuse("the file is empty");
  }
  const std::vector<std::string_view>& first = lines.words();
  if (first.size() > 2 && first[0] == "#" && lower_case(first[1]) == "vtk" &&
      lower_case(first[2]) == "datafile") {
    return parse_legacy_vtk(path, contents);
  }
  if (first[0].starts_with('<') &&
      contents.substr(0, kTellingBytes).find("<VTKFile") != std::string_view::npos) {
    return parse_vtu(path, contents);
  }
  // A coastal grid's title can be anything, so the keywords count only once it is ruled out.
  if (const std::string word = lower_case(lines.words()[0]);
      word != "$meshformat" && word != "$comments") {
    try {
      if (std::optional<Description> grid = parse_coastal(path, contents)) return std::move(*grid);
    } catch (const Error&) {
      // Other formats start with counts too.
      refuse_if_foreign(path, contents);
      throw;
    }
  }
  lines = Lines{contents};
  lines.separate_at("=");
  lines.start_comments_at("%");
  for (int seen = 0; seen < 1000 && lines.next(); ++seen) {
    const std::string word = lower_case(lines.words()[0]);
    if (word == "$meshformat" || word == "$nod") return parse_gmsh(path, contents);
    if (word == "ndime") return parse_su2(path, contents);
    if (word == "mesh2d") return parse_sms(path, contents);
  }
  refuse_if_foreign(path, contents);
  throw refuse(
      "the format is unknown: Gmsh starts with $MeshFormat, SU2 with NDIME=, VTK with <VTKFile "
      "or # vtk DataFile, 2dm with MESH2D, and fort.14 and gr3 with a title and then the numbers "
      "of elements and nodes");
}

std::optional<Description> read_whole(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) throw Error(fmt::format("cannot open {}: {}", path, std::strerror(errno)));
  if (!std::filesystem::is_regular_file(path)) {
    for (const char* faces : {"/faces", "/polyMesh/faces", "/constant/polyMesh/faces"}) {
      if (std::error_code no; std::filesystem::exists(path + faces, no)) {
        refuse_if_foreign(path, "FoamFile");
      }
    }
    throw Error(path + " is a folder, a pipe or a device, not a mesh file");
  }
  if (const Silence silence; H5Fis_hdf5(path.c_str()) > 0) {
    if (is_converted(path)) return std::nullopt;
    try {
      return read_easier(path);
    } catch (const Error&) {
      std::string start(kTellingBytes, '\0');
      file.read(start.data(), std::ssize(start));
      refuse_if_foreign(path, start);
      throw;
    }
  }
  return parse(path, contents_of(path));
}

std::string contents_of(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string contents(std::filesystem::file_size(path), '\0');
  if (!file.read(contents.data(), std::ssize(contents))) {
    throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  }
  return contents;
}

}  // namespace easier::detail::mesh
