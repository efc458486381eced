#include <easier/mesh/probes.hpp>

#include <set>
#include <sstream>

#include "mesh/runs/column_names.hpp"
#include "runtime/arguments.hpp"

namespace easier {
namespace {

Probe parse_probe(const std::string& text, int dimension, const std::string& flag) {
  Probe probe;
  std::istringstream in{text};
  in.imbue(std::locale::classic());
  std::getline(in >> std::ws, probe.name, '=') >> probe.point[0];
  probe.name.erase(probe.name.find_last_not_of(" \t") + 1);
  char next = ',';
  for (int axis = 1; axis < dimension && next == ','; ++axis) in >> next >> probe.point[axis];
  if (in && next == ',' && !(in >> next) && !probe.name.empty()) return probe;
  throw Error{fmt::format("{} must be NAME=X,Y{}, such as inlet=-1.5,20{}, not \"{}\"", flag,
                          dimension == 3 ? ",Z" : "", dimension == 3 ? ",0" : "", text)};
}

std::vector<std::string> labels_of(const std::vector<Probe>& probes, Location at) {
  std::vector<std::string> labels;
  labels.reserve(probes.size());
  for (const Probe& probe : probes) {
    labels.push_back(
        fmt::format("the probe \"{}\" of {}:{}", probe.name, at.file_name(), at.line()));
  }
  return labels;
}

Selector cells_of(Runtime& runtime, const Mesh& mesh, const std::vector<Probe>& probes,
                  const std::vector<std::string>& labels) {
  std::set<std::string> names;
  std::vector<Point> points;
  points.reserve(probes.size());
  for (std::size_t i = 0; i < probes.size(); ++i) {
    detail::require_column_name(probes[i].name, labels[i]);
    if (!names.insert(probes[i].name).second)
      throw Error{fmt::format("{} has the name of an earlier one", labels[i])};
    points.push_back(probes[i].point);
  }
  const std::vector<std::int64_t> cells = mesh.locate(points);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] >= 0) continue;
    throw Error{fmt::format("{} lies outside the mesh; its coordinates are {}", labels[i],
                            mesh.is_projected() ? "longitude and latitude" : "those of the file")};
  }
  return {{runtime, "probes", std::ssize(cells)}, mesh.cells(), array(cells)};
}

}  // namespace

Probes::Probes(Runtime& runtime, const Mesh& mesh, const std::vector<Probe>& probes, Location at)
    : Probes{runtime, mesh, probes, labels_of(probes, at)} {}

Probes::Probes(Runtime& runtime, const Mesh& mesh, const std::vector<Probe>& probes,
               const std::vector<std::string>& labels)
    : cell_{cells_of(runtime, mesh, probes, labels)} {
  std::vector<double> points;
  for (const Probe& probe : probes) {
    names_.push_back(probe.name);
    points.insert(points.end(), probe.point.begin(), probe.point.begin() + mesh.dimension());
  }
  if (mesh.is_projected()) return;
  offset_ = Tensor{set(), array(points, {mesh.dimension()})} - cell_(mesh.cells().centroid);
}

Probes Probes::parse(Runtime& runtime, const Mesh& mesh, const std::vector<std::string>& texts,
                     const std::string& flag) {
  const std::string noun = flag.substr(std::min(flag.find_first_not_of('-'), flag.size()));
  std::vector<Probe> probes;
  std::vector<std::string> labels;
  for (const std::string& text : texts) {
    probes.push_back(parse_probe(text, mesh.dimension(), flag));
    labels.push_back(fmt::format("the {} \"{}\"", noun, text));
  }
  return {runtime, mesh, probes, labels};
}

Tensor Probes::operator()(const Tensor& u, const Tensor& gradient, Location at) const {
  const detail::OnBehalfOf caller{at};
  if (!detail::is_on(u, cell_.target())) {
    detail::refuse(at, "the field must be on \"{}\" of this mesh, but is {}", cell_.target().name(),
                   detail::in_words(u));
  }
  if (!gradient.has_value()) return cell_(u);
  if (!offset_.has_value())
    detail::refuse(at, "on a projected mesh a probe reads its cell's value, and takes no gradient");
  Shape shape = u.shape();
  shape.push_back(offset_.shape()[0]);
  if (gradient.shape() != shape) {
    detail::refuse(at, "the field is {}, so its gradient cannot be {}", detail::in_words(u),
                   detail::in_words(gradient));
  }
  return cell_(u) + matmul(cell_(gradient), offset_);
}

std::vector<std::string> Probes::columns(const std::vector<std::string>& quantities) const {
  std::vector<std::string> all;
  for (const std::string& name : names_) {
    for (const std::string& quantity : quantities)
      all.push_back(fmt::format("{}_{}", name, quantity));
  }
  return all;
}

}  // namespace easier
