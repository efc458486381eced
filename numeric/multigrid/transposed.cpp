// A cycle's levels are numbered by the partition, so its own transpose would add in an order that
// depends on the ranks. The transposed matrix gets a hierarchy of its own instead.
#include "hierarchy.hpp"
#include "numeric/costly.hpp"
#include "numeric/support.hpp"

namespace easier::detail {
namespace {

class TransposedMultigrid {
 public:
  explicit TransposedMultigrid(Multigrid cycle) : cycle_{std::move(cycle)} {}

  LinearOperator operator()() {
    if (is_symmetric_) return cycle_;
    const amg::Hierarchy& hierarchy = amg::Hierarchy::of(cycle_);
    const Linsys& a = hierarchy.matrix();
    const auto turned = [&](const Tensor& x) { return a.has_blocks() ? transpose(x) : x; };
    if (own_) {
      matrix_->diagonal() = turned(a.diagonal());
      matrix_->coefficients() = turned(a.coefficients());
      own_->update();
      return *own_;
    }
    const Selector& column = a.into_row().selector();
    const Reducer into_row{a.column()};
    matrix_ = a.has_blocks() ? Linsys::of_blocks(turned(a.diagonal()), turned(a.coefficients()),
                                                 column, into_row)
                             : Linsys{a.diagonal(), a.coefficients(), column, into_row};
    const Shape shape = a.has_blocks() ? Shape{a.diagonal().shape()[0]} : Shape{};
    const Tensor v = random_uniform(a.rows(), 0, 0, shape) - 0.5;
    is_symmetric_ = (norm(a(v) - (*matrix_)(v)) <= 1e-10 * norm(a(v))).item<bool>();
    if (is_symmetric_) {
      matrix_.reset();
      return cycle_;
    }
    return own_.emplace(multigrid(*matrix_, hierarchy.options()));
  }

 private:
  Multigrid cycle_;
  bool is_symmetric_ = false;
  std::optional<Linsys> matrix_;
  std::optional<Multigrid> own_;
};

}  // namespace

TransposedPreconditioner transposed_of(const Multigrid& cycle) {
  return TransposedMultigrid{cycle};
}

}  // namespace easier::detail
