// Meshes in, pictures out. Link with easier::mesh.
#pragma once

#include <easier/easier.hpp>
#include <easier/mesh/arrays.hpp>
#include <easier/mesh/mesh.hpp>
#include <easier/mesh/series.hpp>
#include <easier/mesh/transfer.hpp>
