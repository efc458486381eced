// Between tensors and the host program: loaders, files, and the messages for misuse.
#include <array>
#include <filesystem>
#include <fstream>
#include <functional>
#include <utility>

#include "tests/language/host.hpp"

namespace {

TEST_CASE("loaders") {
  ON_EACH_BACKEND();
  const es::Set set{runtime, "set", 4};
  const auto loaded = [&](const es::Loader& loader, DType dtype, const Shape& shape = {}) {
    const es::Tensor tensor{set, loader};
    CHECK(tensor.dtype() == dtype);
    CHECK(tensor.shape() == shape);
    return show(tensor);
  };
  CHECK(loaded(es::full(2.5F), DType::float32) == "2.5 2.5 2.5 2.5");
  CHECK(loaded(es::zeros({2}), DType::float64, {2}) == "0 0 0 0 0 0 0 0");
  CHECK(loaded(es::ones({}, DType::boolean), DType::boolean) == "1 1 1 1");
  CHECK(loaded(es::arange(5, -2), DType::int64) == "5 3 1 -1");
  CHECK(loaded(es::arange(1, 0.5), DType::float64) == "1 1.5 2 2.5");
  CHECK(loaded(es::linspace(1, -2), DType::float64) == "1 0 -1 -2");
  CHECK(loaded(es::array({true, false, false, true}), DType::boolean) == "1 0 0 1");
  CHECK(loaded(es::generate([](int i) { return std::array<std::array<int, 2>, 1>{{{i, -i}}}; }),
               DType::int32, {1, 2}) == "0 0 1 -1 2 -2 3 -3");
  CHECK(es::Tensor{set, es::linspace(0.1, 0.7)}.collect().back() == 0.7);
  CHECK(show(es::element_index(set)) == "0 1 2 3");
  CHECK(show(es::full_like(es::element_index(set), 7) + es::ones_like(es::element_index(set))) ==
        "8 8 8 8");

  es::Tensor replicated{runtime, es::array({1.0, 2.0, 3.0, 4.0}, {2})};
  CHECK(replicated.shape() == Shape{2, 2});
  replicated.load(es::array({5, 6, 7, 8}, {2}));
  CHECK(show(replicated) == "5 6 7 8");
  replicated.load(es::full(0.5));
  CHECK(show(replicated) == "0.5 0.5 0.5 0.5");
}

TEST_CASE("collect_on() gives the values to one rank") {
  ON_EACH_BACKEND();
  const int last = runtime.rank_count() - 1;
  const es::Tensor x = column(runtime, {1, 2, 3}) * 2;
  const bool is_mine = runtime.rank() == last;
  CHECK(x.collect_on<int>(last) == (is_mine ? std::vector{2, 4, 6} : std::vector<int>{}));
  CHECK(es::sum(x).collect_on(last).size() == (is_mine ? 1 : 0));
}

TEST_CASE("saving again replaces one dataset and keeps the others") {
  ON_EACH_BACKEND();
  const Folder folder{runtime};
  const std::string file = folder.path / "state.h5";
  const es::Tensor x = column(runtime, {1, 2});
  es::save(file, {{"x", x}, {"run/positive", x > 1}, {"run/time", es::Tensor{runtime, 0.25}}});
  es::stack({x, -x}).save(file, "x");

  CHECK(es::hdf5_shape(runtime, file, "x") == Shape{2, 2});
  CHECK(show({x.set(), es::hdf5(file, "x")}) == "1 -1 2 -2");
  CHECK(show(!es::Tensor{x.set(), es::hdf5(file, "run/positive")}) == "1 0");
  CHECK(es::Tensor{runtime, es::hdf5(file, "/run/time")}.item() == 0.25);

  // A save that fails half way changes nothing.
  CHECK_THAT(refusal([&] { es::save(file, {{"x", x}, {"run", x}}); }),
             Catch::Matchers::Contains("\"run\""));
  CHECK(es::hdf5_shape(runtime, file, "x") == Shape{2, 2});
  CHECK(std::distance(fs::directory_iterator{folder.path}, {}) == 1);
}

TEST_CASE("a file that cannot be read or written is named") {
  ON_EACH_BACKEND();
  using Catch::Matchers::Contains;
  const Folder folder{runtime};
  const std::string file = folder.path / "a.h5", notes = folder.path / "notes.txt";
  if (folder.is_mine) std::ofstream{notes} << "precious";
  const es::Tensor x = column(runtime, {1, 2});
  x.save(file, "x");
  const auto reading = [&](const std::string& path, const std::string& dataset) {
    return refusal([&] { const es::Tensor tensor{x.set(), es::hdf5(path, dataset)}; });
  };
  CHECK_THAT(reading(folder.path / "b.h5", "x"), Contains("b.h5: No such file"));
  CHECK_THAT(reading(notes, "x"), Contains("notes.txt: it is not an HDF5 file"));
  CHECK_THAT(reading(file, "y"), Contains("no dataset \"y\"; it holds x"));
  CHECK_THAT(refusal([&] { x.save(folder.path / "absent/a.h5", "x"); }), Contains("absent/a.h5"));
  CHECK_THAT(refusal([&] { x.save(notes, "x"); }), Contains("is not an HDF5 file"));
  CHECK(fs::file_size(notes) == 8);
  REFUSED("a.h5:/x has 2 rows", const es::Tensor y({runtime, "three", 3}, es::hdf5(file, "x")));
}

TEST_CASE("mixing sets is refused with both names") {
  ON_EACH_BACKEND();
  const es::Set cells{runtime, "cells", 3}, faces{runtime, "faces", 3};
  const es::Selector to{faces, cells, es::arange()};
  es::Tensor u{cells, 1.0}, dt{runtime, 1.0};
  const es::Tensor flux{faces, 1.0};
  REFUSED(R"(cannot add a tensor on "cells" and one on "faces")", u + flux);
  REFUSED(R"(cannot multiply a tensor on "cells" and one on "faces")", u *= flux);
  REFUSED(R"(cannot assign a tensor on "faces" to one on "cells")", u = 2 * flux);
  REFUSED(R"("faces")", (void)es::compile([&] { u -= flux; }));
  REFUSED(R"(takes a tensor on "cells" to "faces")", to(flux));
  REFUSED(R"(takes a tensor on "faces" to "cells")", es::Reducer{to}(u));
  REFUSED("to a replicated one; reduce it first", dt += u);
  REFUSED("sum_along()", es::sum(dt));

  es::Runtime other{MPI_COMM_WORLD, {.backend = "none"}};
  REFUSED("different runtimes", u + es::Tensor(other, 1.0));
  CHECK(show(u) == "1 1 1");
}

TEST_CASE("wrong shapes and types are refused") {
  ON_EACH_BACKEND();
  const es::Set set{runtime, "set", 3};
  es::Tensor v{set, es::ones({3})}, count{set, 0}, nothing;
  const es::Tensor m{set, es::ones({3, 2})};
  REFUSED("shapes (3,) and (3, 2)", v + m);
  REFUSED("(3, 2)", v = -m);
  REFUSED("index 3 is outside", v[3]);
  REFUSED("[2, 2) is empty", v[es::Range{2, 2}]);
  REFUSED("picked by a Selector", count[0]);
  REFUSED("one replicated integer", es::sum_along(v, 0, count));
  REFUSED("axis 1", es::sum_along(v, 1));
  REFUSED("cannot reshape (3, 2) to (4, -1)", es::reshape(m, {4, -1}));
  REFUSED("each axis once", es::transpose(m, {0, 0}));
  REFUSED("cannot concatenate shapes", es::concat({v, m}));
  REFUSED("(3, 2) and (3,)", es::matmul(m, v));
  REFUSED("length 3 in one place and 2 in another", es::einsum("i,ji->j", {v, m}));
  REFUSED("needs \"->\"", es::einsum("i,i", {v, v}));
  REFUSED("square matrix", es::det(m));
  REFUSED("at most 128 x 128", es::inverse(es::Tensor(set, es::ones({129, 129}))));
  REFUSED("cannot assign float64 values to a tensor of type int32", count += 0.5);
  REFUSED("take integers", v % 2);
  REFUSED("needs a bool", es::where(v, 1, 2));
  REFUSED("holds nothing", nothing + 1);
  REFUSED("use collect()", v.item());
  REFUSED("dimension below 1", const es::Tensor x(set, es::zeros({0})));
  REFUSED("numbers that one element may have",
          const es::Tensor x(set, es::zeros({1 << 20, 1 << 20})));
}

TEST_CASE("bad sets, maps and data are refused") {
  ON_EACH_BACKEND();
  const es::Set cells{runtime, "cells", 4}, faces{runtime, "faces", 3};
  REFUSED("cannot have -1 elements", const es::Set set(runtime, "set", -1));
  REFUSED("use more ranks", const es::Set set(runtime, "set", std::int64_t{1} << 50));
  REFUSED("[2] is 4, but \"cells\" has 4 elements",
          const es::Selector map(faces, cells, es::array({0, 1, 4})));
  REFUSED("[1, 0] is -1",
          const es::Selector map(faces, cells, es::array({0, 1, -1, 1, 2, 3}, {2})));
  REFUSED("needs integers", const es::Selector map(faces, cells, es::arange(0.0)));
  REFUSED("has 2 rows, but \"faces\" has 3", const es::Tensor x(faces, es::array({1, 2})));
  const es::Selector ends{faces, cells, es::full(0, {2})};
  REFUSED("starts with that, not (3,)", es::Reducer{ends}(es::Tensor(faces, es::ones({3}))));

  // Only the rank that holds the last element meets this.
  const es::Loader broken = es::generate(
      [](std::int64_t i) { return i < 3 ? 1.0 : throw std::runtime_error("no depth here"); });
  CHECK(refusal([&] { const es::Tensor x{cells, broken}; }) == "no depth here");
}

TEST_CASE("the host cannot reach values inside compile(), and a refusal leaves all usable") {
  ON_EACH_BACKEND();
  es::Tensor x = column(runtime, {1, 2}), later;
  REFUSED("item() cannot be called inside compile()",
          (void)es::compile([&] { es::sum(x += 1).item(); }));
  REFUSED("load() cannot", (void)es::compile([&] { x.load(es::zeros()); }));
  REFUSED("save() cannot", (void)es::compile([&] { x.save("never.h5", "x"); }));
  REFUSED("compile() cannot", (void)es::compile([&] { (void)es::compile([] {}); }));
  const es::Program step = es::compile([&] { later = x + 1; });
  REFUSED("no value until that program runs", later.collect());
  step();
  CHECK(show(later) == "2 3");
}

TEST_CASE("a run-time index out of range is an error by the next read") {
  ON_EACH_BACKEND();
  es::Tensor basis{es::Set{runtime, "set", 5}, es::zeros({20})}, j{runtime, 20};
  REFUSED("index was out of range", es::compile([&] { basis[j] = 1; })(), basis.collect());
  REFUSED("index was out of range", basis[j - 21].collect());
  REFUSED("count was out of range", es::sum_first(basis, j + 1).collect());
  CHECK(es::sum_first(basis, j).collect().size() == 20);
}

TEST_CASE("a program whose tensor was replaced by a move says so") {
  ON_EACH_BACKEND();
  es::Tensor old = column(runtime, {1, 2}), now{old.set(), 0.0};
  const es::Program step = es::compile([&] { now = old + 1; });
  old = std::move(now);
  REFUSED("replaced by a move", step());
}

TEST_CASE("a program whose tensor was destroyed says so") {
  ON_EACH_BACKEND();
  std::vector<es::Tensor> q{column(runtime, {1, 2})};
  REFUSED("was destroyed while", (void)es::compile([&] { q = std::vector{q[0] + 1}; }));
  q = std::vector{column(runtime, {1, 2})};
  const es::Program step = es::compile([&] { q[0] += 1; });
  q = std::vector{column(runtime, {10, 20})};
  REFUSED("has been destroyed", step());
}

TEST_CASE("a move inside compile() happens in every call") {
  ON_EACH_BACKEND();
  struct State {
    es::Tensor h;
  } now{{runtime, 0}}, next{{runtime, 0}};
  es::Tensor count{runtime, 0}, before{runtime, 0};
  const es::Program step = es::compile([&] {
    next.h = now.h + 1;
    std::swap(now, next);
    before = std::exchange(count, count + 1);
  });
  for (int call = 0; call < 3; ++call) step();
  CHECK(show(es::stack({now.h, count, before})) == "3 3 2");
}

TEST_CASE("a replicated tensor stays in its runtime when it is given a number") {
  ON_EACH_BACKEND();
  es::Tensor u = column(runtime, {1, 2}), dt{runtime, 0.0}, half{runtime, 0.0}, end{runtime, 0.0};
  const es::Program step = es::compile([&] { u += half; });
  dt = 0.5;
  half = dt / 2;
  end = half * 10;
  u *= 2;
  step();
  CHECK(end.item() == 2.5);
  es::Tensor copy = dt;
  es::compile([&] { copy += 1; })();
  CHECK(copy.item() == 1.5);
  copy = es::Tensor{};
  copy = u;
  CHECK(show(copy) == "2.25 4.25");
}

TEST_CASE("runtimes that save to one file at once keep each other's datasets") {
  es::Runtime all{MPI_COMM_WORLD}, own{MPI_COMM_SELF};
  const Folder folder{all};
  const std::string path = folder.path / "ensemble.h5";
  es::Tensor{own, all.rank()}.save(path, std::to_string(all.rank()));
  all.wait();
  for (int rank = 0; rank < all.rank_count(); ++rank) {
    CHECK(es::Tensor{all, es::hdf5(path, std::to_string(rank))}.item() == rank);
  }
}

TEST_CASE("what differs between ranks is refused") {
  ON_EACH_BACKEND();
  if (runtime.rank_count() == 1) return;
  es::Tensor x = column(runtime, {1, 2, 3});
  REFUSED("disagree on the size", const es::Set set(runtime, "set", runtime.rank()));
  REFUSED("different values", const es::Tensor dt(runtime, runtime.rank()));
  CHECK_THAT(refusal([&] { x.collect_on(runtime.rank()); }),
             Catch::Matchers::Contains("collect_on(1)"));
  CHECK_THAT(refusal([&] { x.save("never.h5", std::to_string(runtime.rank())); }),
             Catch::Matchers::Contains("of \"1\""));
  REFUSED("different programs", (void)es::compile([&] { x += runtime.rank(); }));
  CHECK_THAT(refusal([&] { (x + (runtime.rank() == 0 ? x : es::abs(x))).collect(); }),
             Catch::Matchers::Contains("depend on the rank"));
  CHECK_THAT(refusal([&] { (x + runtime.rank()).collect(); }),
             Catch::Matchers::Contains("depend on the rank"));
}

}  // namespace
