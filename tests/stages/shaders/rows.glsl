#extension GL_EXT_mesh_shader : require
struct Rows {
  uint colours[4];
  uint total;
};
