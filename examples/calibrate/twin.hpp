// A twin experiment: the records come from a run with a known friction, which is then to be found.
#pragma once

#include <fmt/format.h>

#include <numbers>
#include <vector>

#include "calibrate/hindcast.hpp"

namespace calibrate::twin {

constexpr double length = 24000, width = 8000, tide_amplitude = 1.5;

/// A channel that winds in from the sea on the left, between flats that rise through the tide's
/// range.
inline flood::Basin estuary(es::Runtime& runtime, std::int64_t cells_across,
                            flood::Parameters parameters) {
  if (parameters.tide.amplitude == 0) parameters.tide.amplitude = tide_amplitude;
  const es::Mesh mesh = es::rectangle_mesh(runtime, {3 * cells_across, cells_across},
                                           es::CellShape::quadrilateral, {0, 0}, {length, width});
  const es::Tensor x = mesh.nodes().position[0] / length, y = mesh.nodes().position[1] / width;
  const es::Tensor off_channel = (y - 0.5 - 0.1 * es::sin(2 * std::numbers::pi * x)) / 0.25;
  const es::Tensor flats = -2 + 2.5 * x, channel = -(4 - x) * es::exp(-off_channel * off_channel);
  return {mesh, flats + channel, {"left"}, parameters};
}

/// Along the estuary's channel and both of its banks.
inline std::vector<es::Probe> gauges() {
  std::vector<es::Probe> all;
  for (const double x : {0.14, 0.31, 0.48, 0.64, 0.81, 0.97}) {
    for (const double y : {0.22, 0.52, 0.78}) {
      all.push_back({fmt::format("gauge{}", all.size() + 1), {x * length, y * width}});
    }
  }
  return all;
}

/// A rough patch and a smooth one, placed in the box around any mesh.
inline es::Tensor friction(const flood::Basin& basin) {
  const es::Tensor& nodes = basin.mesh.nodes().position;
  const es::Tensor p = (basin.cells.centroid - es::min(nodes)) / (es::max(nodes) - es::min(nodes));
  const auto patch = [&](double x, double y) {
    return es::exp(-es::pow((p[0] - x) / 0.2, 2) - es::pow((p[1] - y) / 0.6, 2));
  };
  return 0.025 + 0.02 * patch(0.3, 0.6) - 0.01 * patch(0.7, 0.4);
}

}  // namespace calibrate::twin
