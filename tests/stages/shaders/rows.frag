#version 450
#extension GL_EXT_mesh_shader : require
layout(location = 0) in Vertex { flat uint colour; };
layout(location = 1) perprimitiveEXT flat in uint side;
layout(location = 0) out uint pixel;

void main() { pixel = colour + side; }
