#include "runtime/reference/interpreter.hpp"

#include <Eigen/Core>

#include <cstring>
#include <map>

#include "graph/print.hpp"
#include "graph/verify.hpp"
#include "runtime/reference/contraction.hpp"
#include "runtime/reference/global.hpp"
#include "runtime/reference/scalar.hpp"

namespace easier::detail {
namespace {

using Eigen::Index;
using graph::Function;
using graph::Node;
using graph::Op;

/// One row per element of the slab, one column per component.
template <class T>
using Array = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

template <class T>
Array<T> as_array(Bytes& values, Index columns) {
  const auto count = static_cast<Index>(values.size() / sizeof(T));
  return {reinterpret_cast<T*>(values.data()), count / columns, columns};
}

class Interpreter final : public Engine {
 public:
  explicit Interpreter(const partition::Topology* topology) : topology_{topology} {}

  std::string backend() const override { return "none"; }
  std::unique_ptr<Executable> compile(Job job) override;

  Bytes read(Storage& storage) override {
    if (!storage.fill) return *storage.slab;
    return filled(*storage.fill, storage.type.dtype,
                  rows(storage.type) * storage.type.components());
  }
  Storage clone(const Storage& storage) override { return storage; }
  std::vector<int> owners(graph::SetId set) override {
    std::vector<int> all_mine(topology_->slabs(set).count(), ranks().rank());
    return all_mine;
  }
  std::vector<std::int64_t> owned(graph::SetId set) override {
    std::vector<std::int64_t> slab(topology_->slabs(set).count());
    std::iota(slab.begin(), slab.end(), topology_->slabs(set).begin());
    return slab;
  }
  void forget_map(graph::MapId map) override { routes_.erase(map); }
  const std::int64_t* watch(Storage& storage) override {
    std::memcpy(&watched_, read(storage).data(), sizeof watched_);
    return &watched_;
  }

  const comm::Communicator& ranks() const { return topology_->ranks; }
  Index rows(const graph::Type& type) const {
    return type.replicated() ? 1 : topology_->slabs(type.set).count();
  }
  const comm::Route& route(graph::MapId map) {
    if (!routes_.contains(map)) {
      routes_.emplace(map, topology_->route(map));
    }
    return routes_.at(map);
  }

 private:
  const partition::Topology* topology_;
  std::map<graph::MapId, comm::Route> routes_;
  std::int64_t watched_ = 0;
};

/// Computes one node. T is the C++ type of its result or, for a function, of its last operand.
template <class T>
class Step {
 public:
  Step(Interpreter& engine, const graph::Graph& graph, std::vector<Bytes>& values, graph::NodeId id)
      : engine_{engine}, graph_{graph}, values_{values}, node_{graph[id]}, result_{values[id]} {}

  void run(std::span<Storage* const> inputs) {
    if (node_.op != Op::input) result_.resize(engine_.rows(node_.type) * node_.type.row_bytes());
    switch (node_.op) {
      case Op::input: result_ = engine_.read(*inputs[node_.attribute]); return;
      case Op::constant:
        result_ = filled(node_.attribute, node_.type.dtype, result().size());
        return;
      case Op::apply: return apply();
      case Op::strided: return strided();
      case Op::take: return is_look_up(graph_, node_) ? look_up() : take_or_put();
      case Op::put: return take_or_put();
      case Op::reduce_axis: return reduce_axis();
      case Op::select: return select();
      case Op::reduce: return reduce();
      case Op::global: return is_sum_by_index(node_) ? sum_by_index() : global();
      case Op::pack: break;
    }
    graph::unreachable();
  }

 private:
  const graph::Type& type(int position) const { return graph_.operand(node_, position).type; }
  template <class U = T>
  Array<U> operand(int position) {
    return as_array<U>(values_[node_.operands[position]], type(position).components());
  }
  template <class U = T>
  Array<U> result() {
    return as_array<U>(result_, node_.type.components());
  }
  /// The start or count, in [0, highest]; `highest` if there is none.
  Index index(Index highest) {
    if (node_.operands.size() < 2) return highest;
    return std::clamp<Index>(operand<std::int64_t>(1)(0), 0, highest);
  }
  void start_fold() { result_ = filled(start_of_fold(node_), node_.type.dtype, result().size()); }

  void apply() {
    const Function function = node_.function;
    const int last = arity(function) - 1;
    const Index count = operand(last).size();
    const T* b = operand(std::min(1, last)).data();
    const T* c = operand(last).data();
    T* out = result().data();
    if (function == Function::where) {
      const std::uint8_t* condition = operand<std::uint8_t>(0).data();
      for (Index i = 0; i < count; ++i) out[i] = condition[i] != 0 ? b[i] : c[i];
      return;
    }
    const T* a = operand(0).data();
    if (function == Function::cast) {
      result_ = converted(values_[node_.operands[0]], type(0).dtype, node_.type.dtype);
    } else if (is_comparison(function)) {
      for (Index i = 0; i < count; ++i) result_[i] = std::byte{comparison(function, a[i], b[i])};
    } else {
      for (Index i = 0; i < count; ++i) out[i] = arithmetic(function, a[i], b[i], c[i]);
    }
  }

  void strided() {
    const Array<T> x = operand(0);
    Array<T> y = result();
    for (Index column = 0; column < y.cols(); ++column) {
      Index source = node_.attribute;
      Index rest = column;
      for (Index axis = std::ssize(node_.strides) - 1; axis >= 0; --axis) {
        source += rest % node_.type.shape[axis] * node_.strides[axis];
        rest /= node_.type.shape[axis];
      }
      const Index step = type(0).replicated() ? 0 : 1;
      for (Index row = 0; row < y.rows(); ++row) y(row, column) = x(row * step, source);
    }
  }

  void take_or_put() {
    const bool is_take = node_.op == Op::take;
    const auto [outer, length, inner] = graph::around(type(0).shape, node_.attribute);
    const Index taken = (is_take ? node_.type : type(2)).shape[node_.attribute];
    if (!is_take) result_ = values_[node_.operands[0]];
    T* whole = is_take ? operand(0).data() : result().data();
    T* part = is_take ? result().data() : operand(2).data();
    const Index start = index(length - taken);
    for (Index run = 0; run < result().rows() * outer; ++run) {
      T* in_whole = whole + (run * length + start) * inner;
      T* in_part = part + run * taken * inner;
      std::copy_n(is_take ? in_whole : in_part, taken * inner, is_take ? in_part : in_whole);
    }
  }

  /// One of a row's indices, in [0, length).
  Index entry(Index row, Index column, Index length) {
    const Index given = operand<std::int64_t>(1)(type(1).replicated() ? 0 : row, column);
    return std::clamp<Index>(given, 0, length - 1);
  }

  void look_up() {
    const auto [outer, length, inner] = graph::around(type(0).shape, node_.attribute);
    const Array<T> x = operand(0);
    const Index rows = result().rows(), count = type(1).components();
    T* next = result().data();
    for (Index row = 0; row < rows; ++row) {
      const T* whole = &x(type(0).replicated() ? 0 : row, 0);
      for (Index run = 0; run < outer * count; ++run) {
        const Index first = run / count * length + entry(row, run % count, length);
        next = std::copy_n(whole + first * inner, inner, next);
      }
    }
  }

  void contract() {
    const auto [outer, length, inner] = graph::around(type(0).shape, node_.attribute);
    const auto row_of = [&](const FactorWalk& factor, Index row) -> const T* {
      const graph::Type& from = graph_[factor.source()].type;
      return &as_array<T>(values_[factor.source()], from.components())(from.replicated() ? 0 : row,
                                                                       0);
    };
    start_fold();
    Array<T> y = result();
    FactorWalk left{graph_, node_.operands[0]}, right{graph_, node_.operands[1]};
    for (Index row = 0; row < y.rows(); ++row) {
      const T* lefts = row_of(left, row);
      const T* rights = row_of(right, row);
      T* totals = &y(row, 0);
      for (Index run = 0; run < outer * length; ++run) {
        for (Index i = 0; i < inner; ++i, left.advance(), right.advance()) {
          const T a = lefts[left.component()], b = rights[right.component()];
          T& total = totals[run / length * inner + i];
          total = std::is_floating_point_v<T>
                      ? arithmetic(Function::fma, a, b, total)
                      : arithmetic(Function::add, total, arithmetic(Function::mul, a, b));
        }
      }
    }
  }

  void reduce_axis() {
    if (is_contraction(node_)) return contract();
    const auto [outer, length, inner] = graph::around(type(0).shape, node_.attribute);
    start_fold();
    const Array<T> x = as_array<T>(values_[node_.operands[0]], length * inner);
    Array<T> y = as_array<T>(result_, inner);
    const Index count = index(length);
    for (Index row = 0; row < y.rows(); ++row) {
      for (Index column = 0; column < count * inner; ++column) {
        T& total = y(row, column % inner);
        total = arithmetic(node_.function, total, x(row, column));
      }
    }
  }

  void select() {
    engine_.route(static_cast<graph::MapId>(node_.attribute))
        .fetch(operand(0).data(), type(0).row_bytes(), result_.data());
  }

  void reduce() {
    const comm::Route& route = engine_.route(static_cast<graph::MapId>(node_.attribute));
    Bytes arrivals(route.rows().size() * node_.type.row_bytes());
    route.shuffle().forward(operand(0).data(), node_.type.row_bytes(), arrivals.data());
    start_fold();
    // They arrive in ascending order of their source.
    const Array<T> x = as_array<T>(arrivals, node_.type.components());
    Array<T> y = result();
    for (Index arrival = 0; arrival < x.rows(); ++arrival) {
      for (Index column = 0; column < x.cols(); ++column) {
        T& total = y(route.rows()[arrival], column);
        total = arithmetic(node_.function, total, x(arrival, column));
      }
    }
  }

  void global() {
    if constexpr (sizeof(T) == 8) {
      start_fold();
      const Array<T> x = operand(0);
      const Index length = node_.type.shape.empty() ? 1 : node_.type.shape[0];
      std::vector<T> terms(x.rows());
      for (Index column = 0; column < index(length) * (x.cols() / length); ++column) {
        for (Index row = 0; row < x.rows(); ++row) terms[row] = x(row, column);
        result()(0, column) = reduce_globally(engine_.ranks(), node_.function, terms);
      }
    }
  }

  void sum_by_index() {
    if constexpr (sizeof(T) == 8) {
      const Array<T> x = operand(0);
      const Index inner = graph::around(node_.type.shape, 0).inner;
      std::vector<std::vector<T>> terms(node_.type.components());
      for (Index row = 0; row < x.rows(); ++row) {
        for (Index column = 0; column < x.cols(); ++column) {
          const Index first = entry(row, column / inner, node_.attribute) * inner;
          terms[first + column % inner].push_back(x(row, column));
        }
      }
      std::ranges::transform(terms, result().data(), [&](const std::vector<T>& its_own) {
        return reduce_globally(engine_.ranks(), Function::add, its_own);
      });
    }
  }

  Interpreter& engine_;
  const graph::Graph& graph_;
  std::vector<Bytes>& values_;
  const Node& node_;
  Bytes& result_;
};

class Interpretation final : public Executable {
 public:
  Interpretation(Interpreter& engine, graph::Graph graph)
      : engine_{engine}, graph_{std::move(graph)}, last_use_(graph_.size(), kUnused) {
    verify(graph_);
    for (const graph::NodeId output : graph_.outputs) last_use_[output] = graph_.size();
    for (graph::NodeId id = graph_.size() - 1; id >= 0; --id) {
      if (last_use_[id] == kUnused) continue;
      for (const graph::NodeId read : reads(id)) last_use_[read] = std::max(last_use_[read], id);
    }
  }

  void run(std::span<Storage* const> inputs, std::span<Storage* const> outputs) override {
    std::vector<Bytes> values(graph_.size());
    for (graph::NodeId id = 0; id < graph_.size(); ++id) {
      if (last_use_[id] == kUnused) continue;
      const Node& node = graph_[id];
      const Node& typical = node.op == Op::apply ? graph_[node.operands.back()] : node;
      with_stored_type(typical.type.dtype,
                       [&]<class T>(T) { Step<T>{engine_, graph_, values, id}.run(inputs); });
      for (const graph::NodeId read : reads(id)) {
        if (last_use_[read] == id) values[read] = Bytes{};
      }
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      *outputs[i] = {outputs[i]->type, std::nullopt, values[graph_.outputs[i]]};
    }
  }

  std::string describe() const override { return to_text(graph_); }

 private:
  static constexpr graph::NodeId kUnused = -1;

  std::vector<graph::NodeId> reads(graph::NodeId id) const {
    const Node& node = graph_[id];
    if (!is_contraction(node)) return node.operands;
    return {FactorWalk{graph_, node.operands[0]}.source(),
            FactorWalk{graph_, node.operands[1]}.source()};
  }

  Interpreter& engine_;
  graph::Graph graph_;
  std::vector<graph::NodeId> last_use_;
};

std::unique_ptr<Executable> Interpreter::compile(Job job) {
  return std::make_unique<Interpretation>(*this, std::move(job.graph));
}

}  // namespace

std::unique_ptr<Engine> make_interpreter(const partition::Topology* topology) {
  return std::make_unique<Interpreter>(topology);
}

}  // namespace easier::detail
