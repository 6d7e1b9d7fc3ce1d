"""DICOM files made with pydicom. Arrays are indexed [slice, row, column], and positions are LPS."""

import copy
import resource
from dataclasses import dataclass

import nibabel as nib
import numpy as np
from readers import reader

pydicom = reader("pydicom")
uid = pydicom.uid

PATIENT = "Nobodyknows^Zelda"
SHAPE = (6, 38, 23)
SPACING = (0.8, 1.25)
"""From column to column, and from row to row."""
AXIAL = np.array([[1.0, 0, 0], [0, 1, 0]])
OBLIQUE = np.array([[0.6, 0.8, 0], [0.48, -0.36, -0.8]])
CLASSES = {"CT": uid.CTImageStorage, "MR": uid.MRImageStorage, "PT": uid.PositronEmissionTomographyImageStorage}


def item(**attributes):
    made = pydicom.Dataset()
    made.update(attributes)
    return made


def decimals(values):
    return [f"{value:.9g}" for value in np.ravel(values)]


def noise(shape=SHAPE, dtype=np.int16, seed=0):
    low, high = {np.int16: (-1000, 2000), np.uint16: (0, 4000), np.uint8: (0, 255)}[dtype]
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def stacked(heights, axes=AXIAL):
    return np.array([-10.0, 20, 30]) + np.outer(heights, np.cross(*axes))


def series(pixels=None, positions=None, axes=AXIAL, modality="CT", **attributes):
    """One data set a slice. An attribute that is a function is called with the slice's index."""
    pixels = noise() if pixels is None else pixels
    positions = stacked(2.5 * np.arange(len(pixels)), axes) if positions is None else positions
    shared = {
        "SOPClassUID": CLASSES[modality],
        "Modality": modality,
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "PatientName": PATIENT,
        "PatientID": "id-0815",
        "PatientBirthDate": "19700101",
        "PatientSex": "F",
        "StudyInstanceUID": "1.2.3.4",
        "StudyID": "1",
        "StudyDate": "20240131",
        "StudyTime": "120000",
        "AccessionNumber": "7",
        "FrameOfReferenceUID": "1.2.3.5",
        "SeriesInstanceUID": uid.generate_uid(),
        "SeriesNumber": 1,
        "SliceThickness": 2,
        "PixelSpacing": decimals(SPACING[::-1]),
        "ImageOrientationPatient": decimals(axes),
        "Rows": pixels.shape[1],
        "Columns": pixels.shape[2],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 8 * pixels.itemsize,
        "BitsStored": 8 * pixels.itemsize,
        "HighBit": 8 * pixels.itemsize - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
    }
    slices = []
    for index, (values, position) in enumerate(zip(pixels, positions, strict=True)):
        own = {"SOPInstanceUID": uid.generate_uid(), "InstanceNumber": index + 1}
        own |= {"ImagePositionPatient": decimals(position), "PixelData": values.tobytes()}
        own |= {name: value(index) if callable(value) else value for name, value in attributes.items()}
        made = item(**shared | own)
        made.file_meta = pydicom.dataset.FileMetaDataset()
        made.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        slices.append(made)
    return slices


def enhanced(slices, **per_frame):
    """One file of many frames. Each of `per_frame` is a group, as a function of the frame's index."""
    made = copy.deepcopy(slices[0])
    made.update({"SOPClassUID": uid.EnhancedMRImageStorage, "Modality": "MR", "NumberOfFrames": len(slices)})
    made.PixelData = b"".join(one.PixelData for one in slices)
    made.SharedFunctionalGroupsSequence = [
        item(
            PixelMeasuresSequence=[item(PixelSpacing=made.PixelSpacing, SliceThickness=2)],
            PlaneOrientationSequence=[item(ImageOrientationPatient=made.ImageOrientationPatient)],
        )
    ]
    made.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=one.ImagePositionPatient)],
            **{name: [group(index)] for name, group in per_frame.items()},
        )
        for index, one in enumerate(slices)
    ]
    del made.PixelSpacing, made.ImageOrientationPatient, made.ImagePositionPatient, made.SliceThickness
    return made


def write(folder, slices):
    """Under names that say nothing of the order."""
    folder.mkdir(parents=True, exist_ok=True)
    first = len(list(folder.iterdir()))
    for name, one in zip(np.random.default_rng(1).permutation(len(slices)), slices, strict=True):
        pydicom.dcmwrite(folder / f"IM{first + name}", one, enforce_file_format=True)
    return folder


def study_of(limn, folder, *all_series, options=()):
    """Imports them into `folder / "study"`, and returns the cases' names."""
    for slices in all_series:
        write(folder / "dicom", slices)
    return limn("import", folder / "dicom", "--into", folder / "study", *options).stdout.splitlines()


@dataclass
class Volume:
    """What Limn wrote as NIfTI, as nibabel reads it."""

    values: np.ndarray
    affine: np.ndarray
    said: str = ""

    @classmethod
    def read(cls, file, said=""):
        image = nib.load(file, mmap=False)
        return cls(np.asarray(image.dataobj).T, np.diag([-1, -1, 1, 1]) @ image.affine, said)

    def centres(self):
        return nib.affines.apply_affine(self.affine, np.indices(self.values.shape[-3:][::-1]).T)

    def has_slices_at(self, positions, axes=AXIAL, spacing=SPACING, within=1e-3):
        steps = np.allclose(self.affine[:3, :2].T, axes * np.array(spacing)[:, None], atol=1e-4)
        return steps and np.allclose(self.centres()[:, 0, 0], positions, atol=within)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


def convert(limn, source, folder, *options):
    (folder / "converted.nii").unlink(missing_ok=True)
    said = limn("convert", source, folder / "converted.nii", *options).stderr
    assert "Nobodyknows" not in said
    return Volume.read(folder / "converted.nii", said.replace(str(source), ""))


def refusal(limn, source, folder, *options, **how):
    said = limn("convert", source, folder / "refused.nii", *options, status=1, **how).stderr
    assert "Nobodyknows" not in said and "id-0815" not in said and not (folder / "refused.nii").exists()
    return said.replace(str(folder), "")
