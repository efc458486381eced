#pragma once

#include <string>
#include <vector>

#include <easier/mesh/mesh.hpp>

namespace easier {

struct Probe {
  std::string name;
  Point point{};  ///< In the file's coordinates.
};

/// Reads fields at a few points.
///
///     const es::Probes probes{runtime, mesh, {{"front", {0.15, 0.2}}, {"back", {0.25, 0.2}}}};
///     const std::vector<double> p = probes(pressure, gradient).collect();
class Probes {
 public:
  /// Collective. A point outside the mesh is an error.
  Probes(Runtime& runtime, const Mesh& mesh, const std::vector<Probe>& probes,
         Location at = Location::current());
  /// Collective. From a flag's values, each NAME=X,Y or NAME=X,Y,Z. Errors name the flag.
  static Probes parse(Runtime& runtime, const Mesh& mesh, const std::vector<std::string>& texts,
                      const std::string& flag = "--probe");

  /// A tensor on set(): the value of the cell that holds each point, or with a gradient that at the
  /// point itself.
  Tensor operator()(const Tensor& u, const Tensor& gradient = {},
                    Location at = Location::current()) const;

  const Set& set() const { return cell_.source(); }
  /// For a History: NAME_QUANTITY, for each probe in turn.
  std::vector<std::string> columns(const std::vector<std::string>& quantities) const;

 private:
  Probes(Runtime& runtime, const Mesh& mesh, const std::vector<Probe>& probes,
         const std::vector<std::string>& labels);

  std::vector<std::string> names_;
  Selector cell_;
  Tensor offset_;  // From the cell's centroid. Holds nothing on a projected mesh.
};

}  // namespace easier
