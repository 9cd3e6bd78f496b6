// What compare.cl or flip.cl finds in one part of two pictures. engine/analysis/partial_sums.hpp has the same.
typedef struct {
    float squared;     // The sum of the squared RGB differences.
    float similarity;  // The sum of SSIM over pixels and channels.
    float worst;       // The largest difference,
    uint worst_index;  // and the first pixel that has it.
    uint differing;    // Pixels.
    float flip;        // The sum over pixels.
} Partial;

static inline Partial merged(Partial a, Partial b) {
    a.squared += b.squared;
    a.similarity += b.similarity;
    a.differing += b.differing;
    a.flip += b.flip;
    if (b.worst > a.worst || (b.worst == a.worst && b.worst_index < a.worst_index)) {
        a.worst = b.worst, a.worst_index = b.worst_index;
    }
    return a;
}
