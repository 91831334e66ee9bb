layout(std140, row_major) uniform Lighting {
    mat4 world_to_shadow;
    vec4 towards_light[4];
    vec4 light_colour[4];
    mat4 world_to_shade;
    vec4 skin_tint, room_tint;
};
