// The kernels of programs.py.
typedef struct {
    float gain;
    int shift;
} Tone;

kernel void ramp(global float* out, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = (x + y) / (float)(width + height);
}

kernel void tone(global const float* in, global float* out, Tone how, int width, int height)
{
    const int at = get_global_id(1) * width + get_global_id(0);
    out[at] = in[at] * how.gain + how.shift;
}

kernel void add(global const int* a, global int* sum, int amount)
{
    sum[get_global_id(0)] = a[get_global_id(0)] + amount;
}

// Its result shows whether `second` lies inside `first`.
kernel void overlap(global volatile int* first, global volatile int* second, int distance)
{
    first[distance] = 7;
    second[1] = second[0] + 1;
}

kernel void reverse(global int* numbers, local int* tile, global const int* absent)
{
    tile[get_local_id(0)] = numbers[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    numbers[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)] + (absent ? 1000 : 0);
}

kernel void shift(read_only image2d_t in, sampler_t how, write_only image2d_t out, float2 by)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, how, convert_float2(at) + by));
}

kernel void gather(read_only image1d_buffer_t line, read_only image3d_t volume, global float4* out)
{
    const int i = get_global_id(0);
    out[i] = read_imagef(line, i) + read_imagef(volume, (int4)(i % 4, i / 4 % 2, i / 8, 0));
}

// It finds what earlier launches left in local memory.
kernel void remember(global uint* out, local volatile uint* left, uint seed)
{
    out[get_global_id(0)] = left[get_local_id(0)] = left[get_local_id(0)] * 31 + seed;
}

kernel void stray(global int* out, long distance)
{
    out[distance] = 1;
}
