// The files for the airfoil's surface, and those of the sensitivities.
#pragma once

#include <fmt/ranges.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "airfoil/scheme.hpp"
#include "common/checks.hpp"

namespace airfoil {

inline void write_text(const std::filesystem::path& path, const std::string& text) {
  const std::filesystem::path draft = path.string() + ".part";
  std::ofstream file{draft};
  file << text;
  file.close();
  example::require(file.good(), "cannot write {}: {}", path.string(), std::strerror(errno));
  std::filesystem::rename(draft, path);
}

inline void write_surface(const es::Runtime& runtime, const std::filesystem::path& path,
                          const Domain& domain, const es::Tensor& cp) {
  const es::Tensor& at = domain.boundary.centroid;
  const std::vector<double> rows = es::stack({domain.is_wall, at[0], at[1], cp}).collect_on(0);
  if (runtime.rank() != 0) return;
  std::string text = "x,y,cp\n";
  for (std::size_t i = 0; i < rows.size(); i += 4) {
    if (rows[i] == 0) continue;
    text += fmt::format("{:.9g},{:.9g},{:.9g}\n", rows[i + 1], rows[i + 2], rows[i + 3]);
  }
  write_text(path, text);
}

/// The derivatives by each node's position: all for ParaView, and the airfoil's as a table.
inline void write_sensitivities(const es::Runtime& runtime, const std::filesystem::path& folder,
                                const Domain& domain, const es::Tensor& cl, const es::Tensor& cd) {
  es::Series{domain.mesh, folder / "sensitivities.xdmf"}.write(
      0, {{"dcl_dposition", cl}, {"dcd_dposition", cd}});

  const es::Nodes& nodes = domain.mesh.nodes();
  const es::Corners& ends = domain.mesh.corners(domain.boundary);
  const auto numbers = es::where(domain.is_wall, ends(nodes.tag), -1).collect_on<std::int64_t>(0);
  const std::vector<double> rows = ends(es::concat({nodes.position, cl, cd})).collect_on(0);
  if (runtime.rank() != 0) return;
  std::map<std::int64_t, const double*> row_of;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] >= 0) row_of[numbers[i]] = &rows[6 * i];
  }
  std::string text = "node,x,y,dcl_dx,dcl_dy,dcd_dx,dcd_dy\n";
  for (const auto& [node, row] : row_of)
    text += fmt::format("{},{:.9g}\n", node, fmt::join(row, row + 6, ","));
  write_text(folder / "sensitivities.csv", text);
}

}  // namespace airfoil
