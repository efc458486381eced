// The ground and the sea around it: all that stays the same during a run.
#pragma once

#include <numbers>
#include <string>
#include <vector>

#include <easier/finite_volumes.hpp>

namespace flood {

namespace es = easier;

constexpr double g = 9.81;

/// Water no deeper than this, in metres, stays where it is.
constexpr double dry = 1e-10;

struct Tide {
  double mean = 0, amplitude = 0;
  double period = 44714;  // The moon's principal tide, M2.

  es::Tensor level(const es::Tensor& time) const {
    return mean + amplitude * es::sin(2 * std::numbers::pi / period * time);
  }
};

struct Parameters {
  Tide tide;
  double manning = 0.025;
  double cfl = 0.9;
  /// No cell counts as thinner than this part of the thickest one that it touches.
  double thinnest = 0.1;
};

struct Basin : Parameters, es::FiniteVolumes {
  /// `height` is the bed's, on the nodes. The boundaries not named in `open` are walls.
  Basin(const es::Mesh& mesh, const es::Tensor& height, const std::vector<std::string>& open,
        const Parameters& parameters)
      : Parameters{parameters},
        FiniteVolumes{mesh},
        linear{*this},
        is_open{open.empty() ? es::Tensor{boundary, false} : mesh.is_in(boundary, open)} {
    const es::Corners& corners = mesh.corners(cells);
    const es::Reducer most_at_node{corners, es::Reduce::max};
    const auto next = [](const es::Tensor& x) {
      return es::concat({x[es::Range{1}], x[es::Range{0, 1}]});
    };
    const es::Tensor p = corners(mesh.nodes().position), side = next(p) - p;

    // The bed is linear in each cell, with the slope that Green's theorem gives.
    bed = corners.mean(height);
    const es::Tensor z = corners(height) - bed;
    const es::Tensor green = es::matmul((z + next(z)) / 2, side);
    bed_slope = es::stack({green[1], -green[0]}) / cells.volume;

    // One sliver would set the time step of the whole mesh. So it stores water as a thicker cell
    // would, which is like moving one of its corners by a small part of a side.
    const es::Tensor half_perimeter = es::sum_along(es::norm_along(side)) / 2;
    const es::Tensor thickest = es::max_along(corners(most_at_node(cells.volume / half_perimeter)));
    area = es::max(cells.volume, thinnest * thickest * half_perimeter);
    per_area = 1 / area;
    trust = cells.volume / area;
    per_length = linear.most_nearby(half_perimeter / area);

    // The sea may flood a dry cell, whose own water then says nothing about the speed of waves.
    const es::Tensor deepest = es::max(tide.mean + tide.amplitude - boundary.cell(bed), 0);
    sea_rate = es::max(es::where(is_open, es::sqrt(g * deepest) * boundary.cell(per_length), 0));
  }

  es::Reconstruction linear;
  es::Tensor is_open;  // On the boundary.

  es::Tensor bed, bed_slope;
  es::Tensor area, per_area;
  es::Tensor trust;       // How much of its slopes a cell keeps: 1, but for a widened sliver.
  es::Tensor per_length;  // One over the least inradius of a cell and its neighbours.
  es::Tensor sea_rate;    // Replicated: the most inradii that a wave from the sea crosses a second.
};

}  // namespace flood
