// A sphere of diameter 1 in a box, in tetrahedra that grow fast away from it.
SetFactory("OpenCASCADE");
Box(1) = {-4, -4, -4, 12, 8, 8};
Sphere(2) = {0, 0, 0, 0.5};
BooleanDifference(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};
sphere() = Surface In BoundingBox{-1, -1, -1, 1, 1, 1};
MeshSize{PointsOf{Volume{3};}} = 1;
MeshSize{PointsOf{Surface{sphere()};}} = 0.06;

Physical Surface("sphere") = {sphere()};
Physical Surface("inlet") = {1};
Physical Surface("sides") = {2:5};
Physical Surface("outlet") = {6};
Physical Volume("fluid") = {3};
