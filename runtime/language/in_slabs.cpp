#include "runtime/in_slabs.hpp"

#include "runtime/core/access.hpp"
#include "runtime/core/evaluate.hpp"

namespace easier::detail {

const comm::Communicator& ranks_of(const Set& set) { return Access::context(set)->ranks(); }

void enter_collective(const Set& set, std::string_view call) {
  Access::context(set)->meet(call, {});
}

comm::Slabs slabs_of(const Set& set) {
  return Access::context(set)->topology.slabs(Access::id(set));
}

std::vector<comm::GlobalIndex> owned_elements(const Set& set) {
  return Access::context(set)->engine->owned(Access::id(set));
}

Set set_in_place(const Set& beside, std::string name, const comm::Slabs& slabs) {
  const std::shared_ptr<Context>& context = Access::context(beside);
  auto held = add_set(context, {std::move(name), slabs.begin(context->ranks().size())});
  context->topology.in_place.emplace(held->id, slabs);
  return Access::set(std::move(held));
}

Selector helper_map(const Set& source, const Set& target, partition::Targets targets, Shape shape) {
  partition::Topology& topology = Access::context(source)->topology;
  const graph::MapId map = topology.add_helper_map(
      {Access::id(source), Access::id(target), std::move(shape)}, {std::move(targets)});
  return Access::selector(source, target, map);
}

bool is_same_map(const Selector& a, const Selector& b) {
  return a.source() == b.source() && Access::map(a) == Access::map(b);
}

Shape shape_of(const Selector& map) {
  return Access::context(map.source())->schema().maps[Access::map(map)].shape;
}

const partition::Targets& targets_of(const Selector& map) {
  return Access::context(map.source())->topology.maps[Access::map(map)].targets;
}

Tensor tensor_of_slab(const Set& set, const Shape& shape, DType dtype, Bytes slab) {
  const graph::Type type{Access::id(set), shape, internal(dtype)};
  return Access::tensor(stored_value(Access::context(set), {type, std::nullopt, std::move(slab)},
                                     Location::current()));
}

std::shared_ptr<const double> real_slab_of(const Tensor& tensor) {
  const Value value = Access::value(Operand{tensor});
  const graph::DType dtype = value->type().dtype;
  if (value->storage && value->storage->slab && dtype == graph::DType::float64) {
    return {value, reinterpret_cast<const double*>(value->storage->slab->data())};
  }
  const auto copy =
      std::make_shared<Bytes>(converted(read_slab(value), dtype, graph::DType::float64));
  return {copy, reinterpret_cast<const double*>(copy->data())};
}

}  // namespace easier::detail
