// Numbers from a mesh file, in text or binary, with errors that say where and what.
#pragma once

#include <cstring>
#include <limits>

#include "mesh/description.hpp"
#include "support/text.hpp"

namespace easier::detail::mesh {

/// `what` is always the thing expected, as in "a node's number".
class Scanner {
 public:
  static constexpr Index kHighest = std::numeric_limits<Index>::max();

  Scanner(const std::string& path, std::string_view contents)
      : lines{contents}, path_{path}, size_{contents.size()} {}

  Lines lines;

  template <class... Arguments>
  [[noreturn]] void fail(fmt::format_string<Arguments...> text, Arguments&&... arguments) const {
    const std::string cause = fmt::format(text, std::forward<Arguments>(arguments)...);
    if (is_binary_) throw Error(fmt::format("{}, byte {}: {}", path_, offset(), cause));
    throw Error(fmt::format("{}, line {}: {}", path_, lines.number(), cause));
  }

  /// From here on, places are bytes, since lines mean nothing.
  void become_binary() { is_binary_ = true; }
  bool is_binary() const { return is_binary_; }
  void swap_bytes() { swaps_ = true; }
  /// Whether a number in text may stand on a later line than the one before it.
  void let_flow(bool flows) { flows_ = flows; }

  Index offset() const { return static_cast<Index>(size_ - lines.bytes_left()); }

  /// Goes to the next line that is not blank. False at the end of the file.
  bool try_line() {
    next_ = 0;
    return lines.next();
  }
  void line(std::string_view what) {
    if (!try_line()) cut_short(what);
  }
  bool has_word() const { return next_ < lines.words().size(); }
  std::string_view peek() const { return has_word() ? lines.words()[next_] : ""; }
  std::string_view word(std::string_view what);
  /// The rest of the line as it was written, without the blanks around it.
  std::string_view rest();
  void end_line(std::string_view after) const {
    if (has_word())
      fail("expected the line to end after {}, but found {}", after, in_quotes(peek()));
  }

  Index integer(std::string_view what, Index low = 0, Index high = kHighest);
  double real(std::string_view what);
  /// Also NaN or an infinity.
  double value(std::string_view what);
  /// An integer of any size.
  double whole(std::string_view what);
  /// Refuses a number of things that the rest of the file has no room for.
  Index plausible(Index count, std::string_view things) const;

  template <class T>
  T binary(std::string_view what) {
    std::array<char, sizeof(T)> bytes{};
    if (lines.take(sizeof(T)).copy(bytes.data(), sizeof(T)) != sizeof(T)) cut_short(what);
    if (swaps_) std::ranges::reverse(bytes);
    T value{};
    std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }

  [[noreturn]] void cut_short(std::string_view what) const {
    fail("the file is truncated: it ends where {} should be", what);
  }

 private:
  const std::string& path_;
  std::size_t size_;
  std::size_t next_ = 0;
  bool is_binary_ = false;
  bool swaps_ = false;
  bool flows_ = false;
};

/// Also one that a spreadsheet or NumPy wrote as 3.0 or 3.0e+00.
std::optional<Index> to_integer(std::string_view word);
/// Also NaN or an infinity.
std::optional<double> to_value(std::string_view word);

}  // namespace easier::detail::mesh
