// One program for our side of all comparisons, which keeps their compilation short.
#include "ours.hpp"

#include <map>

int main(int argc, char** argv) {
  using namespace bench;
  const std::map<std::string, decltype(&time_tub)> cases{{"tub-jvp", time_derivatives},
                                                         {"tub-vjp", time_derivatives},
                                                         {"tub-gradient", time_derivatives},
                                                         {"tub", time_tub},
                                                         {"matrices", time_matrices},
                                                         {"cubes", time_cubes},
                                                         {"tub-faces-once", time_tub},
                                                         {"cg", time_krylov},
                                                         {"gmres", time_krylov},
                                                         {"fem", time_elements},
                                                         {"flood", time_flood},
                                                         {"airfoil", time_airfoil},
                                                         {"hexahedra", time_hexahedra},
                                                         {"tracers", time_tracers},
                                                         {"elasticity", time_elasticity},
                                                         {"dg", time_dg},
                                                         {"euler", time_euler},
                                                         {"edges", time_edges},
                                                         {"blocks", time_blocks},
                                                         {"lookup", time_lookup}};
  Settings settings;
  es::Flags flags{"Our side of a comparison, for benchmarks/run.py to start."};
  flags.add("CASE", settings.name, "What to time")
      .add("--input", settings.input, "The folder of the mesh and its fields")
      .add("--copies", settings.copies, "How often to repeat that mesh, side by side")
      .add("--size", settings.size,
           "Squares along the side of the solvers' tub, or a shape's length")
      .add("--cells", settings.cells, "How many cells have that shape")
      .add("--dt", settings.dt, "The tub's time step");
  return es::main(argc, argv, flags, [&](es::Runtime& runtime) {
    if (!cases.contains(settings.name)) throw es::Error{"there is no case " + settings.name};
    if (settings.copies < 1) throw es::Error{"--copies must be at least 1"};
    cases.at(settings.name)(runtime, settings).save(run_file("answer.hdf5"), "answer");
  });
}
