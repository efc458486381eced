// Gmsh's formats 2.2, 4.0 and 4.1.
#include "mesh/formats/formats.hpp"
#include "mesh/formats/gmsh_data.hpp"
#include "mesh/formats/gmsh_groups.hpp"
#include "mesh/formats/gmsh_lattice.hpp"
#include "mesh/formats/gmsh_links.hpp"
#include "mesh/formats/gmsh_types.hpp"

namespace easier::detail::mesh {
namespace {

class GmshParser {
 public:
  GmshParser(const std::string& path, std::string_view contents)
      : in_{path, contents}, listing_{path, "Gmsh"} {}

  Description parse() && {
    // As Gmsh does, this ignores what stands between sections.
    while (in_.try_line()) {
      if (!in_.peek().starts_with('$')) continue;
      const std::string name{in_.word("a section").substr(1)};
      const std::string kind = lower_case(name);
      if (has_elements_ && (kind == "nodes" || kind == "parametricnodes")) {
        listing_.warn("the file holds a second mesh, which is left out");
        break;
      }
      in_.rest();
      in_.let_flow(true);
      read_section(kind) ? in_.end_section(name) : in_.skip_section(name);
    }
    if (!has_elements_) in_.cut_short("$Elements");
    if (link_section_) {
      listing_.header.link_fault = comm::failure_of([&] {
                                     GmshLinks{*link_section_, listing_, groups_}.read();
                                   }).value_or("");
    }
    groups_.name_labels();
    groups_.warn_of_unused_names();
    if (has_ghosts_) listing_.warn_of_ghosts();
    if (has_high_order_) listing_.warn_of_high_order();
    std::move(data_).read(listing_);
    return std::move(listing_).finish();
  }

 private:
  /// False for a section that is to be skipped.
  bool read_section(const std::string& kind) {
    if (kind == "nod") in_.fail("Gmsh's format 1 is not read; save as 4.1 or 2.2");
    if (kind == "meshformat") {
      in_.read_format();
      listing_.header.format = fmt::format("Gmsh {}.{}, {}", in_.version / 10, in_.version % 10,
                                           in_.is_binary() ? "binary" : "ASCII");
      if (in_.is_binary()) listing_.header.origin_unit = "element";
    } else if (in_.version == 0) {
      return false;
    } else if (kind == "physicalnames") {
      groups_.read_names();
    } else if (in_.version > 22 && (kind == "entities" || kind == "partitionedentities")) {
      groups_.read_entities(kind != "entities");
    } else if (kind == "nodes" || kind == "parametricnodes") {
      in_.version == 22 ? read_nodes_2(kind != "nodes") : read_nodes_4();
    } else if (kind == "elements") {
      if (!std::exchange(has_elements_, true)) listing_.index_tags();
      in_.version == 22 ? read_elements_2() : read_elements_4();
    } else {
      if (kind == "periodic" && !link_section_) link_section_.emplace(in_);
      if (kind == "nodedata" || kind == "elementdata") data_.add_section(in_, kind == "nodedata");
      if (kind == "elementnodedata") listing_.warn("the values of $ElementNodeData are left out");
      return false;
    }
    return true;
  }

  Point read_point() { return {in_.coordinate(), in_.coordinate(), in_.coordinate()}; }

  void read_nodes_2(bool are_parametric) {
    for (Index left = in_.plausible(in_.integer("the number of nodes"), "nodes"); left > 0;
         --left) {
      in_.begin_record("a node");
      const Index tag = in_.tag("a node's number");
      listing_.add_node({read_point(), 0, tag}, in_.lines.number());
      if (are_parametric) {
        const Index dimension = in_.int32("a dimension", 0, 3);
        in_.int32("an entity's tag");
        in_.skip_reals(dimension % 3);
      }
      in_.end_record("the node's coordinates");
    }
  }

  /// Returns the number of blocks.
  Index read_totals(std::string_view things) {
    const Index blocks = in_.count("blocks");
    in_.count(things);
    for (int i = 0; i < 2 && in_.version == 41; ++i) in_.size("the range of tags");
    return blocks;
  }

  /// Its dimension and its tag.
  std::pair<Index, Index> read_entity() {
    const Index first = in_.int32("an entity"), second = in_.int32("an entity");
    return in_.version == 41 ? std::pair{first, second} : std::pair{second, first};
  }

  void read_nodes_4() {
    for (Index blocks = read_totals("nodes"); blocks > 0; --blocks) {
      const auto [dimension, entity] = read_entity();
      const bool are_parametric = in_.int32("0, or 1 for parametric nodes", 0, 1) == 1;
      const Index count = in_.count("nodes");
      groups_.add_members(dimension, entity,
                          {listing_.node_count(), listing_.node_count() + count});
      std::vector<Index> tags;
      while (in_.version == 41 && std::ssize(tags) < count)
        tags.push_back(in_.tag("a node's number"));
      for (Index i = 0; i < count; ++i) {
        in_.begin_record("a node");
        const Index tag = in_.version == 41 ? tags[i] : in_.tag("a node's number");
        listing_.add_node({read_point(), 0, tag}, in_.lines.number());
        if (are_parametric) in_.skip_reals(dimension);
        in_.end_record("the node's coordinates");
      }
    }
  }

  const GmshType& read_type() {
    const Index number = in_.int32("an element's type");
    if (number < 0 || number >= std::ssize(kGmshTypes) || kGmshTypes[number].corners == 0) {
      in_.fail("elements of type {} are not read", number);
    }
    const GmshType& type = kGmshTypes[number];
    has_high_order_ = has_high_order_ || type.nodes > type.corners;
    return type;
  }

  void read_nodes_of(const GmshType& type, Index number, Index label) {
    const Index origin = in_.is_binary() ? number : in_.lines.number();
    nodes_.resize(type.nodes);
    for (Index& node : nodes_)
      node = listing_.node_tagged(in_.tag("a node of the element"), origin);
    in_.end_record("the element's nodes");
    const std::span<const Index> nodes{nodes_};
    listing_.add_element(type.dimension, nodes.first(type.corners), label, origin);
    if (type.dimension > 1) data_.add_element(number, listing_.last_element(type.dimension));

    if (type.order == 1 || type.dimension < 2) return;
    const ShapeInfo& shape = *find_shape(type.dimension, type.corners);
    if (!can_curve(shape)) return;
    std::vector<Steps>& lattice = lattices_[&type];
    if (lattice.empty()) lattice = gmsh_lattice(shape, type.order);
    listing_.curve_last(shape, type.order, nodes.subspan(type.corners),
                        std::span{lattice}.subspan(type.corners));
  }

  void read_elements_2() {
    // A binary file gives the type and the number of tags once for a run of elements.
    const GmshType* type = nullptr;
    Index run = 0, tags = 0;
    for (Index left = in_.plausible(in_.integer("the number of elements"), "elements"); left > 0;
         --left, --run) {
      while (in_.is_binary() && run == 0) {
        type = &read_type();
        run = in_.int32("the length of a run of elements", 0, left);
        tags = in_.int32("the number of tags", 0);
      }
      in_.begin_record("an element");
      const Index number = in_.tag("an element's number");
      if (!in_.is_binary()) {
        type = &read_type();
        tags = in_.int32("the number of tags", 0);
      }
      const Index group = tags > 0 ? std::abs(in_.int32("a physical group")) : 0;
      const Index entity = tags > 1 ? in_.int32("a tag") : 0;
      if (type->dimension == 1 || type->dimension == 2) {
        const Index element = listing_.element_count(type->dimension);
        groups_.add_members(type->dimension, entity, {element, element + 1});
      }
      // The fourth tag is the part that owns the element. Those where it is a ghost follow, but
      // their own files do not list it.
      for (Index i = 2; i < tags; ++i) in_.int32("a tag");
      if (tags >= 4) groups_.is_partitioned = true;
      read_nodes_of(*type, number, groups_.label_of_group(type->dimension, group));
    }
  }

  void skip_ghosts(const GmshType& type) {
    for (Index left = in_.count("elements"); left > 0; --left) {
      in_.begin_record("an element");
      for (int i = 0; i <= type.nodes; ++i) in_.tag("a number of a ghost cell");
      in_.end_record("the element's nodes");
      has_ghosts_ = true;
    }
  }

  void read_elements_4() {
    for (Index blocks = read_totals("elements"); blocks > 0; --blocks) {
      const Index entity = read_entity().second;
      const GmshType& type = read_type();
      if (groups_.is_ghost(type.dimension, entity)) {
        skip_ghosts(type);
        continue;
      }
      const Index label = groups_.label_of_entity(type.dimension, entity);
      for (Index left = in_.count("elements"); left > 0; --left) {
        in_.begin_record("an element");
        read_nodes_of(type, in_.tag("an element's number"), label);
      }
    }
  }

  GmshInput in_;
  Listing listing_;
  GmshGroups groups_{in_, listing_};
  GmshData data_;
  /// Of the element that is being read.
  std::vector<Index> nodes_;
  std::map<const GmshType*, std::vector<Steps>> lattices_;
  /// Where $Periodic starts. It is read last, once all nodes are known.
  std::optional<GmshInput> link_section_;
  bool has_elements_ = false;
  bool has_high_order_ = false;
  bool has_ghosts_ = false;
};

}  // namespace

Description parse_gmsh(const std::string& path, std::string_view contents) {
  return GmshParser{path, contents}.parse();
}

}  // namespace easier::detail::mesh
