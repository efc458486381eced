// The public calls, and their checks.
#include <easier/numeric/multigrid.hpp>

#include "hierarchy.hpp"
#include "numeric/support.hpp"
#include "runtime/core/tape.hpp"
#include "runtime/in_slabs.hpp"

namespace easier {
namespace {

constexpr std::int64_t kLargestBlock = 32;

void check_matrix(const Linsys& matrix, const Location& where) {
  const Selector& row = matrix.into_row().selector();
  const Shape block = matrix.has_blocks() ? matrix.diagonal().shape() : Shape{};
  if (matrix.into_row().how() != Reduce::sum || row.source() != matrix.column().source() ||
      row.target() != matrix.rows()) {
    detail::refuse(where, "multigrid needs a matrix whose Reducer sums the entries into the rows");
  }
  const Shape columns = detail::shape_of(row);
  Shape entries = columns;
  entries.insert(entries.end(), block.begin(), block.end());
  if (matrix.diagonal().shape() != block || matrix.coefficients().shape() != entries ||
      detail::shape_of(matrix.column()) != columns) {
    detail::refuse(where,
                   "multigrid needs one number for each entry, or Linsys::of_blocks, but the "
                   "diagonal is {} and the coefficients are {}",
                   detail::in_words(matrix.diagonal()), detail::in_words(matrix.coefficients()));
  }
  if (!block.empty() && block[0] > kLargestBlock) {
    detail::refuse(where, "multigrid takes blocks of up to {0} x {0}, but got {1} x {1}",
                   kLargestBlock, block[0]);
  }
}

void check_options(const MultigridOptions& options, const Linsys& matrix, const Location& where) {
  if (options.precision != DType::float32 && options.precision != DType::float64) {
    detail::refuse(where, "the precision of multigrid must be float32 or float64");
  }
  const Tensor& vectors = options.near_null;
  if (!vectors.has_value()) return;
  const Shape one = matrix.has_blocks() ? Shape{matrix.diagonal().shape()[0]} : Shape{};
  Shape shape = vectors.shape();
  if (shape.size() == one.size() + 1 && shape.back() <= kLargestBlock) shape.pop_back();
  if (!detail::is_on(vectors, matrix.rows()) || shape != one) {
    detail::refuse(
        where,
        "near_null must be on \"{}\" and have the shape ({}k) for k vectors, at most {}, "
        "but is {}",
        matrix.rows().name(), one.empty() ? "" : fmt::format("{}, ", one[0]), kLargestBlock,
        detail::in_words(vectors));
  }
  const std::vector<double> values = all(isfinite(vectors)).collect();
  if (std::ranges::count(values, 0) != 0)
    detail::refuse(where, "near_null has a NaN or an infinity");
}

}  // namespace

Multigrid multigrid(const Linsys& matrix, const MultigridOptions& options, Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("multigrid()", where);
  const detail::Tape::Pause pause;
  detail::enter_collective(matrix.rows(), "multigrid()");
  check_matrix(matrix, where);
  check_options(options, matrix, where);
  return detail::amg::Hierarchy::make(matrix, options, where);
}

void Multigrid::update(Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("update()", where);
  const detail::Tape::Pause pause;
  detail::enter_collective(hierarchy_->matrix().rows(), "Multigrid::update()");
  hierarchy_->update(where);
}

Tensor Multigrid::operator()(const Tensor& r) const {
  const detail::OnBehalfOf caller{made_at_};
  const auto apply = [&](const Tensor& b) {
    const Tensor x = reshape(hierarchy_->cycle()(b), b.shape());
    return cast(x, b.dtype() == DType::float32 ? b.dtype() : DType::float64);
  };
  const auto product = [cycle = *this](const Tensor&, const Tensor& v) { return cycle(v); };
  const auto transposed = [cycle = *this](const Tensor&, const Tensor& v) {
    if (cycle.hierarchy_->cycle().is_symmetric) return cycle(v);
    detail::refuse(cycle.made_at_,
                   "the cycle of a matrix that is not symmetric has no adjoint; a Solver makes one "
                   "if the Multigrid itself is its preconditioner");
  };
  return with_derivative(apply, r, {product, transposed});
}

std::vector<Multigrid::Level> Multigrid::levels() const { return hierarchy_->sizes(); }

double Multigrid::complexity() const {
  double total = 0;
  for (const Level& level : levels()) total += static_cast<double>(level.entries);
  return total == 0 ? 1 : total / static_cast<double>(levels()[0].entries);
}

std::string Multigrid::summary() const {
  std::string text =
      fmt::format("{:>5} {:>12} {:>14} {:>8}\n", "level", "rows", "entries", "per row");
  for (int depth = 0; const auto& [rows, entries] : levels()) {
    text += fmt::format("{:>5} {:>12} {:>14} {:>8.1f}\n", depth++, rows, entries,
                        static_cast<double>(entries) / std::max<double>(rows, 1));
  }
  return text + fmt::format("operator complexity {:.2f}\n", complexity());
}

Tensor rigid_body_modes(const Tensor& points, Location where) {
  const detail::OnBehalfOf caller{where};
  if (!detail::is_real(points) || (points.shape() != Shape{2} && points.shape() != Shape{3})) {
    detail::refuse(where, "rigid_body_modes() needs points of shape (2) or (3), but got {}",
                   detail::in_words(points));
  }
  const Tensor x = points[0], y = points[1], zero = zeros_like(x), one = ones_like(x);
  if (points.shape()[0] == 2) return stack({stack({one, zero, -y}), stack({zero, one, x})});
  const Tensor z = points[2];
  return stack({stack({one, zero, zero, zero, z, -y}), stack({zero, one, zero, -z, zero, x}),
                stack({zero, zero, one, y, -x, zero})});
}

}  // namespace easier
