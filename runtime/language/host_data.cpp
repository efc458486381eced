// Values on their way between tensors and the host program.
#include <fmt/format.h>

#include <cstring>

#include "graph/print.hpp"
#include "runtime/core/evaluate.hpp"
#include "runtime/core/integers.hpp"
#include "runtime/core/tape.hpp"
#include "runtime/io/hdf5.hpp"
#include "runtime/language/load.hpp"
#include "runtime/language/pieces.hpp"

namespace easier {

using namespace detail;

Storage detail::load_storage(Context& context, graph::SetId set, const Loader& loader,
                             const Location& where, std::optional<std::int64_t> rows,
                             std::string* name) {
  Storage storage;
  Source source;
  const auto load = [&] {
    source = Access::open(loader);
    if (name != nullptr) *name = source.name;
    storage.type = {set, source.row_shape, internal(source.dtype)};
    const bool is_replicated = storage.type.replicated();
    if (is_replicated && source.piece) {
      fail(where, fmt::format("{} needs a set; a replicated tensor takes array()", source.name));
    }
    if (!is_replicated) {
      const graph::SetInfo& info = context.schema().sets[set];
      if (source.rows.value_or(info.size) != info.size) {
        fail(where, fmt::format("{} has {} rows, but \"{}\" has {} elements", source.name,
                                *source.rows, info.name, info.size));
      }
      rows = info.size;
    } else if (!source.fill) {
      if (source.rows) rows = source.rows;
      if (!rows) {
        fail(where,
             fmt::format("the length of a replicated tensor cannot be told from {}; use array()",
                         source.name));
      }
      storage.type.shape.insert(storage.type.shape.begin(), *rows);
    }
    check_shape(storage.type.shape, where);
    if (source.fill) {
      storage.fill = literal(exact(*source.fill), storage.type.dtype);
    } else if (is_replicated) {
      source.read(0, *rows, *rows, storage.slab.emplace(storage.type.row_bytes()).data());
    } else if (!source.piece) {
      const comm::Slabs slabs = context.topology.slabs(set);
      Bytes& slab =
          storage.slab.emplace(large_vector<std::byte>(slabs.count() * storage.type.row_bytes()));
      if (!slab.empty()) source.read(slabs.begin(), slabs.count(), *rows, slab.data());
    }
  };
  context.meet("the loading of a tensor or map", where);
  if (!is_recording()) work_off_backlog(context);
  agree(context.ranks(), [&] { with_line(where, load); });
  if (const auto text =
          context.ranks().first_of(source.warning ? source.warning() : std::nullopt)) {
    context.log.warning("warning: " + *text);
  }

  // Ranks that disagree here would compile different programs, and wait for each other for ever.
  std::string summary =
      graph::to_string(storage.type.shape) + std::string{graph::name(storage.type.dtype)};
  if (source.piece) summary += source.name;
  if (storage.fill) summary += std::to_string(*storage.fill);
  if (storage.type.replicated() && storage.slab) {
    summary.append(reinterpret_cast<const char*>(storage.slab->data()), storage.slab->size());
  }
  if (!context.ranks().all_equal(summary)) {
    fail(where, "the ranks were given different values here; every rank must pass the same");
  }
  if (source.piece) storage.slab = slab_from_pieces(context, storage.type, source, where);
  return storage;
}

SavedDataset detail::as_dataset(const Context& context, std::string name, const Value& value) {
  const graph::Type& type = value->type();
  SavedDataset dataset{std::move(name), type.dtype, type.shape, 0, read_slab(value)};
  if (!type.replicated()) {
    dataset.dimensions.insert(dataset.dimensions.begin(), context.topology.size(type.set));
    dataset.first_row = context.topology.slabs(type.set).begin();
  } else if (context.ranks().rank() != 0) {
    dataset.slab.clear();
  }
  return dataset;
}

namespace {

Value value_to_read(const Tensor& tensor, std::string_view call, const Location& where) {
  require_not_recording(call, where);
  Value value = Access::value(Operand{tensor, where});
  if (Tape::guards(value)) {
    fail(where, fmt::format("{} would lose the derivative of this tensor, since a plain number has "
                            "none; go on with tensors, or read stop_gradient() of it",
                            call));
  }
  if (const Context* context = value->context.get()) {
    if (value->type().replicated()) {
      context->meet_if_checking(call, where);
    } else {
      context->meet(call, where);
    }
  }
  return value;
}

void check_all_fit(const Storage& wide, graph::DType dtype, const Location& where) {
  if (wide.fill) return check_fits(*wide.fill, wide.type.dtype, dtype, where);
  const std::span values{reinterpret_cast<const std::int64_t*>(wide.slab->data()),
                         wide.slab->size() / sizeof(std::int64_t)};
  for (const std::int64_t value : values) check_fits(value, wide.type.dtype, dtype, where);
}

}  // namespace

void Tensor::load(const Loader& values, Location where) & {
  require_not_recording("load()", where);
  if (variable_ == nullptr || variable_->context == nullptr) {
    fail(where, "cannot load into a tensor that belongs to no set or runtime");
  }
  const graph::Type& type = variable_->type;
  Storage storage = load_storage(*variable_->context, type.set, values, where,
                                 type.shape.empty() ? std::nullopt : std::optional{type.shape[0]});
  const Build build{where, "assign"};
  // This checks the types, and its result is the tensor's new value if all numbers are the same.
  const Value placeholder = build.node(
      {.op = Op::constant, .type = storage.type, .attribute = storage.fill.value_or(0)}, {});
  placeholder->join(variable_->context);
  Value value = build.fitted(placeholder, type, variable_->context);
  if (is_integer(type.dtype) && type.dtype < storage.type.dtype) {
    agree(variable_->context->ranks(), [&] { check_all_fit(storage, type.dtype, where); });
  }
  if (!storage.fill) {
    if (storage.type.components() != type.components()) {
      build.fail(fmt::format("cannot load values of shape {} into a tensor of shape {}",
                             graph::to_string(storage.type.shape), graph::to_string(type.shape)));
    }
    Bytes slab = converted(std::move(*storage.slab), storage.type.dtype, type.dtype);
    value = stored_value(variable_->context, {type, std::nullopt, std::move(slab)}, where);
  }
  write(variable_, std::move(value));
}

void Tensor::read_rows(DType dtype, std::optional<int> rank, const Allocate& allocate,
                       Location where) const {
  const Value value =
      value_to_read(*this, rank ? fmt::format("collect_on({})", *rank) : "collect()", where);
  const graph::Type& type = value->type();
  const Context* context = value->context.get();
  if (rank && context != nullptr && (*rank < 0 || *rank >= context->ranks().size())) {
    fail(where, fmt::format("cannot collect on rank {} of {}", *rank, context->ranks().size()));
  }
  const Bytes slab = converted(read_slab(value), type.dtype, internal(dtype));
  const bool is_mine = !rank || context == nullptr || *rank == context->ranks().rank();
  const std::int64_t rows = type.replicated() ? 1 : context->topology.size(type.set);
  auto* all = static_cast<std::byte*>(allocate(is_mine ? rows * type.components() : 0));
  if (!type.replicated()) {
    context->ranks().gather(slab, all, rank);
  } else if (is_mine) {
    std::ranges::copy(slab, all);
  }
}

void Tensor::read_rows(DType dtype, const Piece& piece, const Allocate& allocate,
                       Location where) const {
  const char* call = piece.elements ? "collect_at()" : "collect_slab()";
  const Value value = value_to_read(*this, call, where);
  graph::Type type = value->type();
  if (type.replicated())
    fail(where, fmt::format("{} needs a tensor on a set; use collect()", call));
  if (!value->context->ranks().all_equal(static_cast<int>(dtype))) {
    fail(where, fmt::format("the ranks ask {} for different types", call));
  }
  const Bytes slab = converted(read_slab(value), type.dtype, internal(dtype));
  type.dtype = internal(dtype);
  piece_from_slabs(*value->context, type, slab, piece, allocate, where);
}

void Tensor::read_item(DType dtype, void* out, Location where) const {
  const Value value = value_to_read(*this, "item()", where);
  const graph::Type& type = value->type();
  if (!type.replicated() || type.components() != 1) {
    fail(where, fmt::format("item() reads one replicated number, not {} of shape {}; use collect()",
                            Build::describe(value), graph::to_string(type.shape)));
  }
  const Bytes number = converted(read_slab(value), type.dtype, internal(dtype));
  std::memcpy(out, number.data(), number.size());
}

void Tensor::save(const std::string& path, const std::string& dataset, Location where) const {
  easier::save(path, {{dataset, *this}}, where);
}

void save(const std::string& path, const std::vector<std::pair<std::string, Tensor>>& datasets,
          Location where) {
  require_not_recording("save()", where);
  std::vector<Value> values;
  values.reserve(datasets.size());
  for (const auto& dataset : datasets)
    values.push_back(Access::value(Operand{dataset.second, where}));
  const std::shared_ptr<Context> context = context_of(values);
  if (context == nullptr) fail(where, "save() needs a tensor that belongs to a runtime");
  for (const Value& value : values) {
    if (value->context != nullptr && value->context != context) {
      fail(where, "cannot save tensors of different runtimes in one call");
    }
  }
  std::string call = fmt::format("save() to {} of", path);
  for (std::size_t i = 0; i < values.size(); ++i) {
    call += fmt::format(" \"{}\" ({})", datasets[i].first,
                        to_text(context->schema(), values[i]->type()));
  }
  context->meet(call, where);
  evaluate(context.get(), values);

  std::vector<SavedDataset> saved;
  saved.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    saved.push_back(as_dataset(*context, datasets[i].first, values[i]));
  }
  write_hdf5(context->ranks(), path, saved);
}

void check_can_save(Runtime& runtime, const std::string& path) {
  const Context& context = *Access::context(runtime);
  context.meet("check_can_save()", {});
  check_hdf5_target(context.ranks(), path);
}

Tensor owner_rank(const Set& set, Location where) {
  const std::shared_ptr<Context>& context = Access::context(set);
  context->meet("owner_rank()", where);
  const std::vector<int> owners = context->engine->owners(Access::id(set));
  const std::span<const std::byte> bytes = std::as_bytes(std::span(owners));
  const graph::Type type{Access::id(set), {}, graph::DType::int32};
  return tensor(
      stored_value(context, {type, std::nullopt, Bytes(bytes.begin(), bytes.end())}, where));
}

}  // namespace easier
