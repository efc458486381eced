#include "fine_level.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "blocks.hpp"
#include "comm/agree.hpp"
#include "comm/limits.hpp"
#include "comm/look_up.hpp"
#include "numeric/support.hpp"
#include "runtime/in_slabs.hpp"

namespace easier::detail::amg {
namespace {

std::int64_t count_of(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

}  // namespace

FineRows::FineRows(const Set& rows)
    : set_{rows},
      keys_{owned_elements(rows)},
      numbering_{ranks_of(rows), comm::Slabs::of_counts(ranks_of(rows), std::ssize(keys_))},
      route_{ranks_of(rows), slabs_of(rows), keys_} {}

Numbers FineRows::read(const Tensor& tensor) const {
  const std::int64_t width = count_of(tensor.shape());
  Numbers values(keys_.size() * width);
  route_.fetch(real_slab_of(tensor).get(), width * sizeof(double), values.data());
  return values;
}

Tensor FineRows::write(const void* values, const Shape& shape, DType dtype) const {
  const std::size_t row_bytes = count_of(shape) * (dtype == DType::float32 ? 4 : 8);
  Bytes slab = large_vector<std::byte>(slabs_of(set_).count() * row_bytes);
  route_.store(values, row_bytes, slab.data());
  return tensor_of_slab(set_, shape, dtype, std::move(slab));
}

FineLevel::FineLevel(const Linsys& matrix, const FineRows& rows, const Location& where)
    : level{{rows.numbering(), rows.numbering()}, rows.keys()}, matrix_{matrix}, rows_{rows} {
  Sparse& a = level.matrix;
  a.height = a.width = matrix.has_blocks() ? static_cast<int>(matrix.diagonal().shape()[0]) : 1;

  // Per row of the user's slab, its number here.
  std::vector<GlobalIndex> own(a.row_count()), numbers(slabs_of(rows.set()).count());
  std::iota(own.begin(), own.end(), a.rows.slabs().begin());
  comm::Route{a.rows.ranks(), slabs_of(rows.set()), rows.keys()}.store(
      own.data(), sizeof(GlobalIndex), numbers.data());

  leaving_.emplace(place_entries(numbers));
  fill_entries(numbers);
  merge_repeats();
  check_and_scale(where);
}

comm::Route FineLevel::place_entries(const std::vector<GlobalIndex>& numbers) {
  Sparse& a = level.matrix;
  const comm::Communicator& ranks = a.rows.ranks();
  const auto& row_of = targets_of(matrix_.into_row().selector());
  const comm::Slab own = a.rows.slabs().own();
  places_.resize(row_of.size());
  a.starts.assign(a.row_count() + 2, 1);
  std::vector<GlobalIndex> leaving;
  comm::look_up(
      ranks, slabs_of(rows_.set()), numbers.data(), 1, [&](auto ask) { row_of.for_each(ask); },
      [&](std::int64_t entry, const GlobalIndex* row) {
        if (own.contains(*row)) {
          ++a.starts[(places_[entry] = static_cast<LocalIndex>(*row - own.first)) + 2];
        } else {
          places_[entry] = -1;
          leaving.push_back(*row);
        }
      });
  comm::Route route{ranks, a.rows.slabs(), leaving};
  arrived_ = route.rows();
  for (const LocalIndex row : arrived_) ++a.starts[row + 2];
  // Each row's cursor starts behind its diagonal, and ends where the next row starts.
  a.starts[0] = 0;
  std::partial_sum(a.starts.begin(), a.starts.end(), a.starts.begin());
  comm::require_within(ranks, a.starts.back(), comm::limits().items, "entries of one matrix");

  // A row keeps the user's order, so the entries from lower ranks come before this rank's.
  const auto take_place = [&](LocalIndex& row) {
    if (row >= 0) row = static_cast<LocalIndex>(a.starts[row + 1]++);
  };
  auto first_higher = arrived_.begin();
  for (const comm::Shuffle::Batch& batch : route.shuffle().incoming()) {
    if (batch.rank < ranks.rank()) first_higher += batch.count;
  }
  std::for_each(arrived_.begin(), first_higher, take_place);
  std::ranges::for_each(places_, take_place);
  std::for_each(first_higher, arrived_.end(), take_place);
  a.starts.pop_back();
  return route;
}

void FineLevel::fill_entries(const std::vector<GlobalIndex>& numbers) {
  Sparse& a = level.matrix;
  a.make_room(a.entry_count());
  const Numbers diagonal = rows_.read(matrix_.diagonal());
  const auto slab = real_slab_of(matrix_.coefficients());
  const double* coefficients = slab.get();
  const auto& column_of = targets_of(matrix_.column());
  with_size(a.height, [&](auto size) {
    const auto put = [&](std::int64_t place, LocalIndex column, const double* block) {
      a.indices[place] = column;
      for (int k = 0; k < size * size; ++k) a.values[place * size * size + k] = block[k];
    };
    for (LocalIndex row = 0; row < a.row_count(); ++row) {
      put(a.starts[row], row, &diagonal[std::int64_t{row} * size * size]);
    }
    std::vector<GlobalIndex> columns;
    std::vector<double> values;
    comm::look_up(
        a.rows.ranks(), slabs_of(rows_.set()), numbers.data(), 1,
        [&](auto ask) { column_of.for_each(ask); },
        [&](std::int64_t entry, const GlobalIndex* column) {
          const double* block = coefficients + entry * size * size;
          if (places_[entry] >= 0) return put(places_[entry], a.columns.local(*column), block);
          columns.push_back(*column);
          values.insert(values.end(), block, block + size * size);
        });
    columns = leaving_->shuffle().forward(std::move(columns));
    values = leaving_->shuffle().forward(std::move(values), a.area());
    for (std::size_t i = 0; i < arrived_.size(); ++i) {
      put(arrived_[i], a.columns.local(columns[i]), &values[i * size * size]);
    }
  });
}

/// The first entry of a column gets the sum, and the others stay as zeros.
void FineLevel::merge_repeats() {
  Sparse& a = level.matrix;
  LargeArray<LocalIndex> firsts(a.columns.size(), -1);
  for (LocalIndex row = 0; row < a.row_count(); ++row) {
    const auto start = static_cast<LocalIndex>(a.starts[row]);
    for (LocalIndex e = start; e < a.starts[row + 1]; ++e) {
      LocalIndex& first = firsts[a.indices[e]];
      if (first < start) {
        first = e;
        continue;
      }
      for (int k = 0; k < a.area(); ++k) a.block(first)[k] += std::exchange(a.block(e)[k], 0);
    }
  }
}

void FineLevel::check_and_scale(const Location& where) {
  Sparse& a = level.matrix;
  const comm::Communicator& ranks = a.rows.ranks();
  const int size = a.height;
  const std::int64_t rows = a.rows.total();
  std::vector<std::int64_t> first_bad{rows, rows};
  const auto note = [&](std::int64_t& bad, LocalIndex row) {
    bad = std::min(bad, level.keys[row]);
  };
  level.magnitudes.assign(std::size_t{1} * a.row_count() * size, 0.0);
  std::vector<double> spare(2 * a.area());
  double largest = 0;
  for (LocalIndex row = 0; row < a.row_count(); ++row) {
    const double* diagonal = a.block(a.starts[row]);
    double* magnitudes = &level.magnitudes[std::int64_t{row} * size];
    if (!std::all_of(diagonal, std::as_const(a).block(a.starts[row + 1]),
                     [](double value) { return std::isfinite(value); })) {
      note(first_bad[0], row);
      continue;
    }
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        magnitudes[i] = std::max(magnitudes[i], std::abs(diagonal[i * size + j]));
      }
      if (diagonal[i * size + i] != 0) magnitudes[i] = std::abs(diagonal[i * size + i]);
      largest = std::max(largest, magnitudes[i]);
    }
    if (!std::all_of(magnitudes, magnitudes + size, [](double x) { return std::isnormal(x); }) ||
        (size > 1 && !invert_block(size, diagonal, magnitudes, &spare[0], &spare[a.area()]))) {
      note(first_bad[1], row);
    }
  }
  first_bad = ranks.minima(std::move(first_bad));
  if (first_bad[0] < rows) {
    refuse(where, "the matrix has a NaN or an infinity in row {} of {} (index {})",
           first_bad[0] + 1, rows, first_bad[0]);
  }
  if (first_bad[1] < rows) {
    refuse(where, "multigrid divides by the diagonal, which is {} in row {} of {} (index {})",
           size > 1 ? "a singular block" : "zero", first_bad[1] + 1, rows, first_bad[1]);
  }

  // Set-up takes squares of entries.
  largest = ranks.maximum(largest);
  if (largest > 0x1p-128 && largest < 0x1p128) return;
  factor = unit_factor(largest, DType::float64);
  for (Numbers* numbers : {&a.values, &level.magnitudes}) {
    for (double& number : *numbers) number *= factor;
  }
}

std::pair<Tensor, Tensor> FineLevel::scaled(const Scaling& scaling, DType dtype) const {
  const Sparse& a = level.matrix;
  const auto convert = [&]<class Real>(Real, auto size) {
    const std::int64_t area = size * size;
    LargeArray<Real> values(a.entry_count() * area), diagonal(a.row_count() * area);
    for (std::int64_t row = 0; row < a.row_count(); ++row) {
      for (std::int64_t e = a.starts[row]; e < a.starts[row + 1]; ++e) {
        set_product(size, size, size, &scaling.weights[row * area], &a.values[e * area],
                    &values[e * area]);
      }
      std::copy_n(&values[a.starts[row] * area], area, &diagonal[row * area]);
    }
    std::vector<Real> answers, returned(leaving_->shuffle().sent() * area);
    for (const std::int64_t place : arrived_) {
      answers.insert(answers.end(), &values[place * area], &values[place * area] + area);
    }
    leaving_->shuffle().backward(answers.data(), area * sizeof(Real), returned.data());

    Bytes slab = large_vector<std::byte>(places_.size() * area * sizeof(Real));
    auto* next = reinterpret_cast<Real*>(slab.data());
    const Real* other = returned.data();
    for (const std::int64_t place : places_) {
      const Real* block = place >= 0 ? &values[place * area] : std::exchange(other, other + area);
      for (int k = 0; k < area; ++k) *next++ = block[k];
    }
    const Shape block = size == 1 ? Shape{} : Shape{size, size};
    const Selector& entries = matrix_.column();
    return std::pair{rows_.write(diagonal.data(), block, dtype),
                     tensor_of_slab(entries.source(), size == 1 ? shape_of(entries) : block, dtype,
                                    std::move(slab))};
  };
  std::pair<Tensor, Tensor> result;
  with_size(a.height, [&](auto size) {
    result = dtype == DType::float32 ? convert(float{}, size) : convert(double{}, size);
  });
  return result;
}

}  // namespace easier::detail::amg
