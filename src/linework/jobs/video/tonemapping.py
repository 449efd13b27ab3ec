"""Maps HDR video (ITU-R BT.2100, PQ or HLG) to the 8-bit SDR that the networks were trained on."""

import cv2
import numpy as np

PQ, HLG = 16, 18  # transfer characteristics, as ITU-T H.273 numbers them
_REFERENCE_WHITE, _HLG_PEAK = 203, 1000  # cd/m²
_KNEE = 0.3  # Light up to this share of reference white is left as it is.
_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]], np.float32)
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def _pq_light(signal: np.ndarray) -> np.ndarray:
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


def _hlg_scene_light(signal: np.ndarray) -> np.ndarray:
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)


_SIGNALS = np.linspace(0, 1, 2**16)
_LIGHT = {PQ: _pq_light(_SIGNALS).astype(np.float32), HLG: _hlg_scene_light(_SIGNALS).astype(np.float32)}


def tone_mapped(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Converts (H, W, 3) uint16 RGB to uint8. The curve is fixed, so that a still scene stays still.

    FFmpeg's scaler can do this too, but takes seconds to set up, and shows reference white as mid grey.
    """
    light = _LIGHT[transfer][signal]
    if transfer == HLG:
        light *= _HLG_PEAK * cv2.transform(light, _LUMINANCE)[..., None] ** 0.2
    light = np.maximum(cv2.transform(light, _BT2020_TO_BT709 / _REFERENCE_WHITE), 0)
    # Reinhard's curve compresses the brightest channel above the knee, and the others follow to keep the hue.
    peak = np.maximum(np.maximum.reduce(cv2.split(light)), _KNEE)
    excess = (peak - _KNEE) / (1 - _KNEE)
    light *= ((_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak)[..., None]
    return cv2.convertScaleAbs(light ** (1 / 2.4), alpha=255)
