// How every lit surface is shaded.
#include "view.glsl"
#include "lights.glsl"
#include "shadow.glsl"
#include "display.glsl"

const vec3 KEY = vec3(0.98, 0.92, 0.82);  // a light of strength 1
const vec3 SKY = vec3(0.44, 0.48, 0.56), GROUND = vec3(0.27, 0.21, 0.17);
const vec3 TOWARDS_WINDOW = vec3(-0.55, 0.75, 0.37), DAYLIGHT = vec3(0.36, 0.41, 0.5);

// The room's light on a surface that faces this way; `focus` is 1 for a matt one and high for a mirror.
vec3 surroundings(vec3 direction, float focus) {
    float window = max(1.0 + focus * (dot(direction, TOWARDS_WINDOW) - 1.0), 0.0);
    return mix(GROUND, SKY, clamp(0.5 + 0.5 * focus * direction.z, 0.0, 1.0)) + DAYLIGHT * focus * window * window;
}

// `wrap` is how far light creeps round into the shade; `openness` is the share of the room's light that arrives,
// and `sun` that of the first light.
vec3 shade(vec3 place, vec3 normal, vec3 albedo, float roughness, vec3 wrap, float openness, float sun) {
    vec3 to_eye = normalize(eye.xyz - place);
    float grazing = 1.0 - clamp(dot(normal, to_eye), 0.0, 1.0), alpha = roughness * roughness;
    float fresnel = 0.035 + 0.6 * (1.0 - roughness) * grazing * grazing * grazing * grazing;
    vec3 mirrored = surroundings(reflect(-to_eye, normal), 1.0 / max(alpha + 0.1, 0.5 * roughness));
    vec3 colour = openness * (albedo * (1.0 + 0.7 * (wrap - wrap.g)) * surroundings(normal, 1.0) + fresnel * mirrored);
    vec3 lit = sun + wrap * sun * (1.0 - sun);
    for (int light = 0; light < LIGHTS; light++) {
        vec3 to_light = towards_light[light].xyz, halfway = normalize(to_light + to_eye);
        float facing = dot(normal, to_light), aligned = dot(normal, halfway);
        float lobe = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0) / max(dot(to_light, halfway), 0.5);  // GGX
        vec3 diffuse = albedo * max((facing + wrap) / (1.0 + wrap), 0.0);
        colour += KEY * lit * light_colour[light].rgb * (diffuse + 0.01 * max(facing, 0.0) * lobe * lobe);
        lit = vec3(openness);
    }
    return colour;
}

// Less of the room's light reaches the underside of something that is near the table.
float above_table(vec3 place, vec3 normal) {
    if (!TABLE) return 1.0;
    return 1.0 - 0.7 * (0.5 - 0.5 * normal.z) * (1.0 - smoothstep(0.0, 0.07, abs(place.z)));
}
