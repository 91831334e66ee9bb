// A round stage, on a floor that fades into the background.
#include "lighting.glsl"

uniform vec3 background;  // as the screen's values
uniform sampler2D contact_shade;
centroid in vec3 world_place;
out vec4 pixel;

const float RADIUS = 1.1, TILE = 0.5;  // metres

void main() {
    float out_by = length(world_place.xy), blur = fwidth(out_by) + 1e-6;
    vec2 to_line = abs(fract(world_place.xy / TILE + 0.5) - 0.5) * TILE / (fwidth(world_place.xy) + 1e-6);
    float line = 1.0 - min(min(to_line.x, to_line.y), 1.0), on_stage = smoothstep(-blur, blur, RADIUS - out_by);
    vec3 albedo = mix(vec3(0.13, 0.15, 0.19), vec3(0.34, 0.33, 0.32), on_stage) * (1.0 - 0.2 * line);
    vec2 under = (world_to_shade * vec4(world_place, 1.0)).xy;
    float covered = QUICK ? 0.0 : texture(contact_shade, under * 0.5 + 0.5).r * step(length(under), 1.0);
    float lit = 0.5 + 0.5 * sunlit_surface(world_place, vec3(0.0, 0.0, 1.0), 0.0);
    pixel = mix(display(1.3 * albedo * lit * (1.0 - 0.6 * covered)), vec4(background, 1.0), smoothstep(RADIUS, 3.5, out_by));
}
