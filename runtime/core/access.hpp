// The library's way into the public classes.
#pragma once

#include <easier/easier.hpp>

#include "runtime/core/variable.hpp"

namespace easier::detail {

inline graph::DType internal(DType dtype) { return static_cast<graph::DType>(dtype); }
inline DType external(graph::DType dtype) { return static_cast<DType>(dtype); }
static_assert(static_cast<int>(DType::float64) == static_cast<int>(graph::DType::float64));

struct Access {
  static const std::shared_ptr<Context>& context(const Runtime& runtime) {
    return runtime.context_;
  }
  static const std::shared_ptr<Context>& context(const Set& set) { return set.held_->context; }
  static graph::SetId id(const Set& set) { return set.held_->id; }
  static const std::shared_ptr<HeldSet>& held(const Set& set) { return set.held_; }
  static Set set(std::shared_ptr<HeldSet> held) { return Set{std::move(held)}; }
  static graph::MapId map(const Selector& selector) { return selector.map_->id; }
  /// For a map that was just added to the topology.
  static Selector selector(const Set& source, const Set& target, graph::MapId map) {
    return {source, target, adopt_map(map, source.held_, target.held_)};
  }
  static Selector selector(const Set& source, const Set& target, std::shared_ptr<HeldMap> map) {
    return {source, target, std::move(map)};
  }
  static Source open(const Loader& loader) { return loader.open_(); }

  /// Null for a C++ number.
  static const Value& value(const Operand& operand) { return operand.value_; }
  static Number number(const Operand& operand) { return operand.number_; }
  static const Location& where(const Operand& operand) { return operand.where_; }
  static void set_where(Operand& operand, const Location& where) { operand.where_ = where; }
  static const Operand& position(const Index& index) { return index.position_; }
  static const std::optional<Range>& range(const Index& index) { return index.range_; }

  static const std::shared_ptr<Variable>& variable(const Tensor& tensor) {
    return tensor.variable_;
  }
  static Tensor tensor(Value value) {
    Tensor tensor;
    tensor.name(make_variable(std::move(value)));
    return tensor;
  }

  static const std::shared_ptr<Routine>& routine(const Program& program) {
    return program.routine_;
  }
  static Program program(std::shared_ptr<Routine> routine) {
    Program program;
    program.routine_ = std::move(routine);
    return program;
  }

  static const std::string& description(const Flags& flags) { return flags.description_; }
  static const auto& entries(const Flags& flags) { return flags.entries_; }
  static const std::string& config_flag(const Flags& flags) { return flags.config_flag_; }
  static const Options& defaults(const Flags& flags) { return flags.defaults_; }
};

}  // namespace easier::detail
