// Poisson's equation with a known solution, in Lagrange elements of any degree on any mesh.
//
//     easierrun --nproc_per_node=4 convergence --degree=3 coarse.msh fine.msh
#include <cstdio>

#include <easier/finite_elements.hpp>

namespace es = easier;

// The product of sin(2 x + 1) over the d coordinates. Its Laplacian is -4 d times itself.
es::Tensor exact(const es::Tensor& x) { return es::prod_along(es::sin(2 * x + 1)); }

void solve(es::Runtime& runtime, const es::Mesh& mesh, int degree, bool is_disc) {
  const es::Space space{mesh, degree};
  const es::Quadrature dx{mesh, 2 * degree + 2};
  const es::Basis phi{space, dx};

  const es::Tensor g = phi.gradients();
  const es::Tensor stiffness = es::einsum("q,qid,qjd->ij", {dx.weights(), g, g});
  const es::Assembly system{runtime, es::element_terms(phi.unknowns(), stiffness),
                            space.on_boundary()};
  const es::Tensor load = phi.integrate(4 * mesh.dimension() * exact(dx.points()));

  es::Tensor u{space, 0.0};
  const es::Linsys& A = system.matrix();
  es::Solver solver{runtime, A, u, {.preconditioner = es::jacobi(A.diagonal())}};
  const es::Tensor& x = space.position();
  const es::Tensor b = system.right_side(load, exact(is_disc ? x / es::norm_along(x) : x));
  const es::SolverResult result = solver.solve(b, u, {.rtol = 1e-13});
  if (!result.converged()) throw es::Error("CG stopped: " + es::to_string(result.reason));

  const double error = es::sqrt(dx.integrate(es::pow(phi.value(u) - exact(dx.points()), 2))).item();
  if (runtime.rank() == 0) std::printf("unknowns=%ld error=%.17g\n", space.size(), error);
}

int main(int argc, char** argv) {
  std::vector<std::string> paths;
  int degree = 2;
  bool is_disc = false;
  es::Flags flags{"Prints the L2 error of a Poisson problem on each mesh."};
  flags.add("MESH", paths, "Mesh files").add("--degree", degree, "Of the elements");
  flags.add("--disc", is_disc, "Take the boundary values from the unit circle or sphere");
  return es::main(argc, argv, flags, [&](es::Runtime& runtime) {
    for (const auto& path : paths) solve(runtime, es::read_mesh(runtime, path), degree, is_disc);
  });
}
