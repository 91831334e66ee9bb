// What varies slowly over the table, worked out coarsely once, and not for each pixel of each eye.
// Red is how closely things cover it. Blue is 1 near a shadow, and there green is the radius of its soft edge.
#include "lights.glsl"
#include "shadow.glsl"

uniform sampler2D picture;
in vec2 picture_place;
out vec4 found;

const int TAPS = 8;
const float RADIUS = 3.5;  // texels

void main() {
    vec2 reach = RADIUS / vec2(textureSize(picture, 0)), inside = 1.0 - abs(2.0 * picture_place - 1.0);
    float blurred = 0.0;
    for (int tap = 0; tap < TAPS; tap++) {
        float turn = 2.39996 * float(tap), share = (float(tap) + 1.0) / float(TAPS);
        blurred += textureLod(picture, picture_place + reach * share * vec2(cos(turn), sin(turn)), 0.0).r;
    }
    vec2 on_table = (2.0 * picture_place - 1.0 - world_to_shade[3].xy) / vec2(world_to_shade[0].x, world_to_shade[1].y);
    float radius = penumbra(vec3(on_table, 0.0), vec3(0.0, 0.0, 1.0), 0.5 * WIDEST, SEARCHES);
    blurred *= smoothstep(0.01, 0.06, min(inside.x, inside.y)) / float(TAPS);
    found = vec4(blurred, radius / WIDEST, sign(radius), 1.0);
}
