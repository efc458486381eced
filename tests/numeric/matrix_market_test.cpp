// Matrices and vectors to Matrix Market files and back, and files of many chunks.
#include "tests/support/catch.hpp"

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "dense.hpp"

namespace es = easier;
using Catch::Matchers::Contains;
using es::Tensor;
using test::dense;
using test::Values;

namespace {

const std::string coordinate = "%%MatrixMarket matrix coordinate real general\n";
const std::string array = "%%MatrixMarket matrix array real general\n";

/// Each rank has a path of its own, since only rank 0 may need the file.
struct Files {
  ~Files() { std::filesystem::remove(path); }

  const std::string& with(const std::string& text) {
    if (runtime.rank() == 0) std::ofstream{path, std::ios::binary} << text;
    return path;
  }
  bool holds(const std::string& text) const {
    std::ostringstream found;
    found << std::ifstream{path, std::ios::binary}.rdbuf();
    if (runtime.rank() == 0 && found.str() != text) UNSCOPED_INFO(found.str().substr(0, 999));
    return runtime.rank() != 0 || found.str() == text;
  }

  es::Runtime runtime{MPI_COMM_WORLD};
  std::string path = std::filesystem::temp_directory_path() /
                     ("easier-" + std::to_string(std::random_device{}()) + ".mtx");
};

/// So that a few lines fill several of the reader's chunks.
std::string padding(const char* end = "\n") { return "%" + std::string(700'000, '-') + end; }

}  // namespace

TEST_CASE_METHOD(Files, "a matrix is written by rows, with the fewest digits") {
  const es::Set rows{runtime, "rows", 4}, others{runtime, "others", 5};
  const es::Linsys matrix{{rows, es::array({0.1, 0.0, 1e300, -2.0})},
                          {others, es::array({5e-324, 1.0 / 3, 0.0, 7.0, 8.0})},
                          {others, rows, es::array({0, 2, 1, 2, 1})},
                          es::Reducer{{others, rows, es::array({3, 0, 2, 0, 0})}}};
  es::write_matrix_market(runtime, path, matrix);
  CHECK(holds(coordinate +
              "4 4 8\n1 1 0.1\n1 2 8\n1 3 0.3333333333333333\n1 3 7\n2 2 0\n3 3 1e+300\n"
              "4 1 5e-324\n4 4 -2\n"));
  CHECK(dense(es::read_matrix_market(runtime, path)) == dense(matrix));

  const es::Linsys wide{
      {rows, es::ones({2})}, {others, es::ones({2})}, matrix.column(), matrix.into_row()};
  CHECK_THROWS_WITH(es::write_matrix_market(runtime, path, wide), Contains("a number or a block"));
  CHECK_THROWS_WITH(es::write_matrix_market(runtime, path + "/a", matrix),
                    Contains("cannot write"));
  CHECK(dense(es::read_matrix_market(runtime, path)) == dense(matrix));
  es::write_matrix_market(runtime, path, es::sparse_matrix(runtime, {runtime, "none", 0}, {}));
  CHECK(holds(coordinate + "0 0 0\n"));
  CHECK(es::read_matrix_market(runtime, path).rows().size() == 0);
}

TEST_CASE_METHOD(Files, "blocks are read from numbers, and written as them") {
  const std::string text = coordinate + "4 4 7\n1 1 1\n1 2 2\n1 4 3\n2 2 4\n3 3 5\n4 1 6\n4 4 7\n";
  const es::Linsys matrix = es::read_matrix_market(runtime, with(text), 2);
  CHECK(matrix.diagonal().collect() == Values{1, 2, 0, 4, 5, 0, 0, 7});
  CHECK(matrix.coefficients().collect() == Values{0, 3, 0, 0, 0, 0, 6, 0});
  CHECK_THROWS_WITH(es::read_matrix_market(runtime, path, 3), Contains("do not make blocks of 3"));
  es::write_matrix_market(runtime, with("old"), matrix);
  CHECK(holds(text));
}

TEST_CASE_METHOD(Files, "vectors are read as a column, a row, entries or several columns") {
  const es::Set rows{runtime, "rows", 2}, one{runtime, "one", 1};
  const auto read = [&](const std::string& text) {
    return es::read_matrix_market(runtime, with(text), rows);
  };
  for (const std::string& text :
       {array + "2 1\n0\n1.5\n", array + "1 2\r\n0 1.5D0", coordinate + "2 1 2\n2 1 1\n2 1 .5\n",
        coordinate + "1 2 1\n1 2 1.5\n"}) {
    const Tensor x = read(text);
    CHECK(x.shape().empty());
    CHECK(x.collect() == Values{0, 1.5});
  }
  CHECK(read("%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3\n").collect() ==
        Values{1, 2, 2, 3});

  const std::string three = array + "2 3\n1\n2\n3\n4\n5\n0.1\n";
  const Tensor x = read(three), in_blocks = es::read_matrix_market(runtime, path, one, 2);
  CHECK(x.shape() == es::Shape{3});
  CHECK(x.collect() == Values{1, 3, 5, 2, 4, 0.1});
  CHECK(in_blocks.shape() == es::Shape{2, 3});
  CHECK(in_blocks.collect() == x.collect());
  es::write_matrix_market(runtime, with("old"), x);
  CHECK(holds(three));
  es::write_matrix_market(runtime, with("old"), in_blocks, 2);
  CHECK(holds(three));

  CHECK_THROWS_WITH(
      read(array + "3 1\n1\n2\n3\n"),
      Contains("line 2: expected a vector of 2 numbers (2 x 1), but the file is 3 x 1"));
  CHECK_THROWS_WITH(read(array + "2 1\n1\n"), Contains("line 3: the file ends after 1 of its 2"));
  CHECK_THROWS_WITH(read(coordinate + "2 1 1\n1 2 1\n"), Contains("line 3: the column must be"));
  CHECK_THROWS_WITH(read(coordinate + "2 99999999 0\n"), Contains("from 1 to 1000 vectors"));
  CHECK_THROWS_WITH(read("%%MatrixMarket matrix array real symmetric\n2 1\n1\n2\n"),
                    Contains("cannot be symmetric"));
  CHECK_THROWS_WITH(read("1\n2\n"), Contains("matrix array real general"));
  CHECK_THROWS_WITH(es::write_matrix_market(runtime, path, in_blocks), Contains("() or (k)"));
  CHECK_THROWS_WITH(es::write_matrix_market(runtime, path, x, 2), Contains("(2) or (2, k)"));
  CHECK_THROWS_WITH(es::write_matrix_market(runtime, path, Tensor{}), Contains("holds nothing"));
}

TEST_CASE_METHOD(Files, "a long vector goes out and comes back with its bits") {
  const es::Set rows{runtime, "rows", 200'000};
  const Values values = test::rough_numbers(rows.size());
  es::write_matrix_market(runtime, path, Tensor{rows, es::array(values)});
  CHECK((es::read_matrix_market(runtime, path, rows).collect() == values));
}

TEST_CASE_METHOD(Files, "chunks change neither the order of entries nor the lines in messages") {
  const char* end = GENERATE("\n", "\r\n", "\r");
  // Line i of these is line 3 i of the file.
  const auto read = [&](const std::string& kind, const std::vector<std::string>& lines) {
    std::string text = "%%MatrixMarket matrix " + kind + end + padding(end);
    for (const std::string& line : lines) text.append(line + end).append(end + padding(end));
    return es::read_matrix_market(runtime, with(text));
  };
  const std::string general = "coordinate real general";
  const es::Linsys matrix = read(
      general, {"2 2 7", "2 2 1e16", "1 2 3", "2 2 1", "1 2 1", "2 2 -1e16", "1 2 2", "2 2 1"});
  CHECK(matrix.diagonal().collect() == Values{0, 1});
  CHECK(matrix.coefficients().collect() == Values{3, 1, 2});
  CHECK(dense(read("array real symmetric", {"3 3", "1", "2 3", "4", "5", "6"})) ==
        Values{1, 2, 3, 2, 4, 5, 3, 5, 6});
  CHECK(dense(read("array real skew-symmetric", {"3 3", "1", "2", "3"})) ==
        Values{0, -1, -2, 1, 0, -3, 2, 3, 0});

  const std::string good = "1 1 1";
  CHECK_THROWS_WITH(read(general, {"2 2 5", good, good, "1 3 1", "1 x 1", "1"}),
                    Contains("line 12: the column must be"));
  CHECK_THROWS_WITH(read(general, {"2 2 2", good, good, good, "x"}),
                    Contains("line 12: there is more after the 2"));
  CHECK_THROWS_WITH(read(general, {"2 2 4", good, good, good}),
                    Contains("line 14: the file ends after 3 of its 4"));
  CHECK_THROWS_WITH(read(general, {"2 2 3", good, good, std::string(9, '\0')}),
                    Contains("damaged"));
  CHECK_THROWS_WITH(read("coordinate real symmetric", {"3 3 3", "1 3 1", "2 1 1", "3 1 1"}),
                    Contains("row 3, column 1 is also given in row 1, column 3"));
}

TEST_CASE_METHOD(Files, "a chunk may end within a line's end, and a line may outlast it") {
  const std::string head = coordinate + "1 1 2\r\n1 1 1";
  for (const int blanks : {(1 << 20) - 1, 1 << 20, 3 << 20}) {
    const std::string text = head + std::string(blanks - head.size(), ' ') + "\r\n1 1 x\r\n";
    CHECK_THROWS_WITH(es::read_matrix_market(runtime, with(text)), Contains("line 4: \"x\""));
  }
}
