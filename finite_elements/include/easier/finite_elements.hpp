// Lagrange finite elements. Link to easier::finite_elements.
#pragma once

#include <easier/finite_elements/basis.hpp>
#include <easier/finite_elements/field_series.hpp>
#include <easier/finite_elements/quadrature.hpp>
#include <easier/finite_elements/space.hpp>
#include <easier/mesh.hpp>
#include <easier/numeric.hpp>
