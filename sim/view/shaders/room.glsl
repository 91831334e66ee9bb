// The floor, walls and ceiling. Nothing here moves, so their light is painted on.
// Each has a shader of its own, because a software driver works through every branch for every pixel.
#include "lights.glsl"
#include "display.glsl"
#include "measure.glsl"

uniform vec3 table;  // half its width and depth, and its height
uniform vec3 room;  // half its size
centroid in vec3 world_place;
flat in vec3 world_normal;
layout(location = 0) out vec4 pixel;

// 1 inside a rectangle about the origin and 0 outside, with an edge this soft.
float within(vec2 at, vec2 reach, vec2 softness) {
    vec2 share = smoothstep(-softness, softness, reach - abs(at));
    return share.x * share.y;
}

// Lines of this width, which fade to their mean where pixels are too big for them.
float lines(float at, float spacing, float width, float pixel_size) {
    float line = clamp(0.5 + (width / 2.0 - abs(fract(at / spacing + 0.5) - 0.5) * spacing) / pixel_size, 0.0, 1.0);
    return mix(line * min(1.0, width / pixel_size), width / spacing, smoothstep(0.2, 0.5, pixel_size / spacing));
}

vec3 paint(vec2 at, vec2 blur);

void main() {
    vec3 at = world_place + vec3(0.0, 0.0, table.z), facing = abs(world_normal);
    vec2 on_side = facing.z > 0.5 ? at.xy : facing.y > 0.5 ? at.xz : at.yz, blur = fwidth(on_side) + 1e-5;
    vec3 fading = max(1.0 - 0.28 * (room - abs(at - vec3(0.0, 0.0, room.z))), 0.0);  // its 8th power falls like e^(-2.5 x)
    fading *= fading;
    fading *= fading;
    vec3 from_corners = 1.0 - 0.3 * (1.0 - facing) * fading * fading;
    pixel = display(paint(on_side, blur) * room_tint.rgb * from_corners.x * from_corners.y * from_corners.z);
    measure(ROOM_LABEL);
}
