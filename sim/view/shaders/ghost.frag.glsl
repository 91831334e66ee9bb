// A person's hand while a robot's does the touching: little more than its outline.
#include "view.glsl"

in vec3 world_place, world_normal;
centroid in vec3 own_marks;
out vec4 pixel;

void main() {
    float grazing = 1.0 - abs(dot(normalize(world_normal), normalize(eye.xyz - world_place)));
    pixel = vec4(0.75, 0.88, 1.0, (0.1 + 0.45 * grazing * grazing) * (1.0 - own_marks.y));
}
