"""Kernels of other programs, how their hosts launch them, and what they must give."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import ndimage

# Rows of RGB or RGBA pixels, or of gray ones, from 0 to 1.
Picture = Any
# From the input and a second picture; or an FFmpeg filter that runs the same kernel.
Reference = Callable[[Picture, Picture], Picture] | str


@dataclass
class Case:
    source: str  # PROGRAM/FILE
    kernel: str
    reference: Reference
    launch: str = ""  # What follows `launch KERNEL`, with ; for a new line.
    settings: dict[str, str] = field(default_factory=dict)  # What a user of its program would choose.
    options: str = ""
    array: bool = False  # Its result is no picture.


def luma(p: Picture) -> Picture:
    return p @ [0.299, 0.587, 0.114]


def gray8(p: Picture) -> Picture:
    return np.floor(luma(p) * 255 + 0.5)


def with_alpha(p: Picture, alpha: Picture) -> Picture:
    return np.dstack([p, np.broadcast_to(alpha, p.shape[:2])])


def with_red(p: Picture, red: Picture) -> Picture:
    return np.dstack([red, p[..., 1:]])


def correlate(p: Picture, weights: Any, mode: str = "nearest") -> Picture:
    w = np.atleast_2d(np.array(weights, float))
    return ndimage.correlate(p, w if p.ndim == 2 else w[..., None], mode=mode)


def columns(p: Picture) -> Picture:
    return np.arange(p.shape[1])[None, :, None]


def rows(p: Picture) -> Picture:
    return np.arange(p.shape[0])[:, None, None]


def distance(p: Picture, colour: list[float]) -> Picture:
    return np.linalg.norm(p - colour, axis=2)


def binned(p: Picture) -> Picture:
    height, width = p.shape[0] // 2, p.shape[1] // 2
    return p[: 2 * height, : 2 * width].reshape(height, 2, width, 2).mean(axis=(1, 3))


def ycrcb(p: Picture) -> Picture:
    y = luma(p)
    return np.dstack([y, (p[..., 0] - y) * 0.713 + 128 / 255, (p[..., 2] - y) * 0.564 + 128 / 255])


SECOND = "@picture(second.png)"
TURNED = "@size(height, width)"


def ffmpeg_cases() -> list[Case]:
    def fade(kernel: str, reference: Reference) -> Case:
        return Case("ffmpeg/fade.cl", kernel, reference, f"; src2: {SECOND}", {"progress": "0.3"})

    edges = {"div": "0.5", "bias": "0"}
    key = [0.9, 0.7, 0.6]
    return [
        Case("ffmpeg/transpose.cl", "transpose", "transpose_opencl=clock", TURNED, {"dir": "1"}),
        Case("ffmpeg/avgblur_horiz.cl", "avgblur_horiz", "avgblur_opencl=sizeX=3:sizeY=2",
             "; dst: @as(across); rad: 3; launch avgblur_vert; src: @as(across); radv: 2"),
        Case("ffmpeg/avgblur_horiz.cl", "avgblur_vert",
             lambda p, _: correlate(p, np.ones((5, 1)), "constant") / correlate(np.ones_like(p), np.ones((5, 1)), "constant"), "", {"radv": "2"}),
        Case("ffmpeg/convolution_global.cl", "convolution_global", lambda p, _: correlate(p, [[0, 1, 2], [1, 4, 0], [0, 0, 0]]) / 8,
             "; coef_matrix: (0 1 2; 1 4 0; 0 0 0) @matrix; coef_matrix_dim: 3", {"div": "0.125", "bias": "0"}),
        Case("ffmpeg/convolution_global.cl", "sobel_global", "sobel_opencl=scale=0.5", "", edges),
        Case("ffmpeg/convolution_global.cl", "roberts_global", "roberts_opencl=scale=0.5", "", edges),
        Case("ffmpeg/erosion_global.cl", "dilation_global", lambda p, _: ndimage.maximum_filter(gray8(p) / 255, 3),
             "; src: @y; dst: @y; coord: [9] = 1; threshold: 1"),
        Case("ffmpeg/pad.cl", "pad", lambda p, _: np.pad(p, ((3, 7), (5, 5), (0, 0)), constant_values=1),
             "@size(width + 10, height + 10)", {"color": "1", "xy": "(5, 3)"}),
        Case("ffmpeg/colorkey_blend.cl", "colorkey", lambda p, _: with_alpha(p, distance(p, key) > 0.3), "",
             {"colorkey_rgba": "(0.9, 0.7, 0.6, 1)", "similarity": "0.3"}),
        Case("ffmpeg/colorkey_blend.cl", "colorkey_blend", lambda p, _: with_alpha(p, (distance(p, key) - 0.1) / 0.5), "",
             {"colorkey_rgba": "(0.9, 0.7, 0.6, 1)", "similarity": "0.1", "blend": "0.5"}),
        fade("fade", lambda p, q: 0.3 * p + 0.7 * q),
        fade("wipeleft", lambda p, q: np.where(columns(p) > int(p.shape[1] * 0.3), q, p)),
        fade("wipeup", lambda p, q: np.where(rows(p) > int(p.shape[0] * 0.3), q, p)),
    ]


def opencv_cases() -> list[Case]:
    def arrays(source: str, result: str, names: tuple[str, str] = ("srcptr", "dstptr"), sizes: tuple[str, str] = ("rows", "cols")) -> str:
        """Its rows are padded, and it starts at an offset, as a region of a larger cv::Mat does."""
        lines = [f"{sizes[0]}: = height", f"{sizes[1]}: = width"]
        for name, side, layout in zip(names, ("src", "dst"), (f"@input {source}", f"@output {result}")):
            lines += [f"{name}: {layout} @pitch(16 * {name}.width + 32) @offset(64)", f"{side}_step: = {name}.pitch", f"{side}_offset: = {name}.offset"]
        return "; " + "; ".join(lines)

    def colour(depth: int, scn: int, dcn: int, bidx: int) -> str:
        return f"-D depth={depth} -D scn={scn} -D dcn={dcn} -D bidx={bidx} -D PIX_PER_WI_Y=1 -D STRIPE_SIZE=1"

    levels = {"thresh": "100", "max_val": "200", "min_val": "0"}
    bytes4 = "-D T=uchar4 -D T1=uchar -D cn=4"
    flips = f"{bytes4} -D kercn=4 -D PIX_PER_WI_Y=1"
    return [
        Case("opencv/RGB2Gray.cl", "RGB2Gray", lambda p, _: luma(p), arrays("@bgr", "@gray"), {}, colour(0, 3, 1, 0)),
        Case("opencv/RGB2Gray.cl", "Gray2RGB", lambda p, _: luma(p), arrays("@gray @type(ushort)", "@bgra @type(ushort)"), {}, colour(2, 1, 4, 0)),
        Case("opencv/RGB2Gray.cl", "RGB", lambda p, _: p, arrays("@bgr @type(float)", "@rgba @type(float)"), {}, colour(5, 3, 4, 0) + " -D REVERSE"),
        Case("opencv/RGB2YUV.cl", "RGB2YCrCb", lambda p, _: ycrcb(p), arrays("@bgra", "@rgb").replace("dst_offset", "dt_offset"), {}, colour(0, 4, 3, 0)),
        Case("opencv/threshold.cl", "threshold", lambda p, _: (gray8(p) > 100) * 200 / 255, arrays("@gray", "@gray"), levels,
             "-D THRESH_BINARY -D T=uchar -D T1=uchar -D STRIDE_SIZE=1"),
        Case("opencv/medianFilter3_u.cl", "medianFilter3", lambda p, _: ndimage.median_filter(p, (3, 3, 1), mode="nearest"),
             "@local(16, 16)" + arrays("@bgra", "@bgra", sizes=("dst_rows", "dst_cols")), {}, bytes4),
        Case("opencv/medianFilter3_u.cl", "medianFilter5", lambda p, _: ndimage.median_filter(p, (5, 5, 1), mode="nearest"),
             "@local(16, 16)" + arrays("@bgra", "@bgra", sizes=("dst_rows", "dst_cols")), {}, bytes4),
        Case("opencv/transpose.cl", "transpose", lambda p, _: p.transpose(1, 0, 2),
             f"{TURNED} @global(ceil(width / 32) * 32, ceil(height / 32) * 8) @local(32, 8)" + arrays("@bgra", "@bgra", sizes=("src_rows", "src_cols")),
             {}, f"{bytes4} -D TILE_DIM=32 -D BLOCK_ROWS=8 -D rowsPerWI=1"),
        Case("opencv/arithm_flip_rows.cl", "arithm_flip_rows", lambda p, _: p[::-1],
             "@global(width, ceil(height / 2))" + arrays("@bgra", "@bgra") + "; thread_rows: = ceil(height / 2); thread_cols: = width", {}, flips),
        Case("opencv/arithm_flip_rows.cl", "arithm_flip_cols", lambda p, _: p[:, ::-1],
             "@global(ceil(width / 2), height)" + arrays("@bgra", "@bgra") + "; thread_rows: = height; thread_cols: = ceil(width / 2)", {}, flips),
    ]


def gegl_cases() -> list[Case]:
    def point(kernel: str, reference: Reference, settings: dict[str, str], layout: str = "@rgba", more: str = "", file: str = "") -> Case:
        launch = f"@global(width * height); in: @input {layout}; out: @output {layout}{more}"
        return Case(f"gegl/{file or kernel}.cl", kernel, reference, launch, settings)

    exposure = {"black_level": "0.1", "gain": "1.2"}
    return [
        point("gegl_invert_linear", lambda p, _: 1 - p, {}),
        point("gegl_brightness_contrast", lambda p, _: (p - 0.5) * 0.8 + 0.55, {"contrast": "0.8", "brightness": "0.05"}),
        point("gegl_color_temperature", lambda p, _: p * [1, 0.9, 0.7], {"coeff1": "1", "coeff2": "0.9", "coeff3": "0.7"}),
        point("gegl_opacity_RGBA_float", lambda p, _: with_alpha(p, 0.6), {"value": "0.6"}, more="; aux: @null", file="gegl_opacity_RaGaBaA_float"),
        point("gegl_threshold", lambda p, _: luma(p) >= 0.4567, {"value": "0.4567"}, "@graya", "; aux: @null"),
        point("cl_posterize", lambda p, _: np.trunc(p * 4 + 0.5) / 4, {"levels": "4"}),
        point("cl_alien_map", lambda p, _: np.dstack([(1 + np.sin((2 * p[..., :2] - 1) * [3, 2] + 1)) / 2, p[..., 2]]),
              {"freq": "(3, 2, 1)", "phaseshift": "1", "keep": "(0, 0, -1)"}),
        point("cl_contrast_curve", lambda p, _: np.sqrt(np.minimum(np.floor(luma(p) * 4096), 4095) / 4095), {}, "@graya",
              "; curve: @file(roots.npy); num_sampling_points: = curve_length"),
        point("kernel_levels", lambda p, _: (p - 0.1) * 0.7 + 0.2, {"in_offset": "0.1", "out_offset": "0.2", "scale": "0.7"}),
        point("kernel_exposure_rgb", lambda p, _: (p - 0.1) * 1.2, exposure, "@rgb"),
        point("kernel_exposure_y", lambda p, _: (luma(p) - 0.1) * 1.2, exposure, "@gray"),
        point("kernel_exposure_ya", lambda p, _: (luma(p) - 0.1) * 1.2, exposure, "@graya"),
    ]


def darktable_cases() -> list[Case]:
    halved = "@size(floor(width / 2), floor(height / 2)); width: = output_width; height: = output_height"
    regions = "; roi_{0}: 0; roi_{0}.width: = {1}_width; roi_{0}.height: = {1}_height"
    return [
        Case("darktable/basecurve.cl", "basecurve_reduce", lambda p, _: p[: p.shape[0] // 2 * 2 : 2, : p.shape[1] // 2 * 2 : 2], halved),
        Case("darktable/basecurve.cl", "basecurve_finalize", lambda _, q: q, f"; comb: {SECOND}"),
        Case("darktable/basecurve.cl", "basecurve_normalize", lambda p, _: p),
        Case("darktable/demosaic_other.cl", "passthrough_monochrome", lambda p, _: luma(p), "; in: @gray; out: @rgbx"),
        Case("darktable/highpass.cl", "highpass_invert", lambda p, _: with_red(p, 1 - p[..., 0]), "; in: @range(100); out: @range(100)"),
        Case("darktable/bloom.cl", "bloom_threshold", lambda p, _: np.where(luma(p) > 0.4567, luma(p), 0),
             "; in: @gray @range(100); out: @gray @range(100)", {"scale": "1", "threshold": "45.67"}),
        Case("darktable/hazeremoval.cl", "hazeremoval_transision_map", lambda p, _: 1 - 0.8 * (p / [0.9, 0.95, 1]).min(axis=2), "; out: @gray",
             {"strength": "0.8", "A0_r": "0.9", "A0_g": "0.95", "A0_b": "1"}),
        Case("darktable/hazeremoval.cl", "hazeremoval_box_min_y", lambda p, _: ndimage.minimum_filter1d(luma(p), 7, axis=0, mode="nearest"),
             "@global(width); in: @gray; out: @gray", {"w": "3"}),
        Case("darktable/sharpen.cl", "sharpen_hblur", lambda p, _: with_red(p, correlate(p[..., 0], [0.1, 0.2, 0.4, 0.2, 0.1])),
             "@local(32, 1); m: (0.1 0.2 0.4 0.2 0.1;) @matrix; rad: 2; blocksize: 32; buffer: [blocksize + 2 * rad]"),
        Case("darktable/retouch.cl", "retouch_copy_buffer_to_image", lambda p, _: p[4:24, 6:36],
             "@size(30, 20); in: @input @rgba" + regions.format("in", "input") + regions.format("out", "output"), {"xoffs": "6", "yoffs": "4"}),
        Case("darktable/dwt.cl", "dwt_add_img_to_layer", lambda p, q: p + q, f"; img: @rgba {SECOND}; layer: @inout @rgba"),
    ]


def ufo_cases() -> list[Case]:
    planes = "; input: @input @gray; output: @output @gray"
    return [
        Case("ufo/flip.cl", "flip_horizontal", lambda p, _: luma(p)[:, ::-1], planes),
        Case("ufo/flip.cl", "flip_vertical", lambda p, _: luma(p)[::-1], planes),
        Case("ufo/binarize.cl", "binarize", lambda p, _: luma(p) >= 0.4567, "@global(width * height)" + planes, {"threshold": "0.4567"}),
        Case("ufo/clip.cl", "clip", lambda p, _: luma(p).clip(0.2, 0.7), "; in: @input @gray; out: @output @gray", {"minimum": "0.2", "maximum": "0.7"}),
        Case("ufo/opencl.cl", "absorptivity", lambda p, _: -np.log(0.1 + 0.9 * luma(p)) / 3, "; input: @input @gray @range(0.1, 1); output: @output @gray @range(3)"),
        Case("ufo/opencl.cl", "diff", lambda p, q: (luma(p) - luma(q) + 1) / 2, f"; x: @input @gray; y: @gray {SECOND}; output: @output @gray @range(-1, 1)"),
        Case("ufo/bin.cl", "binning_2d", lambda p, _: binned(luma(p)),
             "@size(floor(width / 2), floor(height / 2)); input: @input @gray; output: @output @gray @range(4); in_width: = width; in_height: = height", {"size": "2"}),
        Case("ufo/rescale.cl", "rescale", lambda p, _: ndimage.zoom(luma(p), 2, order=1, mode="nearest", grid_mode=True),
             "@size(2 * width, 2 * height); input: @gray; output: @output @gray; sampler: @sampler(linear)", {"x_factor": "2", "y_factor": "2"}),
        Case("ufo/split.cl", "unsplit", lambda p, _: p, "@global(width, height, 3); input: @input @rgb @planar; output: @output @rgb"),
        Case("ufo/histthreshold.cl", "histogram", lambda p, _: np.histogram(gray8(p) + 0.5, 16, (0, 256))[0] / luma(p).size,
             "@global(16); input: @input @gray @range(0.5, 255.5); output: [16] @output; input_size: = width * height",
             {"min_range": "0.5", "max_range": "256.5"}, array=True),
    ]


def silx_cases() -> list[Case]:
    def convolution(kernel: str, weights: list[list[float]], sizes: str) -> Case:
        matrix = " ".join(str(w) for row in weights for w in row)
        launch = f"@global(width, height, 1); input: @input @gray; output: @output @gray; filter: @file({kernel}.txt); Nx: = width; Ny: = height; Nz: 1; {sizes}"
        TEXT_TABLES[f"{kernel}.txt"] = matrix
        return Case("silx/convolution.cl", kernel, lambda p, _: correlate(luma(p), np.flip(weights)), launch, {}, "-D USED_CONV_MODE=1")

    def cast(kernel: str, white: int) -> Case:
        return Case("silx/image/cast.cl", kernel, lambda p, _: p, f"; array_input: @input @rgb; array_float: @output @rgb @range({white})", {}, "-D NB_COLOR=3")

    return [
        convolution("convol_1D_X", [[0.5, 0.3, 0.2]], "L: 3"),
        convolution("convol_1D_Y", [[0.5], [0.3], [0.2]], "L: 3"),
        convolution("convol_2D_XY", [[0.1, 0.2, 0], [0, 0.3, 0.1], [0.2, 0, 0.1]], "Lx: 3; Ly: 3"),
        cast("u8_to_float", 255),
        cast("u16_to_float", 65535),
        cast("s16_to_float", 32767),
    ]


TEXT_TABLES: dict[str, str] = {}
CASES = ffmpeg_cases() + opencv_cases() + gegl_cases() + darktable_cases() + ufo_cases() + silx_cases()
