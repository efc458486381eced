#include <easier/mesh/time_loop.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>

#include <easier/mesh/history.hpp>
#include <easier/mesh/series.hpp>
#include <easier/stop_signal.hpp>

#include "runtime/arguments.hpp"

namespace easier {
namespace {

/// Steps of a fixed length add up to a time only to within their rounding.
bool has_reached(double time, double mark) { return time >= mark - 1e-10 * std::abs(mark); }

double multiple_after(double time, double interval) {
  double count = std::floor(time / interval);
  while (has_reached(time, count * interval)) ++count;
  return count * interval;
}

}  // namespace

struct TimeLoop::State {
  struct Output {
    double interval;
    std::function<void(double)> make;
    double due = 0;
  };

  State(Runtime& of_runtime, TimeLoopOptions given)
      : runtime{of_runtime},
        options{std::move(given)},
        checkpoint{runtime, options.checkpoint.value_or("")} {}

  Runtime& runtime;
  TimeLoopOptions options;
  Checkpoint checkpoint;
  std::unique_ptr<StopSignal> stop;
  Tensor* time = nullptr;
  bool is_resumed = false, has_run = false, is_finished = false;
  std::vector<Output> outputs;
  std::function<std::string()> report;

  /// The first multiple of `interval` after `now`, or the end if that comes first. It follows from
  /// the time alone, so a resumed run has the same.
  double next(double now, double interval) const {
    const double mark = multiple_after(now, interval);
    return has_reached(mark, options.end) ? options.end : mark;
  }

  void require_interval(double interval, double from, Location at) const {
    if (!std::isfinite(interval) || interval <= 0)
      detail::refuse(at, "an interval must be a positive number, not {}", interval);
    if ((options.end - from) / interval > 1e8)
      detail::refuse(at, "an interval of {} asks for over 10^8 outputs by t = {}", interval,
                     options.end);
    const double furthest = std::max(std::abs(from), std::abs(options.end));
    if (has_reached(furthest, furthest + interval / 2)) {
      detail::refuse(at,
                     "an interval of {} is lost in the rounding of times near {}; count the time "
                     "from a nearer origin",
                     interval, furthest);
    }
  }

  double now(const char* call, Location at) const {
    if (time == nullptr) detail::refuse(at, "call start() before {}", call);
    return time->item(at);
  }

  std::string in_units(double t) const {
    return fmt::format("{:.6g}{}{}", t, options.unit.empty() ? "" : " ", options.unit);
  }

  void say(const std::string& line) const {
    if (runtime.rank() == 0) fmt::print(stderr, "{}\n", line);
  }
};

TimeLoop::TimeLoop(Runtime& runtime, TimeLoopOptions options, Location at)
    : state_{std::make_shared<State>(runtime, std::move(options))} {
  const TimeLoopOptions& o = state_->options;
  if (!std::isfinite(o.end)) detail::refuse(at, "the end must be a finite time, not {}", o.end);
  if (o.resume && !o.checkpoint)
    detail::refuse(at, "a run cannot resume without a checkpoint file");
  if (o.checkpoint_every && !o.checkpoint)
    detail::refuse(at, "checkpoint_every needs a checkpoint file");
  if (!o.checkpoint) return;
  if (o.checkpoint_every) state_->require_interval(*o.checkpoint_every, o.end, at);
  state_->stop = std::make_unique<StopSignal>(runtime);
}

Checkpoint& TimeLoop::checkpoint() { return state_->checkpoint; }

bool TimeLoop::start(Tensor& time, Location at) {
  State& s = *state_;
  if (s.time != nullptr) detail::refuse(at, "the loop has been started before");
  if (!time.has_value() || !time.is_replicated() || !time.shape().empty() ||
      time.dtype() != DType::float64) {
    detail::refuse(at, "the time must be one replicated float64, but is {}",
                   detail::in_words(time));
  }
  s.checkpoint.keep("time", time, at);
  s.is_resumed = s.options.resume && s.checkpoint.restore(at);
  const double now = time.item(at);
  if (!std::isfinite(now) || !has_reached(s.options.end, now)) {
    throw Error{fmt::format("{} is at t = {}, which is past the end of the run at {}",
                            s.is_resumed ? *s.options.checkpoint : "the start", s.in_units(now),
                            s.in_units(s.options.end))};
  }
  if (s.options.checkpoint_every) s.require_interval(*s.options.checkpoint_every, now, at);
  s.time = &time;
  if (s.is_resumed) s.say("resuming at t = " + s.in_units(now));
  return s.is_resumed;
}

void TimeLoop::every(double interval, std::function<void(double)> output, Location at) {
  state_->require_interval(interval, state_->now("an output", at), at);
  if (state_->has_run) detail::refuse(at, "add all outputs before run()");
  state_->outputs.push_back({interval, std::move(output)});
}

void TimeLoop::frames(const Mesh& mesh, const std::string& path, double interval,
                      std::function<Fields()> fields, Location at) {
  state_->require_interval(interval, state_->now("frames()", at), at);
  Series series{mesh, path, {.resume = state_->is_resumed}};
  every(
      interval,
      [series, fields = std::move(fields)](double time) mutable { series.write(time, fields()); },
      at);
}

void TimeLoop::history(const std::string& path, const std::vector<std::string>& columns,
                       double interval, const std::function<std::vector<Tensor>()>& row,
                       Location at) {
  const double now = state_->now("history()", at);
  state_->require_interval(interval, now, at);
  const auto values = std::make_shared<std::vector<Tensor>>();
  const Program read = compile([&] { *values = row(); }, at);
  History file{state_->runtime, path, columns};
  if (state_->is_resumed) file.resume(now);
  const auto write = [file, values, read](double time) mutable {
    read();
    std::vector<double> numbers;
    for (const Tensor& value : *values) {
      const std::vector<double> more = value.collect_on(0);
      numbers.insert(numbers.end(), more.begin(), more.end());
    }
    file.write(time, numbers);
  };
  every(interval, write, at);
}

void TimeLoop::report(std::function<std::string()> text) { state_->report = std::move(text); }

void TimeLoop::finish() { state_->is_finished = true; }

bool TimeLoop::run(const std::function<void(double)>& advance, Location at) {
  State& s = *state_;
  const TimeLoopOptions& o = s.options;
  const double first = s.now("run()", at);
  if (std::exchange(s.has_run, true)) detail::refuse(at, "a loop runs only once");
  // However the run ends, no one looks for a signal after it.
  const std::unique_ptr<StopSignal> stop = std::move(s.stop);
  if (o.checkpoint) s.checkpoint.check_can_save(at);
  for (const State::Output& output : s.outputs) {
    if (!s.is_resumed) output.make(first);
  }

  const auto clock = std::chrono::steady_clock::now();
  const double tenth = (o.end - first) / 10;
  double now = first;
  const auto is_over = [&] { return s.is_finished || has_reached(now, o.end); };
  while (!is_over() && !(stop && stop->requested())) {
    const double before = now;
    double until = o.end;
    for (State::Output& output : s.outputs) {
      output.due = s.next(before, output.interval);
      until = std::min(until, output.due);
    }
    advance(until);
    now = s.time->item(at);
    if (!std::isfinite(now) || now <= before)
      detail::refuse(at, "a step must move the time on, but took it from {} to {}", before, now);

    // An output may itself finish the run, and the others then get their last turn.
    for (int round = 0; round < 2; ++round) {
      for (State::Output& output : s.outputs) {
        if (output.due == HUGE_VAL || !(is_over() || has_reached(now, output.due))) continue;
        output.make(now);
        output.due = HUGE_VAL;
      }
    }
    if (is_over()) break;
    // Steps do not land on a checkpoint's time, so that saving changes no result.
    if (o.checkpoint && o.checkpoint_every && has_reached(now, s.next(before, *o.checkpoint_every)))
      s.checkpoint.save(at);
    if (o.progress && has_reached(now - first, multiple_after(before - first, tenth))) {
      const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - clock;
      s.say(fmt::format("t = {} of {:.6g}{}; {:.0f} s left", s.in_units(now), o.end,
                        s.report ? ", " + s.report() : "",
                        spent.count() * (o.end - now) / (now - first)));
    }
  }
  if (o.checkpoint) s.checkpoint.save(at);
  if (!is_over()) s.say("stopped by a signal at t = " + s.in_units(now) + "; the run can resume");
  return is_over();
}

}  // namespace easier
