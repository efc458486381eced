// What a scenario does: statements, the programs made of them, and the host's work in between.
#include <fmt/format.h>

#include <array>
#include <set>

#include "tests/random/derivatives.hpp"

namespace fuzz {
namespace {

constexpr std::array kAssignments{"=", "+=", "-=", "*=", "/="};

template <class Target>
void assign(Target&& target, std::int64_t how, const es::Operand& value) {
  switch (how) {
    case 0: std::forward<Target>(target) = value; break;
    case 1: std::forward<Target>(target) += value; break;
    case 2: std::forward<Target>(target) -= value; break;
    case 3: std::forward<Target>(target) *= value; break;
    default: std::forward<Target>(target) /= value; break;
  }
}

class Author {
 public:
  Author(std::uint64_t seed, const Settings& settings) : g_{seed, settings} {}

  Scenario write() && {
    write_program();
    if (g_.settings.derivatives) return std::move(g_.scenario);
    for (auto steps = g_.random.between(1, 6); steps > 0; --steps) {
      const std::int64_t choice = g_.random.below(100);
      if (choice < 17) {
        write_program();
      } else if (choice < 40) {
        write_load();
      } else if (choice < 50) {
        write_statement();
      } else if (choice < 60) {
        write_collect(read(g_.random.pick(g_.variables)));
      } else if (choice < 64) {
        g_.budget = 3;
        write_collect(g_.expression(g_.type()));
      }
      if (choice >= 17 && g_.random.percent(80)) write_call();
    }
    write_results();
    return std::move(g_.scenario);
  }

 private:
  void write_program() {
    Statement program{.program = program_count_};
    const std::vector<Name> outer_temporaries = g_.temporaries;
    g_.block = &program.body;
    for (auto count = g_.random.pick({1, 2, 2, 3, 4, 7}); count > 0; --count) {
      if (program_count_ > 0 && g_.random.percent(5)) write_call();
      write_statement();
    }
    g_.block = &g_.scenario;
    g_.temporaries = outer_temporaries;
    g_.scenario.push_back(program);
    if (g_.settings.derivatives) return write_derivatives(program);
    write_call(program_count_++);
    if (g_.random.percent(40)) write_results();
  }

  void write_derivatives(const Statement& program) {
    DerivativeTask task{program.body, *program.program,
                        static_cast<Differentiated>(g_.random.below(3)), g_.variables};
    for (const Name& name : task.variables) {
      if (!name.type.is_float()) continue;
      task.tangents.push_back(g_.declare_tensor(name.type, Values::tame));
      task.cotangents.push_back(g_.declare_tensor(name.type, Values::tame));
    }
    g_.scenario.push_back(differentiate(std::move(task)));
  }

  void write_call() { write_call(static_cast<int>(g_.random.below(program_count_))); }

  void write_call(int id) {
    g_.block->push_back(
        {fmt::format("p{}()", id), {}, [=](const Arguments& x) { x.world.programs(id)(); }});
  }

  void write_statement() {
    g_.budget = g_.random.percent(3) ? 40 : g_.random.pick({2, 4, 6, 9, 14});
    const Name target = pick_target();
    written_.insert(target.id);
    if (g_.random.percent(7)) {
      write_swap(target);
    } else if (!target.type.shape.empty() && g_.random.percent(35)) {
      write_slice_assignment(target);
    } else {
      const std::int64_t how = assignment(target.type);
      Expression value = assigned_value(target.type);
      g_.block->push_back(
          {fmt::format("t{} {} $", target.id, kAssignments[how]),
           {std::move(value)},
           [=](const Arguments& x) { assign(x.world.tensors(target.id), how, x[0]); }});
    }
  }

  Name pick_target() {
    if (!g_.variables.empty() && g_.random.percent(45)) return g_.random.pick(g_.variables);
    const Type type = g_.type();
    std::vector<Name> alike = g_.variables;
    std::erase_if(alike, [&](const Name& name) { return name.type != type; });
    return alike.empty() ? g_.declare_tensor(type, g_.values()) : g_.random.pick(alike);
  }

  std::int64_t assignment(const Type& type) {
    if (type.is_bool() || g_.random.percent(55)) return 0;
    return g_.random.percent(60) ? 1 : g_.random.between(2, type.is_float() ? 4 : 3);
  }

  Expression assigned_value(const Type& type) {
    return g_.random.percent(12) ? g_.operand(type) : g_.expression(type);
  }

  void write_slice_assignment(const Name& target) {
    std::vector<Axis> axes;
    Type part = target.type.shaped({});
    for (const std::int64_t size : target.type.shape) {
      Axis& axis = axes.emplace_back(Axis{size});
      if (g_.random.percent(axes.size() == 1 ? 30 : 65)) {
        axis.kept = g_.random.percent(60) ? size : g_.random.between(1, size);
        part.shape.push_back(*axis.kept);
      }
    }
    if (!g_.affordable(part.shape)) part.shape.clear();
    const std::int64_t how = assignment(part);
    const Subscript slice = subscript(g_, axes, target.type.set);
    // The text names the positions first, and the subscript finds them last.
    std::vector<Expression> operands = slice.positions;
    operands.push_back(assigned_value(part));
    g_.block->push_back({fmt::format("t{}{} {} $", target.id, slice.text, kAssignments[how]),
                         operands, [=](const Arguments& x) {
                           const std::vector positions(x.operands.begin(), x.operands.end() - 1);
                           assign(slice.apply(x.world.tensors(target.id), {x.world, positions}),
                                  how, x[positions.size()]);
                         }});
  }

  void write_swap(const Name& first) {
    std::vector<Name> alike = g_.variables;
    std::erase_if(alike,
                  [&](const Name& it) { return it.type != first.type || it.id == first.id; });
    const int second =
        (alike.empty() ? g_.declare_tensor(first.type, g_.values()) : g_.random.pick(alike)).id;
    written_.insert(second);
    g_.block->push_back(
        {fmt::format("swap(t{}, t{})", first.id, second), {}, [=](const Arguments& x) {
           es::swap(x.world.tensors(first.id), x.world.tensors(second));
         }});
  }

  void write_load() {
    const Name target = g_.random.pick(g_.variables);
    const auto source = g_.loader(target.type, g_.values());
    g_.scenario.push_back(
        {fmt::format("t{}.load({})", target.id, source.second), {}, [=](const Arguments& x) {
           x.world.tensors(target.id).load(source.first);
         }});
  }

  void write_results() {
    for (const Name& name : g_.variables) {
      if (written_.contains(name.id) || g_.random.percent(5)) write_collect(read(name));
    }
  }

  void write_collect(Expression value) {
    const std::string name = fmt::format("out{}", collect_count_++);
    const bool is_float = value.type.is_float();
    g_.scenario.push_back(
        {fmt::format("auto {} = $.collect()", name), {std::move(value)}, [=](const Arguments& x) {
           Observation seen{name};
           if (is_float) {
             seen.reals = x.tensor(0).collect<double>();
           } else {
             seen.integers = x.tensor(0).collect<std::int64_t>();
           }
           x.world.observations.push_back(std::move(seen));
         }});
  }

  Generator g_;
  std::set<int> written_;
  int program_count_ = 0;
  int collect_count_ = 0;
};

}  // namespace

Scenario generate(std::uint64_t seed, const Settings& settings) {
  return Author{seed, settings}.write();
}

}  // namespace fuzz
