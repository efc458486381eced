#include "mesh/formats/vtu_bytes.hpp"

#include <lz4.h>
#include <lzma.h>
#include <sodium/utils.h>
#include <zlib.h>

#include <climits>

namespace easier::detail::mesh {
namespace {

class StoredBytes {
 public:
  StoredBytes(std::string_view stored, const VtuEncoding& encoding)
      : rest_{stored}, encoding_{encoding} {}

  /// Writers pad base64 after the header or do not, so no more is decoded than is asked for.
  std::string take(Index count) {
    const Index missing = std::max<Index>(count - std::ssize(decoded_), 0);
    const std::size_t size = encoding_.is_base64 ? (missing + 2) / 3 * 4 : missing;
    if (size > rest_.size()) throw Error("is truncated, or a size in its header is wrong");
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    if (!encoding_.is_base64) return std::string{text};

    std::string bytes = std::move(decoded_);
    const std::size_t before = bytes.size();
    std::size_t added = 0;
    bytes.resize(before + size / 4 * 3);
    if ((size > 0 && sodium_base642bin(reinterpret_cast<unsigned char*>(&bytes[before]),
                                       bytes.size() - before, text.data(), text.size(), nullptr,
                                       &added, nullptr, sodium_base64_VARIANT_ORIGINAL) != 0) ||
        static_cast<Index>(before + added) < count) {
      throw Error("is damaged: it is no base64, or ends too early");
    }
    decoded_ = bytes.substr(count, before + added - count);
    bytes.resize(count);
    return bytes;
  }

  std::vector<Index> sizes(Index count) {
    const VtkNumber type{VtkNumber::Kind::unsigned_integer, encoding_.header_bytes};
    std::vector<Index> found;
    for (const double size :
         decode(take(type.bytes_of(count)), count, type, encoding_.is_big_endian)) {
      if (size > 0x1p48) throw Error(fmt::format("is damaged: its header holds {}", size));
      found.push_back(static_cast<Index>(size));
    }
    return found;
  }

 private:
  std::string_view rest_;
  const VtuEncoding& encoding_;
  std::string decoded_;
};

/// Whether the block fills `out` exactly. No library writes beyond it.
bool unpack_block(VtuEncoding::Compressor compressor, std::string_view block, std::span<char> out) {
  const auto* from = reinterpret_cast<const unsigned char*>(block.data());
  auto* to = reinterpret_cast<unsigned char*>(out.data());
  if (compressor == VtuEncoding::Compressor::zlib) {
    uLongf size = out.size();
    return uncompress(to, &size, from, block.size()) == Z_OK && size == out.size();
  }
  if (compressor == VtuEncoding::Compressor::lz4) {
    return block.size() <= INT_MAX && out.size() <= INT_MAX &&
           LZ4_decompress_safe(block.data(), out.data(), static_cast<int>(block.size()),
                               static_cast<int>(out.size())) == std::ssize(out);
  }
  // Twice what the highest level needs.
  std::uint64_t most_memory = 130 << 20;
  std::size_t read = 0, written = 0;
  return lzma_stream_buffer_decode(&most_memory, 0, nullptr, from, &read, block.size(), to,
                                   &written, out.size()) == LZMA_OK &&
         written == out.size();
}

}  // namespace

std::string unpack_array(std::string_view stored, Index size, const VtuEncoding& encoding) {
  StoredBytes in{stored, encoding};
  const auto require_size = [&](double claimed) {
    if (claimed == static_cast<double>(size)) return;
    throw Error(fmt::format("claims {} bytes, but should have {}", claimed, size));
  };
  if (encoding.compressor == VtuEncoding::Compressor::none) {
    require_size(static_cast<double>(in.sizes(1)[0]));
    return in.take(size);
  }
  const std::vector<Index> header = in.sizes(3);
  const Index blocks = header[0], full = header[1], last = header[2] == 0 ? full : header[2];
  require_size(blocks == 0 ? 0 : double(blocks - 1) * double(full) + double(last));
  std::string bytes;
  Index block = 0;
  for (const Index packed : in.sizes(blocks)) {
    const std::string source = in.take(packed);
    const Index length = ++block == blocks ? last : full;
    bytes.resize(bytes.size() + length);
    if (unpack_block(encoding.compressor, source, std::span{bytes}.last(length))) continue;
    throw Error(fmt::format("is damaged: block {} does not unpack to {} bytes", block, length));
  }
  return bytes;
}

}  // namespace easier::detail::mesh
