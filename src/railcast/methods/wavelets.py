"""Wavelet denoising by the soft universal threshold (Donoho and Johnstone, 1994)."""

import numpy as np
import pywt

# The median absolute value of a standard normal variable.
NORMAL_MAD = 0.6745


def denoise(series: np.ndarray, wavelet: str = "db4", levels: int = 3) -> np.ndarray:
    """`series` with its detail coefficients shrunk by σ·√(2 ln n), σ being read from the finest of them.

    A series too short for one level is returned as it is.
    """
    levels = min(levels, pywt.dwt_max_level(len(series), wavelet))
    if levels < 1:
        return series
    trend, *details = pywt.wavedec(np.array(series, float), wavelet, mode="symmetric", level=levels)
    threshold = np.median(np.abs(details[-1])) / NORMAL_MAD * np.sqrt(2 * np.log(len(series)))
    shrunk = [np.sign(detail) * np.maximum(np.abs(detail) - threshold, 0) for detail in details]
    return pywt.waverec([trend, *shrunk], wavelet, mode="symmetric")[: len(series)]
