typedef struct { float gain; float offset[3]; } Params;

kernel void scale(global const T* in, global T* out, int pitch, Params params) {
    const int i = get_global_id(1) * pitch + 3 * get_global_id(0);
    for (int c = 0; c < 3; ++c) out[i + c] = in[i + c] * params.gain + params.offset[c];
}
