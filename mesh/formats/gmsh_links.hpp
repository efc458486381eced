// The section $Periodic. Format 2 has it as text in binary files too.
#pragma once

#include "mesh/formats/gmsh_groups.hpp"

namespace easier::detail::mesh {

class GmshLinks {
 public:
  GmshLinks(GmshInput in, Listing& listing, GmshGroups& groups)
      : in_{std::move(in)}, listing_{listing}, groups_{groups} {}

  void read() && {
    const Index count = in_.version == 41 ? size("the number of periodic links")
                                          : number("the number of periodic links");
    for (Index left = in_.plausible(count, "periodic links"); left > 0; --left) read_link();
    in_.end_section("Periodic");
  }

 private:
  bool is_text() const { return in_.version == 22 || !in_.is_binary(); }
  Index number(std::string_view what, Index low = 0) {
    return is_text() ? in_.integer(what, low) : in_.int32(what, low);
  }
  Index size(std::string_view what) { return is_text() ? in_.integer(what) : in_.size(what); }

  Motion read_motion() {
    std::array<double, 16> entries{};
    for (double& x : entries) x = is_text() ? in_.real("an entry of a matrix") : in_.coordinate();
    Motion motion;
    for (int i = 0; i < 3; ++i) {
      std::copy_n(&entries[4 * i], 3, motion.rows[i].begin());
      motion.shift[i] = entries[4 * i + 3];
    }
    return motion;
  }

  /// Each format says in its own way whether a matrix comes before the pairs.
  bool has_motion() {
    if (in_.version == 41) {
      const Index entries = size("the size of a matrix");
      if (entries != 0 && entries != 16) in_.fail("a matrix has 16 entries, not {}", entries);
      return entries == 16;
    }
    if (!is_text()) {
      if (GmshInput{in_}.binary<std::int64_t>("the number of pairs") >= 0) return false;
      in_.binary<std::int64_t>("the number of pairs");
      return true;
    }
    if (!in_.has_word()) in_.line("the number of pairs");
    if (lower_case(in_.peek()) != "affine") return false;
    in_.word("Affine");
    return true;
  }

  void read_link() {
    const Index dimension = number("a dimension");
    const Index to = number("an entity's tag", -Scanner::kHighest);
    const Index from = number("an entity's tag", -Scanner::kHighest);
    ListedLink link{
        fmt::format("{0} {1} and {0} {2}", dimension == 1 ? "curve" : "surface", from, to),
        dimension};
    if (has_motion()) link.motion = read_motion();
    const auto note_fault = [&](const std::string& cause) {
      if (link.fault.empty()) link.fault = *comm::failure_of([&] { in_.fail("{}", cause); });
    };
    const Index count = in_.plausible(size("the number of pairs"), "pairs");
    for (Index i = 0; i < count; ++i) {
      std::array<Index, 2> tags{}, nodes{};
      for (const int end : {1, 0}) {
        tags[end] = in_.version == 41 ? size("a node's number") : number("a node's number");
        nodes[end] = listing_.find_tagged(tags[end]);
      }
      // Gmsh also lists the links of entities whose nodes it does not save.
      if (nodes[0] == kNone && nodes[1] == kNone) continue;
      for (const int end : {0, 1}) {
        link.nodes[end].push_back(nodes[end]);
        if (nodes[end] != kNone) continue;
        note_fault(fmt::format("node {} has no partner: the file does not list node {}",
                               tags[1 - end], tags[end]));
      }
    }
    // It gives no pairs for transfinite surfaces.
    if (count == 0 && (dimension == 1 || dimension == 2)) {
      link.are_pairs = false;
      if (link.motion) {
        link.nodes = {groups_.nodes_of(dimension, from), groups_.nodes_of(dimension, to)};
      }
      // A short link can stand for many nodes, but no mesh has each of them in many links.
      implied_ += std::ssize(link.nodes[0]) + std::ssize(link.nodes[1]);
      if (implied_ > 64 * listing_.node_count()) in_.fail("the same entities are linked too often");
      if (link.nodes[0].empty() || link.nodes[1].empty()) {
        note_fault(fmt::format("the periodic link of {} has no nodes", link.name));
      }
    }
    listing_.links.push_back(std::move(link));
  }

  GmshInput in_;
  Listing& listing_;
  GmshGroups& groups_;
  /// How many nodes the links without pairs have had.
  Index implied_ = 0;
};

}  // namespace easier::detail::mesh
