// SU2's native format: keywords, each followed by its lines. Nodes are numbered from 0 by their
// order, anew in each zone, and usually come after the elements that use them.
#include "mesh/formats/formats.hpp"
#include "mesh/formats/listing.hpp"
#include "mesh/formats/scanner.hpp"
#include "mesh/formats/su2_types.hpp"

namespace easier::detail::mesh {
namespace {

class Su2Parser {
 public:
  Su2Parser(const std::string& path, std::string_view contents)
      : in_{path, contents}, listing_{path, "SU2"} {
    in_.lines.separate_at("=");
    in_.lines.start_comments_at("%");
  }

  Description parse() && {
    // What follows an unknown keyword, such as a box for shape design, is not part of the mesh.
    bool is_skipping = false;
    while (in_.try_line()) {
      const std::string_view word = in_.word("a keyword");
      if (!is_skipping && to_number(word)) {
        in_.fail("expected a keyword, but found {}; the count above is too low", in_quotes(word));
      }
      if (!to_number(word)) is_skipping = !read_section(lower_case(word));
    }
    end_zone();
    if (zones_ < announced_zones_) in_.cut_short(fmt::format("zone {}", zones_ + 1));
    if (zones_ > 1) listing_.warn("zones are read as separate pieces, with no faces between them");
    if (has_high_order_)
      listing_.warn("cells of higher order are taken as straight between their corners");
    return std::move(listing_).finish();
  }

 private:
  struct Zone {
    int dimension = 0;
    Index first_node = 0;
    Index label = kNone;
    bool has_cells = false;
    bool has_points = false;
    Index markers_left = 0;
    /// The highest node in use, and where.
    Index highest = kNone;
    Index highest_origin = 0;
  };

  bool read_section(const std::string& keyword) {
    if (keyword == "nzone") {
      announced_zones_ = in_.integer("the number of zones");
    } else if (keyword == "ndime") {
      if (zones_++ > 0) end_zone();
      zone_ = {static_cast<int>(in_.integer("the dimension", 2, 3)), listing_.node_count()};
      if (announced_zones_ > 1) {
        zone_.label = listing_.new_label();
        listing_.name(zone_.dimension, zone_.label, fmt::format("zone_{}", zones_));
      }
    } else if (keyword == "nelem") {
      zone_.has_cells = true;
      read_elements(count("elements"), zone_.dimension, zone_.label);
    } else if (keyword == "npoin") {
      read_points();
    } else if (keyword == "nmark") {
      zone_.markers_left = count("markers");
    } else if (keyword == "marker_tag") {
      return read_marker();
    } else {
      // The first transformation is the identity, which old versions wrote into every file.
      if (keyword == "nperiodic" && in_.integer("the number of transformations") > 1)
        warn_of_links();
      if ((keyword == "aoa_offset" || keyword == "aos_offset") && in_.real("an angle") != 0) {
        listing_.warn("the file's offsets to the angles of attack and sideslip are not applied");
      }
      return false;
    }
    return true;
  }

  Index count(std::string_view things) {
    if (zones_ == 0) in_.fail("expected NDIME= before the {}", things);
    return in_.plausible(in_.integer(fmt::format("the number of {}", things)), things);
  }

  void warn_of_links() {
    listing_.warn(
        "periodic links are not read: their faces stay boundaries, unless MeshOptions::links names "
        "them");
  }

  void read_points() {
    if (std::exchange(zone_.has_points, true)) in_.fail("this is the second NPOIN= of one zone");
    for (Index i = 0, total = count("points"); i < total; ++i) {
      in_.line("a point");
      Node node{.tag = i};
      for (int axis = 0; axis < zone_.dimension; ++axis)
        node.position[axis] = in_.real("a coordinate");
      listing_.add_node(node, in_.lines.number());
    }
  }

  bool read_marker() {
    std::string_view text = in_.rest();
    text = text.substr(0, text.find('%'));
    const std::string name{text.substr(0, text.find_last_not_of(" \t") + 1)};
    if (name.empty()) in_.fail("the marker has no name");
    zone_.markers_left = std::max<Index>(zone_.markers_left - 1, 0);
    if (name == "SEND_RECEIVE") {
      warn_of_links();
      return false;
    }
    in_.line("MARKER_ELEMS=");
    if (const std::string_view word = in_.word("a keyword"); lower_case(word) != "marker_elems") {
      in_.fail("expected MARKER_ELEMS=, but found {}", in_quotes(word));
    }
    const Index faces = count("faces"), label = listing_.new_label();
    listing_.name(zone_.dimension - 1, label, name);
    read_elements(faces, zone_.dimension - 1, label);
    return true;
  }

  void read_elements(Index total, int wanted, Index label) {
    for (Index left = total; left > 0; --left) {
      in_.line("an element");
      const Index number = in_.integer("an element's type");
      const Su2Type type = su2_type(number);
      if (type.dimension == 0) in_.fail("elements of type {} are not read", number);
      if (type.dimension != wanted) {
        in_.fail("expected an element in {}-D, but found type {}", wanted, number);
      }
      has_high_order_ = has_high_order_ || type.nodes > type.corners.size();
      nodes_.clear();
      for (int i = 0; i < type.nodes; ++i) {
        const Index node = in_.integer("a node of the element", 0, Scanner::kHighest / 2);
        if (node > zone_.highest)
          std::tie(zone_.highest, zone_.highest_origin) = std::pair{node, in_.lines.number()};
        nodes_.push_back(zone_.first_node + node);
      }
      Few<Index> corners;
      for (const int place : type.corners) corners.push_back(nodes_[place]);
      listing_.add_element(type.dimension, corners, label, in_.lines.number());
    }
  }

  void end_zone() const {
    if (!zone_.has_cells) in_.cut_short("NELEM=");
    if (!zone_.has_points) in_.cut_short("NPOIN=");
    if (zone_.markers_left > 0) in_.cut_short("another MARKER_TAG=");
    if (const Index points = listing_.node_count() - zone_.first_node; zone_.highest >= points) {
      listing_.header.fail(zone_.highest_origin,
                           "unknown node {}: there are {} points, numbered from 0", zone_.highest,
                           points);
    }
  }

  Scanner in_;
  Listing listing_;
  Zone zone_;
  Index zones_ = 0;
  Index announced_zones_ = 1;
  bool has_high_order_ = false;
  /// Of the element in hand.
  std::vector<Index> nodes_;
};

}  // namespace

Description parse_su2(const std::string& path, std::string_view contents) {
  return Su2Parser{path, contents}.parse();
}

}  // namespace easier::detail::mesh
