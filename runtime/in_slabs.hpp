// Sets, maps and tensors as the ranks hold them, for the libraries above this one that do set-up on
// the host. Nothing here is checked, and nothing is copied that can be moved. All of it is freed
// when nothing holds it, as the user's is.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <easier/maps.hpp>

#include "partition/targets.hpp"
#include "runtime/core/storage.hpp"

namespace easier::detail {

const comm::Communicator& ranks_of(const Set& set);
/// Collective. Throws unless all ranks have come to the same call.
void enter_collective(const Set& set, std::string_view call);
comm::Slabs slabs_of(const Set& set);

/// Collective. The elements that this rank owns, in the order in which it holds them.
std::vector<comm::GlobalIndex> owned_elements(const Set& set);

/// A set in the runtime of another, of which each rank owns its slab. Its numbering may follow the
/// partition, so neither it nor its tensors are for the user's eyes.
Set set_in_place(const Set& beside, std::string name, const comm::Slabs& slabs);

/// A map that has no say in the partition. `targets` are those of this rank's slab, with `shape`
/// for each source.
Selector helper_map(const Set& source, const Set& target, partition::Targets targets,
                    Shape shape = {});

bool is_same_map(const Selector& a, const Selector& b);

/// The shape of one source's indices, and those of this rank's slab.
Shape shape_of(const Selector& map);
const partition::Targets& targets_of(const Selector& map);

Tensor tensor_of_slab(const Set& set, const Shape& shape, DType dtype, Bytes slab);
/// Collective. As float64, in row-major order. It is good until the tensor is next used.
std::shared_ptr<const double> real_slab_of(const Tensor& tensor);

}  // namespace easier::detail
