#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <easier/checkpoint.hpp>
#include <easier/mesh/mesh.hpp>

namespace easier {

struct TimeLoopOptions {
  double end = 0;
  /// With a file, the run is saved there at its end, and when SIGTERM or SIGUSR1 stops it.
  std::optional<std::string> checkpoint;
  /// Simulated time between checkpoints. It needs the file.
  std::optional<double> checkpoint_every;
  /// Goes on from the checkpoint, if there is one.
  bool resume = false;
  /// Reports each tenth of the run on stderr.
  bool progress = true;
  /// Of time, for messages.
  std::string unit;
};

/// Runs a simulation with its output, checkpoints and reports. All calls are collective, and a copy
/// names the same loop.
///
///     es::TimeLoop loop{runtime, {.end = 10, .checkpoint = "run.h5", .resume = true}};
///     loop.checkpoint().keep("u", u);
///     loop.start(time);
///     loop.frames(mesh, "res/u.xdmf", 0.5, [&] { return es::TimeLoop::Fields{{"u", u}}; });
///     const bool is_complete = loop.run([&](double /*until*/) { step(); });
class TimeLoop {
 public:
  using Fields = std::vector<std::pair<std::string, Tensor>>;

  /// With a checkpoint it catches the signals from here to the end of run(), so make it before a
  /// long set-up.
  TimeLoop(Runtime& runtime, TimeLoopOptions options, Location at = Location::current());

  /// For what else is to be kept or required, before start(). It is unused if there is no file.
  Checkpoint& checkpoint();

  /// Takes the replicated tensor that the steps move on, which must outlive the loop, and keeps it
  /// as "time". Restores the checkpoint if it is to resume, and returns whether it did.
  bool start(Tensor& time, Location at = Location::current());

  // Outputs, after start(). Each is made at the start unless the run was resumed, at each multiple
  // of its interval, and at the end. A path that cannot be written is refused at once.

  void frames(const Mesh& mesh, const std::string& path, double interval,
              std::function<Fields()> fields, Location at = Location::current());
  /// A History, whose row is all numbers of the tensors in turn. compile() records `row`.
  void history(const std::string& path, const std::vector<std::string>& columns, double interval,
               const std::function<std::vector<Tensor>()>& row, Location at = Location::current());
  void every(double interval, std::function<void(double time)> output,
             Location at = Location::current());

  /// Adds a text to each report of progress. It is called on all ranks.
  void report(std::function<std::string()> text);

  /// Calls `advance` until the time is at the end, and returns false if a signal came first.
  /// `advance` takes one step or several. If it lands on `until` the outputs are at their exact
  /// times; if it goes past, they are made there.
  bool run(const std::function<void(double until)>& advance, Location at = Location::current());
  /// From within run(), as when a flow has become steady: the present time is the end.
  void finish();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace easier
