#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <easier/loader.hpp>
#include <easier/set.hpp>
#include <easier/types.hpp>

namespace easier {

class Runtime;
class Slice;
class Tensor;
namespace detail {
struct Expression;
class Variable;
}  // namespace detail

/// What an operation takes: a tensor or a C++ number. It notes the caller's line for messages.
class Operand {
 public:
  Operand(const Tensor& tensor, Location where = Location::current());
  template <Arithmetic T>
  Operand(T number, Location where = Location::current()) : number_{number}, where_{where} {}

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::Expression> value_;
  Number number_ = 0;
  Location where_;
};

namespace detail {
/// Keeps an unsigned number that has wrapped below 0 too large, so that it is refused and does not
/// count from the end.
struct RangeEnd : std::optional<std::int64_t> {
  RangeEnd() = default;
  template <std::convertible_to<std::optional<std::int64_t>> T>
  RangeEnd(T end) : std::optional<std::int64_t>{end} {
    if constexpr (Arithmetic<T>) {
      if (!fits(end)) emplace(INT64_MAX);
    }
  }
};
}  // namespace detail

/// The entries [begin, end) of a trailing dimension. Negative bounds count from the end.
struct Range {
  std::int64_t begin = 0;
  detail::RangeEnd end;
};

/// The whole of a trailing dimension, as in `matrix[{es::each, 0}]`.
inline constexpr Range each{};

/// Picks from one trailing dimension. An integer (negative from the end) removes the dimension,
/// and a Range keeps it. An integer tensor (never negative) replaces it with its own shape; on a
/// set, it picks another entry for each element, also from a replicated table.
class Index {
 public:
  template <std::integral T>
  Index(T position, Location where = Location::current()) : position_{position, where} {}
  Index(const Tensor& position, Location where = Location::current())
      : position_{position, where} {}
  Index(Range range, Location where = Location::current()) : position_{0, where}, range_{range} {}

 private:
  friend struct detail::Access;
  Operand position_;
  std::optional<Range> range_;
};

/// A variable that holds one value of some shape for each element of a set, or, if it is
/// replicated, one value in all. It keeps its set, shape and dtype for life.
///
/// Tensors behave as numbers do: a copy is independent of its original, and assignment stores a
/// value, broadcast and converted to fit. A moved tensor stays known to the programs that use it.
class Tensor {
 public:
  /// Holds nothing, and takes the set, shape and dtype of the first tensor assigned to it.
  Tensor() = default;
  /// Collective. A tensor on a set.
  Tensor(const Set& set, const Loader& values, Location where = Location::current());
  Tensor(const Set& set, Number value, Location where = Location::current());
  /// Collective. A replicated tensor.
  Tensor(Runtime& runtime, const Loader& values, Location where = Location::current());
  Tensor(Runtime& runtime, Number value, Location where = Location::current());

  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  ~Tensor();

  Tensor& operator=(const Tensor& value) &;
  Tensor& operator=(Tensor&& value) &;  // NOLINT(performance-noexcept-move-constructor)
  Tensor& operator=(const Operand& value) &;
  Tensor& operator+=(const Operand& value) &;
  Tensor& operator-=(const Operand& value) &;
  Tensor& operator*=(const Operand& value) &;
  Tensor& operator/=(const Operand& value) &;

  /// Part of each element's value: `velocity[0]`, `stress[{0, 1}]`, `basis[j]`. It can be assigned
  /// to.
  Slice operator[](const Index& index) &;
  Slice operator[](std::initializer_list<Index> indices) &;
  Tensor operator[](const Index& index) const&;
  Tensor operator[](std::initializer_list<Index> indices) const&;

  bool has_value() const { return variable_ != nullptr; }
  bool is_replicated() const;
  /// The set of a tensor that is not replicated.
  Set set() const;
  Shape shape() const;
  DType dtype() const;

  // The calls below move data to or from the host, so they cannot be used inside compile().

  /// Collective. Replaces the values.
  void load(const Loader& values, Location where = Location::current()) &;

  /// Collective. All values on every rank, converted to T, in row-major order and in the user's
  /// numbering.
  template <Arithmetic T = double>
  std::vector<T> collect(Location where = Location::current()) const {
    return gather<T>(std::optional<int>{}, where);
  }

  /// Collective. As collect(), but only `rank` gets the values; the others get an empty vector.
  template <Arithmetic T = double>
  std::vector<T> collect_on(int rank, Location where = Location::current()) const {
    return gather<T>(std::optional{rank}, where);
  }

  /// Collective. Cuts the values into slabs, in the order of the ranks, and gives this one the slab
  /// of so many `rows`. The ranks' rows must add up to the size of the set.
  template <Arithmetic T = double>
  std::vector<T> collect_slab(std::int64_t rows, Location where = Location::current()) const {
    return gather<T>(detail::Piece{rows, nullptr}, where);
  }

  /// Collective. The values of these elements. Each rank names any that it likes.
  template <Arithmetic T = double>
  std::vector<T> collect_at(const std::vector<std::int64_t>& elements,
                            Location where = Location::current()) const {
    const auto copy = std::make_shared<std::vector<std::int64_t>>(elements);
    return gather<T>(detail::Piece{std::ssize(elements), copy}, where);
  }

  /// Collective. The value of a replicated tensor that holds one number.
  template <Arithmetic T = double>
  T item(Location where = Location::current()) const {
    detail::Stored<T> value{};
    read_item(dtype_of<T>, &value, where);
    return static_cast<T>(value);
  }

  /// Collective. Writes one dataset of an HDF5 file, and keeps the file's other datasets.
  void save(const std::string& path, const std::string& dataset,
            Location where = Location::current()) const;

 private:
  friend struct detail::Access;
  using Allocate = std::function<void*(std::int64_t count)>;

  template <Arithmetic T>
  std::vector<T> gather(const auto& which, Location where) const {
    std::vector<detail::Stored<T>> values;
    const Allocate allocate = [&](std::int64_t count) {
      values.resize(count);
      return values.data();
    };
    read_rows(dtype_of<T>, which, allocate, where);
    if constexpr (std::same_as<T, detail::Stored<T>>) {
      return values;
    } else {
      return {values.begin(), values.end()};
    }
  }
  void read_rows(DType dtype, const detail::Piece& piece, const Allocate& allocate,
                 Location where) const;
  void read_rows(DType dtype, std::optional<int> rank, const Allocate& allocate,
                 Location where) const;
  void read_item(DType dtype, void* out, Location where) const;
  void name(std::shared_ptr<detail::Variable> variable);

  std::shared_ptr<detail::Variable> variable_;
};

/// The result of `tensor[index]`. Assigning to it in the same statement writes into the tensor;
/// once it has a name of its own it is an independent copy, as any tensor is.
class Slice : public Tensor {
 public:
  Slice(const Slice&) = default;
  using Tensor::operator=;
  using Tensor::operator+=;
  using Tensor::operator-=;
  using Tensor::operator*=;
  using Tensor::operator/=;
  using Tensor::operator[];

  Slice& operator=(const Slice& value) &;
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  void operator=(const Operand& value) &&;
  void operator+=(const Operand& value) &&;
  void operator-=(const Operand& value) &&;
  void operator*=(const Operand& value) &&;
  void operator/=(const Operand& value) &&;
  Slice operator[](const Index& index) &&;
  Slice operator[](std::initializer_list<Index> indices) &&;

 private:
  friend class Tensor;
  using Path = std::vector<std::vector<Index>>;
  Slice(Tensor value, std::weak_ptr<detail::Variable> whole, Path path);

  std::weak_ptr<detail::Variable> whole_;
  Path path_;
};

/// Exchanges the values of two tensors of one set, shape and dtype. Outside compile(), swapping
/// structs or containers of tensors moves them instead, and programs follow the move.
void swap(Tensor& a, Tensor& b);  // NOLINT(performance-noexcept-swap)

/// Collective. Writes several datasets of an HDF5 file at once: all of them, or on failure none.
void save(const std::string& path, const std::vector<std::pair<std::string, Tensor>>& datasets,
          Location where = Location::current());

/// Collective. Throws what save() would about the file, and changes nothing. Call it before a long
/// run, to learn of a wrong path at once.
void check_can_save(Runtime& runtime, const std::string& path);

/// Each element's index in its set, as int64.
Tensor element_index(const Set& set, Location where = Location::current());

/// Collective. The rank that owns each element, as int32: the one tensor that depends on the
/// distribution. It is meant for drawing the partition.
Tensor owner_rank(const Set& set, Location where = Location::current());

/// Tensors with the set, shape and dtype of another.
Tensor full_like(const Operand& model, Number value);
Tensor zeros_like(const Operand& model);
Tensor ones_like(const Operand& model);

namespace detail {
/// Tells compile() that two containers exchange their tensors, of which these are the first.
void note_swap(const void* a, const Tensor* in_a, const void* b, const Tensor* in_b);
}  // namespace detail

}  // namespace easier

// The generic std::swap moves its arguments, which would leave programs bound to the wrong names.
template <>
inline void std::swap(easier::Tensor& a, easier::Tensor& b) noexcept(false) {
  easier::swap(a, b);
}

// These two do as usual, but let compile() refuse an exchange that its program could not repeat.
template <>
inline void std::swap(std::vector<easier::Tensor>& a, std::vector<easier::Tensor>& b) noexcept {
  easier::detail::note_swap(&a, a.empty() ? nullptr : a.data(), &b, b.empty() ? nullptr : b.data());
  a.swap(b);
}

// GCC 16 cannot deduce which template is meant.
template <>
inline void std::swap<easier::Tensor, std::default_delete<easier::Tensor>>(
    std::unique_ptr<easier::Tensor>& a, std::unique_ptr<easier::Tensor>& b) noexcept {
  easier::detail::note_swap(&a, a.get(), &b, b.get());
  a.swap(b);
}
