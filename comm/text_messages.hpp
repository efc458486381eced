// Pieces of a file's text, between rank 0 and another. The communicator carries no other messages
// of the caller's, and a piece is shorter than 2 GiB.
#pragma once

#include <string>
#include <string_view>

#include "comm/communicator.hpp"

namespace easier::detail {

/// Returns only once the text is being received, so that pieces do not pile up on one rank.
inline void send_text(const comm::Communicator& ranks, int to, std::string_view text) {
  MPI_Ssend(text.data(), static_cast<int>(text.size()), MPI_CHAR, to, 0, ranks);
}

inline std::string receive_text(const comm::Communicator& ranks, int from) {
  MPI_Status status;
  MPI_Probe(from, 0, ranks, &status);
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  std::string text(size, ' ');
  MPI_Recv(text.data(), size, MPI_CHAR, from, 0, ranks, MPI_STATUS_IGNORE);
  return text;
}

}  // namespace easier::detail
