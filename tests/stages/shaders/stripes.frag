#version 450
layout(location = 0) flat in uint colour;
layout(location = 1) in float stripe;
layout(location = 0) out uint pixel;

void main() { pixel = colour + uint(stripe > 0.5); }
