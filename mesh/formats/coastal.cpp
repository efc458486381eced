// ADCIRC's fort.14 and SCHISM's gr3: a title, the counts, the nodes with their depths, the
// elements, and perhaps the open and the land boundaries as chains of nodes. Fortran reads them, so
// commas separate numbers too, and whatever follows a line's numbers is a comment.
#include <set>

#include "mesh/formats/formats.hpp"
#include "mesh/formats/listing.hpp"
#include "mesh/formats/missing_depths.hpp"
#include "mesh/formats/scanner.hpp"

namespace easier::detail::mesh {
namespace {

class CoastalParser {
 public:
  CoastalParser(const std::string& path, std::string_view contents)
      : in_{path, contents}, listing_{path, "fort.14 or gr3"} {
    listing_.header.has_depth = true;
    in_.lines.separate_at(",=");
    in_.lines.start_comments_at("!#");
  }

  /// Goes to the line of the counts. The title before it may be blank, or start with numbers.
  bool find_counts() {
    const auto has_counts = [](const Lines& line) {
      return line.words().size() >= 2 && to_integer(line.words()[0]) && to_integer(line.words()[1]);
    };
    const auto has_node = [](const Lines& line) {
      const std::vector<std::string_view>& words = line.words();
      return words.size() >= 4 && std::all_of(&words[0], &words[0] + 4, to_number);
    };
    if (!in_.try_line()) return false;
    Lines second = in_.lines;
    second.next();
    if (has_counts(in_.lines) && (has_node(second) || !has_counts(second))) {
      return !second.words().empty() && to_integer(second.words()[0]);
    }
    return in_.try_line() && has_counts(in_.lines);
  }

  Description parse() && {
    const Index elements = in_.integer("the number of elements");
    const Index nodes = in_.plausible(in_.integer("the number of nodes"), "nodes");
    in_.plausible(elements, "elements");
    read_nodes(nodes);
    for (Index left = elements; left > 0; --left) read_element();
    if (in_.try_line()) {
      read_boundaries(true);
      if (in_.try_line()) {
        read_boundaries(false);
      } else {
        listing_.warn("the file ends before its land boundaries");
      }
    }
    // A ring need not repeat its first node. But the ends of a chain may also be one edge apart,
    // and that edge then belongs to the chain that lists it.
    for (const auto& [from, to, label] : closings_) {
      if (!edges_.contains(std::minmax(from, to))) listing_.add_implied_edge(from, to, label);
    }
    return std::move(listing_).finish();
  }

 private:
  void read_nodes(Index count) {
    MissingDepths depths;
    for (Index left = count; left > 0; --left) {
      in_.line("a node");
      const Index tag = in_.integer("a node's number");
      const Point position{in_.real("x"), in_.real("y"), 0};
      const double depth = in_.real("the depth");
      listing_.add_node({position, depth, tag}, in_.lines.number());
      depths.add(depth, in_.lines.number());
      if (to_number(in_.peek()) && in_.lines.line().find(',') != std::string_view::npos) {
        in_.fail("a node has four numbers, and commas separate them; write decimals with a point");
      }
    }
    listing_.index_tags();
    for (std::string& warning : depths.warnings()) listing_.warn(std::move(warning));
  }

  Index read_node(std::string_view what) {
    return listing_.node_tagged(in_.integer(what), in_.lines.number());
  }

  void read_element() {
    in_.line("an element");
    in_.integer("an element's number");
    const Index count = in_.integer("an element's number of nodes", 3, 4);
    std::array<Index, 4> corners{};
    for (Index i = 0; i < count; ++i) corners[i] = read_node("a node of the element");
    listing_.add_element(2, std::span{corners}.first(count), kNone, in_.lines.number());
  }

  void read_boundaries(bool are_open) {
    const auto& words = in_.lines.words();
    if (are_open && words.size() >= 5 && std::all_of(&words[0], &words[0] + 5, to_integer)) {
      in_.fail("there are more elements than the file announced");
    }
    const Index chains = in_.plausible(in_.integer("the number of boundaries"), "boundaries");
    // Programs disagree on how to count this total, and none relies on it.
    if (!in_.try_line() && chains > 0) in_.cut_short("the total of boundary nodes");
    for (Index chain = 1; chain <= chains; ++chain) {
      in_.line("a boundary");
      const Index count = in_.plausible(in_.integer("the number of a boundary's nodes"), "nodes");
      const Index type = are_open ? 0 : to_integer(in_.peek()).value_or(0);
      const std::string kind = are_open ? "open" : kind_of(type);
      const Index label = listing_.new_label();
      listing_.name(1, label, kind);
      listing_.name(1, label, fmt::format("{}_{}", kind, chain));
      read_chain(count, label, kind != "other" && type % 10 > 3);
    }
  }

  /// From ADCIRC's IBTYPE. SCHISM has only 0 for the mainland and 1 for an island.
  std::string kind_of(Index type) {
    if (type < 0 || type % 10 > 6) {
      listing_.warn("boundaries of types that ADCIRC does not define are named \"other\"");
      return "other";
    }
    if (type == 30 || type % 10 == 2) {
      listing_.warn(
          "boundaries with a given flux or radiation get no values from this file; they are named "
          "\"flux\"");
      return "flux";
    }
    if (type == 94) {
      listing_.warn(
          "periodic links are not read: their faces stay boundaries, unless MeshOptions::links "
          "names them");
      return "periodic";
    }
    if (type % 10 < 2) return "land";

    listing_.warn(
        "weirs and barriers are not honoured: their heights and pipes are left out, and their "
        "sides are boundaries named \"weir\"");
    return "weir";
  }

  /// Each line of a barrier inside the mesh has a node from either side of it.
  void read_chain(Index count, Index label, bool is_paired) {
    std::array<Index, 2> first{}, last{};
    for (Index i = 0; i < count; ++i) {
      in_.line("a boundary node");
      for (int side = 0; side < (is_paired ? 2 : 1); ++side) {
        const Index node = read_node("a boundary node");
        if (i == 0) first[side] = node;
        if (i > 0 && node != last[side]) {
          listing_.add_element(1, std::array{last[side], node}, label, in_.lines.number());
          edges_.insert(std::minmax(last[side], node));
        }
        last[side] = node;
      }
    }
    if (count == 0) return;
    if (is_paired) {
      closings_.push_back({first[0], first[1], label});
      closings_.push_back({last[0], last[1], label});
    } else {
      closings_.push_back({last[0], first[0], label});
    }
  }

  Scanner in_;
  Listing listing_;
  std::set<std::pair<Index, Index>> edges_;
  std::vector<std::array<Index, 3>> closings_;
};

}  // namespace

std::optional<Description> parse_coastal(const std::string& path, std::string_view contents) {
  CoastalParser parser{path, contents};
  if (!parser.find_counts()) return std::nullopt;
  return std::move(parser).parse();
}

}  // namespace easier::detail::mesh
