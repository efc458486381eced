// y = table[index] as a plain loop, which checks no index.
#include <cstdint>
#include <vector>

#include "common/part.hpp"

int main(int argc, char** argv) {
  const bench::Part part{argc, argv};
  const auto table = part.read<double>("table");
  const auto index = part.read<std::int32_t>("index");
  std::vector<double> y(index.size());
  bench::repeat_in_turns([&] {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = table[index[i]];
  });
  part.save(y);
}
