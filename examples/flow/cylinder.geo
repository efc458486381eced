// The channel of Schäfer and Turek (1996): triangles, with rings of quadrilaterals on the cylinder.
//
//     gmsh -2 cylinder.geo -o cylinder.msh          # -setnumber fineness 2 halves every cell
DefineConstant[fineness = 1];
near = 0.012 / fineness; far = 0.03 / fineness;
per_quarter = Round(24 * fineness); rings = Round(14 * fineness);

Point(1) = {0, 0, 0, near}; Point(2) = {2.2, 0, 0, far};
Point(3) = {2.2, 0.41, 0, far}; Point(4) = {0, 0.41, 0, near};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1};

Point(5) = {0.2, 0.2, 0};
For i In {0:3}
  Point(10 + i) = {0.2 + 0.05 * Cos(i * Pi / 2), 0.2 + 0.05 * Sin(i * Pi / 2), 0};
  Point(20 + i) = {0.2 + 0.075 * Cos(i * Pi / 2), 0.2 + 0.075 * Sin(i * Pi / 2), 0};
  Line(30 + i) = {10 + i, 20 + i};
EndFor
For i In {0:3}
  j = (i + 1) % 4;
  Circle(10 + i) = {10 + i, 5, 10 + j};
  Circle(20 + i) = {20 + i, 5, 20 + j};
  Curve Loop(10 + i) = {30 + i, 20 + i, -(30 + j), -(10 + i)};
  Plane Surface(10 + i) = {10 + i};
EndFor
Transfinite Curve{10:13, 20:23} = per_quarter + 1;
Transfinite Curve{30:33} = rings + 1 Using Progression 1.2 ^ (1 / fineness);
Transfinite Surface{10:13};
Recombine Surface{10:13};

Curve Loop(1) = {1:4}; Curve Loop(2) = {20:23};
Plane Surface(1) = {1, 2};

Physical Curve("walls") = {1, 3};
Physical Curve("outlet") = {2};
Physical Curve("inlet") = {4};
Physical Curve("cylinder") = {10:13};
Physical Surface("fluid") = {1, 10:13};
