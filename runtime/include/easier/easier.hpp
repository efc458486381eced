// The whole language. Solvers are in <easier/numeric.hpp>, Eigen adapters in <easier/eigen.hpp>.
//
// A call marked "Collective" must be made by every rank, in the same order. Operations on tensors
// count as collective too: every rank runs the same program.
#pragma once

#include <easier/algebra.hpp>
#include <easier/checkpoint.hpp>
#include <easier/derivatives.hpp>
#include <easier/elementwise.hpp>
#include <easier/loader.hpp>
#include <easier/main.hpp>
#include <easier/maps.hpp>
#include <easier/output_lock.hpp>
#include <easier/program.hpp>
#include <easier/random.hpp>
#include <easier/reductions.hpp>
#include <easier/runtime.hpp>
#include <easier/set.hpp>
#include <easier/shapes.hpp>
#include <easier/tensor.hpp>
