// Our side of each comparison. Each takes its turns, and returns the answer to compare.
#pragma once

#include <cstdint>
#include <string>

#include <easier/easier.hpp>

#include "common/turns.hpp"
#include "input.hpp"

namespace bench {

struct Settings {
  std::string name;
  std::string input;
  std::int64_t copies = 1;
  std::int64_t size = 0;
  std::int64_t cells = 0;
  double dt = 0;
};

es::Tensor time_tub(es::Runtime& runtime, const Settings& settings);
es::Tensor time_derivatives(es::Runtime& runtime, const Settings& settings);
es::Tensor time_krylov(es::Runtime& runtime, const Settings& settings);
es::Tensor time_elements(es::Runtime& runtime, const Settings& settings);
es::Tensor time_flood(es::Runtime& runtime, const Settings& settings);
es::Tensor time_airfoil(es::Runtime& runtime, const Settings& settings);
es::Tensor time_hexahedra(es::Runtime& runtime, const Settings& settings);
es::Tensor time_tracers(es::Runtime& runtime, const Settings& settings);
es::Tensor time_elasticity(es::Runtime& runtime, const Settings& settings);
es::Tensor time_dg(es::Runtime& runtime, const Settings& settings);
es::Tensor time_euler(es::Runtime& runtime, const Settings& settings);
es::Tensor time_edges(es::Runtime& runtime, const Settings& settings);
es::Tensor time_blocks(es::Runtime& runtime, const Settings& settings);
es::Tensor time_lookup(es::Runtime& runtime, const Settings& settings);
es::Tensor time_matrices(es::Runtime& runtime, const Settings& settings);
es::Tensor time_cubes(es::Runtime& runtime, const Settings& settings);

inline void take_turns(const es::Runtime& runtime, const es::Program& step) {
  take_turns([&](int steps) {
    for (int done = 0; done < steps; ++done) step();
    runtime.wait();
  });
}

}  // namespace bench
