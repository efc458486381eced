// A unit square or cube whose opposite sides may be `linked`, or with `wedge` a sixth of a disc or
// of a cylinder. With `cubes` its cells are quadrilaterals or hexahedra.
SetFactory("OpenCASCADE");
If (wedge && dim == 3)
  Cylinder(1) = {0, 0, 0, 0, 0, 1, 1, Pi / 3};
  Periodic Surface{5} = {4} Rotate{{0, 0, 1}, {0, 0, 0}, Pi / 3};
  Periodic Surface{2} = {3} Translate{0, 0, 1};
ElseIf (wedge)
  Point(1) = {0, 0, 0}; Point(2) = {1, 0, 0}; Point(3) = {0.5, Sqrt(0.75), 0};
  Line(1) = {1, 2}; Circle(2) = {2, 1, 3}; Line(3) = {1, 3};
  Curve Loop(1) = {1, 2, -3}; Plane Surface(1) = {1};
  Periodic Curve{3} = {1} Rotate{{0, 0, 1}, {0, 0, 0}, Pi / 3};
ElseIf (dim == 3)
  Box(1) = {0, 0, 0, 1, 1, 1};
  If (linked)
    Periodic Surface{2} = {1} Translate{1, 0, 0};
    Periodic Surface{4} = {3} Translate{0, 1, 0};
    Periodic Surface{6} = {5} Translate{0, 0, 1};
  EndIf
Else
  Rectangle(1) = {0, 0, 0, 1, 1};
  If (linked)
    Periodic Curve{2} = {4} Translate{1, 0, 0};
    Periodic Curve{3} = {1} Translate{0, 1, 0};
  EndIf
EndIf
Mesh.SecondOrderLinear = 1;
MeshSize{:} = size;
If (cubes)
  Transfinite Curve{:} = 1 + 1 / size; Transfinite Surface{:}; Recombine Surface{:};
  Transfinite Volume{:};
EndIf
