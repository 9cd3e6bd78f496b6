"""Prints scikit-image's PSNR and SSIM of two 8-bit pictures, as JSON."""

import json
import sys

from skimage import io, metrics


def main(first: str, second: str) -> None:
    a, b = (io.imread(path)[..., :3] for path in (first, second))
    ssim = metrics.structural_similarity(
        a, b, channel_axis=2, data_range=255, gaussian_weights=True, sigma=1.5, use_sample_covariance=False
    )
    print(json.dumps({"psnr": metrics.peak_signal_noise_ratio(a, b, data_range=255), "ssim": ssim}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
