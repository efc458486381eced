// What one call of a program does: kernels, with halo exchanges and global reductions between them.
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codegen/fuse.hpp"
#include "codegen/kernel.hpp"

namespace easier::codegen {

/// A buffer of the program. The inputs' come first, in their order.
using Slot = int;

/// What the runtime passes for one parameter of a kernel. A table or entries with a `node` lead
/// into that recycled value.
struct Argument {
  enum class Kind {
    value,         ///< The buffer of `node`.
    stride,        ///< The distance between components in buffers on `path.rows`.
    copy,          ///< The input `node`, rearranged into the slots of `path.view`.
    table,         ///< The indices of `path`.
    places,        ///< Instruction::places, for the recycled `node`.
    table_length,  ///< Their number per column.
    entries,       ///< Index * columns + column, for the sources of a view of several columns.
    view_slots,    ///< The stride of a copy.
    view_starts,   ///< This and the next four are the arrays of `path.view`.
    view_offsets,
    view_masks,
    view_sides,
    view_columns,
    records,        ///< The launch's records, component after component of its `globals`.
    record_stride,  ///< Their number per component.
  };
  Kind kind = Kind::value;
  NodeId node = -1;
  graph::Path path;

  auto operator<=>(const Argument&) const = default;
};

/// A value, and how a kernel reaches it.
struct Read {
  NodeId node = -1;
  graph::Path path;

  auto operator<=>(const Read&) const = default;
};

/// Refreshes the ghosts that `paths` reach in some values of one set, by one message per neighbour.
struct Exchange {
  graph::SetId set = 0;
  std::vector<NodeId> values;
  std::vector<graph::Path> paths;
};

struct Copy {
  Slot from = 0;
  Slot to = 0;
};

struct Launch {
  Kernel kernel;
  std::vector<Argument> arguments;
  Domain domain;
  /// All that the kernel computes, for naming the user's lines.
  std::vector<NodeId> nodes;
  std::vector<Read> reads;
  /// Inputs that are read from a copy in the order of a view, which is refreshed when they change.
  std::vector<Read> copied_reads;
  std::vector<NodeId> writes;
  std::vector<NodeId> globals;
  /// Made first, for updates that cannot happen in place.
  std::vector<Copy> copies;
};

/// Kernels that do not depend on each other. The exchanges travel while the kernels run on the rows
/// that need no ghosts, and all their global reductions are completed together at the end.
struct Stage {
  std::vector<Exchange> exchanges;
  std::vector<Launch> launches;
};

/// Stages that a processor may tile, so that they pass through memory once between them.
struct Chain {
  std::size_t first = 0;
  std::size_t last = 0;
};

struct Packed {
  NodeId pack = -1;
  /// The pack's component that is the value's first.
  std::int64_t offset = 0;
  /// Whether the value is stored by itself as well, for those who read their own row.
  bool is_also_plain = false;
};

struct Plan {
  Graph graph;
  std::vector<Stage> stages;
  /// Each stage is in one.
  std::vector<Chain> chains;
  std::vector<graph::Type> slots;
  /// The slots before this one are tensors' own.
  Slot first_temporary = 0;
  /// Per node that reaches memory.
  std::vector<Slot> slot_of;
  /// Per output, the buffer of its tensor. If the value ends up in another, the two are swapped.
  std::vector<Slot> homes;
  /// The temporaries that reach memory as part of a pack.
  std::map<NodeId, Packed> packed;
  /// The temporaries whose rows take the places of those that are no longer needed, so that they
  /// stay in the cache. Each lives within one chain, and has its buffer to itself there.
  std::map<NodeId, Chain> recycled;

  std::span<const Stage> stages_of(const Chain& chain) const {
    return std::span{stages}.subspan(chain.first, chain.last - chain.first + 1);
  }

  /// Numbers from one element of a value to the next. A pack lies element after element, and all
  /// else component after component.
  int pitch(NodeId id) const {
    return graph[id].op == graph::Op::pack ? static_cast<int>(graph[id].type.components()) : 1;
  }

  /// Whether the tables into a value count numbers, not elements, which saves a kernel two
  /// instructions for each index. They must fit 32 bits on any rank.
  bool has_scaled_tables(NodeId id) const {
    return recycled.contains(id) && pitch(id) > 1 &&
           graph.schema->sets[graph[id].type.set].size < INT32_MAX / pitch(id);
  }
};

/// How a graph is tied to tensors, and what is known of the data.
struct Setting {
  std::vector<graph::Type> inputs;
  /// Per output, the input whose tensor it replaces, if that is read too.
  std::vector<std::optional<int>> replaces;
  /// Whether the program will run often enough to pay for copies of inputs.
  bool is_repeated = true;
  /// View::fixed_width, which all ranks agree on.
  std::function<int(const graph::ViewKey&)> fixed_width;
  /// A CPU gathers lane by lane, so it pays to fetch several numbers with each load, and it tiles.
  bool is_for_cpu = false;
};

Plan make_plan(Graph graph, const Setting& setting);

/// Without `kernels`, one line per operation.
std::string to_text(const Plan& plan, bool kernels);

/// "kernel on cells".
std::string title(const Plan& plan, const Launch& launch);

/// The user's lines that made these values: "scheme.hpp:36-38,41 main.cpp:7".
std::string source_lines(const Plan& plan, const std::vector<NodeId>& nodes);

// The steps of make_plan, after fuse().

/// Turns each group into a kernel. Only values that another kernel loads are stored.
std::vector<Stage> lower(const Plan& plan, const Fusion& fusion, const Setting& setting);

/// Packs the temporaries that one kernel writes and others gather, which must be lowered again.
void pack_gathered(Plan& plan);

/// Moves arithmetic on replicated values behind the kernels that do not need it. Between them, it
/// would keep them from being tiled.
void postpone_replicated(Plan& plan);

/// Joins stages into chains, as far as no global reduction or copy stands between them.
void join_chains(Plan& plan);

/// Chooses the values to recycle, whose kernels must be lowered again.
void recycle_short_lived(Plan& plan);

/// Exchanges each value once, before the first stage that gathers it, for all who ever will.
void place_halos(Plan& plan);

/// Gives values buffers by liveness, overwriting in place where that is safe.
void assign_buffers(Plan& plan, const Setting& setting);

/// Tells each kernel which arrays it is the first of its chain to touch. Those of long shapes
/// always count, since a tile of them overflows the nearer caches.
void mark_cold_arrays(Plan& plan);

}  // namespace easier::codegen
