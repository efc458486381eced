"""Derivatives, Newton's method and minimising."""
import numpy
import pytest

import easier
from easier import Tensor

X = numpy.linspace(1, 2, 5)


def close(tensor, array):
    return numpy.allclose(tensor.collect(), array)


@pytest.mark.parametrize("run", [lambda f: f(), lambda f: easier.compile(f)()],
                         ids=["at once", "compiled"])
def test_derivatives_of_one_tensor_and_of_several(runtime, cells, run):
    x, a = Tensor(cells, X), Tensor(runtime, 3.0)
    assert close(run(lambda: easier.grad(lambda x: easier.sum(x**3), x)), 3 * X**2)
    for product in easier.jvp, easier.vjp:
        value, derivative = run(lambda: product(lambda x: x * easier.stop_gradient(x), x, 2))
        assert close(value, X**2) and close(derivative, 2 * X)
        assert close(run(lambda: product(lambda v: [v[0] * v[1], v[1]], [x, a], [1, 0])[1][0]), 3)
    by_x, by_a = run(lambda: easier.grad(lambda v: easier.sum(v[0] * v[1]), [x, a]))
    assert close(by_x, 3) and close(by_a, X.sum())
    assert close(run(lambda: easier.grad(lambda x: easier.sum(easier.with_derivative(
        easier.floor, x, vjp=lambda x, seed: x * seed)), x)), X)


def test_a_gradient_through_programs(runtime, cells):
    u, rate = Tensor(cells, 0.0), Tensor(runtime, 0.5)

    @easier.compile
    def step():
        u[...] *= rate
        return easier.sum(u)

    def total(start):
        u[...] = start
        easier.repeat(step, 3, states=2)
        assert easier.repeat_while(step, lambda: easier.max(u) > 0.2) == 1
        return step()

    assert close(easier.grad(total, Tensor(cells, X)), 0.5**5)


def test_newton_and_minimise(runtime, cells):
    target, x, seen = Tensor(cells, X), Tensor(cells, 1.0), []
    newton = easier.Newton(runtime, lambda x: x**3 - target, x,
                           prepare=lambda x, shift: seen.append(shift))
    result = newton.solve(x)
    assert result.converged and close(x, numpy.cbrt(X)) and len(seen) >= result.iterations > 1
    x, asked = Tensor(cells, 1.0), []
    newton = easier.Newton(runtime, lambda x: x**3 - target, x, multigrid=True,
                           near_null_at=lambda x: asked.append(x) or 0 * x + 1)
    assert newton.solve(x).converged and asked
    gather = easier.Selector(cells, cells, easier.arange())
    jacobian = easier.Jacobian(runtime, lambda x: easier.Reducer(gather)(gather(x)**2), target)
    assert numpy.allclose(jacobian.matrix.to_scipy().toarray(), numpy.diag(2 * X))

    def misfit(x):
        return easier.sum((x - target)**2)

    assert easier.taylor_test(misfit, x, 1).order() == pytest.approx(2, abs=1e-3)
    assert easier.minimise(misfit, x, upper=1.5) and close(x, numpy.minimum(X, 1.5))
