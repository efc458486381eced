// The step of the example `flood`.
#include "ours.hpp"

#include "flood/scheme.hpp"

namespace bench {

es::Tensor time_flood(es::Runtime& runtime, const Settings& settings) {
  const std::string file = settings.input + "/mesh.hdf5";
  const es::Mesh mesh = es::read_mesh(runtime, file);
  const flood::Basin basin{mesh, es::Tensor{mesh.nodes(), es::hdf5(file, "height")}, {}, {}};
  flood::Water water =
      flood::water_at(runtime, basin, es::Tensor{basin.cells, es::hdf5(file, "level")},
                      es::Tensor{basin.cells, es::hdf5(file, "velocity")});
  const es::Tensor until{runtime, 1e30};
  take_turns(runtime, es::compile([&] { advance(basin, basin.manning, water, until); }));
  return water.h * es::stack({1, water.u[0], water.u[1]});
}

}  // namespace bench
