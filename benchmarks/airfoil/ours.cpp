// An iteration of the example `airfoil` toward its steady state. The square's bottom is the wall.
#include "ours.hpp"

#include "airfoil/steady.hpp"

namespace bench {

es::Tensor time_airfoil(es::Runtime& runtime, const Settings& settings) {
  const std::string file = settings.input + "/mesh.hdf5";
  const es::Mesh mesh = es::read_mesh(runtime, file);
  const airfoil::Domain domain{es::FiniteVolumes{mesh}, mesh.boundary().normal[1] < -0.5,
                               es::Tensor{runtime, es::hdf5(file, "far")}};
  es::Tensor w{domain.cells, es::hdf5(file, "w")};
  airfoil::Search search{runtime, domain, 1000};
  take_turns(runtime, es::compile([&] { search.relax(domain, w); }));
  return w;
}

}  // namespace bench
