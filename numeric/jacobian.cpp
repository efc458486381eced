// Each face or cell gets a dense matrix between all the rows that its maps name, one column at a
// time, and an Assembly sums those. That takes as many products as a cell has unknowns, where a
// colouring of the whole mesh takes several times as many.
#include <algorithm>
#include <deque>
#include <optional>
#include <tuple>

#include <easier/numeric/assembly.hpp>
#include <easier/numeric/newton.hpp>

#include "runtime/derivatives/equation.hpp"
#include "runtime/derivatives/local_jacobian.hpp"
#include "runtime/in_slabs.hpp"
#include "support.hpp"

namespace easier {
namespace detail::jacobian {

/// The rows that one map gives each source. Without a map, that is the source itself.
struct Corner {
  std::optional<Selector> map;
  bool is_gathered = false;

  std::int64_t count() const {
    std::int64_t columns = 1;
    for (const std::int64_t length : map ? detail::shape_of(*map) : Shape{}) columns *= length;
    return columns;
  }
  bool is(const std::optional<Selector>& other) const {
    return map && other ? detail::is_same_map(*map, *other) : !map && !other;
  }
};

/// A set whose elements couple rows.
struct Coupling {
  Set elements;
  std::vector<Corner> corners;
  /// All their rows, side by side.
  std::optional<Selector> rows;
  /// Each element's matrix, transposed.
  Tensor columns;
  /// Fills in one column for each map that gathers.
  Program fill;
  std::int64_t fills = 0;

  Corner& corner(const std::optional<Selector>& map) {
    const auto found = std::ranges::find_if(corners, [&](const Corner& c) { return c.is(map); });
    return found != corners.end() ? *found : corners.emplace_back(Corner{map});
  }
};

Selector side_by_side(const Coupling& coupling, const Set& rows) {
  const std::vector<Corner>& corners = coupling.corners;
  if (corners.size() == 1 && detail::shape_of(*corners[0].map).size() == 1) return *corners[0].map;
  std::int64_t width = 0;
  for (const Corner& corner : corners) width += corner.count();
  const comm::Slab own = detail::slabs_of(coupling.elements).own();
  std::vector<comm::GlobalIndex> all(own.size() * width);
  std::int64_t first = 0;
  for (const Corner& corner : corners) {
    const std::int64_t count = corner.count();
    const auto targets =
        corner.map ? detail::targets_of(*corner.map).widened() : std::vector<comm::GlobalIndex>{};
    for (std::int64_t i = 0; i < own.size() * count; ++i) {
      all[i / count * width + first + i % count] = corner.map ? targets[i] : own.first + i;
    }
    first += count;
  }
  return detail::helper_map(coupling.elements, rows, {all, rows.size()}, {width});
}

}  // namespace detail::jacobian

using detail::LocalJacobian;
using detail::jacobian::Corner;
using detail::jacobian::Coupling;

struct Jacobian::Parts {
  Parts(Runtime& runtime, const Tensor& like)
      : x{detail::zeros_like(like)},
        index{runtime, 0},
        block{like.shape().empty() ? 1 : like.shape()[0]} {}

  void find_couplings(const LocalJacobian& local) {
    for (const Selector& gather : local.gathers()) {
      auto coupling = std::ranges::find(couplings, gather.source(), &Coupling::elements);
      if (coupling == couplings.end()) {
        coupling = couplings.insert(couplings.end(), Coupling{gather.source()});
      }
      coupling->corner(gather).is_gathered = true;
      for (const auto& column : local.column(gather, index)) coupling->corner(column.rows);
    }
  }

  void record_fill(Coupling& coupling, const Location& where) const {
    const LocalJacobian local{f, x, where};
    std::int64_t first = 0;
    for (const Corner& gather : coupling.corners) {
      const std::int64_t count = gather.count() * block;
      if (gather.is_gathered) {
        const Tensor own = min(index, count - 1);
        const auto given = local.column(*gather.map, own);
        std::vector<Tensor> parts;
        for (const Corner& corner : coupling.corners) {
          const auto found =
              std::ranges::find_if(given, [&](const auto& one) { return corner.is(one.rows); });
          parts.push_back(found != given.end()
                              ? reshape(found->entries, {-1})
                              : broadcast_to(cast(0, x.dtype()), {corner.count() * block}));
        }
        coupling.columns[first + own] = concat(parts);
        coupling.fills = std::max(coupling.fills, count);
      }
      first += count;
    }
  }

  MatrixTerms terms() const {
    MatrixTerms sum = diagonal_terms(diagonal);
    for (const Coupling& coupling : couplings) {
      const std::int64_t k = coupling.columns.shape()[0] / block;
      const Shape shape = x.shape().empty() ? Shape{k, k} : Shape{k, block, k, block};
      sum += element_terms(*coupling.rows, reshape(transpose(coupling.columns), shape));
    }
    return sum;
  }

  detail::RecordedFunction recorded;
  TensorFunction f = [this](const Tensor& y) { return recorded({y})[0]; };
  Tensor x, index, diagonal;
  std::int64_t block;
  std::deque<Coupling> couplings;
  std::optional<Assembly> assembly;
  Program assemble;
};

Jacobian::Jacobian(Runtime& runtime, const TensorFunction& f, const Tensor& x,
                   const JacobianOptions& options, Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("Jacobian()", where);
  if (!detail::is_real(x) || x.is_replicated() || x.shape().size() > 1) {
    detail::refuse(where, "a Jacobian needs a float or a vector of floats on a set, but got {}",
                   detail::in_words(x));
  }
  parts_ = std::make_shared<Parts>(runtime, x);
  Parts& parts = *parts_;
  // This changes no tensor, so nothing is compiled.
  std::ignore = compile([&] {
    const auto checked = [&](const detail::Tensors& y) {
      return detail::Tensors{detail::like_argument(f(y[0]), y[0], "function", where)};
    };
    parts.recorded.record(checked, {parts.x}, where);
    const LocalJacobian local{parts.f, parts.x, where};
    if (const auto far = local.far_crossing(); far && !options.nearest_only) {
      detail::fail(*far,
                   "here the function reaches beyond one face or cell, so its Jacobian cannot be "
                   "assembled; give a simpler function, use stop_gradient(), or set nearest_only");
    }
    parts.find_couplings(local);
  });
  for (Coupling& coupling : parts.couplings) {
    coupling.rows = side_by_side(coupling, x.set());
    const std::int64_t size = detail::shape_of(*coupling.rows)[0] * parts.block;
    coupling.columns = Tensor{coupling.elements, zeros({size, size}, x.dtype())};
  }
  const Shape entry = x.shape().empty() ? Shape{} : Shape{parts.block, parts.block};
  parts.diagonal = Tensor{x.set(), zeros(entry, x.dtype())};
  parts.assembly.emplace(runtime, parts.terms(), options.fixed, where);
  for (Coupling& coupling : parts.couplings) {
    coupling.fill = compile([&] { parts.record_fill(coupling, where); });
  }
  parts.assemble = compile([&] {
    parts.diagonal = reshape(LocalJacobian{parts.f, parts.x, where}.diagonal(), entry);
    parts.assembly->update(parts.terms(), where);
  });
  update(x, where);
}

const Linsys& Jacobian::matrix() const { return parts_->assembly->matrix(); }

void Jacobian::update(const Tensor& x, Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("update()", where);
  if (!detail::same_place(x, parts_->x)) {
    detail::refuse(where, "x is {}, but the Jacobian was made for {}", detail::in_words(x),
                   detail::in_words(parts_->x));
  }
  parts_->x = x;
  for (const Coupling& coupling : parts_->couplings) {
    for (std::int64_t i = 0; i < coupling.fills; ++i) {
      parts_->index = i;
      coupling.fill();
    }
  }
  parts_->assemble();
}

}  // namespace easier
