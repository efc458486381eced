// Cell-centred finite volumes. Link with easier::finite_volumes.
#pragma once

#include <easier/finite_volumes/boundary_conditions.hpp>
#include <easier/finite_volumes/face_field.hpp>
#include <easier/finite_volumes/laplacian.hpp>
#include <easier/finite_volumes/reconstruction.hpp>
#include <easier/finite_volumes/smooth_gradient.hpp>
#include <easier/finite_volumes/volumes.hpp>
#include <easier/mesh.hpp>
#include <easier/numeric.hpp>
