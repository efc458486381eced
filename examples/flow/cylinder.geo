// The channel and cylinder of Schäfer and Turek (1996), in triangles.
//
//     gmsh -2 cylinder.geo -o cylinder.msh          # -clscale 0.5 halves every cell
wall = 0.002; wake = 0.012; far = 0.025;  // Sizes of cells.

Point(1) = {0, 0, 0, wake}; Point(2) = {2.2, 0, 0, far};
Point(3) = {2.2, 0.41, 0, far}; Point(4) = {0, 0.41, 0, wake};
Point(5) = {0.2, 0.2, 0};
Point(6) = {0.25, 0.2, 0, wall}; Point(7) = {0.2, 0.25, 0, wall};
Point(8) = {0.15, 0.2, 0, wall}; Point(9) = {0.2, 0.15, 0, wall};

Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1};
Circle(5) = {6, 5, 7}; Circle(6) = {7, 5, 8}; Circle(7) = {8, 5, 9}; Circle(8) = {9, 5, 6};
Curve Loop(1) = {1:4}; Curve Loop(2) = {5:8};
Plane Surface(1) = {1, 2};

Physical Curve("walls") = {1, 3};
Physical Curve("outlet") = {2};
Physical Curve("inlet") = {4};
Physical Curve("cylinder") = {5:8};
Physical Surface("fluid") = {1};
