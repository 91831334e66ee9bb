#include "lighting.glsl"
#include "measure.glsl"

uniform vec3 wood;
uniform sampler2D contact_shade;
centroid in vec3 world_place;
flat in vec3 world_normal;
layout(location = 0) out vec4 pixel;

const float BOARD = 0.15;  // metres wide

vec4 scrambled(vec4 x, vec4 y) {
    vec4 a = fract(x * 0.1031 + y * 0.3719), b = fract(y * 0.1137 + x * 0.2113);
    return fract((a + b + 3.7) * (a * 31.3 + b * 17.9 + 5.1));
}

// Smooth noise from -0.5 to 0.5.
float noise(vec2 at) {
    vec2 cell = floor(at), share = smoothstep(0.0, 1.0, at - cell);
    vec4 corners = scrambled(cell.x + vec4(0.0, 1.0, 0.0, 1.0), cell.y + vec4(0.0, 0.0, 1.0, 1.0));
    vec2 sides = mix(corners.xz, corners.yw, share.x);
    return mix(sides.x, sides.y, share.y) - 0.5;
}

// Glued boards, each with rings and pores of its own, which fade out before they are finer than a pixel.
float grain(vec2 at) {
    float board = floor(at.y / BOARD + 0.37), tone = fract(board * 0.618 + 0.3), pixel_size = fwidth(at.y);
    if (QUICK) return 0.16 * (tone - 0.5);
    at.x += 7.0 * tone;
    float drift = noise(at * vec2(2.2, 11.0)), ring = fract(at.y * 70.0 + 6.0 * drift);
    float rings = smoothstep(0.0, 0.75, ring) - smoothstep(0.8, 1.0, ring) - 0.5;
    rings *= 1.0 - smoothstep(0.001, 0.006, pixel_size);
    float pores = noise(vec2(at.x * 28.0, at.y * 700.0 + 40.0 * drift)) * (1.0 - smoothstep(0.0005, 0.002, pixel_size));
    return 0.16 * (tone - 0.5) + 0.2 * drift - 0.1 * rings + 0.14 * pores;
}

void main() {
    vec3 albedo = wood * (1.0 + grain(vec2(world_place.x, world_place.y + world_place.z)) * vec3(0.85, 1.0, 1.2));
    vec2 under = (world_to_shade * vec4(world_place, 1.0)).xy * 0.5 + 0.5;
    vec3 found = QUICK ? vec3(0.0) : textureLod(contact_shade, under, 0.0).rgb;  // see table_shade.frag.glsl
    float covered = found.r;
    float sun = sunlit(world_place, world_normal, WIDEST * found.g / max(found.b, 0.01));
    if (world_place.z < -0.0301) {  // steel legs, in the shadow of the top
        albedo = vec3(0.04);
        sun = covered = 0.0;
    }
    float openness = 1.0 - 0.9 * covered;
    pixel = display(shade(world_place, world_normal, albedo, 0.62, vec3(0.0), openness, sun) * (1.0 - 0.3 * covered));
    measure(TABLE_LABEL);
}
