#include "lighting.glsl"
#include "parts.glsl"

in vec3 world_place, world_normal;
out vec4 pixel;

// Thumb to little finger, in linear light. The hues follow Okabe and Ito's palette for colour-blind readers.
const vec3 DIGITS[5] = vec3[](
    vec3(0.67, 0.11, 0.0), vec3(0.8, 0.7, 0.05), vec3(0.0, 0.34, 0.17), vec3(0.0, 0.17, 0.55), vec3(0.6, 0.19, 0.39)
);

void main() {
    int label = part_label(), bone = max(label - PALM - 1, 0) % 15;
    vec3 albedo = DIGITS[bone / 3] * (0.55 + 0.3 * float(bone % 3));
    if (label == PALM || label == FOREARM) albedo = vec3(label == PALM ? 0.55 : 0.22);
    vec3 normal = normalize(world_normal);
    pixel = display(shade(world_place, normal, albedo, 0.7, vec3(0.15), 1.0, sunlit_surface(world_place, normal, 0.15)));
}
