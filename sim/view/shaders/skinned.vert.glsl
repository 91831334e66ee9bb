#include "view.glsl"

// A bone's first three columns are the rows of its matrix. Its last is where it touches something, and how firmly.
layout(std140) uniform Bones {
    mat4 bone[64];
};
in vec3 position, normal, colour;
in vec4 bones, weights;
in vec2 marks;
out vec3 world_place, world_normal;
centroid out vec3 own_colour;
centroid out vec3 own_marks;  // nail, sleeve, touch
#ifdef MEASURES
in vec4 digit_shares;
in float along, first_label;
centroid out vec4 own_digit_shares;
centroid out float own_along;
flat out float own_first_label;
#endif

// The red reaches far enough round a finger to be seen from behind, but not through a palm.
float blush(vec4 touch) {
    return touch.w * (1.0 - smoothstep(0.011, 0.027, distance(world_place, touch.xyz)));
}

void main() {
    mat4 a = bone[int(bones.x)], b = bone[int(bones.y)], c = bone[int(bones.z)], d = bone[int(bones.w)];
    mat3x4 blend = mat3x4(weights.x * a + weights.y * b + weights.z * c + weights.w * d);
    world_place = vec4(position, 1.0) * blend;
    world_normal = normalize(vec4(normal, 0.0) * blend);
    own_marks = vec3(marks, dot(weights, vec4(blush(a[3]), blush(b[3]), blush(c[3]), blush(d[3]))));
    own_colour = colour;
    gl_Position = world_to_clip * vec4(world_place, 1.0);
#ifdef MEASURES
    own_digit_shares = digit_shares;
    own_along = along;
    own_first_label = first_label;
#endif
}
