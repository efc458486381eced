// The values that a file has on its nodes or cells. They go to their ranks when they are asked for.
#include <fmt/ranges.h>

#include <easier/easier.hpp>

#include "comm/shuffle.hpp"
#include "mesh/state.hpp"

namespace easier {
namespace detail::mesh {
namespace {

bool is_node_set(const MeshState& state, const Set& part) {
  if (part == state.node_set || part == state.cell_set) return part == state.node_set;
  throw Error(fmt::format("fields are on this mesh's nodes or cells, and not on the set \"{}\"",
                          part.name()));
}

/// Never empty.
std::vector<const Field*> steps_of(const Mesh& mesh, const Set& part, const std::string& name) {
  const MeshState& state = MeshState::of(mesh);
  const bool is_on_nodes = is_node_set(state, part);
  std::vector<const Field*> steps;
  for (const Field& field : state.share.fields) {
    if (field.is_on_nodes == is_on_nodes && field.name == name) steps.push_back(&field);
  }
  if (!steps.empty()) return steps;
  throw Error(fmt::format("{} has no field named \"{}\" on its {}; it has {}",
                          state.share.header.source, name, is_on_nodes ? "nodes" : "cells",
                          names_in_words(mesh.field_names(part))));
}

}  // namespace
}  // namespace detail::mesh

std::vector<std::string> Mesh::field_names(const Set& part) const {
  const bool is_on_nodes = detail::mesh::is_node_set(*state_, part);
  std::vector<std::string> names;
  for (const detail::mesh::Field& field : state_->share.fields) {
    if (field.is_on_nodes != is_on_nodes || (!names.empty() && names.back() == field.name))
      continue;
    names.push_back(field.name);
  }
  return names;
}

std::vector<double> Mesh::field_times(const Set& part, const std::string& name) const {
  std::vector<double> times;
  for (const auto* step : detail::mesh::steps_of(*this, part, name)) times.push_back(step->time);
  return times;
}

Tensor Mesh::field(const Set& part, const std::string& name, int step) const {
  namespace dm = detail::mesh;
  detail::enter_collective(state_->runtime, "field()");
  const comm::Communicator& ranks = state_->ranks;
  if (!ranks.all_equal(fmt::format("{} {} {}", part.name(), step, name))) {
    throw Error("every rank must ask for the same field and step");
  }
  const std::vector<const dm::Field*> steps = dm::steps_of(*this, part, name);
  if (step < -std::ssize(steps) || step >= std::ssize(steps)) {
    throw Error(fmt::format("the field \"{}\" has {} steps, numbered from 0, and no step {}", name,
                            steps.size(), step));
  }
  const dm::Field& field = *steps[step < 0 ? step + std::ssize(steps) : step];
  const int width = field.width;

  const comm::Route route{ranks, part.size(), field.rows};
  const std::vector<double> arrivals = route.shuffle().forward(field.values, width);
  std::vector<double> values(comm::Slabs{ranks, part.size()}.count() * width, std::nan(""));
  for (std::size_t i = 0; i < route.rows().size(); ++i) {
    std::copy_n(&arrivals[i * width], width, &values[dm::Index{route.rows()[i]} * width]);
  }
  const Shape shape = width == 1 ? Shape{} : width == 9 ? Shape{3, 3} : Shape{width};
  if (!field.is_integer || ranks.any(!std::ranges::all_of(values, dm::is_exact_integer))) {
    return {part, slabs(values, shape)};
  }
  return {part, slabs(std::vector<std::int64_t>(values.begin(), values.end()), shape)};
}

}  // namespace easier
