"""The sample `scans`: ellipsoids with the values that organs have in CT. They are of no person."""

from pathlib import Path

import nibabel
import numpy as np

EXTENT = np.array([320, 240, 240])  # in millimetres, towards the right, the front and the head
# Each organ's centre and radii in millimetres, and its value in Hounsfield units.
ORGANS = {
    "fat": ((0, 0, 0), (150, 105, 900), -100),
    "muscle": ((0, 0, 0), (135, 90, 900), 30),
    "right lung": ((65, 0, 85), (50, 62, 70), -800),
    "left lung": ((-65, 0, 85), (50, 62, 70), -800),
    "liver": ((55, 10, -45), (68, 62, 55), 100),
    "lesion": ((62, 16, -45), (22, 22, 22), 55),
    "gas in the stomach": ((-62, 8, -35), (30, 30, 22), -950),
    "spine": ((0, -62, 0), (18, 18, 900), 900),
}
SCANNERS = [((4, 4, 4), "RAS"), ((4, 4, 12), "LPS")]  # the spacing, and the axes' directions


def make_scan(patient: int, spacing: tuple[int, ...], directions: str) -> nibabel.Nifti1Image:
    rng = np.random.default_rng(patient)
    signs = np.array([1 if letter in "RAS" else -1 for letter in directions])
    steps, shape = signs * spacing, EXTENT // spacing
    origin = -steps * (shape - 1) / 2
    places = np.moveaxis(np.indices(shape), 0, -1) * steps + origin
    places /= rng.uniform(0.85, 1.0)  # patients differ in size

    values = np.full(shape, -1000)
    for centre, radii, value in ORGANS.values():
        values[(((places - centre) / radii) ** 2).sum(axis=-1) < 1] = value
    values += 6 * rng.integers(-1, 2, shape) * (values > -1000)

    affine = np.diag([*steps, 1.0])
    affine[:3, 3] = origin
    scan = nibabel.Nifti1Image(values.astype(np.int16), affine)
    scan.header.set_xyzt_units("mm")
    return scan


def make_scans(folder: Path) -> None:
    folder.mkdir(parents=True)
    for patient in range(1, 5):
        for visit, scanner in zip("ab", SCANNERS, strict=True):
            make_scan(patient, *scanner).to_filename(folder / f"patient{patient}_{visit}.nii.gz")
