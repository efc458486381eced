add_library(easier_mesh SHARED
  formats/coastal.cpp formats/converted_read.cpp formats/detect.cpp formats/easier_hdf5.cpp
  formats/foreign.cpp
  formats/gmsh.cpp formats/hdf5_file.cpp formats/listed_links.cpp formats/listing.cpp
  formats/scanner.cpp formats/sms.cpp formats/su2.cpp formats/vtk_grid.cpp formats/vtk_legacy.cpp
  formats/vtu.cpp formats/vtu_bytes.cpp
  arrays.cpp cell_map.cpp children.cpp collapse.cpp connect.cpp describe.cpp element_parts.cpp
  fields.cpp geometry.cpp grids.cpp locate.cpp mesh.cpp nearest_cells.cpp partners.cpp parts.cpp
  periodic.cpp projection.cpp refine.cpp save.cpp series.cpp spread.cpp state.cpp transfer.cpp
  xdmf.cpp
  runs/history.cpp runs/probes.cpp runs/read_history.cpp runs/time_loop.cpp)
add_library(easier::mesh ALIAS easier_mesh)
target_include_directories(easier_mesh
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(easier_mesh PUBLIC easier::easier
  PRIVATE fmt::fmt HDF5::HDF5 easier_pugixml easier_sodium easier_z easier_lz4 easier_lzma)
set_target_properties(easier_mesh PROPERTIES EXPORT_NAME mesh SOVERSION ${PROJECT_VERSION})

add_executable(easier-mesh easier_mesh.cpp)
target_link_libraries(easier-mesh PRIVATE easier::mesh)
