// Shadows that are sharp near what casts them and soft far from it (percentage-closer soft shadows).

uniform sampler2DShadow shadow_map;
uniform sampler2D shadow_depths;

const float MAP_WIDTH = 2.4, MAP_DEPTH = 6.0;  // metres
const float LIGHT_RADIUS = 0.045;  // radians
const float NARROWEST = 0.0014 / MAP_WIDTH, WIDEST = 0.011 / MAP_WIDTH;
const float BIAS = COARSE ? 0.0014 : 0.001;  // metres: about a texel
const int SEARCHES = 5;
const float MOST_TAPS = 12.0, TAPS_PER_RADIUS = 4.01 / NARROWEST;

vec3 in_shadow_map(vec3 place, vec3 normal) {
    return (world_to_shadow * vec4(place + 1.5 * BIAS * normal, 1.0)).xyz * 0.5 + vec3(0.5, 0.5, 0.5 - BIAS / MAP_DEPTH);
}

// Taps follow the surface's own plane, so that it does not shade itself.
vec2 slope_in_map(vec3 normal) {
    vec3 tilt = mat3(world_to_shadow) * normal * vec3(MAP_WIDTH, MAP_WIDTH, MAP_DEPTH) / 2.0;
    return tilt.xy * (MAP_WIDTH / MAP_DEPTH / max(-tilt.z, 0.25));
}

// The radius of a shadow's soft edge here, in the map, or 0 if nothing within `reach` casts one. It is 0 too where
// more than `most_blockers` of the searches are shaded, as deep in a shadow one tap will do.
float penumbra(vec3 place, vec3 normal, float reach, int most_blockers) {
    if (QUICK || COARSE) return 0.0;
    vec3 at = in_shadow_map(place, normal);
    vec2 slope = slope_in_map(normal);
    float blockers = 0.0, gap = 0.0;
    for (int tap = 0; tap < SEARCHES; tap++) {
        vec2 offset = tap == 0 ? vec2(0.0) : reach * vec2(cos(1.571 * float(tap)), sin(1.571 * float(tap)));
        float above = at.z + dot(offset, slope) - textureLod(shadow_depths, at.xy + offset, 0.0).r;
        blockers += step(0.0, above);
        gap += max(above, 0.0);
    }
    bool is_edge = blockers > 0.0 && blockers <= float(most_blockers);
    return is_edge ? clamp(gap / blockers * LIGHT_RADIUS * MAP_DEPTH / MAP_WIDTH, NARROWEST, WIDEST) : 0.0;
}

// The share of the first light that arrives, for this radius of the soft edge. A narrow edge needs few taps.
float sunlit(vec3 place, vec3 normal, float radius) {
    vec3 at = in_shadow_map(place, normal);
    bool mapped = all(lessThan(abs(at - 0.5), vec3(0.495)));
    if (QUICK || COARSE) return mapped ? textureLod(shadow_map, at, 0.0) : 1.0;
    // Neighbouring pixels turn the spiral differently, which trades bands for a fine grain.
    float turn = 4.0 * fract(52.98 * fract(dot(gl_FragCoord.xy, vec2(0.06711, 0.00584))));
    vec2 direction = radius * normalize(vec2(abs(turn - 2.0), abs(mod(turn + 3.0, 4.0) - 2.0)) - 1.0);
    vec2 slope = slope_in_map(normal);
    float share = 1.0 / clamp(floor(radius * TAPS_PER_RADIUS), 1.0, MOST_TAPS), area = 0.5 * share, lit = 0.0;
    do {  // a software driver runs a loop that tests first once more than it needs to
        vec2 offset = sqrt(area) * direction;
        lit += textureLod(shadow_map, at + vec3(offset, dot(offset, slope)), 0.0);
        direction = mat2(-0.7374, 0.6755, -0.6755, -0.7374) * direction;  // the golden angle
        area += share;
    } while (area < 1.0);
    return mapped ? lit * share : 1.0;
}

// The same for any surface. Where the light is more than `wrap` behind it, nothing uses the result.
float sunlit_surface(vec3 place, vec3 normal, float wrap) {
    float radius = penumbra(place, normal, 0.75 * WIDEST, SEARCHES - 1) * step(-wrap, dot(normal, towards_light[0].xyz));
    return sunlit(place, normal, radius);
}
