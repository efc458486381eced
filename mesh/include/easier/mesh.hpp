// Meshes in, pictures and histories out, and the time loop between. Link with easier::mesh.
#pragma once

#include <easier/easier.hpp>
#include <easier/mesh/arrays.hpp>
#include <easier/mesh/history.hpp>
#include <easier/mesh/mesh.hpp>
#include <easier/mesh/probes.hpp>
#include <easier/mesh/series.hpp>
#include <easier/mesh/time_loop.hpp>
#include <easier/mesh/transfer.hpp>
