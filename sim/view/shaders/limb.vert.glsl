#include "view.glsl"

in vec3 position, normal, colour;
out vec3 world_place, world_normal;
centroid out vec3 own_colour;
centroid out vec3 own_marks;
#ifdef MEASURES
centroid out vec4 own_digit_shares;
centroid out float own_along;
flat out float own_first_label;
#endif

void main() {
    world_place = position;
    world_normal = normal;
    own_colour = colour;
    own_marks = vec3(1.0, 1.0, 0.0);  // no nail, all cloth, no touch
    gl_Position = world_to_clip * vec4(position, 1.0);
#ifdef MEASURES
    own_digit_shares = vec4(0.0);
    own_along = 0.0;  // part 1, which with this first label makes the limbs' label of labels.py
    own_first_label = 1.0;
#endif
}
