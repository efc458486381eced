// SMS's 2dm: a card on each line, in any order. The elements usually come before their nodes.
#include "mesh/formats/formats.hpp"
#include "mesh/formats/listing.hpp"
#include "mesh/formats/missing_depths.hpp"
#include "mesh/formats/scanner.hpp"
#include "mesh/formats/vtk_cells.hpp"

namespace easier::detail::mesh {
namespace {

class SmsParser {
 public:
  SmsParser(const std::string& path, std::string_view contents)
      : in_{path, contents}, listing_{path, "SMS 2dm"} {
    listing_.header.has_depth = true;
    in_.lines.start_comments_at("#");
  }

  Description parse() && {
    const Lines start = in_.lines;
    while (in_.try_line()) {
      if (lower_case(in_.word("a card")) == "nd") read_node();
    }
    listing_.index_tags();
    for (std::string& warning : depths_.warnings()) listing_.warn(std::move(warning));
    is_midside_.resize(listing_.node_count());

    in_.lines = start;
    while (in_.try_line()) read_card(lower_case(in_.word("a card")));
    if (is_string_open_) in_.cut_short("the negative number that ends a node string");
    for (const NodeString& string : strings_) add_edges(string);
    for (const auto& [material, label] : materials_) {
      const auto named = material_names_.find(material);
      listing_.name(2, label,
                    named == material_names_.end() ? std::to_string(material) : named->second);
    }
    return std::move(listing_).finish();
  }

 private:
  struct NodeString {
    /// Each with its line.
    std::vector<std::pair<Index, Index>> nodes;
    std::string name;
  };

  void read_node() {
    const Index tag = in_.integer("a node's number");
    const Point position{in_.real("x"), in_.real("y"), 0};
    // z is the bed's elevation. Subtracting gives no -0.
    const double depth = 0 - in_.real("z");
    listing_.add_node({position, depth, tag}, in_.lines.number());
    depths_.add(depth, in_.lines.number());
  }

  void read_card(const std::string& card) {
    // By the number of the same cell in VTK.
    constexpr std::pair<std::string_view, int> elements[]{
        {"e3t", 5}, {"e4q", 9}, {"e6t", 22}, {"e8q", 23}, {"e9q", 28}};
    for (const auto& [name, type] : elements) {
      if (card == name) return read_element(vtk_cell_type(type));
    }
    if (card == "ns") return read_string();
    if (card == "mat") {
      const std::optional<Index> material = to_integer(in_.has_word() ? in_.word("") : "");
      if (material && in_.peek().starts_with('"')) material_names_[*material] = read_name();
    } else if (card == "mesh2d") {
      if (std::exchange(has_started_, true))
        in_.fail("a second mesh starts here; a file can have one");
    } else if (card == "e2l" || card == "e3l") {
      listing_.warn("the one-dimensional elements are left out");
    } else if (card.starts_with("beg") || card.starts_with("end")) {
      is_in_block_ = card.starts_with("beg");
      listing_.warn("the model's parameters and boundary conditions are left out");
    } else if (!is_in_block_ && card != "nd" && card != "meshname" &&
               card != "no_move_eq9_center_node" && card != "num_materials_per_elem") {
      in_.fail("expected a card such as E3T, ND or NS, but found {}",
               in_quotes(in_.lines.words()[0]));
    }
  }

  /// The rest of the line, or what stands between quotes.
  std::string read_name() {
    const std::string_view text = in_.rest();
    if (text.starts_with('"')) return std::string{text.substr(1, text.find('"', 1) - 1)};
    return std::string{trimmed(text.substr(0, text.find('#')))};
  }

  void read_element(const VtkCellType& type) {
    const Index line = in_.lines.number();
    const bool is_quadratic = type.nodes > type.corners;
    in_.integer("an element's number");
    // Corners and midside nodes take turns.
    std::array<Index, 9> nodes{};
    for (int i = 0; i < type.nodes; ++i) {
      const int place = is_quadratic && i < 8 ? i / 2 + i % 2 * type.corners : i;
      nodes[place] = listing_.node_tagged(in_.integer("a node of the element"), line);
      if (place >= type.corners) is_midside_[nodes[place]] = true;
    }
    Index label = kNone;
    if (in_.has_word()) {
      const auto [entry, is_new] =
          materials_.try_emplace(in_.integer("a material's number", -Scanner::kHighest));
      if (is_new) entry->second = listing_.new_label();
      label = entry->second;
    }
    listing_.add_element(2, std::span{nodes}.first(type.corners), label, line);
    for (int column = 2; in_.has_word(); ++column) {
      Field& field = listing_.field({.name = fmt::format("material_{}", column)});
      field.rows.push_back(listing_.last_element(2));
      field.values.push_back(in_.real("a further material"));
    }
    if (!is_quadratic) return;
    const std::vector<Steps> steps = quadratic_steps(type);
    listing_.curve_last(*find_shape(2, type.corners), 2,
                        std::span{nodes}.subspan(type.corners, steps.size()), steps);
    listing_.warn_of_high_order();
  }

  /// A string runs over cards until a negative node, after which its number and name may follow.
  void read_string() {
    if (!std::exchange(is_string_open_, true)) strings_.emplace_back();
    NodeString& string = strings_.back();
    while (is_string_open_ && in_.has_word()) {
      const Index tag = in_.integer("a node of the string", -Scanner::kHighest);
      string.nodes.emplace_back(listing_.node_tagged(std::abs(tag), in_.lines.number()),
                                in_.lines.number());
      is_string_open_ = tag >= 0;
    }
    const Index number =
        to_integer(in_.peek()) ? in_.integer("the string's number") : std::ssize(strings_);
    string.name = read_name();
    if (string.name.empty()) string.name = std::to_string(number);
  }

  void add_edges(const NodeString& string) {
    const Index label = listing_.new_label();
    listing_.name(string.nodes.size() == 1 ? 0 : 1, label, string.name);
    Index last = kNone;
    for (const auto& [node, line] : string.nodes) {
      if (string.nodes.size() == 1) listing_.add_element(0, std::array{node}, label, line);
      if (is_midside_[node]) continue;
      if (last != kNone) listing_.add_element(1, std::array{last, node}, label, line);
      last = node;
    }
  }

  Scanner in_;
  Listing listing_;
  MissingDepths depths_;
  std::vector<bool> is_midside_;
  std::vector<NodeString> strings_;
  std::map<Index, Index> materials_;
  std::map<Index, std::string> material_names_;
  bool has_started_ = false, is_string_open_ = false, is_in_block_ = false;
};

}  // namespace

Description parse_sms(const std::string& path, std::string_view contents) {
  return SmsParser{path, contents}.parse();
}

}  // namespace easier::detail::mesh
