// All that shapes a plan, beside its graph. It is the same on every rank.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "codegen/tuning.hpp"

namespace easier::codegen {

/// None of these changes a bit of any result. A GPU has only the first three.
struct Optimisations {
  bool fusion = true;
  bool nesting = true;
  bool skipping = true;
  bool tiling = true;
  bool packing = true;
  bool folding = true;
  bool prefetching = true;
  bool pipelining = true;
  bool slicing = true;
  bool streaming = true;
  bool scattering = true;
};

/// How the numbers of a value lie in its buffer.
enum class Order {
  by_component,  ///< Component after component, each for all elements.
  by_element,    ///< Element after element, as a pack does.
  by_slice,      ///< Slice after slice, and within each by component.
};

struct TensorOrder {
  Order order = Order::by_component;
  /// Whether no program has had a reason for it, so that a later one may choose another.
  bool is_default = true;
};

struct Setting {
  std::vector<graph::Type> inputs;
  /// Per output, the input whose tensor it replaces, if that is read too.
  std::vector<std::optional<int>> replaces;
  /// Whether the program will run often enough to pay for permuted inputs and folded storage.
  bool is_repeated = true;
  /// partition::fixed_width, for each of possible_inverses().
  std::map<graph::InverseKey, int> fixed_widths;
  Optimisations optimisations;
  Tuning tuning;
  /// Plan::tensor_orders of earlier programs, which share their tensors with this one.
  std::map<graph::Type, TensorOrder> tensor_orders;
  /// Those of the inputs' sets that no program has needed to be partitioned yet.
  std::set<graph::SetId> unplaced;
};

}  // namespace easier::codegen
