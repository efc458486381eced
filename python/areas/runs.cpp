// Time loops, and what they read and write.
#include <pybind11/functional.h>

#include <easier/mesh.hpp>

#include "python/bindings/kept_state.hpp"
#include "python/bindings/lines.hpp"
#include "python/bindings/mesh_conversions.hpp"

namespace easier::python {
namespace {

struct Looping : Closable<TimeLoop> {
  /// A copy, which a function of the user's cannot close while it runs.
  TimeLoop loop() { return open(); }

  /// Its Checkpoint, which holds what that keeps.
  py::object checkpoint;
};

py::object checkpoint_of(Looping& self) {
  Checkpoint* checkpoint = &self.open().checkpoint();
  if (self.checkpoint) return self.checkpoint;
  const std::shared_ptr<Checkpoint> shared{std::make_shared<TimeLoop>(self.loop()), checkpoint};
  return self.checkpoint = py::cast(KeptState{{shared}});
}

void close_loop(Looping& self, const py::args& /*exception*/) {
  if (self.checkpoint) self.checkpoint.attr("close")();
  self.value.reset();
}

void bind_time_loop(Area& area) {
  Class<Looping>(area, "TimeLoop",
                 "Runs a simulation with its output, checkpoints and reports. All is collective.")
      .init(
          [](Runtime& runtime, double end, const std::optional<Path>& file,
             std::optional<double> every, bool resume, bool progress, const std::string& unit) {
            TimeLoopOptions options{end, std::nullopt, every, resume, progress, unit};
            if (file) options.checkpoint = file->string();
            return Looping{{TimeLoop{runtime, options, here()}}};
          },
          "runtime"_a, "end"_a, py::kw_only(), "checkpoint"_a = py::none(),
          "checkpoint_every"_a = py::none(), "resume"_a = false, "progress"_a = true, "unit"_a = "",
          "With a checkpoint's file, the run is saved at its end, and on SIGTERM or SIGUSR1.")
      .def("checkpoint", checkpoint_of, "For what else is to be kept or required, before start().")
      .def(
          "start",
          [](Looping& self, const py::object& time) {
            return self.loop().start(variable_from(time), here());
          },
          "time"_a, py::keep_alive<1, 2>(),
          "Takes the replicated tensor that the steps move on, and returns whether it resumed.")
      .def(
          "frames",
          [](Looping& self, const Mesh& mesh, const Path& path, double interval,
             const std::function<py::object()>& fields) {
            self.loop().frames(
                mesh, path, interval, [fields] { return named_tensors_from(fields()); }, here());
          },
          "mesh"_a, "path"_a, "interval"_a, "fields"_a.none(false),
          "A Series of the dict that fields() returns.")
      .def(
          "history",
          [](Looping& self, const Path& path, const std::vector<std::string>& columns,
             double interval, const py::object& row) {
            self.loop().history(
                path, columns, interval, [callback = Callback{row}] { return callback.tensors(); },
                here());
          },
          "path"_a, "columns"_a, "interval"_a, "row"_a,
          "A History of all numbers of the tensors that row() lists. That is compiled.")
      .def(
          "every",
          [](Looping& self, double interval, const std::function<void(double)>& output) {
            self.loop().every(interval, output, here());
          },
          "interval"_a, "output"_a.none(false), "Calls output(time).")
      .def(
          "report",
          [](Looping& self, const std::function<std::string()>& text) { self.loop().report(text); },
          "text"_a.none(false), "Adds text() to each report of progress.")
      .def(
          "run",
          [](Looping& self, const std::function<void(double)>& advance) {
            return self.loop().run(advance, here());
          },
          "advance"_a.none(false),
          "Calls advance(until) up to the end, and returns False if a signal came first.")
      .def(
          "finish", [](Looping& self) { self.loop().finish(); }, "Makes the present time the end.")
      .def("close", close_loop, "Lets other jobs have its files.")
      .def("__enter__", [](const py::object& self) { return self; })
      .def("__exit__", close_loop);
}

}  // namespace

void bind_runs(Area area) {
  Class<Probes>(area, "Probes", "Reads fields at a few points.")
      .init(
          [](Runtime& runtime, const Mesh& mesh, const py::dict& points) {
            std::vector<Probe> probes;
            for (const auto& [name, point] : points)
              probes.push_back({py::str(name), point_from(point)});
            return Probes{runtime, mesh, probes, here()};
          },
          "runtime"_a, "mesh"_a, "points"_a, "Collective. `points` has the point of each name.")
      .def("__call__", with_line(&Probes::operator()), "u"_a, "gradient"_a = py::none(),
           "The value of the cell that holds each point, or with a gradient that at the point.")
      .property(
          "set", [](const Probes& self) { return self.set(); }, "Of the points.")
      .def("columns", &Probes::columns, "quantities"_a, "For a History: NAME_QUANTITY.");

  Class<Closable<History>>(area, "History",
                           "A CSV file with a row for each time. All is collective.")
      .init(
          [](Runtime& runtime, const Path& path, const std::vector<std::string>& columns) {
            return Closable<History>{History{runtime, path, columns}};
          },
          "runtime"_a, "path"_a, "columns"_a, "`columns` are those after the time.")
      .def(
          "resume", [](Closable<History>& self, double time) { self.open().resume(time); },
          "time"_a, "Keeps the file's rows up to this time.")
      .def(
          "write",
          [](Closable<History>& self, double time, const std::vector<double>& row) {
            self.open().write(time, row);
          },
          "time"_a, "row"_a, "Adds a row.")
      .closable();
  def(
      area, "read_history",
      [](Runtime& runtime, const Path& path, const std::vector<std::string>& columns) {
        const History::Records records = read_history(runtime, path, columns);
        const std::int64_t rows = std::ssize(records.times);
        return py::make_tuple(
            new_array(records.times.data(), {rows}, DType::float64),
            new_array(records.values.data(), {std::ssize(columns), rows}, DType::float64));
      },
      "runtime"_a, "path"_a, "columns"_a,
      "Collective. The times of a CSV file, and an array with a row for each of the columns. A gap "
      "is NaN.");
  bind_time_loop(area);
}

}  // namespace easier::python
