"""The sample `sounds`: the digits 0 to 9, spoken in three languages and stored in mixed ways."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

DEBIAN_SOUNDS = Path("/usr/share/asterisk/sounds")
VOICES = {"english": "en_US_f_Allison", "french": "fr_CA_f_June", "italian": "it_IT_m_Carlo"}
# For each digit: sample rate, channels, sample type and file ending. The languages share these,
# so that the way in which a file is stored does not give its class away.
STORAGE = [
    (8000, 1, "PCM_16", "wav"),
    (16000, 1, "PCM_16", "flac"),
    (44100, 2, "PCM_16", "flac"),
    (8000, 1, "PCM_24", "wav"),
    (16000, 1, "PCM_16", "flac"),
    (8000, 1, "PCM_U8", "wav"),
    (22050, 1, "PCM_16", "flac"),
    (8000, 1, "PCM_16", "wav"),
    (48000, 1, "PCM_16", "flac"),
    (8000, 1, "PCM_16", "wav"),
]
RIGHT_CHANNEL = 0.5  # quieter than the left, so that the two can be told apart


def make_sounds(folder: Path, recordings: Path = DEBIAN_SOUNDS) -> None:
    """Write a folder for each language, from Debian's asterisk-core-sounds-{en,fr,it}-wav."""
    for language, voice in VOICES.items():
        (folder / language).mkdir(parents=True, exist_ok=True)
        for digit, (rate, channels, subtype, ending) in enumerate(STORAGE):
            wave, original_rate = soundfile.read(recordings / voice / "digits" / f"{digit}.wav")
            if rate != original_rate:
                wave = soxr.resample(wave, original_rate, rate)
            if channels == 2:
                wave = np.stack([wave, wave * RIGHT_CHANNEL], axis=1)
            soundfile.write(folder / language / f"{digit}.{ending}", wave, rate, subtype)
