// Bitwise operations, and the random numbers that are made of them.
#include <array>
#include <bit>
#include <numbers>

#include "tests/language/host.hpp"

namespace {

using Block = std::array<std::uint64_t, 2>;

Block threefry(Block x, Block key) {
  const std::array words{key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDAA9FC1A22U};
  for (unsigned round = 0;; ++round) {
    if (round % 4 == 0) {
      x[0] += words[round / 4 % 3];
      x[1] += words[(round / 4 + 1) % 3] + round / 4;
    }
    if (round == 20) return x;
    x[0] += x[1];
    x[1] = std::rotl(x[1], std::array{16, 42, 12, 31, 16, 32, 24, 21}[round % 8]) ^ x[0];
  }
}

}  // namespace

TEST_CASE("bitwise operations have a result for every count") {
  ON_EACH_BACKEND();
  const es::Tensor count = column<int>(runtime, {0, 1, 31, 32, 63, 64, -1, INT32_MIN});
  const es::Tensor narrow = es::full_like(count, -5), wide = es::cast(narrow, DType::int64);
  CHECK(show(narrow << count) == "-5 -10 -2147483648 0 0 0 0 0");
  CHECK(show(wide << count) == "-5 -10 -10737418240 -21474836480 -9223372036854775808 0 0 0");
  CHECK(show(narrow >> count) == "-5 -3 -1 -1 -1 -1 -1 -1");
  CHECK(show(INT64_MAX >> count) ==
        "9223372036854775807 4611686018427387903 4294967295 2147483647 0 0 0 0");
  CHECK(show(count & 33) == "0 1 1 32 33 0 33 0");
  CHECK(show(count | 1) == "1 1 31 33 63 65 -1 -2147483647");
  CHECK(show(~count ^ 1) == "-2 -1 -31 -34 -63 -66 1 2147483646");
  const es::Tensor a = count > 0, b = count < 32;
  CHECK(show(a ^ b) == "1 0 0 1 1 1 1 1");
  CHECK(show((a & b) | ~a) == "1 1 1 0 0 0 1 1");
  CHECK((a & b).dtype() == DType::boolean);
  REFUSED("take integers, not float64", count & 1.0);
  REFUSED("take integers, not float64", ~(count * 1.0));
}

TEST_CASE("random numbers are Threefry's, by seed, counter, element and component") {
  // The known answers that its authors publish with Random123.
  REQUIRE(threefry({0, 0}, {0, 0}) == Block{0xc2b6e3a8c2c69865, 0x6f81ed42f350084d});
  REQUIRE(threefry({~0UL, ~0UL}, {~0UL, ~0UL}) == Block{0xe02cb7c4d95d277a, 0xd06633d0893b8b68});
  REQUIRE(threefry({0x243f6a8885a308d3, 0x13198a2e03707344},
                   {0xa4093822299f31d0, 0x082efa98ec4e6c89}) ==
          Block{0x263c7d30bb0f0af1, 0x56be8361d3311526});

  ON_EACH_BACKEND();
  const es::Set set{runtime, "rows", 100};
  es::Tensor counter{runtime, 0}, bits, uniform, normal;
  const es::Program draw = es::compile([&] {
    counter += 1;
    bits = es::random_bits(set, -7, counter, {2});
    uniform = es::random_uniform(set, -7, counter, {2});
    normal = es::random_normal(set, -7, counter, {2});
  });
  for (const std::uint64_t call : {1, 2}) {
    draw();
    const auto words = bits.collect<std::int64_t>();
    const std::vector<double> fractions = uniform.collect(), deviates = normal.collect();
    for (std::uint64_t i = 0; i < words.size(); ++i) {
      const Block block = threefry({i / 2, i % 2}, {0 - 7UL, call});
      const double fraction = 0x1p-53 * static_cast<double>(block[0] >> 11);
      const double turn =
          0x1p-52 * (static_cast<double>(static_cast<std::int64_t>(block[1]) >> 12) + 0.5);
      const double deviate =
          std::sqrt(-2 * std::log(fraction + 0x1p-53)) * std::sin(std::numbers::pi * turn);
      REQUIRE(static_cast<std::uint64_t>(words[i]) == block[0]);
      REQUIRE(fractions[i] == fraction);
      REQUIRE(std::abs(deviates[i] / deviate - 1) < 1e-15);
    }
  }
  REFUSED("must be an integer", es::random_uniform(set, 0.5));
}

TEST_CASE("normal numbers have the moments of the normal distribution") {
  es::Runtime runtime{MPI_COMM_WORLD, {.backend = "cpu"}};
  const es::Tensor x = es::random_normal(es::Set{runtime, "rows", 1000000}, 1), square = x * x;
  const std::vector<double> moments = es::mean(es::stack({x, square, square * square})).collect();
  // Four standard errors each.
  CHECK(std::abs(moments[0]) < 4e-3);
  CHECK(std::abs(moments[1] - 1) < 4e-3 * std::sqrt(2));
  CHECK(std::abs(moments[2] - 3) < 4e-3 * std::sqrt(96));
}
