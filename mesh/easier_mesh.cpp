// Describes a mesh file, or converts it to the form that ranks read in slabs.
//
//     easier-mesh info wing.su2
//     easier-mesh convert coast.gr3 coast.h5
#include <cstdio>

#include <easier/mesh.hpp>

namespace es = easier;

int main(int argc, char** argv) {
  std::optional<std::string> command, input, output;
  bool lonlat = false, periodic = false;
  es::Flags flags{"Describes or converts a Gmsh, VTK, SU2, fort.14, gr3, 2dm or HDF5 mesh."};
  flags.add("COMMAND", command, "info FILE, or convert FILE OUT.h5", {"info", "convert"})
      .add("FILE", input, "The mesh")
      .add("OUT", output, "For convert: the HDF5 file to write")
      .add("--lonlat", lonlat, "For info: project longitude and latitude to metres first")
      .add("--periodic", periodic, "For info: join the sides that the file links")
      .defaults({.backend = "none", .log_level = "warning"});

  return es::main(argc, argv, flags, [&](es::Runtime& runtime) {
    if (!input || output.has_value() != (command == "convert")) {
      throw es::Error("use `easier-mesh info FILE` or `easier-mesh convert FILE OUT.h5`");
    }
    if (output && lonlat) {
      throw es::Error("a converted mesh keeps its coordinates; project them where it is read");
    }
    if (output && periodic) {
      throw es::Error("a converted mesh keeps its periodic links; ask for them where it is read");
    }
    if (output) es::check_can_save(runtime, *output);
    const es::Mesh mesh = es::read_mesh(
        runtime, *input, {lonlat ? es::Projection::lonlat : es::Projection::none, periodic});
    if (output) mesh.save(*output);
    const std::string description = mesh.describe();
    if (runtime.rank() == 0) std::fputs(description.c_str(), stdout);
  });
}
