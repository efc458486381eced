// y = table[index], with the check of each index.
#include "ours.hpp"

namespace bench {

es::Tensor time_lookup(es::Runtime& runtime, const Settings& settings) {
  const Input input{runtime, settings.input, settings.copies};
  const es::Set cells = input.set("cells", "index");
  const es::Tensor table = input.replicated("table");
  const es::Tensor index = input.tensor<std::int32_t>(cells, "index");

  es::Tensor y{cells, 0.0};
  take_turns(runtime, es::compile([&] { y = table[index]; }));
  return y;
}

}  // namespace bench
