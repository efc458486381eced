#pragma once

#include <map>
#include <span>

#include "runtime/execution/chain.hpp"

namespace easier::detail {

/// The arguments that tell kernels where the rows of recycled values lie.
using RecycledTables = std::map<codegen::Argument, Memory>;

/// Where a chain is not tiled, the rows lie in their own places, and the layout's tables may do.
RecycledTables make_recycled_tables(Layout& layout, const codegen::Plan& plan,
                                    std::span<const Chain> chains);

}  // namespace easier::detail
