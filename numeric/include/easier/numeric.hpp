// Linear solvers and time steppers, written in the language. Link to easier::numeric.
// The adapter for Eigen's sparse matrices is in <easier/numeric/eigen.hpp>.
#pragma once

#include <easier/easier.hpp>
#include <easier/numeric/assembly.hpp>
#include <easier/numeric/matrix_market.hpp>
#include <easier/numeric/minimise.hpp>
#include <easier/numeric/multigrid.hpp>
#include <easier/numeric/newton.hpp>
#include <easier/numeric/operators.hpp>
#include <easier/numeric/runge_kutta.hpp>
#include <easier/numeric/solver.hpp>
