"""A large scan that is opened again is not read a second time, unless its file has changed."""

import os

import numpy as np
import pytest
from support import save, session


@pytest.mark.parametrize("restamped", [False, True])
def test_a_large_scan_is_read_again_only_if_its_file_has_changed(limn, tmp_path, restamped):
    file = tmp_path / "ct.nii"
    save(file, np.zeros((256, 256, 256), np.uint8), np.eye(4))
    with session(limn) as ask:
        ask("open", image=str(file), labels={"liver": 1})
        before = file.stat()
        with file.open("r+b") as stream:
            stream.write(b"not a header")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns + restamped * 10**9))
        ask("open", ok=not restamped, image=str(file), labels={"liver": 1})
        assert ask("paint", label="liver", voxel=[9, 9, 9], radius_mm=1)["changed"] == 7
