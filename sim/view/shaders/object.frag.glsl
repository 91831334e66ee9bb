#include "lighting.glsl"
#include "measure.glsl"

uniform sampler2D picture;
uniform sampler3D field;  // distances to the object, in cells
in vec3 world_place, world_normal, field_place, field_normal;
centroid in vec4 own_paint;
flat in vec4 own_tint;
flat in float own_label;
in vec2 picture_place;
layout(location = 0) out vec4 pixel;

// In a hollow, a point this many cells off the surface is nearer than that to another part of it.
float clearance(vec3 normal, float reach) {
    vec3 size = vec3(textureSize(field, 0)), at = (field_place + reach * normal).zyx, on_grid = clamp(at, vec3(0.0), size - 1.0);
    return clamp((textureLod(field, (on_grid + 0.5) / size, 0.0).r + distance(at, on_grid)) / (0.9 * reach), 0.0, 1.0);
}

void main() {
    float side = gl_FrontFacing ? 1.0 : -1.0;
    vec3 normal = side * normalize(world_normal), outward = side * normalize(field_normal);
    vec3 albedo = mix(own_paint.rgb * texture(picture, picture_place).rgb, own_tint.rgb, own_tint.a);
    float openness = above_table(world_place, normal);
    if (!QUICK) openness *= 0.3 + 0.3 * clearance(outward, 6.0) + 0.4 * clearance(outward, 22.0);
    float sun = sunlit_surface(world_place, normal, 0.0);
    pixel = display(shade(world_place, normal, albedo, own_paint.a, vec3(0.0), openness, sun));
    measure(own_label);
}
