#include "mesh/formats/scanner.hpp"

namespace easier::detail::mesh {

std::optional<Index> to_integer(std::string_view word) {
  Index value = 0;
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc{} && stop == word.data() + word.size()) return value;
  const std::optional<double> number = to_number(word);
  if (!number || *number != std::floor(*number) || std::abs(*number) > 0x1p53) return std::nullopt;
  return static_cast<Index>(*number);
}

std::optional<double> to_value(std::string_view word) {
  if (const std::optional<double> number = to_number(word)) return number;
  double value = 0;
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc{} && stop == word.data() + word.size() ? std::optional{value}
                                                                   : std::nullopt;
}

std::string_view Scanner::word(std::string_view what) {
  if (!has_word() && flows_) line(what);
  if (!has_word() && lines.bytes_left() == 0) cut_short(what);
  if (!has_word()) fail("the line ends where {} should be", what);
  return lines.words()[next_++];
}

std::string_view Scanner::rest() {
  if (!has_word()) return "";
  std::string_view text = lines.line().substr(peek().data() - lines.line().data());
  next_ = lines.words().size();
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

Index Scanner::integer(std::string_view what, Index low, Index high) {
  const std::string_view text = word(what);
  const std::optional<Index> value = to_integer(text);
  if (!value) fail("expected {}, but found {}", what, in_quotes(text));
  if (*value < low) fail("{} must be at least {}, but is {}", what, low, *value);
  if (*value > high) fail("{} must be at most {}, but is {}", what, high, *value);
  return *value;
}

double Scanner::real(std::string_view what) {
  const std::string_view text = word(what);
  const std::optional<double> value = to_number(text);
  if (!value)
    fail("expected {}, a finite number such as -1.5e3, but found {}", what, in_quotes(text));
  return *value;
}

double Scanner::value(std::string_view what) {
  const std::string_view text = word(what);
  const std::optional<double> number = to_value(text);
  if (!number) fail("expected {}, but found {}", what, in_quotes(text));
  return *number;
}

double Scanner::whole(std::string_view what) {
  const std::string_view text = word(what);
  const std::optional<double> number = to_number(text);
  if (!number || *number != std::floor(*number))
    fail("expected {}, but found {}", what, in_quotes(text));
  return *number;
}

Index Scanner::plausible(Index count, std::string_view things) const {
  const auto room = static_cast<Index>(lines.bytes_left() + lines.line().size());
  if (count < 0 || count > room) {
    fail("the file claims {} {}, but only {} bytes follow; it is truncated, or the number is wrong",
         count, things, lines.bytes_left());
  }
  return count;
}

}  // namespace easier::detail::mesh
