#include "lighting.glsl"
#include "measure.glsl"
#include "parts.glsl"

in vec3 world_place, world_normal;
centroid in vec3 own_colour;
centroid in vec3 own_marks;
layout(location = 0) out vec4 pixel;

const vec3 NAIL = vec3(0.58, 0.36, 0.3), TOUCH = vec3(0.62, 0.015, 0.015);
const vec3 GLOW = vec3(1.2, 0.9, 0.15);  // a touch above 1 lights up, which shows a pulse on a hand with no motors
const vec3 SCATTER = vec3(0.45, 0.22, 0.16);  // red light travels farthest under the skin

void main() {
    float nail = 1.0 - smoothstep(-0.08, 0.05, own_marks.x);
    float cuticle = 1.0 - smoothstep(0.0, 0.22, abs(own_marks.x - 0.04));
    vec3 albedo = mix(own_colour, NAIL, nail) * skin_tint.rgb * (1.0 - cuticle * vec3(0.12, 0.22, 0.22));
    albedo = mix(albedo, TOUCH, 0.9 * min(own_marks.z, 1.0));
    float roughness = mix(mix(0.54, 0.3, nail), 0.9, own_marks.y);
    vec3 normal = normalize(world_normal), scatter = SCATTER * (1.0 - own_marks.y);
    float sun = sunlit_surface(world_place, normal, scatter.r);
    vec3 lit = shade(world_place, normal, albedo, roughness, scatter, above_table(world_place, normal), sun);
    pixel = display(lit + GLOW * max(own_marks.z - 1.0, 0.0));
    measure(own_first_label + float(part_label()));
}
