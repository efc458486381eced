// Sparse matrices. easier/_scipy.py takes them from and to SciPy.
#include <easier/numeric.hpp>

#include "python/bindings/binding.hpp"
#include "python/bindings/lines.hpp"

namespace easier::python {
namespace {

std::vector<MatrixEntry> entries_from(py::handle row, py::handle column, py::handle value) {
  const std::vector<std::int64_t> rows = integers_from(row), columns = integers_from(column);
  const Array values{value, to_python(DType::float64)};
  if (columns.size() != rows.size() || values.shape() != Shape{std::ssize(rows)}) {
    refuse("the entries' rows, columns and values must be lists of one length");
  }
  std::vector<MatrixEntry> entries(rows.size());
  const double* numbers = values.as<double>().data();
  for (std::size_t i = 0; i < rows.size(); ++i) entries[i] = {rows[i], columns[i], numbers[i]};
  return entries;
}

void bind_linsys(Area& area) {
  constexpr auto part = py::return_value_policy::reference_internal;
  Class<Linsys>(area, "Linsys",
                "A square sparse matrix: diagonal * x + into_row(coefficients * column(x)).")
      .init(
          [](const Tensor& diagonal, const Tensor& coefficients, const Selector& column,
             const Reducer& into_row) {
            return Linsys{diagonal, coefficients, column, into_row, here()};
          },
          "diagonal"_a, "coefficients"_a, "column"_a, "into_row"_a,
          "`diagonal` is on the rows, and `coefficients` on the other entries. Both are copied.")
      .def_static(
          "of_blocks",
          [](const Tensor& diagonal, const Tensor& coefficients, const Selector& column,
             const Reducer& into_row) {
            return Linsys::of_blocks(diagonal, coefficients, column, into_row, here());
          },
          "diagonal"_a, "coefficients"_a, "column"_a, "into_row"_a,
          "The same of blocks: both tensors have the shape (b, b), and a vector the shape (b,).")
      .def("__call__", &Linsys::operator(), "x"_a, "The product with a vector.")
      .def("__matmul__", &Linsys::operator(), py::is_operator())
      .property(
          "rows", [](const Linsys& self) { return self.rows(); }, "The Set of its vectors.")
      .property(
          "has_blocks", [](const Linsys& self) { return self.has_blocks(); },
          "Whether its entries are small matrices.")
      .property(
          "column", [](const Linsys& self) { return self.column(); },
          "The Selector of each coefficient's column.")
      .property(
          "into_row", [](const Linsys& self) { return self.into_row(); },
          "The Reducer into each coefficient's row.")
      .def(
          "diagonal", [](Linsys& self) -> Tensor& { return self.diagonal(); }, part,
          "The matrix's own tensor: a Solver sees what you store in it.")
      .def(
          "coefficients", [](Linsys& self) -> Tensor& { return self.coefficients(); }, part,
          "The matrix's own tensor of the entries off the diagonal.")
      .def("__repr__", [](const Linsys& self) {
        return fmt::format("<easier.Linsys on \"{}\": {} rows, {} {} off the diagonal>",
                           self.rows().name(), self.rows().size(), self.column().source().size(),
                           self.has_blocks() ? "blocks" : "entries");
      });

  def(area, "_sparse_matrix",
      [](Runtime& runtime, const Set& rows, const py::object& row, const py::object& column,
         const py::object& value) {
        return sparse_matrix(runtime, rows, entries_from(row, column, value), here());
      });
  def(
      area, "matrix_from_entries",
      [](Runtime& runtime, const Set& rows, const py::object& row, const py::object& column,
         const py::object& value, int block) {
        return matrix_from_entries(runtime, rows, entries_from(row, column, value), block, here());
      },
      "runtime"_a, "rows"_a, "row"_a, "column"_a, "value"_a, "block"_a = 1,
      "Collective. The matrix of entries of which each rank gives any part, in three arrays.");
}

void bind_assembly(Area& area) {
  Class<MatrixTerms>(area, "MatrixTerms", "A sum of terms of a matrix; + makes a longer one.")
      .def(
          "__add__", [](const MatrixTerms& a, const MatrixTerms& b) { return a + b; },
          py::is_operator());
  def(
      area, "element_terms",
      [](const Selector& corners, const Tensor& matrices) {
        return element_terms(corners, matrices, here());
      },
      "corners"_a, "matrices"_a,
      "Each element's matrix, of shape (k, k) or in blocks (k, b, k, b).");
  def(
      area, "face_terms",
      [](const Selector& left, const Selector& right, const Tensor& of_left,
         const Tensor* of_right) {
        if (of_right == nullptr) return face_terms(left, right, of_left, here());
        return face_terms(left, right, of_left, *of_right, here());
      },
      "left"_a, "right"_a, "of_left"_a, "of_right"_a = py::none(),
      "The flux of_left * left(x) - of_right * right(x), added to the left row and taken from the "
      "right one. By default the two coefficients are the same.");
  def(
      area, "diagonal_terms",
      [](const Tensor& diagonal) { return diagonal_terms(diagonal, here()); }, "diagonal"_a,
      "A number or a block for each row.");

  Class<Assembly>(area, "Assembly", "Finds a matrix's pattern once, and sums terms into it.")
      .init([](Runtime& runtime, const MatrixTerms& terms,
               const Tensor* fixed) { return Assembly{runtime, terms, or_nothing(fixed), here()}; },
            "runtime"_a, "terms"_a, "fixed"_a = py::none(),
            "Collective. `fixed` is a boolean tensor that marks the Dirichlet rows.")
      .property(
          "matrix", [](const Assembly& self) { return self.matrix(); }, "The Linsys.")
      .def(
          "update", [](Assembly& self, const MatrixTerms& terms) { self.update(terms, here()); },
          "terms"_a, "Makes the matrix the sum of these terms. It can be compiled.")
      .def(
          "right_side",
          [](const Assembly& self, const Operand& load, const Operand& given) {
            return self.right_side(load, given, here());
          },
          "load"_a, "given"_a,
          "The b whose solution is `given` in the fixed rows, and elsewhere meets `load`.");
}

void bind_matrix_market(Area& area) {
  def(
      area, "read_matrix_market",
      [](Runtime& runtime, const Path& path, int block) {
        return read_matrix_market(runtime, path, block, here());
      },
      "runtime"_a, "path"_a, "block"_a = 1, "Collective. A matrix, on a new set named \"rows\".");
  def(
      area, "read_matrix_market",
      [](Runtime& runtime, const Path& path, const Set& rows, int block) {
        return read_matrix_market(runtime, path, rows, block, here());
      },
      "runtime"_a, "path"_a, "rows"_a, "block"_a = 1,
      "Collective. A vector on `rows`, or several.");
  def(
      area, "write_matrix_market",
      [](Runtime& runtime, const Path& path, const Linsys& matrix) {
        write_matrix_market(runtime, path, matrix, here());
      },
      "runtime"_a, "path"_a, "matrix"_a, "Collective. Writes a matrix.");
  def(
      area, "write_matrix_market",
      [](Runtime& runtime, const Path& path, const Tensor& vectors, int block) {
        write_matrix_market(runtime, path, vectors, block, here());
      },
      "runtime"_a, "path"_a, "vectors"_a, "block"_a = 1,
      "Collective. Writes a vector, or several.");
  def(
      area, "check_can_write_matrix_market",
      [](Runtime& runtime, const Path& path) { check_can_write_matrix_market(runtime, path); },
      "runtime"_a, "path"_a, "Collective. Raises what the writer would about the path.");
}

}  // namespace

void bind_matrices(Area area) {
  bind_linsys(area);
  bind_assembly(area);
  bind_matrix_market(area);
}

}  // namespace easier::python
