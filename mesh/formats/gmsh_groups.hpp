// Gmsh's physical groups. In format 2 each element names a group, and is listed again for every
// other that it is in. In format 4 it belongs to an entity, which lists its groups.
#pragma once

#include <fmt/ranges.h>

#include <set>

#include "mesh/formats/gmsh_input.hpp"
#include "mesh/formats/listing.hpp"

namespace easier::detail::mesh {

class GmshGroups {
 public:
  GmshGroups(GmshInput& in, Listing& listing) : in_{in}, listing_{listing} {}

  /// If so, the file may hold only some of the elements that its names are for.
  bool is_partitioned = false;

  /// They are text in binary files too.
  void read_names() {
    for (Index left = in_.plausible(in_.integer("the number of names"), "names"); left > 0;
         --left) {
      in_.line("a physical name");
      in_.let_flow(false);
      const Index first = in_.integer("a dimension");
      // Format 2.0 gives no dimension.
      const bool is_for_all = in_.peek().starts_with('"');
      const Index group = is_for_all ? first : in_.integer("a group's number", -Scanner::kHighest);
      std::string_view name = in_.rest();
      if (name.starts_with('"')) name = name.substr(1, name.rfind('"') - 1);
      if (name.size() > 1000) in_.fail("a name can have 1000 bytes, but this has {}", name.size());
      for (Index dimension = 0; dimension < 4 && !name.empty(); ++dimension) {
        if (is_for_all || dimension == first) names_[{dimension, std::abs(group)}] = name;
      }
    }
  }

  void read_entities(bool are_partitioned) {
    if (are_partitioned) {
      in_.version == 40 ? in_.int32("the number of partitions")
                        : in_.size("the number of partitions");
      is_partitioned = true;
      for (Index left = in_.count("ghost entities"); left > 0; --left) {
        ghosts_.insert(in_.int32("an entity's tag"));
        in_.int32("a partition");
      }
    }
    std::array<Index, 4> counts{};
    for (Index& count : counts) count = in_.count("entities");
    for (Index dimension = 0; dimension < 4; ++dimension) {
      for (Index left = counts[dimension]; left > 0; --left) {
        const Index tag = in_.int32("an entity's tag");
        // A cut between partitions repeats the groups of the entity that it cuts.
        bool is_cut = false;
        if (are_partitioned) {
          is_cut = in_.int32("a dimension") != dimension;
          in_.int32("an entity's tag");
          read_list("partitions");
        }
        in_.skip_reals(dimension == 0 && in_.version == 41 ? 3 : 6);
        std::vector<Index> groups = read_list("physical groups");
        entities_[{dimension, tag}] = is_cut ? std::vector<Index>{} : std::move(groups);
        if (dimension > 0) bounds_[{dimension, tag}] = read_list("bounding entities");
      }
    }
  }

  /// The list of ghost entities gives no dimension, and lower entities may have the same tags.
  bool is_ghost(Index dimension, Index entity) const {
    return ghosts_.contains(entity) && !entities_.contains({dimension, entity});
  }

  /// Notes that an entity has these nodes of the listing (format 4), or these elements (format 2).
  void add_members(Index dimension, Index entity, Slab members) {
    std::vector<Slab>& runs = members_[{dimension, entity}];
    if (!runs.empty() && runs.back().end == members.first) {
      runs.back().end = members.end;
    } else {
      runs.push_back(members);
    }
  }

  /// With those on its rim, and with repeats.
  std::vector<Index> nodes_of(Index dimension, Index entity) {
    std::vector<Index> nodes;
    for (std::set<Index> tags{entity}; dimension >= 0; --dimension) {
      for (const Index tag : std::exchange(tags, {})) {
        for (const Slab& run : members_[{dimension, tag}]) {
          for (Index i = run.first; i < run.end; ++i) {
            std::ranges::copy(
                in_.version == 22 ? listing_.corners(dimension, i) : std::span<const Index>{&i, 1},
                std::back_inserter(nodes));
          }
        }
        for (const Index bound : bounds_[{dimension, tag}]) tags.insert(std::abs(bound));
      }
    }
    return nodes;
  }

  Index label_of_group(Index dimension, Index group) {
    return group == 0 ? kNone : label_for(dimension, group, std::array{group});
  }
  Index label_of_entity(Index dimension, Index entity) {
    return label_for(dimension, entity, entities_[{dimension, entity}]);
  }

  /// Once the whole file is read, since the names may come last.
  void name_labels() const {
    for (const auto& [dimension, group, label] : groups_) {
      const auto named = names_.find({dimension, group});
      listing_.name(static_cast<int>(dimension), label,
                    named == names_.end() ? std::to_string(group) : named->second);
    }
  }

  void warn_of_unused_names() const {
    if (is_partitioned && !groups_.empty()) return;
    std::set<std::string> seen;
    for (const auto& [dimension, group, label] : groups_) {
      if (const auto named = names_.find({dimension, group}); named != names_.end()) {
        seen.insert(named->second);
      }
    }
    std::vector<std::string> unused;
    for (const auto& [key, name] : names_) {
      if (seen.insert(name).second) unused.push_back(in_quotes(name));
    }
    if (unused.empty()) return;
    const std::size_t shown = std::min<std::size_t>(unused.size(), 5);
    listing_.warn(fmt::format(
        "names that no element has are left out ({}{}){}",
        fmt::join(unused.begin(), unused.begin() + static_cast<Index>(shown), ", "),
        shown < unused.size() ? " and more" : "",
        in_.version == 22 || groups_.empty()
            ? "; Gmsh drops the elements' groups if it saves format 2 with Mesh.SaveAll or "
              "-save_all, so turn that off or save as 4.1"
            : ""));
  }

 private:
  /// A dimension and a tag.
  using Key = std::pair<Index, Index>;

  std::vector<Index> read_list(std::string_view things) {
    std::vector<Index> tags;
    for (Index left = in_.count(things); left > 0; --left) tags.push_back(in_.int32("a tag"));
    return tags;
  }

  Index label_for(Index dimension, Index tag, std::span<const Index> groups) {
    if (groups.empty()) return kNone;
    const auto [entry, is_new] = labels_.try_emplace({dimension, tag});
    if (is_new) {
      entry->second = listing_.new_label();
      for (const Index group : groups) groups_.insert({dimension, std::abs(group), entry->second});
    }
    return entry->second;
  }

  GmshInput& in_;
  Listing& listing_;
  std::map<Key, std::string> names_;
  std::map<Key, std::vector<Index>> entities_;
  std::map<Key, std::vector<Index>> bounds_;
  std::map<Key, std::vector<Slab>> members_;
  std::set<Index> ghosts_;
  /// Of each group in format 2, or each entity in format 4.
  std::map<Key, Index> labels_;
  /// A dimension, a group and one of its labels.
  std::set<std::array<Index, 3>> groups_;
};

}  // namespace easier::detail::mesh
