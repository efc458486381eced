// Cell-centred finite volumes, and a run's probes and time loop. Link with easier::finite_volumes.
#pragma once

#include <easier/finite_volumes/boundary_conditions.hpp>
#include <easier/finite_volumes/face_field.hpp>
#include <easier/finite_volumes/history.hpp>
#include <easier/finite_volumes/laplacian.hpp>
#include <easier/finite_volumes/probes.hpp>
#include <easier/finite_volumes/reconstruction.hpp>
#include <easier/finite_volumes/smooth_gradient.hpp>
#include <easier/finite_volumes/stop_signal.hpp>
#include <easier/finite_volumes/time_loop.hpp>
#include <easier/finite_volumes/volumes.hpp>
#include <easier/mesh.hpp>
#include <easier/numeric.hpp>
