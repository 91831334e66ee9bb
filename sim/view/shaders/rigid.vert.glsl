#include "view.glsl"

in vec3 position, normal, cell, place;  // cell is the position in the distance field
in vec4 paint, turn, tint;  // paint is a colour and a roughness
in vec2 uv;
in float label;
out vec3 world_place, world_normal, field_place, field_normal;
centroid out vec4 own_paint;
flat out vec4 own_tint;
flat out float own_label;
out vec2 picture_place;

vec3 turned(vec3 v) {
    return v + 2.0 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v);
}

void main() {
    world_place = place + turned(position);
    world_normal = turned(normal);
    field_place = cell;
    field_normal = normal;
    own_paint = paint;
    own_tint = tint;
    own_label = label;
    picture_place = uv;
    gl_Position = world_to_clip * vec4(world_place, 1.0);
}
