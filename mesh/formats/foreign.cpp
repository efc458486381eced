// Formats that are not read, each with a way to one that is.
#include "mesh/formats/formats.hpp"
#include "support/text.hpp"

namespace easier::detail::mesh {
namespace {

using namespace std::string_view_literals;

/// A file has the format if it both starts with and holds these, in lower case, or else by its
/// extension.
struct ForeignFormat {
  std::string_view start, holds, extensions, name;
  /// The last step to a format that is read, and any before it.
  std::string_view way, first = "";
};

constexpr auto kByMeshio = "convert it with `meshio convert --output-format gmsh22 FILE out.msh`";
constexpr auto kByGmsh = "convert it with `gmsh FILE -save -o out.msh`";
constexpr auto kByMeshing = "mesh it with `gmsh FILE -3 -o out.msh`, or with -2 if it is flat";
constexpr auto kAsFort14 =
    "write it as a fort.14: a title, the numbers of elements and nodes, `number x y depth` for "
    "each node, with depths positive downward, and `number 3 a b c` for each triangle";
constexpr auto kToCgns = "export it from Fluent or its mesher as CGNS, and ";
constexpr auto kToNastran = "export it from its program as Nastran bulk data, and ";
constexpr auto kIfFlat = "mesh the volume inside it with Gmsh or, if it is flat, ";

constexpr ForeignFormat kForeignFormats[]{
    {"(", "\n(10", ".cas .msh.h5 .cas.h5", "an ANSYS Fluent mesh", kByGmsh, kToCgns},
    {"(0 \"", "\")\n(", "", "an ANSYS Fluent mesh", kByGmsh, kToCgns},
    {"\x89hdf", "vtkhdf", ".vtkhdf", "a VTKHDF file",
     "apply Merge Blocks in ParaView, and save that as .vtu"},
    {"<", "<xdmf", ".xdmf .xmf", "an XDMF file", kByMeshio},
    {"<", "<dolfin", "", "a DOLFIN XML mesh", kByMeshio},
    {"\x89hdf", "cgnslibraryversion", ".cgns", "a CGNS file", kByGmsh},
    {"", "adf database version", "", "a CGNS file", kByGmsh},
    {"\x89hdf", "ens_maa", ".med .rmed", "a MED file from Salome", kByGmsh},
    {"\x89hdf", "tstt", ".h5m", "a MOAB mesh", kByMeshio},
    {"", "num_el_blk", ".e .exo .ex2", "an Exodus II mesh", kByMeshio},
    {"cdf\1", "", ".nc", "a netCDF file", kAsFort14},
    {"cdf\2", "", "", "a netCDF file", kAsFort14},
    {"", "foamfile", ".foam", "an OpenFOAM mesh", "write a .vtu with foamToVTK"},
    {"", "*keyword", ".k .key .dyn", "an LS-DYNA model", kByGmsh, kToNastran},
    {"*", "*node", ".inp", "an Abaqus model", kByMeshio},
    {"", "begin bulk", ".bdf .nas .fem", "a Nastran model", kByGmsh},
    {"", "\nnblock,", ".cdb", "an ANSYS Mechanical model", kByGmsh, kToNastran},
    {"#", "comsol", ".mphtxt .mphbin", "a COMSOL mesh", kByGmsh, kToNastran},
    {"-1\n", " 2411\n", ".unv", "an I-DEAS universal file", kByGmsh},
    {"", "gambit neutral file", ".neu", "a Gambit neutral file", kByGmsh},
    {"", "meshversionformatted", ".meshb", "a Medit mesh", kByMeshio},
    {"mfem ", "\ndimension", "", "an MFEM mesh", "write it with PrintVTK"},
    {"", "mesh3d\ndimension", ".vol", "a Netgen mesh", kByMeshio},
    {"", "zonetype", ".tec", "a Tecplot file", kByMeshio},
    {"title", "\nvariables", "", "a Tecplot file", kByMeshio},
    {"#!tdv", "", ".plt", "a binary Tecplot file", kByMeshio, "save it from Tecplot as text, and "},
    {"", "", ".node .ele", "a TetGen or Triangle mesh", kByMeshio,
     "write triangles as a fort.14 or, if it has tetrahedra, "},
    {"", "", ".ugrid", "an AFLR3 UGRID mesh", kByMeshio},
    {"", "", ".p3d", "a Plot3D grid", kByGmsh},
    {"\0\0\0p"sv, "", ".slf .sel", "a TELEMAC Selafin file", kAsFort14},
    {"100079 ", "", "", "a MIKE mesh", kAsFort14},
    {"node number", "\ncell number", "", "an FVCOM grid", kAsFort14},
    {"solid", "facet normal", ".stl", "an STL surface", kByMeshio, kIfFlat},
    {"ply", "end_header", ".ply", "a PLY surface", kByMeshio, kIfFlat},
    {"", "", ".obj", "a Wavefront OBJ surface", kByMeshio, kIfFlat},
    {"off\n", "", ".off", "an OFF surface", kByMeshio, kIfFlat},
    {"iso-10303", "", ".step .stp", "a STEP geometry", kByMeshing},
    {"", "", ".iges .igs .brep", "an IGES or BREP geometry", kByMeshing},
    {"", "\npoint(", ".geo", "a Gmsh geometry script", kByMeshing},
    {"", "\nmesh_filename", "", "an SU2 configuration", "give the file that MESH_FILENAME names"},
};

}  // namespace

void refuse_if_foreign(const std::string& path, std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  std::string text = lower_case(start.substr(0, kTellingBytes));
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  std::erase(text, '\r');
  const auto refuse = [&](const ForeignFormat& format) {
    throw Error(fmt::format("{} is {}, which is not read; {}{}", path, format.name, format.first,
                            format.way));
  };
  for (const ForeignFormat& format : kForeignFormats) {
    if (format.start.empty() && format.holds.empty()) continue;
    if (text.starts_with(format.start) && text.find(format.holds) != std::string::npos) {
      refuse(format);
    }
  }
  const std::string name = lower_case(path);
  for (const ForeignFormat& format : kForeignFormats) {
    Lines extensions{format.extensions};
    extensions.next();
    for (const std::string_view extension : extensions.words()) {
      if (name.ends_with(extension)) refuse(format);
    }
  }
}

}  // namespace easier::detail::mesh
