"""Runs of the example `elastic`, and the theories that they are held to."""
import re

import numpy
from scipy import integrate

LENGTH, THICKNESS, YOUNG, POISSON = 1, 0.05, 1e7, 0.3


def rigidity(dimension, thickness=THICKNESS):
    modulus = YOUNG / (1 - POISSON ** 2) if dimension == 2 else YOUNG
    return modulus * thickness ** (dimension + 1) / 12


def elastica(load):
    """The tip's displacement over L and its angle in degrees, under a force of load EI/L^2."""
    def rates(s, y):
        return [y[1], -load * numpy.cos(y[0]), numpy.cos(y[0]) - 1, -numpy.sin(y[0])]
    s = numpy.linspace(0, 1, 50)
    solution = integrate.solve_bvp(rates, lambda a, b: [a[0], b[1], a[2], a[3]], s,
                                   numpy.array([s, 0 * s, 0 * s, 0 * s]), tol=1e-8)
    angle, _, x, y = solution.sol(1)
    return x, y, numpy.degrees(angle)


def steps(result):
    """What is printed for each step of the load."""
    pattern = r"residuals (.*)\nforce=(\S+) tip=(\S+) degrees=(\S+) stiffening=(\S+)"
    return [{"residuals": numpy.array(residuals.split(), float), "force": float(force),
             "tip": numpy.array(tip.split(","), float), "degrees": float(degrees),
             "stiffening": float(stiffening)}
            for residuals, force, tip, degrees, stiffening in re.findall(pattern, result.stdout)]
