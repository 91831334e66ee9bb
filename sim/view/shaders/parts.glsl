// The label of the part that this pixel shows. The inputs and labels are those of hand_parts.py.
#ifdef MEASURES
centroid in vec4 own_digit_shares;
centroid in float own_along;
flat in float own_first_label;  // a mask adds this, which tells the two hands apart

const int PALM = 1, FOREARM = 17;

int part_label() {
    int bone = int(floor(own_along + 0.5)), digit = 0;
    if (bone < 1) return bone < 0 ? FOREARM : PALM;
    float most = 1.0 - dot(own_digit_shares, vec4(1.0));
    for (int finger = 0; finger < 4; finger++) {
        if (own_digit_shares[finger] > most) digit = finger + 1;
        most = max(most, own_digit_shares[finger]);
    }
    return PALM + 3 * digit + min(bone, 3);
}
#endif
