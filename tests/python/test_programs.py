"""What a compiled function means."""
import dataclasses
import gc
import inspect
import threading
import types

import pytest

import easier
from easier import Error, Tensor

level = None


def first(x):
    return x.collect().flat[0]


def test_a_program_changes_in_place_and_returns_new_tensors(cells):
    u = Tensor(cells, 1.0)

    @easier.compile
    def step():
        """Doubles u."""
        before = u.copy()
        u[...] *= 2
        return before, easier.sum(u)

    assert first(u) == 1 and step.__doc__ == "Doubles u." and "step" in repr(step)
    history = [step() for _ in range(3)]
    assert [(first(old), total.item()) for old, total in history] == [(1, 10), (2, 20), (4, 40)]
    assert easier.compile(lambda: step()[1] + step()[1])().item() == 80 + 160


@dataclasses.dataclass(slots=True)
class Levels:
    old: object
    new: object

    def add(self):
        self.new = self.new + 1

    def exchange(self):
        self.old, self.new = self.new, self.old

    def set_number(self):
        self.new = 0.5


def add_to_global():
    global level
    level = level + 1


def test_binding_a_name_anew_is_refused(cells):
    global level
    level = Tensor(cells, 0.0)
    u = Tensor(cells, 0.0)

    def add_to_closure():
        nonlocal u
        u = u + 1

    def levels():
        return Levels(Tensor(cells, 0.0), Tensor(cells, 0.0))

    queue, nested, fields = [u, level], Levels([u], [level]), {"a": types.SimpleNamespace(u=u)}
    for function, name in [
            (levels().add, '"new"'), (levels().exchange, '"new"|"old"'),
            (levels().set_number, '"new"'), (lambda: add_to_global(), '"level"'),
            (add_to_closure, '"u"'), (nested.exchange, '"new"|"old"'),
            (queue.reverse, "item 0 of a list"), (lambda: queue.reverse(), "item 0 of a list"),
            (lambda: setattr(fields["a"], "u", 1), '"u"')]:
        with pytest.raises(Error, match=f"binds ({name}) anew"):
            easier.compile(function)


def test_what_keeps_its_tensors_is_no_rebinding(cells):
    state = Levels((Tensor(cells, 1.0),), Tensor(cells, 2.0))

    @easier.compile
    def step():
        state.new += 1
        state.old = tuple(list(state.old))
        easier.swap(state.old[0], state.new)

    step()
    assert (first(state.old[0]), first(state.new)) == (3, 1)


def test_a_temporary_does_not_outlive_its_function(runtime, cells):
    u, kept = Tensor(cells, 1.0), []
    line = inspect.currentframe().f_lineno + 1
    easier.compile(lambda: kept.append(u + 1))()
    easier.Solver(runtime, lambda x: kept.append(2 * x) or 2 * x, u)
    for use in kept[0].collect, lambda: kept[0].load(1.0), lambda: easier.compile(kept[0].copy):
        with pytest.raises(Error, match=f"made at test_programs.py:{line}, inside"):
            use()
    with pytest.raises(Error, match="does not outlive"):
        kept[-1].collect()


def test_a_program_takes_no_notice_of_the_collector(cells):
    u, garbage = Tensor(cells, 1.0), [Tensor(cells, 1.0)]
    both = easier.compile(lambda: [x.__iadd__(1) for x in (u, *garbage)] and None)
    garbage.append(garbage)
    garbage = None
    doubled = easier.compile(lambda: [gc.collect(), 2 * u][1])
    both()
    assert first(doubled()) == 4


def test_errors_name_the_line_and_give_advice(runtime, cells):
    u, j = Tensor(cells, easier.zeros(3)), Tensor(runtime, 3)

    def branch():
        if easier.max(u[0]) > 0:
            pass

    def make_local():
        u += 1  # noqa: F823, F841

    line = branch.__code__.co_firstlineno + 1
    with pytest.raises(Error, match=f"^test_programs.py:{line}: .*easier.where"):
        easier.compile(branch)
    with pytest.raises(UnboundLocalError) as raised:
        easier.compile(make_local)
    assert "u[...] += value" in raised.value.__notes__[0]
    with pytest.raises(Error, match="no arguments, but this needs dt"):
        easier.compile(lambda dt: None)
    line = inspect.currentframe().f_lineno + 1
    program = easier.compile(lambda: u[j])
    with pytest.raises(Error, match=f"^test_programs.py:{line}: "):
        program()
    with pytest.raises(Error, match=f"^test_programs.py:{line + 4}: .*absent.msh"):
        easier.read_mesh(runtime, "absent.msh")


def test_other_threads_wait_their_turn(runtime, cells):
    u, x, seen = Tensor(cells, 1.0), Tensor(cells, 0.0), []
    garbage, dropped = [Tensor(cells, 0.0)], threading.Event()

    def drop_and_read():
        garbage.clear()
        dropped.set()
        seen.append(first(x))

    thread = threading.Thread(target=drop_and_read)

    def monitor(iteration, residual):
        if iteration == 0:
            thread.start()
            assert dropped.wait(10)
            thread.join(0.05)

    assert easier.Solver(runtime, lambda v: 2 * v, u).solve(u, x, monitor=monitor)
    thread.join()
    assert seen == [0.5]
