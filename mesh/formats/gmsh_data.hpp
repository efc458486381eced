// Gmsh's $NodeData and $ElementData. A section holds one time step of a view, or a partition's
// share of one, for any of the nodes or elements.
#pragma once

#include "mesh/formats/gmsh_input.hpp"
#include "mesh/formats/listing.hpp"

namespace easier::detail::mesh {

class GmshData {
 public:
  void add_element(Index tag, Index element) { elements_.push_back({tag, element}); }
  /// Notes where a section starts.
  void add_section(const GmshInput& in, bool is_on_nodes) {
    sections_.emplace_back(in, is_on_nodes);
  }

  /// Once the mesh is known. It is of use without its values, so a fault in them is a warning.
  void read(Listing& listing) && {
    if (!sections_.empty()) std::ranges::sort(elements_);
    const std::optional<std::string> fault = comm::failure_of([&] {
      Index end = 0;
      for (auto& [in, is_on_nodes] : sections_) {
        if (in.offset() < end) in.fail("this section lies inside the one before it");
        read_section(in, is_on_nodes, listing);
        end = in.offset();
      }
    });
    elements_ = decltype(elements_)();
    if (fault) listing.warn("the values of this section and later ones are left out: " + *fault);
  }

 private:
  /// The tags are text in binary files too.
  static Field read_tags(GmshInput& in) {
    Field field{.name = "view"};
    for (Index i = 0, count = in.integer("the number of string tags"); i < count; ++i) {
      in.line("a string tag");
      std::string_view text = in.rest();
      if (text.starts_with('"')) text = text.substr(1, text.rfind('"') - 1);
      if (i == 0 && !text.empty()) field.name = text;
    }
    for (Index i = 0, count = in.integer("the number of real tags"); i < count; ++i) {
      const double value = in.real("a real tag");
      if (i == 0) field.time = value;
    }
    return field;
  }

  Index element_tagged(Index tag) const {
    const auto found = std::ranges::lower_bound(elements_, std::array{tag, kNone});
    return found != elements_.end() && (*found)[0] == tag ? (*found)[1] : kNone;
  }

  void read_section(GmshInput& in, bool is_on_nodes, Listing& listing) const {
    Field field = read_tags(in);
    field.is_on_nodes = is_on_nodes;
    const Index tags = in.integer("the number of integer tags", 3);
    const Index step = in.integer("the time step");
    field.width = static_cast<int>(in.integer("the number of components", 1, kMostComponents));
    const Index count = in.plausible(in.integer("the number of values"), "values");
    for (Index i = 3; i < tags; ++i) in.integer("an integer tag", -Scanner::kHighest);

    std::vector<Index> rows;
    std::vector<double> values;
    for (Index row = 0; row < count; ++row) {
      const Index tag = in.int32(is_on_nodes ? "a node's number" : "an element's number", 0);
      rows.push_back(is_on_nodes ? listing.find_tagged(tag) : element_tagged(tag));
      for (int i = 0; i < field.width; ++i) {
        values.push_back(in.is_binary() ? in.binary<double>("a value") : in.value("a value"));
      }
    }
    in.end_section(is_on_nodes ? "NodeData" : "ElementData");
    Field& whole = listing.field(std::move(field), step);
    whole.rows.insert(whole.rows.end(), rows.begin(), rows.end());
    whole.values.insert(whole.values.end(), values.begin(), values.end());
  }

  /// The tag of each element that could be a cell, and what the listing calls it.
  std::vector<std::array<Index, 2>> elements_;
  std::vector<std::pair<GmshInput, bool>> sections_;
};

}  // namespace easier::detail::mesh
