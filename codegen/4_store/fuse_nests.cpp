#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "codegen/4_store/passes.hpp"

namespace easier::codegen {
namespace {

/// An index that is `step` times the counter of one loop, plus something in [low, high].
struct Window {
  std::int64_t step = 0;
  std::int64_t low = 0;
  std::int64_t high = 0;

  /// Whether no two trips reach the same index.
  bool is_private() const { return low >= 0 && high < step; }
};

std::optional<Window> window_of(const Kernel& kernel, Ref ref, int loop) {
  const Instruction& index = kernel[ref];
  if (index.code == Code::constant) return Window{0, index.immediate, index.immediate};
  if (index.code == Code::counter) {
    if (index.loop == loop) return Window{1, 0, 0};
    const Instruction& count = kernel[kernel.loops[index.loop].count];
    if (count.code != Code::constant) return std::nullopt;
    return Window{0, 0, count.immediate - 1};
  }
  if (index.code != Code::apply || index.operands.size() != 2) return std::nullopt;
  const auto a = window_of(kernel, index.operands[0], loop);
  const auto b = window_of(kernel, index.operands[1], loop);
  if (!a || !b) return std::nullopt;
  if (index.function == Function::add) {
    return Window{a->step + b->step, a->low + b->low, a->high + b->high};
  }
  if (b->step != 0 || b->low != b->high || b->low < 0) return std::nullopt;
  const std::int64_t constant = b->low;
  if (index.function == Function::mul) {
    return Window{a->step * constant, a->low * constant, a->high * constant};
  }
  if (index.function != Function::min || a->step != 0) return std::nullopt;
  return Window{0, std::min(a->low, constant), std::min(a->high, constant)};
}

/// Of an instruction of the body, with all that is in it.
struct Footprint {
  struct Access {
    bool writes = false;
    /// If each trip of the outermost loop has a window to itself, its size; and else 0.
    std::int64_t step = 0;
  };
  /// By array, or by minus one minus the buffer.
  std::map<std::int64_t, Access> accesses;
  std::set<Ref> operands;

  void add(std::int64_t key, Access more) {
    Access& access = accesses.try_emplace(key, more).first->second;
    access = {access.writes || more.writes, access.step == more.step ? more.step : 0};
  }
};

class NestFuser {
 public:
  explicit NestFuser(Kernel& kernel) : kernel_{kernel} {}

  void run() {
    for (const Ref ref : kernel_.body) survey(ref, nest_at(ref), footprints_[ref]);
    for (const Ref ref : std::vector{kernel_.body}) {
      if (nest_at(ref) != kNone) fuse_with_earlier(ref);
    }
    std::map<std::int64_t, std::vector<Ref>> users;
    for (const Ref ref : kernel_.body) {
      for (const auto& [key, access] : footprints_[ref].accesses) users[key].push_back(ref);
    }
    for (const auto& [array, refs] : users) {
      const std::int64_t step = footprints_[refs[0]].accesses[array].step;
      if (array >= 0 && refs.size() == 1 && step != 0) contract(array, nest_at(refs[0]), step);
    }
  }

 private:
  int nest_at(Ref ref) const {
    if (kernel_[ref].code != Code::loop) return kNone;
    const auto loop = static_cast<int>(kernel_[ref].immediate);
    return is_nest(kernel_.loops[loop]) ? loop : kNone;
  }

  void survey(Ref ref, int nest, Footprint& footprint) const {
    const Instruction& instruction = kernel_[ref];
    footprint.operands.insert(instruction.operands.begin(), instruction.operands.end());
    if (instruction.code == Code::loop) {
      const Loop& loop = kernel_.loops[instruction.immediate];
      for (const Ref operand : operands_of(loop)) footprint.operands.insert(operand);
      for (const Ref inner : loop.body) survey(inner, nest, footprint);
    } else if (instruction.code == Code::store_row) {
      footprint.add(-1 - instruction.immediate, {true});
    } else if (instruction.code == Code::load_scratch || instruction.code == Code::store_scratch) {
      const auto window = window_of(kernel_, instruction.operands[0], nest);
      footprint.add(instruction.immediate, {instruction.code == Code::store_scratch,
                                            window && window->is_private() ? window->step : 0});
    }
  }

  enum class Relation { none, by_window, ordered };

  static Relation relation(const Footprint& a, const Footprint& b) {
    Relation found = Relation::none;
    for (const auto& [key, access] : a.accesses) {
      const auto other = b.accesses.find(key);
      if (other == b.accesses.end()) continue;
      if (access.step != 0 && access.step == other->second.step) {
        found = Relation::by_window;
      } else if (access.writes || other->second.writes) {
        return Relation::ordered;
      }
    }
    return found;
  }

  /// Moves a nest up, with the plain values that it needs, to the nearest that works on its
  /// windows.
  void fuse_with_earlier(Ref nest) {
    std::vector<Ref>& body = kernel_.body;
    const Footprint& own = footprints_[nest];
    std::set<Ref> needed = own.operands;
    const auto place = std::ranges::find(body, nest);
    for (auto other = place; other-- != body.begin();) {
      const Footprint& its = footprints_[*other];
      const Relation related = relation(own, its);
      if (related == Relation::ordered) return;
      if (needed.contains(*other)) {
        if (!its.accesses.empty()) return;
        needed.insert(its.operands.begin(), its.operands.end());
      } else if (related == Relation::by_window) {
        if (kernel_.loops[nest_at(*other)].count != kernel_.loops[nest_at(nest)].count) return;
        const Ref host = *other;
        std::stable_partition(other, place, [&](Ref ref) { return needed.contains(ref); });
        body.erase(place);
        return merge(host, nest);
      }
    }
  }

  void merge(Ref host, Ref guest) {
    for (const auto& [key, access] : footprints_[guest].accesses)
      footprints_[host].add(key, access);
    footprints_[host].operands.merge(footprints_[guest].operands);
    std::vector<Ref>& body = kernel_.loops[nest_at(host)].body;
    std::ranges::copy(kernel_.loops[nest_at(guest)].body, std::back_inserter(body));
    // The lower number stays, as inner loops need. It is the guest's if that asked for the host.
    const int into = std::min(nest_at(host), nest_at(guest));
    const int from = std::max(nest_at(host), nest_at(guest));
    std::swap(kernel_.loops[into].body, body);
    kernel_.loops.erase(kernel_.loops.begin() + from);
    kernel_.instructions[guest] = {};
    const auto renumbered = [&](std::int64_t loop) {
      return static_cast<int>(loop == from ? into : loop - (loop > from ? 1 : 0));
    };
    for (Loop& loop : kernel_.loops) loop.parent = renumbered(loop.parent);
    for (Instruction& instruction : kernel_.instructions) {
      instruction.loop = renumbered(instruction.loop);
      if (instruction.code == Code::loop) instruction.immediate = renumbered(instruction.immediate);
    }
  }

  /// An array that lives within one trip needs only that trip's window.
  void contract(std::int64_t array, int nest, std::int64_t step) {
    for (Ref ref = 0; ref < std::ssize(kernel_.instructions); ++ref) {
      const Code code = kernel_[ref].code;
      if (code != Code::load_scratch && code != Code::store_scratch) continue;
      if (kernel_[ref].immediate != array) continue;
      const Ref index = in_first_trip(kernel_[ref].operands[0], nest);
      kernel_.instructions[ref].operands[0] = index;
      const auto size = static_cast<std::int64_t>(bytes(kernel_[ref].dtype));
      kernel_.arrays[array].bytes = (step * size + 7) / 8 * 8;
    }
  }

  Ref in_first_trip(Ref ref, int nest) {
    if (window_of(kernel_, ref, nest).value_or(Window{}).step == 0) return ref;
    if (const auto known = first_trips_.find(ref); known != first_trips_.end())
      return known->second;
    Instruction copy = kernel_[ref];
    if (copy.code == Code::counter) copy.code = Code::constant;
    for (Ref& operand : copy.operands) operand = in_first_trip(operand, nest);
    const auto made = static_cast<Ref>(kernel_.instructions.size());
    std::vector<Ref>& block = kernel_.loops[copy.loop].body;
    block.insert(std::ranges::find(block, ref) + 1, made);
    kernel_.instructions.push_back(std::move(copy));
    return first_trips_[ref] = made;
  }

  Kernel& kernel_;
  std::map<Ref, Footprint> footprints_;
  std::map<Ref, Ref> first_trips_;
};

}  // namespace

void fuse_nests(Plan& plan) {
  for (Stage& stage : plan.stages) {
    for (Launch& launch : stage.launches) {
      if (!launch.kernel.arrays.empty()) NestFuser{launch.kernel}.run();
    }
  }
}

}  // namespace easier::codegen
